//go:build integration

package faults_test

import (
	"testing"

	"muster/internal/py/shellwords"
)

func TestAnotherUserOnTheHost(t *testing.T) {
	c := newController(t, "1")
	as := func(user, script string) string {
		return c.Sh(t, victim, "setpriv --reuid "+user+" --regid "+user+" --clear-groups sh -c "+shellwords.Quote(script))
	}
	c.Sh(t, victim, "useradd neighbour; mkdir -m 777 /srv/gate; chmod 755 /home/deploy")
	check(t, c.muster("adhoc", "-i", c.Inventory, "-m", "ping", "all").Run())

	// nobody has no home, so the neighbour can get to its first two folders ahead of it.
	as("neighbour", `umask 0; mkdir /var/tmp/muster-65534; cd /var/tmp/muster-65534; ln -s $PWD /tmp/muster-65534
		agent=`+c.Sh(t, victim, "basename "+agentDir+"/agent-*")+`
		printf '#!/bin/sh\ntouch /srv/gate/swapped\n' >$agent; chmod 777 $agent; touch -t 200001010000 $agent stamp`)

	const (
		places  = "/tmp /var/tmp /dev/shm /home /root /srv"
		readers = "grep -rlsa 'swordfish-4[2]' /proc/[0-9]*/cmdline /proc/[0-9]*/environ " + places + " || true"
		writers = "find " + places + " -path '*muster*' ! -user neighbour -writable 2>/dev/null || true"
	)
	r := c.start(t, "testdata/secrets.yml")
	for task := range 4 {
		c.await(t, victim, "[ -e /srv/gate/reached ]")
		if as("root", readers) == "" {
			t.Errorf("task %d: not even root finds the secret", task)
		}
		if found := as("neighbour", readers+"; "+writers); found != "" {
			t.Errorf("task %d: the neighbour can read or change %s", task, found)
		}
		c.Sh(t, victim, "rm /srv/gate/reached")
	}
	r.expect(t, 0)
	if left := c.Sh(t, victim, "ls /srv/gate") + as("neighbour", readers); left != "" {
		t.Errorf("afterwards there is %s", left)
	}
}
