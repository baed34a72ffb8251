package secrets

import (
	"encoding/json"
	"strings"
	"testing"
)

const plainVault = "stage: prod\nengine: postgres\ntls: \"true\"\nport: 5432\nversion: 1.22.10\ndb_password: sunshine\nother: hunter2\n"

func TestPlainValuesGarbleNothing(t *testing.T) {
	p := newProject(t, "password")
	p.write("group_vars/all.yml", "inline_stage: "+p.inline("staging")+"api_token: "+p.inline("moonlight"))
	p.tasks(plainVault, `
    - {name: "Restart postgresql in production, as is true of prod", command: "echo postgres prod true 1.22.10 5432 password"}
    - {name: "Deploy to {{ stage }} in production", debug: {msg: "{{ engine }} is postgres, in {{ '/srv/' ~ stage ~ '/' + inline_stage }}"}}
    - debug: {msg: "{{ {'is': stage, 'not': 'production'} | to_json }} {{ 'nginx-full' if stage == 'prod' else '' }}"}
    - debug: {msg: {prod: 1, postgres: 2, sunshine: 3, a-hunter2: 4, hunter2-a: 5, "{{ 'b' }}": 6}}
    - command: echo staging nginx-full sunshiny {{ db_password }} -p{{ db_password | upper }} x{{ other }}y {{ api_token }}`)
	has(t, p.play("-v"), "TASK [Restart postgresql in production, as is true of prod]", `"stdout": "postgres prod true 1.22.10 5432 password"`,
		"TASK [Deploy to ******** in production]", `"******** is postgres, in /srv/********/********"`,
		`{\"is\": \"********\", \"not\": \"production\"} nginx-full`, `"prod": 1`, `"postgres": 2`, `"sunshine": 3`, `"a-********": 4`,
		`"stdout": "staging nginx-full sunshiny ******** -p******** x********y ********"`)
	p.keepsNone("hunter2", "moonlight", "SUNSHINE")
}

func TestATaskDoesNotGiveAwayThePlainValuesThatItGot(t *testing.T) {
	p := newProject(t, "password")
	p.write("settings", "login catfish\n")
	p.tasks("word: zebrafish\nlines: \"guppy-1\\nmolly-2\\n\"\ndb_password: 4711\n", `
    - ignore_errors: true
      block:
        - {command: "echo {{ word }} {{ db_password }}", register: echoed}
        - debug: {msg: "It said {{ echoed.stdout }}"}
        - command: "echo {{ echoed.stdout }}"
        - {shell: 'echo $IT >&2; false', environment: {IT: "{{ word }}"}}
        - {file: {path: "missing/{{ item }}", state: file}, loop: ["{{ word }}"]}
        - ping: {data: "{{ lookup('file', word) }}"}
        - ping: {data: "{{ lookup('file', word, errors='warn') }}"}
        - lineinfile: {path: settings, regexp: ^login, line: "login {{ word }}"}
        - copy: {content: "{{ lines }}", dest: lines}
        - command: cat lines
    - block: [{shell: "echo {{ word }}; false"}]
      rescue: [{debug: {var: ansible_failed_result}}]
    - block: [{include_tasks: "{{ word }}.yml"}]
      rescue: []`)
	for _, flags := range []string{"-v --stream --diff", "-vvv --output=json"} {
		output, _ := p.try(append([]string{"playbook", "site.yml"}, strings.Fields(flags)...)...)
		has(t, output, "It said ******** ********", "missing/********", "********.yml")
		lacks(t, flags, output, "zebrafish", "catfish", "guppy", "molly")
	}
	p.keepsNone("zebrafish", "catfish", "guppy", "molly")
}

func TestOtherTasksKeepTheirPlainWords(t *testing.T) {
	p := newProject(t, "password")
	p.tasks(plainVault+"listen: 0.0.0.0\n", `
    - {command: "echo {{ stage }} production", register: echoed}
    - {command: echo prod on 0.0.0.0}
    - {debug: {msg: "prod gave {{ echoed.rc }}"}, failed_when: "echoed.stdout != 'prod production'"}`)
	has(t, p.play("-v"), `"stdout": "******** production"`, `"stdout": "prod on 0.0.0.0"`, "prod gave 0")
}

func TestANoLogRoleLeavesThePlayQuotable(t *testing.T) {
	p := newProject(t, "password")
	p.write("roles/quiet/tasks/main.yml", "[]")
	p.write("site.yml", "- hosts: solo\n  gather_facts: false\n  roles: [{role: quiet, no_log: true, word: hush}]\n  tasks:\n    - fail: {msg: here}\n")
	output, _ := p.try("playbook", "site.yml")
	has(t, output, "- fail: {msg: here}")
	lacks(t, "the console", output, "hush")
}

func TestMaskedKeysStayApart(t *testing.T) {
	p := newProject(t, "password")
	p.tasks("a: hunter2\nb: hunter3\n", `
    - debug: {msg: "{{ {a: 1, 'plain': 2, b: 3, '********': 4} }}"}`)
	has(t, p.play(), `"******** (2)": 1`, `"plain": 2`, `"******** (3)": 3`, `"********": 4`)
}

func TestStatisticsReachTheNextJobWhole(t *testing.T) {
	p := newProject(t, "password")
	p.tasks(plainVault, `
    - set_stats: {data: {stage: "{{ stage }}", for: production, token: "{{ other }}"}}
    - {set_stats: {data: {hidden: plain}}, no_log: true}`)
	has(t, p.play("--output=json"), `"custom":{"_run":{"stage":"prod","for":"production","token":"********","hidden":"********"}}`)

	job := t.TempDir()
	p.env = append(p.env, "AWX_ISOLATED_DATA_DIR="+job, "ANSIBLE_STDOUT_CALLBACK=awx_display")
	lacks(t, "the job's text", p.play("-v", "--show-secrets"), "hunter2")
	var holders []string
	for _, text := range p.filesUnder(job) {
		if strings.Contains(text, "hunter2") {
			holders = append(holders, text)
		}
	}
	if len(holders) != 1 {
		t.Fatalf("the secret is in %q", holders)
	}
	has(t, holders[0], `"artifact_data":{"stage":"prod","for":"production","token":"hunter2","hidden":"plain"}`)
	p.keepsNone("hunter2")
}

func TestDebugShowsAGeneratedPasswordAndNothingKeepsIt(t *testing.T) {
	p := newProject(t, "password")
	p.tasks(plainVault, `
    - set_fact: {made: "{{ lookup('password', 'made chars=ascii_letters') }}"}
    - {command: "echo {{ made }}", register: echoed}
    - debug: {msg: "Log in to {{ other }} with {{ made }}"}
    - debug: {msg: "pg://app:{{ made }}@db {{ made | b64encode | b64decode }}"}
    - debug: {msg: "echoed {{ echoed.stdout }}"}
    - {debug: {msg: "for {{ item }}"}, loop: ["{{ made }}"]}`)
	output := p.play("-v")
	made := strings.Fields(p.filesUnder(p.dir)["made"])[1]
	has(t, output, "Log in to ******** with "+made, "pg://app:"+made+"@db "+made, "echoed "+made, "for "+made, `"stdout": "********"`)
	has(t, p.kept()["log"], "Log in to ******** with ********")
	lacks(t, "the JSON events", p.play("--output=json", "-v"), made)
	p.keepsNone(made)
}

func TestAPromptShowsWhatThePersonNeeds(t *testing.T) {
	p := newProject(t, "password")
	p.write("made", "Made-2-order\n")
	p.tasks(plainVault, `
    - pause: {prompt: "Note {{ lookup('password', 'made') }}, not {{ other }}, and open https://example.org/?token={{ 1111 * 1111 }}"}`)
	has(t, p.typeAt([]string{"playbook", "site.yml"}, "1234321:", "\r"), "Note Made-2-order, not ********, and open")
	p.keepsNone("Made-2-order", "1234321")
}

func TestShowSecretsIsForTheConsoleAlone(t *testing.T) {
	p := newProject(t, "password")
	p.write("settings", "login = hunter1\n")
	p.tasks(plainVault, `
    - {name: "Use {{ other }}", copy: {content: "login = {{ other }}\n", dest: settings}, check_mode: true}
    - {command: "echo hushed-{{ 1 + 1 }}", no_log: true}`)
	output := p.play("--diff", "-v", "--show-secrets")
	has(t, output, "TASK [Use hunter2]", "-login = hunter1\n+login = hunter2\n")
	lacks(t, "the console", output, "hushed-2")
	has(t, p.play("--diff"), "-login = ******** (old value)\n+login = ********\n")
	output = p.play("--diff", "--show-secrets", "--output=json")
	has(t, output, "--show-secrets has no effect")
	lacks(t, "the JSON events", output, "hunter")
	p.keepsNone("hunter")
	has(t, p.run("explain", "other", "--host=solo", "site.yml", "--show-secrets"), "other = 'hunter2'")
}

func TestJSONEventsLeaveOutWhatThePlaybookKeeps(t *testing.T) {
	p := newProject(t, "password")
	p.write("tls.key", "any text")
	p.tasks("{}", `
    - {command: cat tls.key, register: key}
    - {slurp: {src: tls.key}, register: keys, loop: [1]}
    - set_fact: {copied: "{{ key.stdout }}"}
    - {ping: , loop: ["{{ key }}"], loop_control: {label: key, extended: true}}
    - add_host: {name: other, key: "{{ key.stdout }}"}
    - command: echo for the reader`)
	output := p.play("--output=json")
	lacks(t, "the JSON events", output, "any text", "YW55IHRleHQ")
	has(t, output, `"stdout":"for the reader"`)
	for line := range strings.Lines(output) {
		var first struct {
			Event    string
			Data     map[string]any
			Withheld []string
		}
		if json.Unmarshal([]byte(line), &first) == nil && first.Event == "result" {
			if has(t, strings.Join(first.Withheld, " "), "stdout"); first.Data["rc"] != 0.0 {
				t.Errorf("the outcome is missing from %s", line)
			}
			break
		}
	}
	has(t, p.play("--output=json", "-v"), `"stdout":"any text"`)
}

func TestNoLogFactsDoNotComeBack(t *testing.T) {
	p := newProject(t, "password")
	p.env = append(p.env, "ANSIBLE_CACHE_PLUGIN=jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION=facts")
	p.tasks("{}", `
    - set_fact: {before: 1, cacheable: true}
    - {set_fact: {licence: "hush-{{ 1 + 1 }}", cacheable: true}, no_log: true}
    - set_fact: {after: 2, cacheable: true}`)
	for range 2 { // the second run starts with the fact from the cache
		output := p.play("--output=json", "-v")
		has(t, output, `"facts":{"before":1,"after":2}`)
		lacks(t, "the JSON events", output, "hush-2")
	}
}

func TestExplainHidesWhatIsMadeOfASecret(t *testing.T) {
	p := newProject(t, "password")
	p.write("group_vars/all.yml", `
login: {user: app, password: plaintext}
pin_text: "pin {{ port }}"
line: "{{ login.user }} {{ login.password | upper }} {{ stage }}"
mirror: https://me:plaintext@example.org/?token=plaintext
`)
	p.tasks(plainVault, " []")
	for name, want := range map[string]string{
		"line": "line = 'app ******** ********'", "login": "{'user': 'app', 'password': '********'}", "pin_text": "pin_text = ********",
		"mirror": "'https://********@example.org/?token=********'",
	} {
		output := p.run("explain", name, "--host=solo", "site.yml")
		has(t, output, want)
		lacks(t, name, strings.ToLower(output), "plaintext", "5432")
	}
}

func TestTheDebuggerMasksByOrigin(t *testing.T) {
	p := newProject(t, "password")
	p.tasks(plainVault, "\n    - {ping: , debugger: always}")
	cmd := p.command("playbook", "site.yml")
	cmd.Stdin = strings.NewReader("p ['production', task_vars['stage']]\nc\n")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Error(err)
	}
	has(t, string(output), "['production', '********']")
}
