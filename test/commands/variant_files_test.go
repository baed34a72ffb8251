package commands

import (
	"archive/tar"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"muster/test/testenv"
)

// releases serves /NAME as the text NAME, and /NAME.tar as an archive with that text in `tool` and in `only-NAME`.
// Everything has one old date, so a conditional request is answered 304.
func releases(t *testing.T, requests *atomic.Int64) string {
	date := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		name, packed := strings.CutSuffix(path.Base(r.URL.Path), ".tar")
		if strings.HasPrefix(r.URL.Path, "/no-arm/") && name == "aarch64" {
			http.NotFound(w, r)
			return
		}
		body := bytes.NewBufferString(name)
		if packed {
			body.Reset()
			archive := tar.NewWriter(body)
			for member, text := range map[string]string{"tool": name, "only-" + name: name, "LICENSE": "the same"} {
				_ = archive.WriteHeader(&tar.Header{Name: member, Mode: 0o755, Size: int64(len(text)), ModTime: date, Uid: os.Getuid(), Gid: os.Getgid()})
				_, _ = archive.Write([]byte(text))
			}
			_ = archive.Close()
		}
		http.ServeContent(w, r, "", date, bytes.NewReader(body.Bytes()))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// stagingFleet is mixedFleet with an origin. In the tasks ONCE makes a task run once on the controller, CPU is
// the host's architecture, and OUT is where the host keeps what it gets.
func stagingFleet(t *testing.T, list string) (*project, *atomic.Int64) {
	requests := new(atomic.Int64)
	p := mixedFleet(t, strings.NewReplacer(
		"ONCE", "run_once: true, delegate_to: localhost", "CPU", "{{ ansible_architecture }}", "OUT", "{{ playbook_dir }}/{{ inventory_hostname }}.out",
		"ORIGIN", releases(t, requests), "STAGE", "{{ playbook_dir }}/stage",
	).Replace(list))
	p.write("stage/README", "")
	p.write("tmp/README", "")
	p.env = append(p.env, "TMPDIR="+filepath.Join(p.dir, "tmp"))
	return p, requests
}

var (
	byCPU    = []string{"x86_64", "x86_64", "aarch64"}
	byMirror = []string{"east", "west", "east"}
)

const (
	downloadShared = `
  - {get_url: {url: "ORIGIN/CPU", dest: "STAGE/tool"}, ONCE}`
	downloadArchive = `
  - {get_url: {url: "ORIGIN/CPU.tar", dest: "STAGE/CPU.tar"}, register: archive, ONCE}`
	copyTool = `
  - copy: {src: "STAGE/tool", dest: "OUT"}`
)

func TestEachHostGetsItsOwnVariant(t *testing.T) {
	for _, c := range []struct {
		name, tasks string
		want        []string
	}{
		{"a path for each", `
  - {file: {path: "STAGE/{{ mirror }}", state: directory}, ONCE}
  - {stat: {path: "STAGE/{{ mirror }}/tool"}, register: there, ONCE}
  - {get_url: {url: "ORIGIN/{{ mirror }}", dest: "STAGE/{{ mirror }}/tool"}, when: not there.stat.exists, ONCE}
  - copy: {src: "STAGE/{{ mirror }}/tool", dest: "OUT"}`, byMirror},
		{"one path", downloadShared + copyTool, byCPU},
		{"one path, by the result", `
  - {get_url: {url: "ORIGIN/{{ mirror }}", dest: "STAGE/tool"}, register: got, ONCE}
  - {set_fact: {from: "{{ got.url | basename }}"}, run_once: true}
  - assert: {that: from == mirror}
  - copy: {src: "{{ got.dest }}", dest: "OUT"}`, byMirror},
		{"one path, relative", `
  - {uri: {url: "ORIGIN/CPU", dest: "stage/tool", creates: "stage/tool"}, ONCE}
  - copy: {src: "stage/../stage/tool", dest: "OUT"}`, byCPU},
		{"one path, behind a stat", `
  - {stat: {path: "STAGE/tool"}, register: there, ONCE}
  - {get_url: {url: "ORIGIN/CPU", dest: "STAGE/tool"}, when: not there.stat.exists, ONCE}` + copyTool, byCPU},
		{"one path, on the first host only", `
  - {get_url: {url: "ORIGIN/CPU", dest: "STAGE/tool"}, when: "inventory_hostname == ansible_play_hosts[0]", ONCE}` + copyTool, byCPU},
		{"one path, in a loop", `
  - {get_url: {url: "ORIGIN/{{ item }}", dest: "STAGE/tool"}, loop: ["CPU"], ONCE}
  - {copy: {src: "{{ item }}", dest: "OUT"}, with_fileglob: ["STAGE/t*"]}`, byCPU},
		{"one task for each", `
  - {get_url: {url: "ORIGIN/aarch64", dest: "STAGE/tool"}, when: ansible_architecture == 'aarch64', ONCE}
  - {get_url: {url: "ORIGIN/x86_64", dest: "STAGE/tool"}, when: ansible_architecture == 'x86_64', ONCE}` + copyTool, byCPU},
		{"one task for each, by name", `
  - {get_url: {url: "ORIGIN/west", dest: "STAGE/tool"}, when: inventory_hostname == 'a2', ONCE}
  - {get_url: {url: "ORIGIN/east", dest: "STAGE/tool"}, when: inventory_hostname != 'a2', ONCE}` + copyTool, byMirror},
		{"a version in set_fact", `
  - set_fact: {version: "{{ hostvars[inventory_hostname].mirror }}"}
  - {get_url: {url: "ORIGIN/{{ version }}", dest: "STAGE/tool"}, ONCE}` + copyTool, byMirror},
		{"a command's output", `
  - {command: "cat {{ inventory_hostname }}.txt", register: uname}
  - {get_url: {url: "ORIGIN/{{ uname.stdout }}", dest: "STAGE/tool"}, ONCE}` + copyTool, []string{"amd64", "amd64", "arm64"}},
		{"a member", downloadArchive + `
  - {unarchive: {src: "STAGE/CPU.tar", dest: "STAGE"}, ONCE}` + copyTool, byCPU},
		{"a member, with creates", downloadArchive + `
  - {unarchive: {src: "STAGE/CPU.tar", dest: "STAGE", creates: "STAGE/tool"}, ONCE}` + copyTool, byCPU},
		{"a member, unpacked only after a download", downloadArchive + `
  - {unarchive: {src: "STAGE/CPU.tar", dest: "STAGE"}, when: archive is changed, ONCE}` + copyTool, byCPU},
		{"a member, unpacked by every host", downloadArchive + `
  - {unarchive: {src: "STAGE/CPU.tar", dest: "STAGE", creates: "STAGE/tool"}, delegate_to: localhost}` + copyTool, byCPU},
		{"a member of an archive at one path", `
  - {get_url: {url: "ORIGIN/{{ mirror }}.tar", dest: "STAGE/all.tar"}, ONCE}
  - {unarchive: {src: "STAGE/all.tar", dest: "STAGE", remote_src: true}, ONCE}
  - {file: {path: "STAGE/tool", mode: "0700"}, ONCE}` + copyTool, byMirror},
		{"a member in a temporary folder", `
  - {tempfile: {state: directory}, register: temp, ONCE}
  - {unarchive: {src: "ORIGIN/CPU.tar", dest: "{{ temp.path }}", remote_src: true}, ONCE}
  - copy: {src: "{{ temp.path }}/tool", dest: "OUT"}
  - {file: {path: "{{ temp.path }}", state: absent}, ONCE}`, byCPU},
		{"an archive that each host unpacks", `
  - {get_url: {url: "ORIGIN/CPU.tar", dest: "STAGE/all.tar"}, ONCE}
  - file: {path: "{{ inventory_hostname }}", state: directory}
  - unarchive: {src: "STAGE/all.tar", dest: "{{ playbook_dir }}/{{ inventory_hostname }}"}
  - copy: {src: "{{ inventory_hostname }}/tool", dest: "OUT"}`, byCPU},
		{"a whole folder", `
  - {unarchive: {src: "ORIGIN/CPU.tar", dest: "STAGE", remote_src: true}, ONCE}
  - copy: {src: "STAGE/", dest: "{{ inventory_hostname }}"}
  - shell: "cat {{ inventory_hostname }}/only-* {{ inventory_hostname }}/tool >OUT"`, []string{"x86_64x86_64", "x86_64x86_64", "aarch64aarch64"}},
		{"members that a pattern finds", `
  - {unarchive: {src: "ORIGIN/CPU.tar", dest: "STAGE", remote_src: true}, ONCE}
  - {copy: {src: "{{ item }}", dest: "OUT"}, with_fileglob: ["STAGE/only-*"]}
  - {find: {paths: "STAGE", patterns: "only-*"}, register: found, ONCE}
  - {copy: {src: "{{ item.path }}", dest: "OUT"}, loop: "{{ found.files }}"}`, byCPU},
		{"a download in the background", `
  - {get_url: {url: "ORIGIN/CPU", dest: "STAGE/tool"}, async: 60, poll: 1, ONCE}` + copyTool, byCPU},
		{"one host at a time, with nothing to do the second time", `
  - meta: noop
- hosts: all
  gather_facts: false
  serial: 1
  tasks:
  - {stat: {path: "STAGE/all.tar"}, register: there, ONCE}
  - {get_url: {url: "ORIGIN/CPU.tar", dest: "STAGE/all.tar"}, when: not there.stat.exists, ONCE}
  - {unarchive: {src: "STAGE/all.tar", dest: "STAGE", creates: "STAGE/tool"}, ONCE}` + copyTool, byCPU},
		{"a copy on the controller", downloadShared + `
  - {copy: {src: "STAGE/tool", dest: "STAGE/renamed", remote_src: true}, ONCE}
  - copy: {src: "STAGE/renamed", dest: "OUT"}`, byCPU},
		{"a lookup", downloadShared + `
  - copy: {content: "{{ lookup('file', 'stage/tool') }}", dest: "OUT"}`, byCPU},
		{"a lookup by its legacy name", downloadShared + `
  - copy: {content: "{{ lookup('ansible.legacy.file', 'stage/tool') }}", dest: "OUT"}`, byCPU},
		{"slurp", downloadShared + `
  - {slurp: {src: "STAGE/tool"}, register: got, ONCE}
  - copy: {content: "{{ got.content | b64decode }}", dest: "OUT"}`, byCPU},
		{"a checksum that is checked", downloadShared + `
  - {stat: {path: "STAGE/tool"}, register: got, ONCE}
  - {assert: {that: "got.stat.checksum == ansible_architecture | hash('sha1')"}, run_once: true}
  - assert: {that: "got.stat.size == ansible_architecture | length"}` + copyTool, byCPU},
		{"a template", `
  - {template: {src: cpu.j2, dest: "STAGE/tool"}, ONCE}` + copyTool, []string{"for x86_64", "for x86_64", "for aarch64"}},
		{"a command that asks to repeat", `
  - {shell: "echo CPU >STAGE/tool", vars: {muster_run_once: per-variant}, ONCE}` + copyTool, byCPU},
		{"a program that does not name the file", downloadShared + `
  - {shell: "./send.sh >OUT", delegate_to: localhost}`, byCPU},
		{"the same, by a local connection", downloadShared + `
  - {shell: "./send.sh >OUT", connection: local}`, byCPU},
		{"a file that is touched", downloadShared + `
  - {file: {path: "STAGE/tool", state: touch}, ONCE}` + copyTool, byCPU},
		{"an included file for each", `
  - include_tasks: "CPU-tasks.yml"` + copyTool, []string{"amd64", "amd64", "arm64"}},
		{"an archive for each, by includes", `
  - {include_tasks: unpack.yml, when: mirror == 'east', vars: {url: "ORIGIN/east.tar"}}
  - {include_tasks: again.yml, when: mirror == 'west', vars: {url: "ORIGIN/west.tar"}}` + copyTool, byMirror},
		{"a text for each", `
  - {copy: {content: east, dest: "STAGE/tool"}, when: mirror == 'east', ONCE}
  - {include_tasks: west.yml, when: mirror == 'west'}` + copyTool, byMirror},
		{"a play for each", `
  - meta: noop
- hosts: a1,b1
  gather_facts: false
  tasks:
  - {get_url: {url: "ORIGIN/east", dest: "STAGE/tool"}, ONCE}` + copyTool + `
- hosts: a2
  gather_facts: false
  tasks:
  - {get_url: {url: "ORIGIN/west", dest: "STAGE/tool"}, ONCE}` + copyTool, byMirror},
		{"a later play", downloadShared + `
- hosts: all
  gather_facts: false
  strategy: free
  tasks:` + copyTool, byCPU},
		{"one host at a time", `
  - meta: noop
- hosts: all
  gather_facts: false
  serial: 1
  tasks:
  - {get_url: {url: "ORIGIN/{{ mirror }}-CPU", dest: "STAGE/tool"}, ONCE}` + copyTool, []string{"east-x86_64", "west-x86_64", "east-aarch64"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p, _ := stagingFleet(t, c.tasks)
			p.write("send.sh", "#!/bin/sh\ncat stage/tool\n")
			for cpu, host := range map[string]string{"x86_64": "a1", "aarch64": "b1"} {
				p.write(cpu+"-tasks.yml", `- {get_url: {url: "file://`+p.dir+"/"+host+`.txt", dest: ./stage/tool, force: true}, run_once: true, delegate_to: localhost}`)
			}
			const unpack = `- {unarchive: {src: "{{ url }}", dest: ./stage, remote_src: true, creates: ./stage/tool}, run_once: true, delegate_to: localhost}`
			p.write("unpack.yml", unpack)
			p.write("again.yml", unpack)
			p.write("west.yml", `- {copy: {content: west, dest: ./stage/tool}, run_once: true, delegate_to: localhost}`)
			// The second run finds what the first has left.
			for range 2 {
				p.play().exits(0)
				p.gives(c.want...)
				for _, host := range []string{"a1", "a2", "b1"} {
					p.write(host+".out", "")
				}
			}
			if left, _ := filepath.Glob(p.dir + "/tmp/muster-variants-*"); left != nil {
				t.Errorf("the run left %v", left)
			}
		})
	}
}

func TestTheControllerEndsWithTheFirstVariant(t *testing.T) {
	p, requests := stagingFleet(t, downloadShared+copyTool)
	p.play().exits(0).says("each write their own")
	if got := p.read("stage/tool"); got != "x86_64" || requests.Load() != 2 {
		t.Errorf("the path has %q after %d requests", got, requests.Load())
	}
}

func TestVariantsWithPathsOfTheirOwnConverge(t *testing.T) {
	p, _ := stagingFleet(t, downloadArchive+`
  - {unarchive: {src: "STAGE/CPU.tar", dest: "STAGE", exclude: [tool]}, register: unpacked, ONCE}
  - assert: {that: unpacked.files is undefined}
  - copy: {src: "STAGE/only-CPU", dest: "OUT"}`)
	p.play().exits(0).omits("WARNING")
	p.play().exits(0).omits("changed: [")
	p.gives(byCPU...)
}

func TestCleaningUpFollowsTheVariants(t *testing.T) {
	p, _ := stagingFleet(t, downloadArchive+`
  - {file: {path: "STAGE/CPU.tar", state: absent}, ONCE}
  - {file: {path: "CPU.yml", state: absent}, ONCE}`)
	p.play().exits(0)
	if p.read("stage/aarch64.tar") != "" || p.read("aarch64.yml") == "" {
		t.Error("want the download gone, and the file that no task made left alone")
	}
}

func TestALaterRunKnowsWhoseFileIsAtThePath(t *testing.T) {
	const unpacked = downloadArchive + `
  - {unarchive: {src: "STAGE/CPU.tar", dest: "STAGE", creates: "STAGE/tool"}, ONCE}` + copyTool
	const byVersion = `
  - {stat: {path: "STAGE/tool"}, register: there, ONCE}
  - {get_url: {url: "ORIGIN/{{ mirror }}", dest: "STAGE/tool"}, when: not there.stat.exists, tags: fetch, ONCE}` + copyTool
	for _, c := range []struct {
		name, tasks, first, second string
		code                       int
		want                       []string
	}{
		{"limited to another variant", downloadShared + copyTool, "", "-l b1", 0, []string{"", "", "aarch64"}},
		{"limited both times", unpacked, "-l a1", "-l b1", 0, []string{"", "", "aarch64"}},
		{"limited to another version", byVersion, "", "-l a2", 0, []string{"", "west", ""}},
		{"without the download", byVersion, "", "--skip-tags fetch", 2, []string{"east", "", "east"}},
		{"the same, as in Ansible", byVersion, "", "--skip-tags fetch --run-once=warn", 0, []string{"east", "east", "east"}},
		{"with the task set to warn", byVersion, "", "-e muster_run_once=warn", 0, []string{"east", "east", "east"}},
		{"with one version for all", byVersion, "", "-e mirror=east", 0, []string{"east", "east", "east"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p, _ := stagingFleet(t, c.tasks)
			p.play(strings.Fields(c.first)...).exits(0)
			for _, host := range []string{"a1", "a2", "b1"} {
				p.write(host+".out", "")
			}
			p.play(strings.Fields(c.second)...).exits(c.code)
			p.gives(c.want...)
		})
	}
}

func TestCheckModeDoesNotCompareAHostWithAnotherVariant(t *testing.T) {
	p, _ := stagingFleet(t, downloadShared+copyTool)
	p.play().exits(0)
	p.play("--check", "--diff").exits(0).says("not checked on b1").omits("+x86_64")
}

func TestHandlersOfVariants(t *testing.T) {
	p, _ := stagingFleet(t, `
  - {get_url: {url: "ORIGIN/{{ mirror }}.tar", dest: "STAGE/{{ mirror }}.tar"}, notify: [unpack, publish], ONCE}
  - meta: flush_handlers`+copyTool+`
  handlers:
  - {name: unpack, unarchive: {src: "STAGE/{{ mirror }}.tar", dest: "STAGE"}, ONCE}
  - {name: publish, shell: "echo x >>published", delegate_to: localhost}`)
	p.write("inventory", strings.Replace(p.read("inventory"), "13 mirror=east", "13 mirror=west", 1))
	p.play().exits(0)
	if p.gives("east", "west", "west"); p.read("published") != "x\n" {
		t.Errorf("the command left %q", p.read("published"))
	}
}

func TestOneFileAtOnePlaceIsFetchedOnce(t *testing.T) {
	p, requests := stagingFleet(t, `
  - {get_url: {url: "ORIGIN/same", dest: "STAGE/tool", timeout: "{{ 20 if mirror == 'east' else 30 }}"}, ONCE}`+copyTool)
	p.play().exits(0).omits("WARNING")
	if p.gives("same", "same", "same"); requests.Load() != 1 {
		t.Errorf("%d requests", requests.Load())
	}
}

func TestWarnActsAsAnsible(t *testing.T) {
	p, requests := stagingFleet(t, downloadShared+copyTool)
	p.play("--run-once=warn").exits(0).says("has 2 variants")
	if p.gives("x86_64", "x86_64", "x86_64"); requests.Load() != 1 {
		t.Errorf("%d requests", requests.Load())
	}
}

func TestNoHostGetsAnotherVariantsFile(t *testing.T) {
	firstOnly := []string{"x86_64", "x86_64", ""}
	for _, c := range []struct {
		name, tasks string
		want        []string
	}{
		{"a command's file", `
  - {name: Culprit, shell: "echo CPU >STAGE/tool", ONCE}` + copyTool, firstOnly},
		{"a command's file, in a folder", `
  - {name: Culprit, shell: "echo CPU >STAGE/tool", ONCE}
  - copy: {src: "STAGE/", dest: "{{ inventory_hostname }}"}
  - shell: "cat {{ inventory_hostname }}/tool >OUT"`, firstOnly},
		{"a file that the command does not name", `
  - {name: Culprit, command: ./build.sh, environment: {ARCH: "CPU"}, ONCE}
  - {file: {path: "STAGE/tool", mode: "0755"}, ONCE}` + copyTool, firstOnly},
		{"a command that has nothing to do the second time", `
  - {name: Culprit, command: {cmd: ./build.sh, creates: "STAGE/tool"}, environment: {ARCH: "CPU"}, ONCE}` + copyTool, firstOnly},
		{"the same, one host at a time", `
  - meta: noop
- hosts: all
  gather_facts: false
  serial: 1
  tasks:
  - {name: Culprit, command: {cmd: "./build.sh CPU", creates: "STAGE/tool"}, environment: {ARCH: "CPU"}, ONCE}` + copyTool, firstOnly},
		{"a command that is skipped the second time", `
  - {stat: {path: "STAGE/tool"}, register: there, ONCE}
  - {name: Culprit, shell: "echo CPU >STAGE/tool", when: not there.stat.exists, ONCE}` + copyTool, firstOnly},
		{"a command that only follows a download", downloadArchive + `
  - {name: Culprit, command: ./build.sh, environment: {ARCH: "CPU"}, when: archive is changed, ONCE}` + copyTool, firstOnly},
		{"a script that changes a shared path", `
  - {name: Culprit, get_url: {url: "ORIGIN/CPU", dest: "STAGE/tool"}, ONCE}
  - {command: ./build.sh, environment: {ARCH: signed}, ONCE}` + copyTool, []string{"signed", "signed", ""}},
		{"a command that reads the variants by a pattern", `
  - {name: Culprit, get_url: {url: "ORIGIN/CPU", dest: "STAGE/CPU.part"}, ONCE}
  - {shell: "cat STAGE/*.part >STAGE/tool", ONCE}` + copyTool, []string{"", "", ""}},
		{"one checksum for two architectures", `
  - {name: Culprit, get_url: {url: "ORIGIN/CPU", dest: "STAGE/tool", checksum: "sha1:{{ 'x86_64' | hash }}"}, ignore_errors: true, ONCE}` + copyTool, firstOnly},
		{"a command that is told what uname printed", `
  - {command: "cat {{ inventory_hostname }}.txt", register: uname}
  - {name: Culprit, shell: "echo {{ uname.stdout }} >STAGE/tool", ONCE}` + copyTool, []string{"amd64", "amd64", ""}},
		{"what a second command makes of it", `
  - {shell: "echo CPU >STAGE/object", ONCE}
  - {name: Culprit, shell: "cat object >tool", args: {chdir: "STAGE"}, ONCE}` + copyTool, firstOnly},
		{"what is fetched of it", `
  - {name: Culprit, shell: "echo CPU >STAGE/object", ONCE}
  - {fetch: {src: "STAGE/object", dest: "STAGE/tool", flat: true}, run_once: true}` + copyTool, firstOnly},
		{"a command that sends it", `
  - {name: Culprit, shell: "echo CPU >STAGE/tool", ONCE}
  - {shell: "cat STAGE/tool >OUT", delegate_to: localhost}`, firstOnly},
		{"a lookup of it", `
  - {name: Culprit, shell: "echo CPU >STAGE/tool", ONCE}
  - copy: {content: "{{ lookup('file', 'stage/tool') }}", dest: "OUT"}`, firstOnly},
		{"a request that is not a read", `
  - {name: Culprit, uri: {url: "ORIGIN/CPU", method: POST, dest: "STAGE/tool", force: true}, ONCE}` + copyTool, firstOnly},
		{"a download with a random value", `
  - {name: Culprit, get_url: {url: "ORIGIN/CPU?{{ 1000 | random }}", dest: "STAGE/tool"}, ONCE}` + copyTool, firstOnly},
		{"a variant that does not exist", `
  - {name: Culprit, get_url: {url: "ORIGIN/no-arm/CPU", dest: "STAGE/tool"}, ignore_errors: true, ONCE}` + copyTool, firstOnly},
		{"a download for one architecture only", `
  - {name: Culprit, get_url: {url: "ORIGIN/x86_64", dest: "STAGE/tool"}, when: ansible_architecture == 'x86_64', ONCE}` + copyTool, firstOnly},
		{"a command in a run_once include", `
  - {include_tasks: download.yml, run_once: true}` + copyTool, firstOnly},
		{"a command that reads a shared path", `
  - {name: Culprit, get_url: {url: "ORIGIN/CPU", dest: "STAGE/tool"}, ONCE}
  - {shell: "cat <STAGE/tool >OUT", delegate_to: localhost}`, firstOnly},
		{"a lookup's command that reads a shared path", `
  - {name: Culprit, get_url: {url: "ORIGIN/CPU", dest: "STAGE/tool"}, ONCE}
  - copy: {content: "{{ lookup('pipe', 'cat stage/tool') }}", dest: "OUT"}`, firstOnly},
		{"one command for all that reads a shared path", `
  - {name: Culprit, get_url: {url: "ORIGIN/CPU", dest: "STAGE/packed"}, ONCE}
  - {shell: "cd STAGE && cat packed >tool", ONCE}` + copyTool, []string{"", "", ""}},
		{"a shared path that a web server may offer", `
  - {name: Culprit, get_url: {url: "ORIGIN/CPU", dest: "STAGE/tool"}, ONCE}
  - get_url: {url: "ORIGIN/tool", dest: "OUT"}`, []string{"tool", "tool", ""}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p, _ := stagingFleet(t, c.tasks)
			p.write("build.sh", "#!/bin/sh\necho $ARCH >stage/tool\n")
			p.write("download.yml", `- {name: Culprit, shell: "echo {{ ansible_architecture }} >stage/tool", delegate_to: localhost}`)
			for range 2 {
				p.play().exits(2).says("task 'Culprit' (")
				p.gives(c.want...)
			}
		})
	}
}

func TestAProgramIsNotSentToAnotherArchitecture(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the test needs an ELF program")
	}
	p, _ := stagingFleet(t, `
  - {name: Culprit, shell: "cat `+testenv.Muster(t)+` >STAGE/tool; echo notes >STAGE/notes", ONCE}
  - copy: {src: "STAGE/notes", dest: "OUT"}
  - copy: {src: "STAGE/tool", dest: "{{ inventory_hostname }}.bin"}`)
	own, other := "a1", "b1"
	if runtime.GOARCH == "arm64" {
		own, other = other, own
	}
	p.write("site.yml", strings.Replace(p.read("site.yml"), "hosts: all", fmt.Sprintf("hosts: %s,%s", own, other), 1))
	p.play().exits(2).says("is not for "+other, "task 'Culprit' (")
	if p.read(own+".bin") == "" || p.read(other+".bin") != "" || p.read(other+".out") == "" {
		t.Error("want the program on its own architecture only, and the notes on both")
	}
}

func TestOtherFilesAndDifferencesGoOn(t *testing.T) {
	for _, c := range []struct {
		name, tasks string
		want        []string
	}{
		{"a command with the first host's version", `
  - {shell: "echo {{ mirror }} >STAGE/tool", ONCE}` + copyTool, []string{"east", "east", "east"}},
		{"files from just before and after a command, and one that it reads", `
  - {copy: {content: before, dest: "STAGE/before"}, ONCE}
  - {shell: "cat STAGE/before >STAGE/build-CPU", ONCE}
  - {copy: {content: after, dest: "STAGE/tool"}, ONCE}
  - copy: {src: "STAGE/before", dest: "OUT"}` + copyTool, []string{"after", "after", "after"}},
		{"the controller's own programs, and a log, after a command", `
  - {shell: "echo migrate-CPU >>STAGE/log", ONCE}
  - {shell: "/bin/cat STAGE/log >OUT", delegate_to: localhost}`, []string{"migrate-x86_64", "migrate-x86_64", "migrate-x86_64"}},
		{"what a command that never runs would read", `
  - {copy: {content: source, dest: "STAGE/tool"}, ONCE}
  - {command: "cat STAGE/tool CPU", when: false, ONCE}` + copyTool, []string{"source", "source", "source"}},
		{"a shared path that is written again for all", downloadShared + `
  - {get_url: {url: "ORIGIN/common", dest: "STAGE/tool", force: true}, ONCE}` + copyTool, []string{"common", "common", "common"}},
		{"a shared path that a command removes", downloadShared + copyTool + `
  - {command: "rm -f STAGE/tool", ONCE}`, byCPU},
		{"a command that reads what the mirrors agree on", `
  - {get_url: {url: "ORIGIN/{{ mirror }}/same", dest: "STAGE/tool"}, ONCE}
  - {shell: "cat STAGE/tool >OUT", delegate_to: localhost}`, []string{"same", "same", "same"}},
		{"a key", `
  - {shell: "echo ssh-rsa AAAA >STAGE/tool", environment: {TOOLS: "/opt/CPU"}, ONCE}` + copyTool, []string{"ssh-rsa AAAA", "ssh-rsa AAAA", "ssh-rsa AAAA"}},
		{"a report that a command reads", `
  - {copy: {content: "from {{ ansible_kernel }}", dest: "STAGE/report"}, ONCE}
  - {command: "cat STAGE/report", register: said, ONCE}
  - copy: {content: "{{ said.stdout }}", dest: "OUT"}`, []string{"from 6.1.a1", "from 6.1.a1", "from 6.1.a1"}},
		{"a file that must not be replaced", `
  - {copy: {content: precious, dest: "STAGE/tool"}, ONCE}
  - {copy: {content: "{{ ansible_kernel }}", dest: "STAGE/tool", force: false}, ONCE}` + copyTool, []string{"precious", "precious", "precious"}},
		{"the mode of one folder", `
  - {file: {path: "STAGE/new", state: directory, mode: "{{ '0750' if mirror == 'east' else '0700' }}"}, ONCE}
  - stat: {path: "STAGE/new"}
    register: folder
  - copy: {content: "mode {{ folder.stat.mode }}", dest: "OUT"}`, []string{"mode 0750", "mode 0750", "mode 0750"}},
		{"every architecture for every host", `
  - get_url: {url: "ORIGIN/{{ item }}", dest: "STAGE/{{ item }}"}
    loop: "{{ ansible_play_hosts | map('extract', hostvars, 'ansible_architecture') | unique }}"
    run_once: true
  - copy: {src: "STAGE/aarch64", dest: "OUT"}`, []string{"aarch64", "aarch64", "aarch64"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p, _ := stagingFleet(t, c.tasks)
			p.play().exits(0)
			p.gives(c.want...)
		})
	}
}

func TestTheFirstVariantFailsAllAndALaterOneItsOwn(t *testing.T) {
	const list = `
  - {get_url: {url: "ORIGIN/no-arm/CPU", dest: "STAGE/CPU"}, ONCE}
  - copy: {content: reached, dest: "OUT"}`
	p, _ := stagingFleet(t, list)
	p.play().exits(2)
	p.gives("reached", "reached", "")

	p, _ = stagingFleet(t, list)
	p.write("site.yml", strings.Replace(p.read("site.yml"), "hosts: all", "hosts: b1,a1,a2", 1))
	p.play().exits(2)
	p.gives("", "", "")
}
