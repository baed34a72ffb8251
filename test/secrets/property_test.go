package secrets

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the first trial")
	trials = flag.Int("trials", len(settings), "how many playbooks to make")
)

// source is an expression that gives a secret.
type source struct {
	expression string
	// askable is set for one that `debug` shows on the console.
	askable bool
}

var filters = []string{
	"", "", " | b64encode", " | upper", " | lower", " | to_json", " | to_yaml", " | quote", " | urlencode", " | string", " | trim", " | reverse",
	" | regex_replace('^Z', 'Z')", " | regex_replace('(.+)', '<\\\\1>')", " | regex_search('.+')", " | replace('x', 'y')", " | list | join", " | indent",
	" | default('none')", " | split('&') | first", " | b64encode | b64decode", " | to_json | from_json", " | comment", " | capitalize", " | regex_escape",
}

// wrappers put an expression, at X, among other data.
var wrappers = []string{
	"X", "X", "'a-' ~ (X) ~ '-b'", "'a' + (X)", "['a', X] | join(':')", "{'k': X} | to_json", "{'k': [X]} | to_nice_yaml", "'u:%s' % (X)",
	"'{}!'.format(X)", "('user:' ~ (X)) | b64encode", "[X] | map('upper') | list | string", "(X)[0:]", "dict([[X, 1]]) | to_json",
}

// shownUses print their argument, and otherUses only work on it or fail over it. X is an expression and N a number.
var shownUses = []string{
	`debug: {msg: "The value is {{ X }}."}`,
	`{debug: {var: it}, vars: {it: {deep: ["{{ X }}"]}}}`,
	`assert: {that: false, fail_msg: "{{ X }}"}`,
	`{debug: {msg: "{{ item }}"}, loop: ["{{ X }}"]}`,
	"{command: {argv: [echo, \"{{ X }}\"]}, register: echoed}\n    - debug: {var: echoed}",
	"copy: {content: \"a {{ X }}\", dest: out/N}\n    - {slurp: {src: out/N}, register: read}\n    - debug: {var: read.content}",
}

var otherUses = []string{
	`{name: "Use {{ X }}", ping: {data: "{{ X }}"}}`,
	`command: {argv: [echo, "{{ X }}"]}`,
	`command: {argv: ["/missing/{{ X }}"]}`,
	`shell: "echo {{ (X) | quote }} >&2; exit 3"`,
	`{shell: 'echo "$IT"; false', environment: {IT: "{{ X }}"}, retries: 1, delay: 0}`,
	`command: {cmd: cat, stdin: "{{ X }}"}`,
	`{command: {argv: [echo, "{{ item }}"]}, loop: ["{{ X }}"]}`,
	`copy: {content: "key = {{ X }}\n", dest: out/N}`,
	`copy: {content: {key: "{{ X }}"}, dest: out/N}`,
	`copy: {content: "{{ X }}", dest: out/N, validate: "sh -c 'cat %s; false'"}`,
	`{template: {src: value.j2, dest: out/N}, vars: {it: "{{ X }}"}}`,
	`lineinfile: {path: out/N, create: true, line: "key {{ X }}"}`,
	`blockinfile: {path: out/N, create: true, block: "{{ X }}"}`,
	`file: {path: "out/missing/{{ X }}", state: file}`,
	`file: {path: out, state: "{{ X }}"}`,
	`fail: {msg: "Refused: {{ X }}"}`,
	`set_fact: {remembered: "{{ X }}", cacheable: true}`,
	`set_stats: {data: {statN: "{{ X }}"}}`,
	`add_host: {name: added, groups: more, note: "{{ X }}"}`,
	`ara_record: {key: noted, value: "{{ X }}"}`,
	`ping: {data: "{{ (X) | from_json | float(undefined) }}"}`,
	`ping: {data: "{{ (X) | to_datetime }}"}`,
	`ping: {data: "{{ {'a': 1}[X] }}"}`,
	`ping: {data: "{{ lookup('file', X) }}"}`,
	`ping: {data: "{{ lookup('file', X, errors='warn') }}"}`,
	`ping: {data: "{{ lookup('pipe', 'ls ' ~ ((X) | quote)) }}"}`,
	`{ping: , when: "X"}`,
	`{ping: , loop: "{{ X }}"}`,
	`uri: {url: "{{ origin }}/echo", method: POST, body: "{{ X }}", return_content: true}`,
	`get_url: {url: "{{ origin }}/missing?q={{ (X) | urlencode }}", dest: out/N}`,
	`get_url: {url: "{{ origin }}/file?q={{ (X) | urlencode }}", dest: out/N}`,
}

// fixedTasks are those whose secret is in the task, or in a file that it names. <name> stands for a marker.
const fixedTasks = `
    - copy: {src: vaulted.txt, dest: out/rotated-file}
    - copy: {src: folder/, dest: out/folder/}
    - template: {src: vaulted.j2, dest: out/rotated-template}
    - assemble: {src: parts, dest: out/rotated-assembly, remote_src: false}
    - command: cat out/rotated-file out/rotated-template
    - template: {src: settings.j2, dest: out/rotated-settings}
    - lineinfile: {path: out/rotated-line, regexp: ^login, line: "login {{ from_file }}"}
    - copy: {content: "{{ from_file }}", dest: out/rotated-content}
    - command: cat key.pem
    - name: A literal under no_log
      no_log: true
      shell: echo <no_log literal>; false
    - fail: {msg: The lines before this one are quoted}
    - {set_fact: {licence: "{{ lookup('file', 'plain.txt') }}", cacheable: true}, no_log: true}
    - {getent: {database: passwd}, no_log: true}
    - {assert: {that: "getent_passwd.app is defined", quiet: true}, ignore_errors: false}
    - set_fact: {later: 1, cacheable: true}
    - {set_stats: {data: {hushed: <no_log statistic>}}, no_log: true}
    - {ping: {data: "{{ lookup('file', '<no_log warning>', errors='warn') }}"}, no_log: true}
    - {ping: , with_fileglob: "<no_log loop>/*", no_log: true}
    - {ping: {data: "{{ lookup('file', item, errors='warn') }}"}, loop: [<no_log item>], no_log: "{{ item is defined }}"}
    - {uri: {url: "{{ origin }}/missing", url_username: me, url_password: "{{ optional }}"}}
    - {get_url: {url: "{{ origin }}/file", dest: out/optional, url_username: me, url_password: "{{ optional }}"}}
    - {get_url: {url: "{{ origin }}/missing", dest: out/optional, url_username: me, url_password: "{{ optional }}", mode: bad}}
    - {muster.builtin.artifact: {url: "{{ origin }}/file", dest: out/own, url_username: me, url_password: "{{ optional }}"}}
    - {user: {name: muster-nobody, password: "{{ optional }}", ssh_key_passphrase: "{{ optional }}"}, check_mode: true}
    - get_url: {url: "http://me:<URL login>@HOST/file", dest: out/login}
    - get_url: {url: "http://me:<URL login>@HOST/missing", dest: out/missing-login}
    - {get_url: {url: "{{ item }}", dest: out/token}, loop: ["http://HOST/file?private_token=<URL token>"]}
    - uri: {url: "http://HOST/missing?a=1&access_token=<URL token>"}
    - ping: {data: "{{ lookup('url', 'http://HOST/missing?token=<URL token>') }}"}
    - {ping: , delegate_to: far, ignore_unreachable: true}
    - {ping: , become: true, become_user: nobody, ignore_unreachable: true}
`

// settings are the ways to show and record a run. The trials take them in turn.
var settings = []struct{ flags, env string }{
	{"--diff", ""},
	{"--diff -vvv --stream --profile", "MUSTER_HISTORY_RESULTS=full ANSIBLE_DISPLAY_ARGS_TO_STDOUT=1 ANSIBLE_SHOW_CUSTOM_STATS=1"},
	{"--diff --output=json --stream --fetch-via=controller --record-lock", ""},
	{"--diff --output=json -vvvv", "MUSTER_HISTORY_RESULTS=full MUSTER_COMPAT=classic"},
	{"--diff -v --fetch-via=controller", "ANSIBLE_STDOUT_CALLBACK=yaml MUSTER_COMPAT=classic"},
	{"--diff -v --check", "ANSIBLE_STDOUT_CALLBACK=minimal"},
	{"--diff -vv --output=compact", "TERMINAL=1"},
	{"--diff -v --show-secrets", "MUSTER_HISTORY_RESULTS=full"},
	{"--diff --check --fail-on-change", ""},
	{"--check --fail-on-change --output=json -v", "MUSTER_HISTORY_RESULTS=full"},
}

func TestNoMarkerIsShownOrKept(t *testing.T) {
	for i := range *trials {
		t.Run(strconv.Itoa(int(*seed)+i), func(t *testing.T) {
			t.Parallel()
			number := *seed + uint64(i)
			setting := settings[number%uint64(len(settings))]
			m := &markers{rand.New(rand.NewPCG(number, 0)), map[string]string{}}
			w := &world{project: newProject(t, m.word("vault password")), markers: m, terminal: setting.env == "TERMINAL=1"}
			w.env = append(w.env, strings.Fields(setting.env)...)
			w.check(strings.Fields(setting.flags))
		})
	}
}

// world is a project with a marker in every kind of secret source.
type world struct {
	*project
	*markers
	terminal bool
	sources  map[string]source
	args     []string
}

func (w *world) check(flags []string) {
	t := w.t
	w.plant()
	w.writePlaybook()
	places := map[string]string{}
	// The tasks that fail on purpose make these inconclusive, at best.
	for _, command := range []string{"preflight site.yml", "preflight site.yml --output=json", "lock site.yml"} {
		places[command], _ = w.try(append(strings.Fields(command), w.args...)...)
	}
	for name := range strings.FieldsSeq("from_file nested inline api_token dsn joined") {
		places["explain "+name] = w.run(append([]string{"explain", name, "--host=solo", "site.yml"}, w.args...)...)
	}
	args := append(append([]string{"playbook", "site.yml"}, w.args...), flags...)
	if w.terminal {
		places["output"] = w.typeAt(args, "Secret: ", w.word("vars_prompt")+"\n", "hidden):\r\n", w.word("pause")+"\r")
		// The terminal itself echoes what is typed in the instant after a prompt.
		places["output"] = strings.Replace(places["output"], "Secret: "+w.word("vars_prompt"), "", 1)
	} else if slices.Contains(flags, "--fail-on-change") {
		places["output"], _ = w.try(args...)
		has(t, strings.ToLower(places["output"]), "drift")
	} else {
		places["output"] = w.run(args...)
	}
	maps.Copy(places, w.kept())
	files := w.filesUnder(w.dir)
	places["muster.lock"], places["argument lists"] = files["muster.lock"], files["arguments"]
	has(t, places["argument lists"], "ssh ")

	reached := w.foundIn(files["out/all"])
	if slices.Contains(flags, "--show-secrets") {
		reached = w.foundIn(places["output"])
		if reached["no_log file"] != "" {
			t.Error("--show-secrets shows the result of a no_log task")
		}
		delete(places, "output")
	}
	for source := range w.sources {
		if reached[source] == "" {
			t.Errorf("the marker of the %s never reached a task", source)
		}
	}
	reported := map[string]bool{}
	for _, place := range slices.Backward(slices.Sorted(maps.Keys(places))) {
		for source, around := range w.foundIn(places[place]) {
			// ssh cannot do without the address.
			if !reported[source] && (place != "argument lists" || source != "delegate's address") {
				reported[source] = true
				t.Errorf("%s has the marker of the %s: …%q…", place, source, around)
			}
		}
	}
}

func (w *world) plant() {
	quoted := func(source string) string { return strconv.Quote(w.awkward(source)) }
	w.write("vault.yml", w.encrypt(fmt.Sprintf("from_file: %s\nnested: {list: [%s]}\nfar_address: %s.invalid\n",
		quoted("vault file"), quoted("vault's list"), w.word("delegate's address"))))
	w.write("group_vars/all/vault.yml", w.encrypt("of_group: "+quoted("group's vault")))
	w.write("group_vars/all/plain.yml", "inline: "+w.inline(w.awkward("inline vault"))+
		"optional: "+w.word("module's no_log option")+"\n"+
		"dsn: postgres://me:"+w.word("URL login")+"@db/app\njoined: \"{{ api_token | upper }} {{ inline | b64encode }}\"\n")
	w.write("included.yml", w.encrypt("included: "+quoted("included vault")))
	w.write("files/looked-up.txt", w.encrypt(w.awkward("file lookup")))
	w.write("files/unvaulted.txt", w.encrypt(w.awkward("unvault lookup")))
	w.write("templates/looked-up.j2", w.encrypt(w.word("template lookup")+"{{ 1 }}"))
	w.write("generated", w.word("password lookup")+"\n")
	w.write("extra.yml", "service: {client_secret: "+quoted("file of extra variables")+"}")
	w.write("become-password", w.word("become password"))
	w.write("login-password", w.word("connection password"))
	w.env = append(w.env, "DEPLOY_TOKEN="+w.awkward("environment"))
	w.args = []string{"-e", "api_token=" + w.word("extra variable"), "-e", "@extra.yml"}
	w.env = append(w.env, "ANSIBLE_BECOME_PASSWORD_FILE=become-password", "ANSIBLE_CONNECTION_PASSWORD_FILE=login-password")
	w.sources = map[string]source{
		"vault file": {"from_file", false}, "vault's list": {"nested.list[0]", false}, "group's vault": {"of_group", false},
		"inline vault": {"inline", false}, "included vault": {"included", false}, "file lookup": {"lookup('file', 'looked-up.txt')", false},
		"unvault lookup": {"lookup('unvault', 'unvaulted.txt')", false}, "template lookup": {"lookup('template', 'looked-up.j2')", false},
		"password lookup": {"lookup('password', 'generated')", true}, "environment": {"lookup('env', 'DEPLOY_TOKEN')", true},
		"extra variable": {"api_token", true}, "file of extra variables": {"service.client_secret", true},
	}
	if w.terminal {
		w.word("vars_prompt")
		w.word("pause")
		w.sources["vars_prompt"], w.sources["pause"] = source{"prompted", false}, source{"paused.user_input", false}
	}

	w.write("files/folder/only.txt", w.encrypt("first line\n"+w.awkward("vaulted file in a folder")+"\n"))
	w.write("files/vaulted.txt", w.encrypt("first line\n"+w.awkward("vaulted file")+"\n"))
	w.write("templates/vaulted.j2", w.encrypt("port {{ 80 }}\nword "+w.word("vaulted template")+" {{ from_file }}\n"))
	w.write("files/parts/1", "plain\n")
	w.write("files/parts/2", w.encrypt(w.word("vaulted fragment")+"\n"))
	w.write("templates/settings.j2", "port = 80\nlogin = {{ from_file }}\n{{ inline }}\n")
	w.write("templates/value.j2", "port = 80\n{% for each in [it] %}value = {{ each }}\n{% endfor %}")
	for _, name := range []string{"file", "template", "assembly", "content"} {
		w.write("out/rotated-"+name, "port 80\n"+w.word("old "+name)+"\n")
	}
	w.write("out/rotated-settings", "port = 8080\nlogin = "+w.word("old setting")+"\n"+w.word("old bare value")+"\n")
	w.write("out/rotated-line", "login "+w.word("old line")+"\n")
	w.write("bin/getent", "#!/bin/sh\necho app:"+w.word("no_log fact")+":1:1::/:/bin/sh\n")
	w.write("plain.txt", w.word("no_log file"))
	w.write("key.pem", "-----BEGIN PRIVATE KEY-----\n"+w.word("private key")+"\n-----END PRIVATE KEY-----\n")

	w.write("inventory", "solo ansible_connection=local\nfar ansible_host='{{ far_address }}'\n")
	for _, program := range []string{"ssh", "sudo"} {
		w.write("bin/"+program, "#!/bin/sh\necho "+program+" \"$@\" >>"+w.dir+"/arguments\necho \"cannot use $*\" >&2\nexit 255\n")
	}
}

func (w *world) writePlaybook() {
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/missing" {
			reply.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.Copy(reply, request.Body)
		fmt.Fprintln(reply, "served")
	}))
	w.t.Cleanup(server.Close)
	book := "- hosts: solo\n  gather_facts: false\n  ignore_errors: true\n  vars_files: [vault.yml]\n  vars: {origin: '" + server.URL + "'}\n"
	tasks := "    - include_vars: included.yml\n"
	if w.terminal {
		book += "  vars_prompt: [{name: prompted, prompt: Secret}]\n"
		tasks += "    - {pause: {prompt: Another, echo: false}, register: paused}\n"
	}
	names := slices.Sorted(maps.Keys(w.sources))
	var expressions []string
	for _, name := range names {
		expressions = append(expressions, w.sources[name].expression)
	}
	// Each use comes once, with a source, filters and company of its own.
	uses := slices.Concat(shownUses, otherUses)
	for _, i := range w.random.Perm(len(uses)) {
		from := w.sources[pick(w.random, names)]
		for i < len(shownUses) && from.askable {
			from = w.sources[pick(w.random, names)]
		}
		expression := strings.ReplaceAll(pick(w.random, wrappers), "X", from.expression+pick(w.random, filters)+pick(w.random, filters))
		tasks += "    - " + strings.NewReplacer("X", expression, "statN", "stat"+strconv.Itoa(i), "/N", "/"+strconv.Itoa(i)).Replace(uses[i]) + "\n"
	}
	for part := range strings.SplitSeq(strings.ReplaceAll(fixedTasks[1:], "HOST", server.Listener.Addr().String()), "<") {
		if name, rest, isMarker := strings.Cut(part, ">"); isMarker {
			part = w.word(name) + rest
		}
		tasks += part
	}
	tasks += `    - {copy: {content: "{{ [` + strings.Join(expressions, ", ") + `] | join(' ') }}", dest: out/all}, check_mode: false}` + "\n"
	w.write("site.yml", book+"  tasks:\n"+tasks)
}
