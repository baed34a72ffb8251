package session

import (
	"archive/tar"
	"cmp"
	"context"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"muster/internal/base/value"
	"muster/internal/run/engine/runonce"
	"muster/internal/run/engine/staging"
)

// spanning is a role whose run_once tasks span the plays of one or more commands.
type spanning struct {
	name string
	// main and files are task files. In them, LOG(words) is a command that notes its host and the words, and prints those.
	// BREAK fails on the host that a command names after "!", and HOME is a folder that outlasts the commands.
	main, handlers string
	files          map[string]string
	// commands have a word for each play, with its hosts and, after a colon, a file other than main.yml. "wipe" empties HOME/tmp,
	// and "anew" drops the memory.
	commands []string
	// failure is in the output of the last command, if that is to fail.
	log, failure string
}

const (
	migrate  = "- {LOG(migrate), run_once: true, register: m}\n"
	seeIt    = "- {LOG(saw {{ m.stdout }}), when: m is changed}\n"
	sawAll   = "a migrate, a saw migrate, b saw migrate, c saw migrate"
	here     = "run_once: true, delegate_to: localhost"
	download = "- {get_url: {url: 'file://HOME/{{ ansible_architecture }}', dest: HOME/tmp/tool}, register: got, " + here + "}\n"
	deliver  = "- {copy: {src: HOME/tmp/tool, dest: 'HOME/has-{{ inventory_hostname }}'}}\n- {LOG($(cat HOME/has-{{ inventory_hostname }})), throttle: 1}\n"
	ownTools = "a x86_64, b aarch64, c x86_64, d aarch64"
)

var spannings = []spanning{
	{name: "a task", main: migrate + seeIt, commands: []string{"a b c"}, log: sawAll},
	{name: "a later command", main: migrate + "- BREAK\n" + seeIt, commands: []string{"a b !b", "b c"}, log: sawAll},
	{name: "a failure after it on its own host", main: migrate + "- BREAK\n" + seeIt, commands: []string{"a !a", "a b c"}, log: sawAll},
	{name: "a block", main: "- {run_once: true, block: [{LOG(migrate), register: m}]}\n" + seeIt, commands: []string{"a b c"}, log: sawAll},
	{
		name: "an import", main: "- {import_tasks: m.yml, run_once: true}\n" + seeIt, files: map[string]string{"m.yml": "- {LOG(migrate), register: m}"},
		commands: []string{"a b", "c"}, log: sawAll,
	},
	{
		name: "apply", main: "- include_role: {name: web, tasks_from: m.yml, apply: {run_once: true}}\n" + seeIt,
		files: map[string]string{"m.yml": "- {LOG(migrate), register: m}"}, commands: []string{"a b", "c"}, log: sawAll,
	},
	{
		name: "an include gives the others only the results of its run_once tasks", main: "- {include_tasks: m.yml, run_once: true}\n" + seeIt + "- {LOG(own), when: own is defined}",
		files:    map[string]string{"m.yml": migrate + "- {LOG(inner), register: own}\n- {LOG(never), when: not leader, run_once: false}"},
		commands: []string{"a b", "c"}, log: "a migrate, a inner, a saw migrate, a own, b saw migrate, c saw migrate",
	},
	{
		name: "an include that was cut short", main: "- {include_tasks: m.yml, run_once: true}",
		files:    map[string]string{"m.yml": "- {LOG(one), register: one}\n- BREAK\n- LOG(after {{ one.stdout }})"},
		commands: []string{"a !a", "a b"}, log: "a one, a after one",
	},
	{
		name: "a skipped task within an include", main: "- {run_once: true, block: [{include_tasks: m.yml}]}\n- {LOG(skipped), when: m is skipped}",
		files: map[string]string{"m.yml": "- {LOG(migrate), register: m, when: false}"}, commands: []string{"a b"}, log: "a skipped, b skipped",
	},
	{
		name: "a loop", main: "- {LOG({{ item }}), loop: [x, y], run_once: true, register: m}\n- LOG(saw {{ m.results[1].stdout }})",
		commands: []string{"a", "b"}, log: "a x, a y, a saw y, b saw y",
	},
	{
		name: "a file that is reached several times",
		main: "- {include_tasks: m.yml, loop: [x, x, y]}\n- {import_tasks: m.yml, vars: {item: z}, when: not leader}\n- {include_tasks: m.yml, with_fileglob: [one.sql]}",
		files: map[string]string{
			"m.yml": "- {LOG({{ item | basename }}), run_once: true, register: m}", "../files/one.sql": "",
		},
		commands: []string{"a b", "c"}, log: "a x, a x, a y, a one.sql, b z",
	},
	{
		name: "steps that share files", files: map[string]string{
			"install.yml": "- import_tasks: m.yml\n- import_tasks: c.yml", "refresh.yml": "- debug:\n- include_tasks: m.yml\n- import_tasks: c.yml",
			"m.yml": migrate, "c.yml": "- {LOG(c), run_once: true}",
		},
		commands: []string{"a:refresh b,c:install"}, log: "a migrate, a c",
	},
	{name: "a delegate", main: "- {LOG(migrate), register: m, " + here + "}\n" + seeIt, commands: []string{"a b", "c"}, log: sawAll},
	{name: "no_log", main: "- {LOG(migrate), register: m, run_once: true, no_log: true}\n" + seeIt, commands: []string{"a", "b c"}, log: sawAll},
	{name: "a template", main: "- {LOG(x), run_once: '{{ true }}'}\n- {LOG(y), run_once: '{{ false }}'}", commands: []string{"a b"}, log: "a x, a y, b y"},
	{
		name: "a handler", main: "- {debug: {}, changed_when: true, notify: h}\n- meta: flush_handlers\n- {debug: {}, changed_when: true, notify: h}",
		handlers: "- {name: h, LOG(h), run_once: true}", commands: []string{"a b", "c"}, log: "a h, a h",
	},
	{
		name: "a handler that includes", main: "- {debug: {}, changed_when: true, notify: h}", handlers: "- {name: h, include_tasks: m.yml, run_once: true}",
		files: map[string]string{"m.yml": "- LOG(one)\n- BREAK\n- LOG(two)"}, commands: []string{"a !a", "a b", "c"}, log: "a one, a two",
	},
	{
		name: "only its own host is notified, also after a failure", main: "- {LOG(x), run_once: true, notify: h}\n- BREAK",
		handlers: "- {name: h, LOG(h)}", commands: []string{"a !a", "a b a"}, log: "a x, a h",
	},
	{
		name: "facts", main: "- {set_fact: {token: '{{ 10 ** 15 | int + 999999999 | random }}', arch: '{{ ansible_architecture }}', dir: '{{ role_path }}'}, run_once: true}\n" +
			"- {copy: {content: '{{ token }}', dest: HOME/token, force: false}}\n- LOG({{ arch }} {{ dir == role_path }} {{ token | string == lookup('file', 'HOME/token') }})",
		commands: []string{"a b", "c d"}, log: "a x86_64 True True, b aarch64 True True, c x86_64 True True, d aarch64 True True",
	},
	{
		name: "variables from a file", main: "- {include_vars: v.yml, run_once: true}\n- LOG({{ v }})", files: map[string]string{"../vars/v.yml": "v: '{{ inventory_hostname }}'"},
		commands: []string{"a b", "c"}, log: "a a, b b, c c",
	},
	{name: "on the leader", main: "- {LOG(migrate), run_once: true, register: m, when: leader}\n" + seeIt, commands: []string{"a b c"}, log: sawAll},
	{name: "not on the leader", main: "- {LOG(x), run_once: true, when: not leader}", commands: []string{"a b c"}, log: "b x"},
	{name: "not on the leader of one batch", main: "- {LOG(x), run_once: true, when: not leader}", commands: []string{"a,b,c d"}, log: "b x"},
	{name: "a failed one", main: "- {LOG(x), run_once: true, failed_when: broken == 'a'}", commands: []string{"a !a", "a b"}, log: "a x, a x"},
	{
		name: "a text that differs by host", main: "- {LOG({{ inventory_hostname }} {{ ansible_architecture }}), run_once: true}",
		commands: []string{"a b", "d"}, log: "a a x86_64",
	},
	{
		name: "a command that asks", main: "- {LOG({{ ansible_architecture }}), run_once: true, vars: {muster_run_once: per-variant}}",
		commands: []string{"a c b", "d"}, log: "a x86_64, b aarch64",
	},

	{name: "a download", main: download + deliver, commands: []string{"a b c d"}, log: ownTools},
	{name: "a download in batches", main: download + deliver, commands: []string{"a b,c d"}, log: ownTools},
	{name: "a download in later commands", main: download + deliver, commands: []string{"a", "b", "c d"}, log: ownTools},
	{name: "a download over another rollout's", main: download + deliver, commands: []string{"a", "anew", "b", "anew", "c d"}, log: ownTools},
	{
		name: "a download that differs by a variable", main: strings.Replace(download, "ansible_architecture", "flavour", 1) + deliver,
		commands: []string{"a c d b a c", "c a"}, log: "a x86_64, c aarch64, d aarch64, b x86_64, a x86_64, c aarch64, c aarch64, a x86_64",
	},
	{
		name: "what is read of a download", commands: []string{"a b c", "d"}, log: ownTools,
		main: download + "- {slurp: {src: HOME/tmp/tool}, register: s, " + here + "}\n- LOG({{ s.content | b64decode }})",
	},
	{name: "a download that is gone", main: download + deliver, commands: []string{"a b", "wipe", "c d"}, log: ownTools},
	{
		name: "a download counts as changed for all", main: download + "- {LOG(install), when: got is changed}",
		commands: []string{"a", "c"}, log: "a install, c install",
	},
	{
		name: "a download that is cleared away", main: download + deliver + "- {file: {path: HOME/tmp/tool, state: absent}, " + here + "}",
		commands: []string{"a b c d"}, log: ownTools,
	},
	{
		name: "a download if it is missing", commands: []string{"a b c", "d"}, log: ownTools,
		main: "- {stat: {path: HOME/tmp/tool}, register: st, " + here + "}\n" + strings.Replace(download, "register: got", "when: not st.stat.exists", 1) + deliver,
	},
	{
		name: "a download on the first host by name", main: strings.Replace(download, "register: got", "when: inventory_hostname == 'a'", 1) + deliver,
		commands: []string{"a b c d"}, log: ownTools,
	},
	{
		name: "a download for each architecture's file", main: "- include_tasks: '{{ ansible_architecture }}.yml'\n" + deliver,
		files: map[string]string{
			"x86_64.yml":  strings.Replace(download, "{{ ansible_architecture }}", "x86_64", 1),
			"aarch64.yml": strings.Replace(download, "{{ ansible_architecture }}", "aarch64", 1),
		},
		commands: []string{"a b c", "d"}, log: ownTools,
	},
	{
		name: "a download within an include", main: "- {include_tasks: m.yml, run_once: true}\n" + deliver, files: map[string]string{"m.yml": download},
		commands: []string{"a b c", "wipe", "d"}, log: ownTools,
	},
	{
		name: "an archive", commands: []string{"a b c", "d"}, log: ownTools,
		main: "- {get_url: {url: 'file://HOME/{{ ansible_architecture }}.tar', dest: HOME/tmp/t.tar}, " + here + "}\n" +
			"- {unarchive: {src: HOME/tmp/t.tar, dest: HOME/tmp, creates: HOME/tmp/tool}, " + here + "}\n" + deliver,
	},
	{
		name: "a temporary folder", commands: []string{"a b c", "wipe", "d"}, log: ownTools,
		main: "- {tempfile: {state: directory, path: HOME/tmp}, register: tmp, " + here + "}\n" +
			strings.ReplaceAll(download+deliver, "HOME/tmp/tool", "'{{ tmp.path }}/tool'") + "- {file: {path: '{{ tmp.path }}', state: absent}, " + here + "}\n- {command: 'test ! -e {{ tmp.path }}'}",
	},
	{
		name: "a command's file is made again only when it is gone", commands: []string{"a b", "c", "wipe", "d"}, log: "a make, a made, b made, c made, d make, d made",
		main: "- {shell: 'echo made > HOME/tmp/tool; echo {{ inventory_hostname }} make >> HOME/log', when: leader, " + here + "}\n" + deliver,
	},
	{
		name: "a command's file that nothing needs", commands: []string{"a b", "wipe", "c"}, log: "a migrate",
		main: "- {shell: 'echo done > HOME/tmp/report; echo {{ inventory_hostname }} migrate >> HOME/log', " + here + "}\n- {file: {path: HOME/tmp/report, state: absent}}",
	},
	{
		name: "a command's file that has been replaced", commands: []string{"a", "c:other", "c"}, log: "a made, c made",
		main:  "- {shell: 'echo made > HOME/tmp/tool', " + here + "}\n" + deliver,
		files: map[string]string{"other.yml": "- shell: echo other > HOME/tmp/tool"},
	},
	{
		name: "a command's file that has been added to", commands: []string{"a !a", "a"}, log: "a migrate, a later, a later",
		main: "- {shell: 'echo a migrate | tee -a HOME/log', " + here + "}\n- LOG(later)\n- BREAK",
	},
	{
		name: "a command's file is not for another architecture", main: "- {shell: 'echo {{ ansible_architecture }} > HOME/tmp/tool', " + here + "}\n" + deliver,
		commands: []string{"a c b"}, log: "a x86_64, c x86_64", failure: "is not for b (arm64)",
	},
	{
		name: "nor in a later command", main: "- {shell: 'echo {{ ansible_architecture }} > HOME/tmp/tool', " + here + "}\n" + deliver,
		commands: []string{"a", "c b"}, log: "a x86_64, c x86_64", failure: "is not for b (arm64)",
	},
	{
		name: "a fetched file comes from the host that has it", commands: []string{"a", "wipe", "b"}, log: "a a, b a",
		main: "- {shell: 'echo $WHERE > HOME/key', environment: {WHERE: a}, run_once: true}\n" +
			"- {fetch: {src: HOME/key, dest: HOME/tmp/tool, flat: true}, run_once: true}\n" + deliver,
	},
}

const mixedHosts = "a ansible_architecture=x86_64 leader=True\nb ansible_architecture=aarch64\nc ansible_architecture=x86_64\nd ansible_architecture=aarch64\n" +
	"[all:vars]\nleader=False\nflavour={{ 'x86_64' if inventory_hostname < 'c' else 'aarch64' }}\n"

func TestRunOnceSpansPlays(t *testing.T) {
	for _, s := range spannings {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			d := s.run(t)
			if s.failure != "" && !strings.Contains(d.stdout.String()+d.stderr.String(), s.failure) {
				t.Errorf("the output lacks %q", s.failure)
			}
			log, _ := os.ReadFile(d.path("log"))
			if got := strings.ReplaceAll(strings.TrimSpace(string(log)), "\n", ", "); got != s.log {
				t.Errorf("got  %s\nwant %s", got, s.log)
			}
			if t.Failed() {
				t.Log(&d.stdout, &d.stderr)
			}
		})
	}
}

func TestRunOnceDownloadsEachVariantOnce(t *testing.T) {
	d := spanning{main: "- {name: Get, " + download[3:] + deliver, commands: []string{"a b c d"}}.run(t)
	if got := regexp.MustCompile(`\[(.) -> localhost\]`).FindAllString(d.stdout.String(), -1); len(got) != 2 {
		t.Errorf("downloads: %v\n%s", got, &d.stdout)
	}
}

func TestRunOnceKeepsSecretsForALaterCommand(t *testing.T) {
	d := spanning{
		main: "- {shell: 'echo {{ vaulted }}; echo {{ vaulted }} | base64', register: echoed, run_once: true}\n" +
			"- {copy: {content: '{{ echoed.stdout }}', dest: HOME/seen}, when: not leader}\n- {debug: {var: echoed.stdout_lines}}",
		commands: []string{"a", "b"},
	}.run(t)
	seen, _ := os.ReadFile(d.path("seen"))
	secrets := strings.Fields(string(seen))
	if len(secrets) != 2 || secrets[0] != firstCommandsSecret {
		t.Fatalf("the later host got %q", seen)
	}
	for _, secret := range secrets {
		if output := d.stdout.String() + d.stderr.String(); strings.Contains(output, secret) {
			t.Errorf("%s is shown:\n%s", secret, output)
		}
	}
}

func TestRunOnceTrimsAResultThatIsTooLarge(t *testing.T) {
	d := spanning{
		main: "- {shell: head -c 400000 /dev/urandom | base64, register: m, run_once: true}\n- LOG({{ m.rc }} {{ m.stdout is defined }})", commands: []string{"a b", "c"},
	}.run(t)
	if log, _ := os.ReadFile(d.path("log")); string(log) != "a 0 True\nb 0 True\nc 0 False\n" || !strings.Contains(d.stderr.String(), "too large to keep") {
		t.Errorf("got %s%s", log, &d.stderr)
	}
}

// firstCommandsSecret is the variable `vaulted`, which later commands do not have.
const firstCommandsSecret = "hush-4f9a-only-once"

func (s spanning) run(t *testing.T) *desk {
	d := newDesk(t, map[string]string{"hosts": mixedHosts, "x86_64": "x86_64", "aarch64": "aarch64", "tmp/.keep": ""})
	d.Inventory = []string{"hosts"}
	if strings.Contains(s.main, ".tar") {
		for _, arch := range []string{"x86_64", "aarch64"} {
			archive, _ := os.Create(d.path(arch + ".tar"))
			writer := tar.NewWriter(archive)
			if err := cmp.Or(writer.AddFS(fstest.MapFS{"tool": {Data: []byte(arch), Mode: 0o644}}), writer.Close(), archive.Close()); err != nil {
				t.Fatal(err)
			}
		}
	}
	var stored []byte
	for i, command := range s.commands {
		if command == "anew" {
			stored = nil
			continue
		}
		if command == "wipe" {
			if err := cmp.Or(os.RemoveAll(d.path("tmp")), os.Mkdir(d.path("tmp"), 0o700)); err != nil {
				t.Fatal(err)
			}
			continue
		}
		plays, broken, _ := strings.Cut(command, "!")
		d.ExtraVars, d.SecretVariables = []string{"broken=" + broken}, nil
		if i == 0 {
			d.SecretVariables = value.NewDict().Set("vaulted", value.String(firstCommandsSecret))
		}
		memory := &runonce.Memory{
			Alike: []string{"roles/web/tasks/install.yml", "roles/web/tasks/refresh.yml"},
			Hosts: []staging.Host{{Name: "a", CPU: "amd64"}, {Name: "b", CPU: "arm64"}, {Name: "c", CPU: "amd64"}, {Name: "d", CPU: "arm64"}},
		}
		memory.Save = func(context.Context, string) {
			var err error
			if stored, err = memory.Encode(); err != nil {
				t.Error(err)
			}
		}
		if stored != nil {
			if err := memory.Decode(stored); err != nil {
				t.Fatal(err)
			}
		}
		if failed := s.command(d, strings.Fields(plays), memory); failed != (broken != "" || s.failure != "" && i == len(s.commands)-1) {
			t.Fatalf("%q: failed is %v\n%s%s", command, failed, &d.stdout, &d.stderr)
		}
	}
	return d
}

// command has the role in a new folder, as each of `muster app` has.
func (s spanning) command(d *desk, plays []string, memory *runonce.Memory) (failed bool) {
	expand := func(text string) *fstest.MapFile {
		text = regexp.MustCompile(`(?m)LOG\((.*?)\)(,|}|$)`).ReplaceAllString(text, `shell: "echo {{ inventory_hostname }} $1 >> HOME/log; echo $1"$2`)
		return &fstest.MapFile{Data: []byte(strings.NewReplacer("BREAK", "{fail: {}, when: inventory_hostname == broken}", "HOME", d.Process.Dir).Replace(text))}
	}
	dir, role := d.TempDir(), fstest.MapFS{"tasks/main.yml": expand(s.main), "handlers/main.yml": expand(s.handlers)}
	for name, text := range s.files {
		role[path.Join("tasks", name)] = expand(text)
	}
	if err := os.CopyFS(dir+"/roles/web", role); err != nil {
		d.Fatal(err)
	}
	ctx := d.Context()
	_, err := d.with(ctx, func(session *Session) error {
		return session.Record(ctx, func() error {
			project, err := session.Load(ctx, dir)
			if err != nil {
				return err
			}
			runner, err := project.Connect(ctx, session.Unpinned())
			if err != nil {
				return err
			}
			defer runner.Close()
			run := runner.NewRun(ctx)
			defer run.Engine.Close()
			for _, word := range plays {
				hosts, file, _ := strings.Cut(word, ":")
				task := value.From(map[string]any{"import_role": map[string]any{"name": "web", "tasks_from": cmp.Or(file, "main")}})
				play, err := run.Loader.LoadPlay(value.NewDict().Set("hosts", value.String(hosts)).Set("tasks", value.NewList(task)).Set("gather_facts", value.Bool(false)), dir)
				if err != nil {
					return err
				}
				unfinished, err := run.Engine.RunPlay(ctx, play, strings.Split(hosts, ","), memory)
				if failed = unfinished != nil; failed || err != nil {
					return err
				}
			}
			return nil
		})
	})
	if err != nil {
		d.Fatal(err, &d.stdout, &d.stderr)
	}
	return failed
}
