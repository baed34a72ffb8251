//go:build integration

package faults_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestPackagesAndServicesAreLookedAtWithoutAFork(t *testing.T) {
	c := newController(t, "1:systemd")
	// This pip has all that is asked of it, and fails if it is let near an index.
	c.Sh(t, victim, `systemctl is-system-running --wait || true
		printf '#!/bin/sh\ncase "$*" in *--no-index*) echo Requirement already satisfied;; *) exit 1;; esac' >/srv/pip; chmod +x /srv/pip`)
	holders := filepath.Join(t.TempDir(), "holders")
	check(t, os.WriteFile(holders, fmt.Appendf(nil, "[lab]\nholder[1:5] ansible_host=%s\n", c.Vars(t, victim)["ansible_host"]), 0o644))
	r := c.start(t, "-i", holders, "testdata/forks.yml")
	if r.expect(t, 0); r.recap[victim].Changed != 1 {
		t.Errorf("something was changed:\n%s", r)
	}
}
