package commands

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"muster/test/testenv"
)

// completes checks what is offered for a line whose last word is unfinished. A | in want stands between candidates.
func (p *project) completes(line, want string) {
	p.t.Helper()
	output := p.runProgram(testenv.Muster(p.t), strings.Split("__completeNoDesc "+line, " ")...).exits(0).output
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if got := strings.Join(lines[:len(lines)-1], "|"); got != want {
		p.t.Errorf("%q: got %q, want %q", line, got, want)
	}
}

func TestCompletionOffersTheUsersNames(t *testing.T) {
	p := newProject(t, map[string]string{
		"ansible.cfg":              "[defaults]\ninventory = hosts\nunknown = 1\nerror_on_undefined_vars = no\n",
		"hosts":                    "[web]\nweb[1:2]\n[db]\ndb1\n",
		"other.yml":                "all: {hosts: {far: , \"fa\\e[2Jr\": }}",
		"roles/app/tasks/main.yml": "- {name: Install it, ping: , tags: [install, '{{ computed }}']}\n- include_tasks: more.yml\n",
		"roles/app/tasks/more.yml": "- {name: Included, ping: , tags: inner}\n- include_tasks: more.yml\n",
		"site.yml":                 "- {hosts: all, tags: site, roles: [absent, app], tasks: [{name: Finish, ping: }, {name: \"Fi\\nx\", ping: }]}",
	})
	for line, want := range map[string]string{
		"playbook -l w": "web|web1|web2",
		"playbook --scp-extra-args x --lim web,!d":   "web,!db|web,!db1",
		"doctor --limit=web:&db1":                    "web:&db1",
		"preflight --inventory-file other.yml -l f":  "far",
		"adhoc -i a1,a2 a":                           "a1|a2|all",
		"adhoc all ":                                 "",
		"inventory --graph w":                        "web",
		"explain port --host w":                      "web1|web2",
		"playbook site.yml -t ":                      "inner|install|site",
		"verify site.yml --skip-tags site,ins":       "site,install",
		"playbook site.yml --start-at-task ":         "Install it|Finish",
		"playbook site.yml --start-at-task app":      "app : Install it",
		"playbook absent.yml hosts --start-at-task ": "",
	} {
		p.completes(line, want)
	}
	p.run("__complete", "playbook", "site.yml", "-t", "").omits("WARNING", "ERROR")
}

func TestCompletionRunsNothingAndWaitsForNothing(t *testing.T) {
	const trap = "#!/bin/sh\necho ran >$HOME/ran\n"
	p := newProject(t, map[string]string{
		"ansible.cfg":            "[defaults]\nask_vault_pass = true\nvault_password_file = password\n",
		"password":               trap,
		"hosts/script":           trap,
		"hosts/static":           "solo\n",
		"hosts/z.yml":            "{plugin: constructed, groups: {some: \"lookup('pipe', './password')\"}}",
		"site.yml":               "- {hosts: all, tasks: [{ping: , tags: first}, import_tasks: \"{{ lookup('pipe', './password') }}\"]}",
		"vars_plugins/plugin.py": "open('ran', 'w').write('ran')\n",
	})
	p.env = append(p.env, "HOME="+p.dir)
	if err := syscall.Mkfifo(filepath.Join(p.dir, "pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	p.completes("playbook -i hosts -i pipe -l ", "all|solo|ungrouped")
	p.completes("playbook -i hosts pipe site.yml -t ", "first")
	p.completes("runs show ", "")
	if _, err := os.Stat(p.dir + "/.local"); err == nil || p.read("ran") != "" {
		t.Errorf("a program ran (%q), or a history was made (%v)", p.read("ran"), err)
	}
}

func TestCompletionOffersRuns(t *testing.T) {
	p := newProject(t, map[string]string{"inventory": oneHost, "site.yml": tasks("    - ping:")})
	p.env = append(p.env, "MUSTER_HISTORY=true")
	p.play().exits(0)
	p.play().exits(0)
	for line, want := range map[string]string{
		"runs show ": "2|1|last", "runs diff 1 l": "last", "runs diff 1 2 ": "", "runs export 1": "1", "runs prune 1 2": "2", "runs list --host ": "solo",
	} {
		p.completes(line, want)
	}
}

func TestBashQuotesWhatSeveralNamesStartWith(t *testing.T) {
	p := newProject(t, map[string]string{"site.yml": tasks("    - {name: Say $(id) a, ping: }\n    - {name: Say $(id) b, ping: }")})
	p.env = append(p.env, "PATH="+filepath.Dir(testenv.Muster(t))+":"+os.Getenv("PATH"))
	// The function stands in for that of the package bash-completion.
	p.runProgram(testenv.NeedProgram(t, "bash"), "-c", `source <(muster completion bash)
_init_completion() { words=(muster playbook site.yml --start-at-task S) cword=4 cur=S; }
COMP_TYPE=9; set -- $(complete -p muster); "${@: -2:1}"; printf '%s|' "${COMPREPLY[@]}"`).says(`Say\ \$\(id\)\ a|Say\ \$\(id\)\ b|`)
}
