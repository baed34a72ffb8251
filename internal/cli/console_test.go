package cli

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"muster/internal/record/report"
	"muster/test/testenv"
)

var recordConsole = flag.Bool("record-console", false, "record testdata/console/*.txt from Ansible")

func TestConsoleAgreesWithAnsible(t *testing.T) {
	emptyColour := regexp.MustCompile(`\x1b\[[01];\d+m\x1b\[0m`)
	for _, test := range []struct{ name, env, command string }{
		{"default", "", "ansible-playbook site.yml"},
		{"classic", "MUSTER_COMPAT=classic", "ansible-playbook site.yml"},
		{"errors", "", "ansible-playbook errors.yml"},
		{"colour", "ANSIBLE_FORCE_COLOR=1", "ansible-playbook site.yml"},
		{"yaml", "ANSIBLE_CALLBACK_RESULT_FORMAT=yaml", "ansible-playbook site.yml"},
		{"settings", "ANSIBLE_DISPLAY_OK_HOSTS=0 ANSIBLE_DISPLAY_SKIPPED_HOSTS=0 ANSIBLE_SHOW_CUSTOM_STATS=1 " +
			"ANSIBLE_CHECK_MODE_MARKERS=1 ANSIBLE_SHOW_TASK_PATH_ON_FAILURE=1", "ansible-playbook site.yml --check"},
		{"adhoc-command", "", "ansible web -a 'echo hello'"},
		{"adhoc-module", "", "ansible web -m ping"},
		{"oneline-command", "", "ansible web -o -m shell -a 'echo a; echo b; echo c >&2'"},
		{"oneline-module", "", "ansible web -o -m debug -a var=group_names"},
	} {
		t.Run(test.name, func(t *testing.T) {
			reference := ""
			if *recordConsole && test.name == "classic" {
				reference = testenv.ClassicAnsible(t)
			} else if *recordConsole {
				reference = testenv.Ansible(t)
			}
			isolate(t)
			t.Setenv("NO_COLOR", "")
			for setting := range strings.FieldsSeq(test.env) {
				name, text, _ := strings.Cut(setting, "=")
				t.Setenv(name, text)
			}
			t.Chdir("testdata/console")
			dir, _ := os.Getwd()
			portable := func(stdout string, code int) string {
				stdout = emptyColour.ReplaceAllString(stdout, "")
				return fmt.Sprintf("%sexit %d\n", strings.ReplaceAll(stdout, dir, "."), code)
			}
			if reference != "" {
				command := exec.Command("sh", "-c", reference+"/"+test.command+" -i hosts")
				stdout, _ := command.Output() // a failure is recorded as its exit code
				if err := os.WriteFile(test.name+".txt", []byte(portable(string(stdout), command.ProcessState.ExitCode())), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(test.name + ".txt")
			if err != nil {
				t.Fatal(err)
			}
			// Ansible quotes the last lines of a no_log task when the next one fails.
			want = []byte(strings.ReplaceAll(string(want), "35       loop: [one]", "35       ********"))
			stdout, stderr, code := invoke(t, "", test.command+" -i hosts")
			if diff := report.Unified(report.Side{Name: "ansible", Text: string(want)}, report.Side{Name: "muster", Text: portable(stdout, code)}, 2); diff != "" {
				t.Error(diff, stderr)
			}
		})
	}
}
