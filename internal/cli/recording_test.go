package cli

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/project/config"
)

// playHere writes files into a new working directory, and returns the command line that runs site.yml there.
func playHere(t *testing.T, files map[string]string) string {
	isolate(t)
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return "muster playbook -i a,b -c local site.yml "
}

func succeeds(t *testing.T, commandLine string, wanted ...string) string {
	t.Helper()
	stdout, stderr, code := invoke(t, "", commandLine)
	if code != 0 {
		t.Fatalf("%s: exit code %d\n%s%s", commandLine, code, stdout, stderr)
	}
	for _, want := range wanted {
		if !strings.Contains(stdout+stderr, want) {
			t.Errorf("%s lacks %q:\n%s%s", commandLine, want, stdout, stderr)
		}
	}
	return stdout + stderr
}

func TestSecretsReachNoOutputAndNoFile(t *testing.T) {
	play := playHere(t, map[string]string{
		"password":    "leak-vault-password",
		"vault.yml":   "vaulted: leak-vaulted",
		"extra.yml":   "unused: leak-in-a-file",
		"settings.j2": "b={{ vaulted | replace('vault', 'templat') }}\n",
		"site.yml": `
- hosts: a
  vars_files: [vault.yml]
  tasks:
    - name: Use {{ vaulted | upper }}
      shell: echo {{ vaulted }} {{ vaulted | upper }}
    - debug: {msg: "{{ vaulted | replace('vault', 'chang') }}"}
    - copy: {content: "a={{ vaulted }}\n", dest: ./copied}
    - template: {src: settings.j2, dest: ./rendered}
    - command: echo {{ item }}
      loop: ["{{ 'gol-on-kael' | reverse }}"]
      no_log: true
    - debug: {msg: "{{ db_password }}"}
`})
	t.Setenv("TOKEN", "leak-environment")
	t.Setenv("ANSIBLE_LOG_PATH", "log")
	succeeds(t, "muster vault encrypt vault.yml --vault-password-file password")
	play += "--vault-password-file password -e @extra.yml -e other=leak-argument -e db_password=shown-once --diff --stream -vvv"
	shown := succeeds(t, play, "+a=********", "a | ********", "shown-once") + succeeds(t, play+" --output=json")
	log, _ := os.ReadFile("log")
	stored := succeeds(t, "muster runs show 1 --format json", "+a=********") + succeeds(t, "muster runs export 1")
	database, err := os.ReadFile(filepath.Join(config.StateDir(), "history.db"))
	if stored += string(database); err != nil || strings.Contains(stored, "shown-once") {
		t.Errorf("the history holds a password from the command line, or is missing: %v", err)
	}
	for name, text := range map[string]string{"output": shown, "log": string(log), "history": stored} {
		if _, after, found := strings.Cut(strings.ToLower(text), "leak-"); found || text == "" {
			t.Errorf("the %s is empty or holds leak-%.40s", name, after)
		}
	}
}

func TestPlaybooksAnnotateTheirRun(t *testing.T) {
	play := playHere(t, map[string]string{"site.yml": `
- hosts: a
  gather_facts: false
  vars: {ara_playbook_name: "Release {{ 1 + 1 }}", ara_playbook_labels: "web, temporary"}
  tasks:
    - {ara_record: {key: versions, value: [1, 2], type: list}, register: first}
    - {recordsansible.ara.ara_record: {key: versions, value: [1, 2], type: list}, register: again}
    - ara_label: {labels: [prod]}
    - ara_label: {labels: [temporary], state: absent}
    - {ara_record: {key: a, value: b, playbook_id: 7}, register: other, ignore_errors: true}
    - {ara_playbook: , register: asked}
    - assert:
        that:
          - first is changed and again is not changed and other is failed
          - asked.playbook.id == first.playbook_id == expected | int
          - asked.playbook.name == 'Release 2'
`})
	succeeds(t, play+"-e expected=0 --no-history")
	succeeds(t, play+"-e expected=1")
	succeeds(t, "muster runs show", "1: Release 2 [web, prod]", "versions  [1,2]")
}

const pingPlay = "- {hosts: all, gather_facts: false, tasks: [ping: ]}"

func TestJSONOutputIsOnlyJSON(t *testing.T) {
	stdout, _, _ := invoke(t, "", playHere(t, map[string]string{"site.yml": pingPlay})+"--output json --profile -vv")
	var events []string
	for line := range strings.Lines(stdout) {
		var got struct{ Event string }
		if err := json.Unmarshal([]byte(line), &got); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		events = append(events, got.Event)
	}
	if all := strings.Join(events, " "); !strings.HasPrefix(all, "run_started") || !strings.HasSuffix(all, "result recap run_ended") {
		t.Errorf("got %s", all)
	}
}

func TestADamagedHistoryNeverFailsARun(t *testing.T) {
	play := playHere(t, map[string]string{"site.yml": pingPlay, "history.db": strings.Repeat("damage ", 100)})
	t.Setenv("MUSTER_HISTORY_DIR", ".")
	succeeds(t, play, "[WARNING]", "history.db is damaged")
	t.Setenv("MUSTER_HISTORY_DIR", "site.yml/below")
	succeeds(t, play, "[WARNING]", "cannot open the history")
}

func TestAPlaybookThatDoesNotLoadIsRecorded(t *testing.T) {
	if _, _, code := invoke(t, "", playHere(t, map[string]string{"site.yml": "- hosts: [\n"})); code != 4 {
		t.Errorf("exit code %d", code)
	}
	succeeds(t, "muster runs show", "failed (exit code 4)", "[ERROR]")
}
