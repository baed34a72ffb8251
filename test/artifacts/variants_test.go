//go:build integration

package artifacts_test

import (
	"net/http"
	"strings"
	"testing"
)

// The hosts are of one kind, so a variable stands in for the architecture.
const variantVariables = `{cpu: "{{ 'arm64' if inventory_hostname == 'h2' else 'amd64' }}"}`

func TestVariantsOnRealHosts(t *testing.T) {
	w := newWorld(t, "3")
	files := published()
	w.serve(t, 8000, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) { _, _ = out.Write(files[r.URL.Path[1:]]) }))
	for _, c := range []struct {
		name, tasks string
		// h1 and h2 are what the hosts must have been given. Where one has nothing, the run must have been stopped by name.
		h1, h2 string
	}{
		{"synchronize sends each its own member", `
- {unarchive: {src: "ARCHIVE", dest: STAGE, remote_src: true, extra_opts: [--strip-components=1]}, LOCAL}
- ansible.posix.synchronize: {src: STAGE/, dest: /got}`, "amd64", "arm64"},
		{"each host unpacks its own archive", `
- {get_url: {url: "ARCHIVE", dest: STAGE/tool.tar}, LOCAL}
- unarchive: {src: STAGE/tool.tar, dest: /got, extra_opts: [--strip-components=1]}`, "amd64", "arm64"},
		{"one host of each kind downloads for the others", `
- {file: {path: "/srv/{{ cpu }}", state: directory}, run_once: true}
- {unarchive: {src: "ARCHIVE", dest: "/srv/{{ cpu }}", remote_src: true, extra_opts: [--strip-components=1]}, run_once: true}
- {fetch: {src: "/srv/{{ cpu }}/tool", dest: STAGE/tool, flat: true}, run_once: true}
- copy: {src: STAGE/tool, dest: /got/tool}`, "amd64", "arm64"},
		{"the same at one path", `
- {unarchive: {src: "ARCHIVE", dest: /srv, remote_src: true, extra_opts: [--strip-components=1]}, run_once: true}
- {fetch: {src: /srv/tool, dest: STAGE/tool, flat: true}, run_once: true}
- copy: {src: STAGE/tool, dest: /got/tool}`, "amd64", "arm64"},
		{"the first host builds", `
- {shell: "echo -n {{ cpu }} >/srv/built", run_once: true}
- {name: Culprit, fetch: {src: /srv/built, dest: STAGE/tool, flat: true}, run_once: true}
- copy: {src: STAGE/tool, dest: /got/tool}`, "amd64", ""},
		{"a delegate builds", `
- {name: Culprit, shell: "echo -n {{ cpu }} >/srv/built", run_once: true, delegate_to: h3}
- {slurp: {src: /srv/built}, register: built, delegate_to: h3}
- copy: {content: "{{ built.content | b64decode }}", dest: /got/tool}`, "amd64", ""},
		{"a delegate has one path for both downloads", `
- {name: Culprit, get_url: {url: "ARCHIVE", dest: /srv/tool.tar}, run_once: true, delegate_to: h3}
- copy: {content: reached, dest: /got/tool}`, "", ""},
		{"a delegate has one path for both members", `
- name: Culprit
  unarchive: {src: "ARCHIVE", dest: /srv, remote_src: true, extra_opts: [--strip-components=1]}
  run_once: true
  delegate_to: h3
- copy: {content: reached, dest: /got/tool}`, "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			w.play(t, "all", `- shell: rm -rf /got /srv; mkdir /got /srv; touch /got/tool`)
			tasks := strings.NewReplacer("ARCHIVE", base+"tool-{{ cpu }}.tar", "STAGE", t.TempDir(),
				"LOCAL", "run_once: true, delegate_to: localhost, become: false").Replace(c.tasks)
			r := w.try(t, "h1,h2", tasks, "-e", variantVariables)
			if stops := c.h2 == ""; r.failed != stops || stops != strings.Contains(r.problems, "task 'Culprit' (") {
				t.Errorf("want a stop: %v\n%s", stops, r.problems)
			}
			got := w.play(t, "h1,h2", `- command: cat /got/tool`).results
			if got["h1"][0]["stdout"] != c.h1 || got["h2"][0]["stdout"] != c.h2 {
				t.Errorf("h1 has %q and h2 has %q", got["h1"][0]["stdout"], got["h2"][0]["stdout"])
			}
		})
	}
}
