//go:build integration

// Package systems runs whole playbooks on hosts that are not the usual Debian.
package systems

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/test/testenv"
)

// site is a private copy of a folder in testdata, with its hosts.
type site struct {
	*testing.T
	*testenv.Fleet
	dir string
	// ansible is the bin folder of the ansible-core that muster finds, or "".
	ansible string
}

func newSite(t *testing.T, name string, hosts ...string) site {
	s := site{T: t, Fleet: testenv.Lab(t, hosts...), dir: t.TempDir()}
	if err := os.CopyFS(s.dir, os.DirFS(filepath.Join("testdata", name))); err != nil {
		t.Fatal(err)
	}
	return s
}

// muster checks a command's exit code, and returns its output with each run of spaces and line ends as one space.
func (s site) muster(args string, exit int, says ...string) string {
	s.Helper()
	environment := []string{"-i", "PATH=" + s.ansible + ":/usr/bin:/bin", "LC_ALL=C.UTF-8", "HOME=" + s.dir, testenv.WatchRaces(s), testenv.Muster(s)}
	cmd := s.Command("env", append(append(environment, strings.Fields(args)...), "-i", s.Inventory)...)
	cmd.Dir = s.dir
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exit {
		s.Fatalf("%s: %v\n%s", args, err, out)
	}
	flat := strings.Join(strings.Fields(string(out)), " ")
	for _, text := range says {
		if !strings.Contains(flat, text) {
			s.Errorf("%s does not say %q:\n%s", args, text, out)
		}
	}
	return flat
}
