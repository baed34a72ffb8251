//go:build integration

package systems

import (
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

// The host has rpm 6, from which Ansible 2.20 cannot remove a key, so the parity cases cannot show it.
func TestKeyUnderALockFile(t *testing.T) {
	s := newSite(t, "keys", "1:dnf5")
	var replaced atomic.Bool
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, "../parity/testdata/keys/"+map[bool]string{false: "first.asc", true: "second.asc"}[replaced.Load()])
	})}
	go func(listener net.Listener) { _ = server.Serve(listener) }(s.Listen(t, 8000))
	t.Cleanup(func() { server.Close() })
	hasKeys := func(want string) {
		t.Helper()
		if got := s.Sh(t, "h1", "rpmkeys --list"); strings.Contains(got, "first@") != (want == "first") || strings.Contains(got, "second@") {
			t.Errorf("the host has the keys %q, want %q", got, want)
		}
	}

	s.muster("lock site.yml", 0)
	replaced.Store(true)
	s.muster("playbook site.yml --locked", 0, "changed=1")
	hasKeys("first")
	s.muster("playbook site.yml --tags remove", 0, "changed=1")
	hasKeys("")
}
