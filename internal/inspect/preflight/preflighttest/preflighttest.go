// Package preflighttest gives tests of preflight a playbook to walk in their own process, and a server for it to fetch from.
package preflighttest

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"muster/internal/base/process"
	"muster/internal/session"
	"muster/internal/session/console"
)

// Server serves the files of a folder, and is an image registry too. Paths under /private/ are denied.
type Server struct {
	*httptest.Server
	// Dir holds the files, and Host is the address without a scheme.
	Dir, Host string

	mu       sync.Mutex
	requests []string
}

// NewServer starts a server that lasts as long as the test.
func NewServer(t *testing.T, files map[string]string) *Server {
	s := &Server{Dir: t.TempDir()}
	Write(t, s.Dir, files)
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.URL.Path)
		s.mu.Unlock()
		switch {
		case strings.Contains(r.URL.Path, "/private/"):
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasPrefix(r.URL.Path, "/v2/"):
			images.ServeHTTP(w, r)
		default:
			http.FileServer(http.Dir(s.Dir)).ServeHTTP(w, r)
		}
	}))
	t.Cleanup(s.Close)
	s.Host = s.Listener.Addr().String()
	return s
}

// Requests returns the paths that have been asked for.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// Write makes files under a folder, all of them executable.
func Write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

// Project is a folder with a playbook for one local host. The folder is also that host's home, and its bin/ is on the PATH.
type Project struct {
	Dir       string
	Playbooks []string
	t         *testing.T
}

// NewProject writes a play with the given tasks, whose variables web and reg lead to the server at host.
func NewProject(t *testing.T, host, tasks string) *Project {
	p := &Project{Dir: t.TempDir(), t: t}
	p.Playbooks = []string{filepath.Join(p.Dir, "site.yml")}
	t.Setenv("HOME", p.Dir)
	t.Setenv("PATH", p.Dir+"/bin:/usr/bin:/bin")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	Write(t, p.Dir, map[string]string{
		"site.yml":  "- hosts: all\n  gather_facts: false\n  tasks:\n" + tasks + "\n",
		"inventory": "one ansible_connection=local web=http://" + host + " reg=" + host + "\n",
	})
	return p
}

// Install makes modules of collections known by their full names. They are empty, and so must not run.
func (p *Project) Install(modules ...string) {
	for _, name := range modules {
		parts := strings.Split(name, ".")
		Write(p.t, p.Dir, map[string]string{filepath.Join("collections/ansible_collections", parts[0], parts[1], "plugins/modules", parts[2]+".py"): ""})
	}
}

// With calls use with a new session in the project.
func (p *Project) With(use func(*session.Session) error) (*session.Result, error) {
	environment := process.Environment{Dir: p.Dir, Variables: []string{"HOME=" + p.Dir, "PATH=" + os.Getenv("PATH")}}
	return session.With(p.t.Context(), session.Options{
		Console: console.New(console.Streams{}), Process: environment, Inventory: []string{filepath.Join(p.Dir, "inventory")},
		Output: session.Output{NoHistory: true},
	}, use)
}
