//go:build integration

// Package artifacts_test runs muster against lab hosts, a web server and a real registry.
package artifacts_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"muster/test/testenv"
)

// world is a fleet, a controller's home, and a server on the controller that notes what it is asked.
type world struct {
	*testenv.Fleet
	home, muster string

	mu       sync.Mutex
	requests []string
}

func newWorld(t *testing.T, specs ...string) *world {
	t.Helper()
	return &world{muster: testenv.Muster(t), Fleet: testenv.Lab(t, specs...), home: t.TempDir()}
}

// serve answers on a port of the controller, which the lab puts at 10.213.0.1.
// It notes each request as "METHOD PATH from ADDRESS".
func (w *world) serve(t *testing.T, port int, handler http.Handler) {
	t.Helper()
	server := &http.Server{Handler: http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		w.requests = append(w.requests, fmt.Sprintf("%s %s from %s", r.Method, r.URL.Path, r.RemoteAddr))
		w.mu.Unlock()
		handler.ServeHTTP(out, r)
	})}
	t.Cleanup(func() { server.Close() })
	listener := w.Listen(t, port)
	go func() { _ = server.Serve(listener) }()
}

// wantRequests checks how many requests of the last run start with a text.
func (w *world) wantRequests(t *testing.T, start string, want int) {
	t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	found := 0
	for _, request := range w.requests {
		if strings.HasPrefix(request, start) {
			found++
		}
	}
	if found != want {
		t.Errorf("%d requests start with %q, want %d:\n%s", found, start, want, strings.Join(w.requests, "\n"))
	}
}

// line is an event of --output=json.
type line struct {
	Event        string
	Host, Status string
	Changed      bool
	Data         map[string]any
	BytesFetched int `json:"bytes_fetched"`
	BytesSent    int `json:"bytes_sent"`
}

// run is what a playbook reported.
type run struct {
	problems string
	failed   bool
	results  map[string][]map[string]any
	recap    line
}

func playOf(hosts, tasks string) string {
	return fmt.Sprintf("- hosts: %s\n  become: true\n  gather_facts: false\n  tasks:\n%s", hosts, strings.ReplaceAll("\n"+tasks, "\n", "\n    "))
}

// environment is muster's.
func (w *world) environment(t *testing.T) []string {
	t.Helper()
	return []string{"HOME=" + w.home, "XDG_CACHE_HOME=" + w.home, "MUSTER_HISTORY=false", "ANSIBLE_TIMEOUT=60",
		"MUSTER_INSECURE_REGISTRIES=10.213.0.1:5000", "MUSTER_ANSIBLE_PYTHON=" + filepath.Join(testenv.Ansible(t), "python")}
}

// try runs tasks, given as YAML, on some hosts.
func (w *world) try(t *testing.T, hosts, tasks string, args ...string) run {
	t.Helper()
	w.mu.Lock()
	w.requests = nil
	w.mu.Unlock()
	book := filepath.Join(w.home, "site.yml")
	if err := os.WriteFile(book, []byte(playOf(hosts, tasks)), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := w.Command(w.muster, append([]string{"playbook", "-i", w.Inventory, "--output=json", book}, args...)...)
	cmd.Env = append(cmd.Env, w.environment(t)...)
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	r := run{failed: err != nil, results: map[string][]map[string]any{}}
	for text := range strings.Lines(string(output)) {
		var e line
		if json.Unmarshal([]byte(text), &e) != nil || e.Event == "error" || e.Status == "failed" || e.Status == "unreachable" {
			r.problems += text
		}
		switch e.Event {
		case "recap":
			r.recap = e
		case "result":
			delete(e.Data, "invocation")
			e.Data["changed"] = e.Changed
			r.results[e.Host] = append(r.results[e.Host], e.Data)
		}
	}
	return r
}

// play is try for tasks that have to succeed.
func (w *world) play(t *testing.T, hosts, tasks string, args ...string) run {
	t.Helper()
	r := w.try(t, hosts, tasks, args...)
	if r.failed || len(r.results) == 0 {
		t.Fatalf("the run failed:\n%s", r.problems)
	}
	return r
}

func (r run) wantChanged(t *testing.T, want bool) run {
	t.Helper()
	for host, results := range r.results {
		for i, result := range results {
			if result["changed"] != want {
				t.Errorf("task %d on %s: changed is not %v: %v", i+1, host, want, result)
			}
		}
	}
	return r
}

func (r run) wantSent(t *testing.T, least, most int) {
	t.Helper()
	if r.recap.BytesSent < least || r.recap.BytesSent > most {
		t.Errorf("%d bytes were sent, want %d to %d", r.recap.BytesSent, least, most)
	}
}

// wantFailure checks that the last task failed on a host with a message that has all the parts.
func (r run) wantFailure(t *testing.T, host string, parts ...string) {
	t.Helper()
	results := r.results[host]
	if !r.failed || len(results) == 0 {
		t.Fatalf("no task failed on %s:\n%s", host, r.problems)
	}
	last := results[len(results)-1]
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(last["url"], last["msg"]), part) {
			t.Errorf("the failure on %s does not say %q: %v", host, part, last)
		}
	}
}

func (w *world) wantOutput(t *testing.T, host, script, want string) {
	t.Helper()
	if got := w.Sh(t, host, script); got != want {
		t.Errorf("%s on %s printed %q, want %q", script, host, got, want)
	}
}
