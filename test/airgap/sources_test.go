//go:build integration

package airgap

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"muster/test/testenv"
)

// upstream is a web server for repositories and indexes, which notes what it is asked and can go away.
type upstream struct {
	dir, url string

	mu    sync.Mutex
	asked []string
	gone  bool
}

// newUpstream answers on a listener, or on the loopback if that is nil.
func newUpstream(t *testing.T, listener net.Listener, handler func(dir string) http.Handler) *upstream {
	t.Helper()
	address := "10.213.0.1"
	if listener == nil {
		var err error
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			t.Fatal(err)
		}
		address = "127.0.0.1"
	}
	u := &upstream{dir: t.TempDir(), url: fmt.Sprintf("http://%s:%d", address, listener.Addr().(*net.TCPAddr).Port)}
	inner := handler(u.dir)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		u.mu.Lock()
		u.asked = append(u.asked, r.Method+" "+r.URL.Path+" from "+r.RemoteAddr)
		gone := u.gone
		u.mu.Unlock()
		if gone {
			http.Error(w, "there is no network", http.StatusNotImplemented)
			return
		}
		inner.ServeHTTP(w, r)
	})}
	t.Cleanup(func() { server.Close() })
	go func() { _ = server.Serve(listener) }()
	return u
}

func (u *upstream) setGone(gone bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.gone, u.asked = gone, nil
}

// wantAsked checks how many requests since setGone have a text in them.
func (u *upstream) wantAsked(t *testing.T, part string, want int) {
	t.Helper()
	u.mu.Lock()
	defer u.mu.Unlock()
	if found := slices.DeleteFunc(slices.Clone(u.asked), func(r string) bool { return !strings.Contains(r, part) }); len(found) != want {
		t.Errorf("%d requests have %q, want %d:\n%s", len(found), part, want, strings.Join(u.asked, "\n"))
	}
}

// shellIn runs a script on this machine, and returns its output.
func shellIn(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "HOME="+dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=lab", "GIT_COMMITTER_NAME=lab", "EMAIL=lab@example.invalid")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v: %s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// desk is a project's folder on a controller. Without a fleet, its one host is the controller itself.
type desk struct {
	*testing.T
	fleet     *testenv.Fleet
	dir, home string
	env       []string
}

func newDesk(t *testing.T, fleet *testenv.Fleet) *desk {
	return &desk{T: t, fleet: fleet, dir: t.TempDir(), home: t.TempDir(), env: []string{testenv.WatchRaces(t)}}
}

// elsewhere is the same project on a controller with an empty store.
func (d *desk) elsewhere() *desk {
	other := *d
	other.home = d.TempDir()
	return &other
}

func (d *desk) tasks(lines ...string) {
	testenv.WriteFile(d, d.dir+"/site.yml", "- hosts: all\n  gather_facts: false\n  tasks:\n  - "+strings.Join(lines, "\n  - ")+"\n")
}

func (d *desk) read(name string) string {
	d.Helper()
	text, err := os.ReadFile(filepath.Join(d.dir, name))
	if err != nil {
		d.Fatal(err)
	}
	return string(text)
}

// told is what muster printed for people, and what its events say.
type told struct {
	*testing.T
	code          int
	text          string
	results       []map[string]any
	fetched, sent int
}

func (d *desk) muster(words ...string) told {
	d.Helper()
	cmd := exec.Command(testenv.Muster(d), words...)
	if cmd.Env = append(os.Environ(), d.env...); d.fleet != nil {
		cmd = d.fleet.Command("env", slices.Concat(d.env, []string{testenv.Muster(d)}, words)...)
	}
	cmd.Dir = d.dir
	cmd.Env = slices.Concat(cmd.Env, []string{"HOME=" + d.home, "XDG_CACHE_HOME=" + d.home, "XDG_CONFIG_HOME=" + d.home, "MUSTER_HISTORY=false", "ANSIBLE_TIMEOUT=60"})
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		d.Fatal(err)
	}
	out := told{T: d.T, code: cmd.ProcessState.ExitCode()}
	for line := range strings.Lines(string(output)) {
		var e struct {
			Event   string
			Status  string
			Changed bool
			Data    map[string]any
			Fetched int `json:"bytes_fetched"`
			Sent    int `json:"bytes_sent"`
		}
		if json.Unmarshal([]byte(strings.ReplaceAll(line, d.dir, "PROJECT")), &e) == nil && e.Event == "result" {
			delete(e.Data, "invocation")
			e.Data["changed"] = e.Changed
			out.results = append(out.results, e.Data)
		}
		if slices.Contains([]string{"", "error", "warning", "message"}, e.Event) || e.Status == "failed" || e.Status == "unreachable" {
			out.text += line
		}
		out.fetched, out.sent = out.fetched+e.Fetched, out.sent+e.Sent
	}
	return out
}

// on runs a command that takes the playbook.
func (d *desk) on(command string, words ...string) told {
	d.Helper()
	inventory := []string{"-i", "localhost,", "-c", "local"}
	if d.fleet != nil {
		inventory = []string{"-i", d.fleet.Inventory, "--become"}
	}
	return d.muster(slices.Concat([]string{command, "site.yml"}, inventory, words)...)
}

// play runs the playbook, which has to succeed with no warning that hosts fetch for themselves.
func (d *desk) play(words ...string) told {
	d.Helper()
	return d.on("playbook", append(words, "--output=json")...).want(0).lacks("fetches for itself")
}

func (o told) want(code int, parts ...string) told {
	o.Helper()
	if o.code != code {
		o.Fatalf("exit code %d, want %d:\n%s", o.code, code, o.text)
	}
	for _, part := range parts {
		if !strings.Contains(o.text, part) {
			o.Errorf("the output lacks %q:\n%s", part, o.text)
		}
	}
	return o
}

func (o told) lacks(part string) told {
	o.Helper()
	if strings.Contains(o.text, part) {
		o.Errorf("the output has %q:\n%s", part, o.text)
	}
	return o
}

func (o told) wantChanged(want bool) told {
	o.Helper()
	for i, result := range o.results {
		if result["changed"] != want {
			o.Errorf("result %d: changed is not %t: %v", i+1, want, result)
		}
	}
	return o
}

func (o told) wantNothingSent() told {
	o.Helper()
	if o.sent != 0 {
		o.Errorf("%d bytes were sent", o.sent)
	}
	return o
}
