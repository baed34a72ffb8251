package find

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/artifact/store"
	"muster/internal/inspect/preflight"
	"muster/internal/inspect/preflight/preflighttest"
	"muster/internal/session"
)

// host is never asked: finding references makes no request.
const host = "127.0.0.1:9"

// ask is a task whose result is not known before the run.
const ask = "  - {name: ask, command: 'true', register: answer}\n"

func survey(t *testing.T, platform, tasks string, files ...map[string]string) *preflight.Survey {
	t.Helper()
	p := preflighttest.NewProject(t, host, ask+tasks)
	const docker, podman = "community.docker.docker_", "containers.podman.podman_"
	p.Install(docker+"image", docker+"container", docker+"image_load", docker+"compose_v2", docker+"network", podman+"image", podman+"tag",
		podman+"play", "kubernetes.core.k8s")
	preflighttest.Write(t, p.Dir, map[string]string{"files/quiet.sh": "# See http://example.invalid\ndate\n", "files/fetch.sh": "curl -O \"$1\"\n"})
	preflighttest.Write(t, p.Dir, map[string]string{
		"files/app/compose.yaml": "services: {web: {image: r.example/copied:1}, own: {build: .}}",
		"templates/compose.j2":   "services:\n  a:\n    image: {{ reg }}/{{ inventory_hostname }}:${TAG:-latest}\n    user: {{ answer.stdout }}\n",
		"templates/pod.j2":       "kind: Pod\nspec:\n  containers:\n  - image: {{ reg }}/{{ inventory_hostname }}:1\n    name: {{ answer.stdout }}\n",
		"templates/motd.j2":      "{{ answer.stdout }} {{ lookup('url', web ~ '/news') }}",
	})
	for _, more := range files {
		preflighttest.Write(t, p.Dir, more)
	}
	finder, rehearsal := New(platform)
	if result, err := p.With(func(s *session.Session) error {
		runner, err := s.ConnectAround(t.Context(), p.Playbooks, s.Unpinned())
		if err != nil {
			return err
		}
		defer runner.Close()
		return runner.Rehearse(t.Context(), p.Playbooks, rehearsal)
	}); err != nil {
		t.Fatal(err, result.Errors)
	}
	return finder.Survey()
}

// describe gives each want and gap a line, without the server's address.
func describe(found *preflight.Survey) string {
	var lines []string
	for _, w := range found.Wants {
		line := strings.NewReplacer("http://"+host, "", host, "").Replace(w.Reference)
		if w.Outcome.Verdict != "" {
			line += ": " + string(w.Outcome.Verdict)
		}
		if w.Condition != nil {
			line += " after " + w.Condition.Task
		}
		if w.Tolerated {
			line += " tolerated"
		}
		if w.Unlockable && w.Kind != store.Git && w.Manager == "" {
			line += " unlockable"
		}
		lines = append(lines, line)
	}
	for _, gap := range found.Gaps {
		lines = append(lines, "gap: "+gap.What)
	}
	return strings.Join(lines, "; ")
}

type findCase struct{ tasks, want string }

func expect(t *testing.T, cases []findCase, files ...map[string]string) {
	for _, c := range cases {
		t.Run("", func(t *testing.T) {
			if got := describe(survey(t, "", "  - "+strings.ReplaceAll(c.tasks, "\n", "\n  - "), files...)); got != c.want {
				t.Errorf("%s\n got: %s\nwant: %s", c.tasks, got, c.want)
			}
		})
	}
}

func TestWhichOptionsNameAFile(t *testing.T) {
	expect(t, []findCase{
		{`get_url: url={{ web }}/a dest=f checksum=sha256:{{ web }}/sums`, "/a; /sums"},
		{`get_url: url=file:///a dest=f`, ""},
		{`uri: url={{ web }}/a dest=f method=get`, "/a"},
		{`uri: url={{ web }}/a dest=f method=POST`, ""},
		{`uri: url={{ web }}/health`, ""},
		{`uri: {url: "{{ web }}/a", dest: f, status_code: [200, 404]}`, "/a tolerated"},
		{`unarchive: src={{ web }}/a dest=d`, ""},
		{`unarchive: src={{ web }}/a dest=d copy=no`, "/a"},
		{`apt: deb={{ web }}/a.deb`, "/a.deb"},
		{`apt: name=vim`, "apt vim"},
		{`apt: name=vim state=absent`, ""},
		{`apt: upgrade=dist`, "apt indexes"},
		{`package: use=dnf5 pkg=vim,{{ web }}/a.rpm`, "/a.rpm; dnf vim"},
		{`package: name={{ web }}/a.rpm state=removed`, ""},
		{`pip: name={{ web }}/a.whl`, "/a.whl"},
		{`pip: name={{ web }}/a.whl state=absent`, ""},
		{`pip: name=git+ssh://git@example.invalid/r@v1`, "ssh://git@example.invalid/r#v1"},
		{`pip: name=hg+ssh://me@example.invalid/r`, "gap: packages"},
		{`pip: {name: ["a[x,y]>=1,<2", "b @ {{ web }}/b.zip"]}`, "/b.zip; pip a[x,y]>=1,<2"},
		{`pip: name=a version={{ answer.stdout }}`, "pip a{{ ? }}: unknown until run"},
		{`pip: requirements=r.txt extra_args={{ answer.stdout }}`, "pip -r r.txt"},
		{`apt_key: url={{ web }}/key id=ABCD1234 state=absent`, ""},
		{`apt_key: url={{ web }}/key state=absent`, "/key"},
		{`apt_key: keyserver=keys.invalid id=ABCD1234`, "gap: key"},
		{`rpm_key: key={{ web }}/key state=absent`, "/key"},
		{`authorized_key: user=me key={{ web }}/me.keys`, "/me.keys unlockable"},
		{`git: name={{ web }}/r.git dest=d`, "/r.git#HEAD"},
	})
}

func TestUnknownArguments(t *testing.T) {
	expect(t, []findCase{
		{`get_url: url={{ web }}/{{ answer.stdout }}/a dest=f`, "/{{ ? }}/a: unknown until run"},
		{`get_url: url={{ web }}/a dest={{ answer.stdout }} mode={{ answer.rc }}`, "/a"},
		{`get_url: url={{ web }}/a dest=f checksum=sha256:http://{{ reg }}/{{ answer.stdout }}`, "/a; gap: checksum"},
		{`get_url: "{{ answer.json }}"`, "gap: arguments"},
		{`uri: url={{ web }}/a dest={{ answer.stdout }}`, "/a"},
		{`uri: url={{ web }}/a dest=f method={{ answer.stdout }}`, "/a after ask"},
		{`git: repo={{ web }}/r.git dest={{ answer.stdout }}`, "/r.git#HEAD"},
		{`git: repo={{ web }}/r.git dest={{ answer.stdout }} update=no`, "/r.git#HEAD after ask"},
		{`git: repo={{ web }}/r.git dest=d update={{ answer.changed }}`, "/r.git#HEAD after ask"},
		{`unarchive: src={{ web }}/a dest=d remote_src={{ answer.changed }}`, "/a after ask"},
		{`unarchive: src={{ web }}/a dest=d remote_src=yes creates={{ answer.stdout }}`, "/a after ask"},
		{`unarchive: src={{ answer.json.url }} dest=d remote_src=yes`, "{{ ? }}: unknown until run"},
		{`unarchive: src={{ answer.dest }} dest=d remote_src=yes`, ""},
		{`package: use=apt pkg={{ answer.stdout }}`, "apt {{ ? }}: unknown until run"},
		{`package: use=apt pkg={{ answer.json.url }}`, "{{ ? }}: unknown until run; apt {{ ? }}: unknown until run"},
		{`command: curl -fO {{ web }}/a chdir={{ answer.stdout }}`, "/a"},
		{`command: curl -fO {{ web }}/a chdir={{ answer.stdout }} creates=a`, "/a after ask"},
		{`community.docker.docker_image: name={{ reg }}/a tag={{ answer.stdout }} source=pull`, "/a:{{ ? }}: unknown until run"},
		{`community.docker.docker_image: name={{ reg }}/a source={{ answer.stdout }}`, "/a:latest after ask"},
		{`community.docker.docker_container: name={{ answer.stdout }} image={{ reg }}/a:1`, "/a:1"},
		{`containers.podman.podman_image: name={{ reg }}/a path={{ answer.stdout }}`, "gap: build"},
		{`get_url: url={{ web }}/{{ never_set }} dest=f`, "/{{ ? }}: missing"},
	})
}

func TestImagesThatTheRunMakes(t *testing.T) {
	const pull = "\nmuster.builtin.image: name={{ reg }}/a:1"
	expect(t, []findCase{
		{`community.docker.docker_image: name={{ reg }}/a tag=1 source=build` + pull, "/a:1: made by the run; gap: build"},
		{`community.docker.docker_image: name=b source=local repository={{ reg }}/a:1` + pull, "/a:1: made by the run"},
		{`containers.podman.podman_tag: image=b target_names={{ reg }}/c,{{ reg }}/a:1` + pull, "/a:1: made by the run"},
		{`command: podman tag b {{ reg }}/a:2` + pull, "/a:1"},
		{`{command: "podman tag b {{ reg }}/a:1", when: answer.rc == 0}` + pull, "/a:1"},
		{`command: docker pull {{ reg }}/a:1` + "\ncommand: docker run {{ reg }}/a:1", "/a:1"},
		{`muster.builtin.image: reference={{ reg }}/a:1 pull=never`, ""},
	})
	loaded := survey(t, "", "  - community.docker.docker_image_load: path=a.tar\n  - muster.builtin.image: name={{ reg }}/a:1")
	if otherwise := loaded.Wants[0].Otherwise; otherwise == nil || otherwise.Reason != "may be loaded" {
		t.Errorf("an image that an archive may hold would end as %+v", otherwise)
	}
}

func TestWhatMayFetchUnseenIsAGap(t *testing.T) {
	expect(t, []findCase{
		{`community.docker.docker_compose_v2: project_src=.`, "gap: images"},
		{`community.docker.docker_network: name=n`, ""},
		{`command: docker run {{ reg }}/a:1`, "/a:1"},
		{`shell: "{{ answer.stdout }}"`, "gap: command"},
		{`script: fetch.sh`, "gap: script"},
		{`script: quiet.sh`, ""},
		{`script: absent.sh`, "gap: script"},
		{`raw: curl -fO {{ web }}/a || true`, "/a tolerated"},
	})
}

func TestAnAssumedPlatformChoosesTheFileAndTheImage(t *testing.T) {
	found := survey(t, "linux/arm64", `
  - muster.builtin.artifact: {url: "{{ web }}/{os}-{arch}", dest: f}
  - muster.builtin.artifact: {url: "{{ web }}/b", dest: f, checksums: {amd64: aa}}
  - muster.builtin.image: name={{ reg }}/a:1`)
	if got, want := describe(found), "/linux-arm64; /b: not for this platform; /a:1"; got != want || found.Wants[2].Platform != "linux/arm64" {
		t.Errorf("got %s, the last for %s; want %s", got, found.Wants[2].Platform, want)
	}
}

func TestAReferenceIsTracedToItsVariables(t *testing.T) {
	found := survey(t, "", `
  - git: {name: "http://me:{{ word }}@{{ reg }}/r.git", version: "{{ release }}", dest: "{{ place }}"}
    vars: {release: "v{{ number }}", number: 2, place: d, word: hunter2}`)
	var got []string
	for _, v := range found.Wants[0].Variables {
		got = append(got, fmt.Sprint(v.Name, "=", v.Value))
	}
	if want := "word=******** reg=" + host + " release=v2 number=2"; strings.Join(got, " ") != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
