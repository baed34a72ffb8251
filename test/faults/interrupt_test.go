//go:build integration

package faults_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestInterruptLeavesNothing(t *testing.T) {
	c := newController(t, "2")
	hosts := []string{victim, bystander}
	huge := filepath.Join(t.TempDir(), "huge")
	check(t, os.WriteFile(huge, nil, 0o644))
	check(t, os.Truncate(huge, 512<<20))
	const (
		copying  = "ls -l /proc/[0-9]*/fd 2>/dev/null | grep -q /srv/managed/"
		sleeping = "pgrep -f '^sleep 0.3' >/dev/null"
	)
	terminal := func(r *run) { r.signalGroup(syscall.SIGINT) }
	alone := func(r *run) { check(t, r.cmd.Process.Signal(syscall.SIGINT)) }
	for _, tc := range []struct {
		name, tag, underWay string
		interrupt           func(*run)
	}{
		{"Ctrl-C in a copy", "copy", copying, terminal},
		{"SIGINT in a copy", "copy", copying, alone},
		{"Ctrl-C in a command", "command", sleeping, terminal},
		{"SIGINT in a command", "command", sleeping, alone},
		{"Ctrl-C in a script", "script", sleeping, terminal},
	} {
		t.Run(tc.name, func(t *testing.T) {
			for _, host := range hosts {
				c.Sh(t, host, "mkdir -p /srv/managed; echo old >/srv/managed/large")
			}
			r := c.start(t, "-e", "huge="+huge, "--tags", tc.tag, "testdata/slow.yml")
			for _, host := range hosts {
				c.await(t, host, tc.underWay)
			}
			if tc.interrupt(r); tc.underWay == sleeping {
				for _, host := range hosts {
					c.Sh(t, host, "touch /run/released")
				}
			}
			r.expect(t, 99)
			for _, host := range hosts {
				c.awaitIdle(t, host)
				if left := c.Sh(t, host, "find /srv/managed /tmp /var/tmp /dev/shm -mindepth 1; head -c 9 /srv/managed/large"); left != "/srv/managed/large\nold" {
					t.Errorf("%s is left with %q", host, left)
				}
			}
			if status := c.statuses(t)[0]; status != "interrupted" {
				t.Errorf("the history says %s", status)
			}
		})
	}
}
