// Package layers holds the direction of imports that docs/architecture.md describes.
package layers

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"muster/test/testenv"
)

// layers reads the table in the document, and returns each folder's row.
func layers(t *testing.T) map[string]int {
	text, err := os.ReadFile(testenv.Root(t) + "/docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(text), "| Folder |")
	table, _, _ = strings.Cut(table, "\n\n")
	rows := map[string]int{}
	for row, line := range strings.Split(table, "\n")[2:] {
		rows[strings.Split(line, "`")[1]] = row
	}
	return rows
}

func goList(t *testing.T, args ...string) []string {
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Dir = testenv.Root(t)
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func topFolder(path string) (string, bool) {
	rest, ours := strings.CutPrefix(path, "muster/internal/")
	top, _, _ := strings.Cut(rest, "/")
	return top, ours
}

func TestImportsFlowOneWay(t *testing.T) {
	rows := layers(t)
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./internal/...") {
		paths := strings.Fields(line)
		own, _ := topFolder(paths[0])
		if _, listed := rows[own]; !listed {
			t.Errorf("%s is not in the table of layers", own)
			continue
		}
		for _, path := range paths[1:] {
			if imported, ours := topFolder(path); ours && rows[imported] > rows[own] {
				t.Errorf("%s imports %s from a later layer", paths[0], path)
			}
		}
	}
}

func TestTheAgentStartsProgramsInOnePlace(t *testing.T) {
	starts := regexp.MustCompile(`(?i)(cmd|Command(Context)?\(.*\))\.(Start|Run|Output|CombinedOutput)\(\)`)
	for _, path := range goList(t, "-deps", "-f", `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`, "./cmd/muster-agent") {
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte(`"os/exec"`)) && starts.Match(text) != strings.HasSuffix(path, "/slack/slack.go") {
			t.Errorf("%s starts a program without slack.Start", path)
		}
	}
}

func TestTheAgentLinksOnlyTheHostSide(t *testing.T) {
	rows := layers(t)
	for _, path := range goList(t, "-deps", "./cmd/muster-agent") {
		if top, ours := topFolder(path); ours && rows[top] > rows["host"] {
			t.Errorf("the agent links %s", path)
		}
	}
}
