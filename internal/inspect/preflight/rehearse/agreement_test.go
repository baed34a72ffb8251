package rehearse

import (
	"crypto/sha256"
	"fmt"
	"os/exec"
	"testing"

	"muster/internal/inspect/preflight/preflighttest"
	"muster/internal/inspect/preflight/summary"
	"muster/internal/session"
)

const makeRepository = `
git init -q -b main work && cd work
for n in 1 2; do git -c user.name=t -c user.email=t@example.invalid commit -q --allow-empty -m $n; done
git tag v1 && git update-ref refs/pull/1/head HEAD~1
git clone -q --mirror . ../r.git && git -C ../r.git update-server-info`

func shell(t *testing.T, dir, script string) {
	t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// Each task is checked and then run. Preflight must block exactly those that fail.
func TestPreflightBlocksOnlyWhatTheRunFails(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte("kept")))
	server := preflighttest.NewServer(t, map[string]string{"a": "a", "sums": sum + "  gone\n"})
	shell(t, server.Dir, makeRepository)
	clone, bare := "git clone -q "+server.Dir+"/r.git d", "git clone -q --bare "+server.Dir+"/r.git d"
	const kept, passes, fails = "printf kept >f", false, true
	for _, c := range []struct {
		title, before, task string
		fails               bool
	}{
		{"git: update=no as text", clone, `git: repo={{ web }}/gone.git dest=d update=no`, passes},
		{"git: update=no without a clone", "", `git: repo={{ web }}/gone.git dest=d update=no`, fails},
		{"git: update=no on a bare clone", bare, `git: {name: "{{ web }}/gone.git", dest: d, update: false, bare: true}`, passes},
		{"git: update=no in the home folder", clone, `git: {repo: "{{ web }}/gone.git", dest: $HOME/d, update: false}`, passes},
		{"git: an update", clone, `git: repo={{ web }}/gone.git dest=d`, fails},
		{"git: clone=no asks the remote", "", `git: {repo: "{{ web }}/gone.git", clone: false}`, fails},
		{"git: clone=no needs no version", "", `git: repo={{ web }}/r.git dest=d clone=no version=v9`, passes},
		{"git: clone=no still updates a clone", clone, `git: {repo: "{{ web }}/r.git", dest: d, clone: false, version: v9}`, fails},
		{"git: a tag that is missing", "", `git: repo={{ web }}/r.git dest=d version=v9`, fails},
		{"git: a branch of the remote", "", `git: repo={{ web }}/r.git dest=d version=origin/main`, passes},
		{"git: an ancestor", "", `git: repo={{ web }}/r.git dest=d version=v1~1`, passes},
		{"git: a branch from a refspec", "", `git: repo={{ web }}/r.git dest=d version=pr refspec=+refs/pull/1/head:refs/heads/pr`, passes},

		{"get_url: the checksum matches", kept, `get_url: url={{ web }}/gone dest=f checksum=sha256:` + sum, passes},
		{"get_url: the checksum differs", "touch f", `get_url: url={{ web }}/gone dest=f checksum=sha256:` + sum, fails},
		{"get_url: force", kept, `get_url: url={{ web }}/gone dest=f force=yes checksum=sha256:` + sum, fails},
		{"get_url: a listed checksum matches", kept, `get_url: url={{ web }}/gone dest=f checksum=sha256:{{ web }}/sums`, passes},
		{"get_url: the list is read first", kept, `get_url: url={{ web }}/a dest=f checksum=sha256:{{ web }}/gone`, fails},
		{"get_url: a file without a checksum", kept, `get_url: url={{ web }}/gone dest=f`, fails},

		{"uri: creates", kept, `uri: url={{ web }}/gone dest=g creates=f`, passes},
		{"uri: creates is no pattern", kept, `uri: url={{ web }}/gone dest=g creates=f*`, fails},
		{"uri: removes", "", `uri: url={{ web }}/gone dest=g removes=f`, passes},
		{"uri: 404 is expected", "", `uri: url={{ web }}/gone dest=g status_code=200,404`, passes},
		{"uri: a file on the host", kept, `uri: url=file://{{ playbook_dir }}/f dest=g creates=f`, passes},

		{"unarchive: copy=no", "", `unarchive: src={{ web }}/gone dest=. copy=no`, fails},
		{"unarchive: creates", kept, `unarchive: src={{ web }}/gone dest=. remote_src=yes creates=$HOME/f`, passes},
		{"unarchive: creates is no pattern", kept, `unarchive: src={{ web }}/gone dest=. remote_src=yes creates=f*`, fails},

		{"authorized_key: keys at a URL", "", `authorized_key: user=root path=keys manage_dir=no key={{ web }}/gone`, fails},

		{"command: a pattern", "touch f1", `command: curl -fO {{ web }}/gone creates=f?`, passes},
		{"command: a class", "mkdir d; touch d/f1", `shell: curl -fO {{ web }}/gone chdir=~/d creates=f[0-9]`, passes},
		{"command: nothing created", "", `command: curl -fO {{ web }}/gone creates=f?`, fails},
	} {
		t.Run(c.title, func(t *testing.T) {
			p := preflighttest.NewProject(t, server.Host, "  - "+c.task)
			shell(t, p.Dir, c.before)
			report := reportOn(t, p)
			run, err := p.With(func(s *session.Session) error {
				return s.RunPlaybooks(t.Context(), session.Playbooks{Names: p.Playbooks})
			})
			if failed := err != nil; failed != c.fails {
				t.Errorf("the run ended with %v: %+v", err, run.Failures)
			}
			if blocked := report.Result == summary.Failed; blocked != c.fails {
				t.Errorf("%s%s", report.Problems(), report.Conclusion())
			}
		})
	}
}
