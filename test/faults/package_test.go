//go:build integration

package faults_test

import (
	"os"
	"syscall"
	"testing"

	"muster/test/testenv"
)

// buildSlowPackage makes one whose postinst waits for leave, and then prints more than a pipe holds.
const buildSlowPackage = `mkdir -p /srv/slow/DEBIAN; cd /srv/slow/DEBIAN
printf 'Package: slow\nVersion: 1\nArchitecture: all\nMaintainer: lab\nDescription: slow\n' >control
printf '#!/bin/sh -e\ntouch /srv/started; until [ -e /srv/go ]; do sleep 0.05; done; seq 100000\n' >postinst
chmod 755 postinst . ..; dpkg-deb -b /srv/slow /srv/slow.deb`

func TestAPackageManagerFinishes(t *testing.T) {
	testenv.HeedHangup(t)
	c := newController(t, "1")
	c.Sh(t, victim, buildSlowPackage)
	send := func(signals ...syscall.Signal) func(*testing.T, *run) {
		return func(_ *testing.T, r *run) {
			for _, signal := range signals {
				r.signalGroup(signal)
			}
		}
	}
	twice := func(t *testing.T, r *run) {
		send(syscall.SIGINT, syscall.SIGTERM)(t, r)
		r.expect(t, 99)
	}
	cutLink := func(t *testing.T, r *run) {
		c.Sh(t, victim, "kill -KILL $(pgrep -f '^sshd: deploy')")
		r.expect(t, 4)
	}
	for _, tc := range []struct {
		name   string
		args   []string
		inject func(*testing.T, *run)
	}{
		{"Ctrl-C", []string{"-tapt"}, send(syscall.SIGINT)},
		{"closed terminal", []string{"-tapt"}, send(syscall.SIGHUP, syscall.SIGHUP)},
		{"two signals", []string{"-tapt"}, twice},
		{"killed controller", []string{"-tapt"}, send(syscall.SIGKILL)},
		{"lost link", []string{"-tapt"}, cutLink},
		{"timeout", []string{"-tapt", "-elimit=5"}, func(t *testing.T, r *run) { r.expect(t, 2) }},
		{"shell, lost link", []string{"-tshell"}, cutLink},
		{"raw, lost link", []string{"-traw"}, cutLink},
		{"Python, two signals", []string{"-tapt", "--modules=python"}, twice},
		{"Python, lost link", []string{"-tapt", "--modules=python"}, cutLink},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if len(tc.args) > 1 && tc.args[1] == "--modules=python" {
				t.Setenv("PATH", testenv.Ansible(t)+":"+os.Getenv("PATH"))
			}
			c.Sh(t, victim, "dpkg --purge slow; rm -f /srv/started /srv/go /srv/after")
			r := c.start(t, append(tc.args, "testdata/package.yml")...)
			c.await(t, victim, "[ -e /srv/started ]")
			tc.inject(t, r)
			// Long enough for whatever would end the package manager to do so.
			c.Sh(t, victim, "sleep 1.5; touch /srv/go")
			r.wait(t)
			c.awaitIdle(t, victim)
			const state = `dpkg-query -Wf '${db:Status-Abbrev}' slow; ls /srv/after /usr/sbin/policy-rc.d.* 2>/dev/null`
			if got := c.Sh(t, victim, state+" || true"); got != "ii " {
				t.Errorf("the host is left with %q:\n%s", got, r)
			}
		})
	}
}
