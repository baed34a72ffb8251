package commands

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	. "muster/internal/artifact/imagetest"
)

const ask = "\n  - {name: ask, command: touch changed, register: answer}"

func TestPreflightFollowsWhatARunWouldDo(t *testing.T) {
	o := newOrigin(t, map[string]string{"/a": "a", "/b": "b", "/r.git/info/refs": "0123456789abcdef\trefs/heads/main\n0123456789abcdef\trefs/tags/v1\n"})
	for title, c := range map[string]struct{ tasks, want string }{
		"loops and set_fact": {`
  - set_fact: {names: [a, x]}
  - {get_url: {url: "{{ web }}/{{ item }}", dest: f}, loop: "{{ names }}"}
  - {get_url: {url: "{{ web }}/skipped", dest: f}, when: false}`, "/a: found\n/x: missing BLOCKS"},
		"an unknown result spreads": {ask + `
  - set_fact: {version: "v{{ answer.stdout }}"}
  - get_url: {url: "{{ web }}/{{ version }}", dest: f}
  - {get_url: {url: "{{ web }}/x", dest: f}, when: answer is failed}
  - {get_url: {url: "{{ web }}/z", dest: f}, when: "'rc' in answer"}
  - {get_url: {url: "{{ web }}/y", dest: f}, when: answer is defined}`, "/x: missing possible\n/z: missing possible\n/y: missing BLOCKS\n/{{ ? }}: unknown until run ask"},
		"a possible set_fact makes unknown only what it changes": {ask + `
  - set_fact: {same: x, other: a}
  - {set_fact: {same: x, other: b}, when: answer.rc == 0}
  - get_url: {url: "{{ web }}/{{ same }}", dest: f}
  - get_url: {url: "{{ web }}/{{ other }}", dest: f}`, "/a: found possible\n/b: found possible\n/x: missing BLOCKS\n/{{ ? }}: unknown until run ask"},
		"a block keeps its own variables": {ask + `
  - when: answer.rc == 0
    block: [{set_fact: {one: a}}, {set_fact: {two: "{{ web }}/{{ one }}"}}, {get_url: {url: "{{ two }}", dest: f}}]`, "/a: found possible"},
		"the items of a registered loop stay known": {`
  - {name: look, stat: {path: "{{ item }}"}, loop: [a, b], register: seen}
  - {get_url: {url: "{{ web }}/{{ item.item }}", dest: f}, loop: "{{ seen.results }}", when: not item.stat.exists}`, "/a: found possible\n/b: found possible"},
		"an unknown loop keeps its known items": {ask + `
  - set_fact: {more: []}
  - set_fact: {more: "{{ answer.stdout_lines }}"}
  - {get_url: {url: "{{ web }}/{{ item }}", dest: f}, loop: "{{ ['a'] + more }}"}`, "/a: found\n/{{ ? }}: unknown until run ask possible"},
		"failures that are tolerated": {`
  - {get_url: {url: "{{ web }}/1", dest: f}, ignore_errors: true}
  - {get_url: {url: "{{ web }}/2", dest: f}, failed_when: false}
  - {get_url: {url: "{{ web }}/3", dest: f}, register: r, failed_when: r is failed}
  - {block: [{get_url: {url: "{{ web }}/4", dest: f}}], rescue: [{get_url: {url: "{{ web }}/5", dest: f}}]}
  - shell: curl -fO {{ web }}/6 || true`,
			"/1: missing tolerated\n/2: missing tolerated\n/3: missing BLOCKS\n/4: missing tolerated\n/5: missing possible\n/6: missing tolerated"},
		"handlers": {`
  - {command: touch changed, notify: [fetch, absent]}
  handlers:
  - {name: fetch, get_url: {url: "{{ web }}/x", dest: f}}
  - {name: idle, get_url: {url: "{{ web }}/y", dest: f}}`, "/x: missing possible"},
		"a play that may end": {ask + `
  - {meta: end_host, when: answer.rc == 0}
  - get_url: {url: "{{ web }}/x", dest: f}`, "/x: missing possible"},
		"what cannot be seen is reported": {ask + `
  - {name: pick, include_tasks: "{{ answer.stdout }}.yml"}
  - {name: send, get_url: {url: "{{ web }}/a", dest: f}, delegate_to: "{{ answer.stdout }}"}
  - get_url: {url: "{{ web }}/{{ from_the_include }}", dest: f}`,
			"/a: unknown until run delegate ask possible\n/{{ ? }}: unknown until run cannot be rendered yet\ngap: include of pick\ngap: delegate of send"},
		"an undefined variable": {`
  - get_url: {url: "{{ web }}/a", dest: f, checksum: "{{ {'amd64': 1}['mips'] }}"}`, "/a: missing undefined variable BLOCKS"},
		"a file that includes itself": {`
  - include_tasks: again.yml`, "/a: found"},
		"nothing waits, and no lookup fires": {`
  - pause: {minutes: 5}
  - {command: "true", loop: [1, 2], loop_control: {pause: 300}, register: r, until: false, delay: 300}
  - get_url: {url: "{{ web }}/{{ lookup('pipe', 'touch changed') }}", dest: f}`, "/{{ ? }}: unknown until run the pipe lookup"},
		"what the host has already": {`
  - command: {cmd: "wget {{ web }}/x", creates: "{{ playbook_dir }}/site.*"}
  - unarchive: {src: "{{ web }}/y", dest: ., remote_src: true, creates: /absent}`, "/x: missing possible\n/y: missing BLOCKS"},
		"packages, checksums and repositories": {`
  - apt: {deb: "{{ web }}/x.deb"}
  - package: {name: ["{{ web }}/a"], use: dnf5}
  - get_url: {url: "{{ web }}/b", dest: f, checksum: "sha256:{{ web }}/sums"}
  - {git: {repo: "{{ web }}/r.git", dest: d, version: "{{ item }}"}, loop: [v1, v2, abcdef9]}`,
			"/a: found\n/b: found\n/sums: missing BLOCKS\n/x.deb: missing BLOCKS\n/r.git#abcdef9: cannot verify commit\n/r.git#v1: found\n/r.git#v2: missing BLOCKS"},
		"images that the run makes": {ask + `
  - {name: build, command: "podman build -t {{ reg }}/own:1 ."}
  - muster.builtin.image: {name: "{{ reg }}/own:1"}
  - {name: load, shell: docker load < x.tar}
  - muster.builtin.image: {name: "{{ reg }}/loaded:1"}
  - shell: "docker pull {{ reg }}/x:1 && echo {{ answer.stdout }}"`,
			"/loaded:1: unknown until run may be loaded load\n/own:1: made by the run build\n/x:1: missing BLOCKS\ngap: command of build"},
		"an image that is only possibly made": {ask + `
  - {name: tag, command: "podman tag a {{ reg }}/own:1", when: answer.rc == 0}
  - muster.builtin.image: {name: "{{ reg }}/own:1"}`, "/own:1: unknown until run may be made tag"},
		"an ordinary playbook": {ask + `
  - apt: {name: "{{ answer.stdout_lines }}", state: absent}
  - {get_url: {url: "{{ web }}/a", dest: f}, register: got}
  - unarchive: {src: "{{ got.dest }}", dest: d, remote_src: true}
  - apt: {deb: "{{ got.dest }}"}
  - template: {src: t, dest: "{{ answer.stdout }}"}
  - script: quiet.sh
  - uri: {url: "{{ web }}/health"}
  - shell: "echo {{ answer.stdout }} http://example.invalid > conf; git log; docker ps; curl -f {{ web }}/health"
  - command: "podman tag a {{ reg }}/own:1"
  - command: "podman run --rm -e A=1 {{ reg }}/own:1 true"
  - {own_module: {}, when: false}`, "/a: found"},
		"only a tolerated failure": {`
  - {get_url: {url: "{{ web }}/x", dest: f}, ignore_errors: true}`, "/x: missing tolerated"},
		"a module that is not known": {`
  - {name: start, own_module: {image: "{{ reg }}/a:1"}}
  - {name: chosen, action: "{{ 'own_module' }}"}
  - {name: check out, subversion: {repo: "{{ web }}/r"}}`, "gap: module of start\ngap: module of chosen\ngap: module of check out"},
		"commands that fetch unseen": {ask + `
  - {name: run, command: "helm install a b/c"}
  - {name: clone, shell: "cd /opt && git clone --mirror {{ web }}/r.git"}
  - {name: any, shell: "{{ answer.stdout }}"}
  - {name: install, script: fetch.sh}
  - {name: pip, pip: {name: "hg+{{ web }}/r"}}`, "gap: command of run\ngap: command of clone\ngap: command of any\ngap: script of install\ngap: packages of pip"},
		"keys and lists that a module fetches": {`
  - {name: list, pip: {requirements: "ftp://lists.invalid/requirements.txt"}}
  - {name: key, apt_key: {keyserver: keys.invalid, id: ABCD1234}}
  - {deb822_repository: {name: r, uris: "{{ web }}/r", signed_by: "{{ web }}/x"}, ignore_errors: true}
  - deb822_repository: {name: r, uris: "{{ web }}/r", signed_by: /etc/apt/keyrings/r.asc}`, "gap: packages of list\ngap: key of key\n/x: missing tolerated"},
		"an address that a result gives": {ask + `
  - unarchive: {src: "{{ answer.json.url }}", dest: d, remote_src: true}
  - apt: {deb: "{{ answer.stdout }}/x.deb"}
  - {name: all, get_url: "{{ answer.json }}"}`, "{{ ? }}: unknown until run ask\n{{ ? }}/x.deb: unknown until run ask\ngap: arguments of all"},
		"an address that is none": {`
  - get_url: {url: "htp://h/a", dest: f}`, "htp://h/a: cannot verify not supported"},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			p := o.project(t, oneHost, tasks(c.tasks))
			p.write("again.yml", "- {get_url: {url: '{{ web }}/a', dest: f}, register: got}\n- {include_tasks: again.yml, when: got is changed}\n")
			p.write("library/own_module.py", "")
			p.write("files/quiet.sh", "#!/bin/sh\n# See http://example.invalid\n\"$SHELL\" --version\n")
			p.write("files/fetch.sh", "#!/bin/sh\ncurl -O \"$1\"\n")
			code := 0
			if strings.Contains(c.want, "BLOCKS") {
				code = 10
			} else if regexp.MustCompile("missing|unknown|cannot|gap:").MatchString(c.want) {
				code = 11
			}
			lines := strings.Split(o.survey(p).exits(code).output, "\n")
			result{t, 0, sorted(lines)}.is(sorted(strings.Split(c.want, "\n")))
			if entries := Must(os.ReadDir(p.dir)); len(entries) != 5 {
				t.Errorf("preflight changed the folder: %v", entries)
			}
		})
	}
}

func sorted(lines []string) string { return strings.Join(slices.Sorted(slices.Values(lines)), "\n") }

func TestPreflightVerdicts(t *testing.T) {
	o := newOrigin(t, map[string]string{"/headless/a": "a"})
	o.push("app:1.10", "one")
	Must(0, remote.Write(Must(name.ParseReference(o.host+"/lone:1")), Image("linux/s390x", "one")))
	p := o.project(t, "one ansible_connection=local\ntwo ansible_connection=local\n", tasks(`
  - {get_url: {url: "{{ web }}/{{ item }}", dest: f}, loop: [headless/a, busy/a, private/a]}
  - {command: "podman pull {{ reg }}/{{ item }}", loop: "{{ images }}"}`))
	before := o.count("HEAD /v2/app/manifests/1.10")
	o.survey(p, "-e", `{"images": ["app:1.10", "private/a:1", "busy/a:1"]}`).exits(11).is(`
/busy/a: cannot verify rate-limited
/headless/a: found
/private/a: cannot verify denied
/app:1.10: found
/busy/a:1: cannot verify rate-limited
/private/a:1: cannot verify denied`)
	if files, images := o.count("GET /headless/a"), o.count("HEAD /v2/app/manifests/1.10")-before; files != 1 || images != 1 {
		t.Errorf("two hosts caused %d requests for one file, and %d for one tag", files, images)
	}
	o.survey(p, "-e", `{"images": []}`, "--strict").exits(11)
	p.run("preflight", "-i", "inventory", "site.yml", "-e", `{"images": ["app:1.9", "lone:1"]}`).exits(10).says(
		"error: missing: image "+o.host+"/app:1.9", "nearest tags: 1.10, 0.1", "site.yml:5", "one, two", "reg = "+o.host, "inventory:5",
		"error: not for this platform", "linux/s390x", "Preflight failed")
}

func TestARunAfterPreflightStartsClean(t *testing.T) {
	o := newOrigin(t, map[string]string{"/a": "a"})
	p := o.project(t, oneHost, tasks(`
  - assert: {that: [count is undefined, "'extra' not in groups.all", "'marked' not in group_names"]}
  - set_fact: {count: 1}
  - add_host: {name: extra}
  - group_by: {key: marked}
  - copy: {content: done, dest: "{{ playbook_dir }}/done"}
  - get_url: {url: "{{ web }}/{{ file }}", dest: "{{ playbook_dir }}/got"}`))
	p.play("--preflight", "-e", "file=x").exits(10).says("file = x (extra vars", "No host has been changed.").omits("TASK [")
	if p.read("done") != "" {
		t.Error("a task ran")
	}
	p.play("--preflight=strict", "-e", "file=a").exits(0).says("Preflight passed: 1 found.", "TASK [assert]", "ok=6")
	p.play("--preflight=maybe").exits(2)
}

func TestAnInconclusivePreflightSaysSoAndTheRunGoesOn(t *testing.T) {
	o := newOrigin(t, map[string]string{})
	p := o.project(t, oneHost, tasks(ask+`
  - {get_url: {url: "{{ web }}/x", dest: f}, when: answer.rc == 1}
  - {own_module: {}, when: answer.rc == 1}`))
	p.write("library/own_module.py", "")
	preflight := []string{"preflight", "-i", "inventory", "site.yml"}
	p.run(preflight...).exits(11).says("own_module", "site.yml:6", "/x", "Preflight is inconclusive: 1 missing, 1 gap.").omits("passed")
	p.run(append(preflight, "--output=json")...).exits(11).says(`"result": "inconclusive"`, `"module": "ansible.legacy.own_module"`)
	p.run(append(preflight, "--output=json", "--strict")...).exits(11).says(`"result": "doubtful"`, `"blocks": true`)
	p.play("--preflight=strict").exits(11).says("No host has been changed.").omits("TASK [")
	p.play("--preflight").exits(0).says("Preflight is inconclusive", "The run goes on", "TASK [ask]")
	p.lock().exits(0).says("may fetch more than is locked")
}

func TestAHostThatCannotBeReachedMakesPreflightInconclusive(t *testing.T) {
	o := newOrigin(t, map[string]string{"/a": "a"})
	p := o.project(t, oneHost+"two ansible_host=127.0.0.1 ansible_ssh_executable=false\n", tasks(`  - {name: get, get_url: {url: "{{ web }}/a", dest: f}}`))
	o.survey(p).exits(11).says("gap: host of get")
}

func TestPreflightKeepsSecrets(t *testing.T) {
	o := newOrigin(t, map[string]string{})
	p := o.project(t, oneHost, tasks(`
  - get_url: {url: "http://me:{{ word }}@{{ reg }}/a?token={{ other }}", dest: f}
    vars: {word: hunter2, other: swordfish}
  - {get_url: {url: "{{ web }}/b?x={{ word }}", dest: f}, no_log: true, vars: {word: opensesame}}
  - {shell: "docker login -p {{ word }} && docker pull {{ reg }}/a:1", vars: {word: hunter2}}`))
	for _, format := range []string{"default", "json"} {
		p.run("preflight", "-i", "inventory", "site.yml", "--output", format).exits(10).says("/a?token=").says(o.host+"/********").omits("hunter2", "swordfish", "opensesame")
	}
}

func TestPreflightListsRunOnceVariants(t *testing.T) {
	o := newOrigin(t, map[string]string{"/x86_64": "", "/aarch64": ""})
	p := o.project(t, "one ansible_connection=local cpu=x86_64\ntwo ansible_connection=local cpu=aarch64\n", tasks(`
  - {shell: "cd /tmp && curl -fsSLO {{ web }}/{{ cpu }}", run_once: true}`))
	p.run("preflight", "-i", "inventory", "site.yml").exits(0).says("run_once task", "2 variants", "1 found")
	p.run("preflight", "-i", "inventory", "site.yml", "--run-once=strict").exits(10)
	p.write("site.yml", strings.Replace(p.read("site.yml"), "run_once: true", "run_once: true, vars: {muster_run_once: per-variant}", 1))
	p.run("preflight", "-i", "inventory", "site.yml").exits(0).says("2 found")
}
