package cli

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/py/shellwords"
	"muster/test/testenv"
)

var recordInventory = flag.Bool("record-inventory", false, "rewrite testdata/inventory/answers.txt from ansible-inventory")

// isolate keeps the machine's settings, and its ansible-core, out of a test.
func isolate(t *testing.T) {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "ANSIBLE_") || strings.HasPrefix(name, "MUSTER_") || strings.HasPrefix(name, "XDG_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("MUSTER_COMPAT", "current")
}

// invoke runs a command line in this process.
func invoke(t *testing.T, stdin, commandLine string) (stdout, stderr string, code int) {
	t.Helper()
	args, err := shellwords.Split(commandLine)
	if err != nil {
		t.Fatal(err)
	}
	var out, problems bytes.Buffer
	code = run(t.Context(), args, strings.NewReader(stdin), &out, &problems)
	return out.String(), problems.String(), code
}

func transcript(stdout string, code int) string {
	if code != 0 {
		return fmt.Sprintf("exit %d\n", code)
	}
	return strings.TrimRight(stdout, "\n") + "\n"
}

// inventoryAnswers returns each "$ arguments" line of answers.txt with the text below it.
func inventoryAnswers(t *testing.T) (answers [][2]string) {
	t.Chdir("testdata/inventory")
	data, err := os.ReadFile("answers.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if args, ok := strings.CutPrefix(line, "$ "); ok {
			answers = append(answers, [2]string{args})
		} else {
			answers[len(answers)-1][1] += line
		}
	}
	return answers
}

func recordInventoryAnswers(t *testing.T) {
	program, recorded := filepath.Join(testenv.Ansible(t), "ansible-inventory"), ""
	for _, answer := range inventoryAnswers(t) {
		command := exec.Command("sh", "-c", program+" "+answer[0])
		stdout, _ := command.Output() // a failure is recorded as its exit code
		recorded += "$ " + answer[0] + transcript(string(stdout), command.ProcessState.ExitCode())
	}
	if err := os.WriteFile("answers.txt", []byte(recorded), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestInventoryAgreesWithAnsible(t *testing.T) {
	if *recordInventory {
		t.Run("record", recordInventoryAnswers)
	}
	isolate(t)
	for _, answer := range inventoryAnswers(t) {
		stdout, stderr, code := invoke(t, "", "ansible-inventory "+answer[0])
		if got := transcript(stdout, code); got != answer[1] {
			t.Errorf("%sgot:\n%s%swant:\n%s", answer[0], got, stderr, answer[1])
		}
	}
}

func TestListingsReadBackAsInventories(t *testing.T) {
	isolate(t)
	want, _, _ := invoke(t, "", "muster inventory -i testdata/inventory/hosts.ini --host node-a")
	for _, format := range []string{"yaml", "toml"} {
		path := filepath.Join(t.TempDir(), "hosts."+format)
		invoke(t, "", "muster inventory -i testdata/inventory/hosts.ini --list --export --"+format+" --output "+path)
		if got, stderr, _ := invoke(t, "", "muster inventory --host node-a -i "+path); got != want || !strings.Contains(got, "5432") {
			t.Errorf("%s: got %s%s, want %s", format, got, stderr, want)
		}
	}
}

func TestVersionThroughALinkHasAnsiblesLayout(t *testing.T) {
	isolate(t)
	t.Setenv("MUSTER_ANSIBLE_VERSION", "2.18.9")
	if got, _, _ := invoke(t, "", "/bin/ansible-vault --vers"); !strings.HasPrefix(got, "ansible-vault [core 2.18.9]\n  config file = ") {
		t.Errorf("got %s", got)
	}
}

func TestCompletion(t *testing.T) {
	if got, _, _ := invoke(t, "", "muster __complete inventory --compat ''"); !strings.Contains(got, "current\nclassic\n") {
		t.Errorf("got %s", got)
	}
	if got, _, code := invoke(t, "", "muster completion zsh"); code != 0 || !strings.Contains(got, "#compdef muster") {
		t.Errorf("got %d, %.50s", code, got)
	}
	if got, _, _ := invoke(t, "", "muster completion zsh --link ansible-playbook"); !strings.Contains(got, "#compdef ansible-playbook") {
		t.Errorf("got %.50s", got)
	}
	if got, _, _ := invoke(t, "", "/bin/ansible-playbook __complete --list-ta"); !strings.HasPrefix(got, "--list-tags\t") {
		t.Errorf("got %s", got)
	}
}

func TestALinkSpeaksOfItself(t *testing.T) {
	for command, want := range map[string]string{
		"ansible-playbook --help":   "Usage:\n  ansible-playbook PLAYBOOK...",
		"ansible-playbook":          "arguments are required: PLAYBOOK\n\nSee 'ansible-playbook --help'",
		"ansible web db":            "unrecognized arguments: db",
		"ansible-vault view --nope": "See 'ansible-vault view --help'",
	} {
		if stdout, stderr, _ := invoke(t, "", command); !strings.Contains(stdout+stderr, want) {
			t.Errorf("%s: got %s%s", command, stdout, stderr)
		}
	}
}
