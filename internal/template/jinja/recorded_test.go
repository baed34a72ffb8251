package jinja

import (
	"slices"
	"strings"
	"testing"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/value"
)

func lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

// runCase evaluates a line of cases.txt, in which ¶ stands for a newline.
func runCase(env *Env, setting *value.Dict, line string) (value.Value, error) {
	kind, text, _ := strings.Cut(strings.ReplaceAll(line, "¶", "\n"), ": ")
	ev := evaluator(env, setting.Dict("vars"))
	switch kind {
	case "file":
		return ev.RenderFile(&diag.Source{Path: "case.j2", Text: text}, FileOptions{TrimBlocks: true, Load: loadFrom(setting.Dict("files"))})
	case "when":
		return ev.Condition(written(text))
	}
	return ev.Resolve(written(text))
}

// The answers come from testdata/record.py. For the cases in lenient.txt, Ansible fails and muster must not.
func TestAgreesWithAnsible(t *testing.T) {
	setting, cases := trusted(t, readTestdata(t, "setting.json")), lines(readTestdata(t, "cases.txt"))
	lenient := lines(readTestdata(t, "lenient.txt"))
	for name, env := range map[string]*Env{
		"current": {Profile: compat.Current()},
		"classic": {Profile: compat.Classic()},
		"native":  {Profile: compat.Classic(), Native: true},
	} {
		for i, want := range lines(readTestdata(t, name+".txt")) {
			got := "ERROR"
			v, err := runCase(env, setting, cases[i])
			if err == nil {
				got, err = value.JSON(v, value.JSONOptions{})
			} else if !diag.PosOf(err).IsValid() {
				t.Errorf("%s %s: no position in %v", name, cases[i], err)
			}
			if got != want && (want != "ERROR" || !slices.Contains(lenient, cases[i])) {
				t.Errorf("%s %s: got %s (%v), want %s", name, cases[i], got, err, want)
			}
		}
	}
}

func TestRendersFilesAsAnsibleDoes(t *testing.T) {
	setting, env := trusted(t, readTestdata(t, "rendering.json")), &Env{Profile: compat.Current()}
	for _, item := range setting.List("cases").Items() {
		c := item.(*value.Dict)
		if strings.Contains(c.Text("src"), "ansible.") {
			continue // TestAnsiblePluginsByFullName has these.
		}
		options := FileOptions{TrimBlocks: true, LstripBlocks: c.Text("mode") == "lstrip", Load: loadFrom(setting.Dict("files"))}
		if c.Text("mode") == "delim" {
			options.VariableStart, options.VariableEnd, options.BlockStart, options.BlockEnd = "[[", "]]", "[%", "%]"
		}
		got, err := evaluator(env, setting.Dict("vars")).RenderFile(&diag.Source{Path: "case.j2", Text: c.Text("src")}, options)
		if err != nil {
			got.S = "ERROR"
		}
		if got.S != c.Text("want") {
			t.Errorf("%s: got %q (%v), want %q", c.Text("src"), got.S, err, c.Text("want"))
		}
	}
}
