package commands

import (
	"strings"
	"testing"
)

func tagged(t *testing.T) *project {
	return newProject(t, map[string]string{"inventory": oneHost, "site.yml": `
- name: Demo
  hosts: all
  gather_facts: false
  tags: [site]
  tasks:
    - {name: One, debug: {msg: first}, tags: a}
    - block: [{name: Two, debug: {msg: second}, tags: [b, never]}]
      always: [{debug: {msg: tidy}}]
    - {name: Three, debug: {msg: third}}
`})
}

func TestListings(t *testing.T) {
	// The text is ansible-core 2.20's.
	want := "\nplaybook: site.yml\n\n  play #1 (all): Demo\tTAGS: [site]\n    pattern: ['all']\n    hosts (1):\n      solo\n" +
		"    tasks:\n      One\tTAGS: [a, site]\n      Two\tTAGS: [b, never, site]\n      Three\tTAGS: [site]\n      TASK TAGS: [a, b, never, site]\n"
	if got := tagged(t).play("--list-hosts", "--list-tasks", "--list-tags").exits(0).output; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	tagged(t).play("--syntax").exits(0).says("playbook: site.yml").omits("first")
}

func TestStartAtTask(t *testing.T) {
	tagged(t).play("--start-at-task", "Th*").exits(0).says("third").omits("first", "tidy")
	tagged(t).play("--start-at-task", "Four").says(`No matching task "Four" found`).omits("third")
}

func TestStep(t *testing.T) {
	tagged(t).runWith("n\nc\n", "playbook", "-i", "inventory", "site.yml", "--step").exits(0).says("Perform task: TASK: One", "tidy", "third").omits("first")
}

func TestAdhoc(t *testing.T) {
	p := tagged(t)
	p.run("adhoc", "all", "-i", "inventory", "-a", "echo {{ inventory_hostname }}").exits(0).says("solo | CHANGED | rc=0 >>\nsolo\n")
	p.run("adhoc", "all", "-i", "inventory", "-m", "ping", "-a", `{"data": "{{ 1 + 1 }}x"}`, "-o").exits(0).says(`solo | SUCCESS => {"changed": false,`, `"ping": "2x"}`)
	p.run("adhoc", "all", "-i", "inventory", "-a", "false").exits(2).says("solo | FAILED | rc=1")
	p.run("adhoc", "site.yml", "-i", "inventory").exits(5).says("did you mean to run ansible-playbook?")
}

func TestSmartGatheringUsesTheCache(t *testing.T) {
	for _, profile := range []string{"--compat=current", "--compat=classic"} {
		p := newProject(t, map[string]string{
			"inventory":   oneHost,
			"ansible.cfg": "[defaults]\ngathering=smart\nfact_caching=jsonfile\nfact_caching_connection=facts\n",
			"site.yml":    "[{hosts: all, gather_subset: min, tasks: [{assert: {that: ansible_system is defined}}]}]",
		})
		p.play(profile).exits(0).says("Gathering Facts")
		p.play(profile).exits(0).omits("Gathering Facts")
		p.play(profile, "--flush-cache").exits(0).says("Gathering Facts")
	}
}

func TestVerboseOutputNamesEachModuleAndBecomeCommand(t *testing.T) {
	p := newProject(t, map[string]string{"inventory": oneHost, "site.yml": `
- hosts: all
  gather_facts: false
  tasks:
    - ping:
    - {ping: , become: true, become_user: other, become_exe: absent-sudo, vars: {ansible_become_password: hunter2}, ignore_errors: true}
`})
	p.play("-vvv").says("AGENT: EXEC ansible.builtin.ping", "AGENT: EXEC absent-sudo -H -S -p PROMPT -u other").omits("hunter2")
	p.play("-vv").omits("EXEC")
}

func TestADelegateIsShownWithItsAddress(t *testing.T) {
	p := newProject(t, map[string]string{
		"inventory": "solo ansible_connection=local\nfar ansible_host=127.0.0.2\nnear ansible_host=127.0.0.3 ansible_connection=local\n",
		"site.yml":  `[{hosts: solo, gather_facts: false, tasks: [{debug: , delegate_to: "{{ item }}", loop: [far, near]}]}]`,
	})
	// The labels are those of ansible-core 2.20 and 2.17.
	p.play("--compat=current").exits(0).says("[solo -> far(127.0.0.2)]", "[solo -> near]")
	p.play("--compat=classic").exits(0).says("[solo -> far(127.0.0.2)]", "[solo -> near(127.0.0.3)]")
}

func TestAPlaybookWithoutItsCommandGetsTheRightLine(t *testing.T) {
	p := tagged(t)
	for given, want := range map[string]string{
		"site.yml":                         "site.yml",
		"run site.yml --check":             "site.yml --check",
		"-b -i inventory site.yml -t runs": "-b -i inventory site.yml -t runs",
		"--check -t config run absent.yml": "--check -t config absent.yml",
		"site.yml -e db_password=hunter2":  "site.yml -e 'db_password=********'",
		"run":                              "PLAYBOOK",
	} {
		p.run(strings.Fields(given)...).exits(2).says("muster playbook " + want + "\n").omits("first")
	}
	p.run("playbok", "site.yml").exits(2).says("Did you mean", "playbook")
}
