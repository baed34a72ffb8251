//go:build integration

package faults_test

import (
	"fmt"
	"strings"
	"syscall"
)

// The fault hits the victim, or the controller. The bystander is left alone.
const (
	victim    = "h1"
	bystander = "h2"
	agentDir  = "/home/deploy/.ansible/muster"
)

// fault is one kind of misfortune. Any of its steps may be nil.
type fault struct {
	name                  string
	prepare, inject, heal func(*trial)
	// silent faults are noticed only through time-outs, which are shortened for them.
	silent bool
	// harmless faults may not fail any host.
	harmless bool
	// abrupt faults leave the agent no chance to clean up.
	abrupt bool
	// competes is set when another run may make a change first, and so take its handler.
	competes bool
	// endsRun is set when the controller itself is hit.
	endsRun bool
}

func faults() []fault {
	return []fault{
		{name: "link cut", inject: onVictim("ip link set eth0 down"), heal: onVictim("ip link set eth0 up"), silent: true},
		{name: "agent killed", inject: killAgent, abrupt: true},
		{name: "controller killed", inject: killController, endsRun: true},
		{name: "controller interrupted", inject: func(t *trial) { t.run.signalGroup(syscall.SIGINT) }, endsRun: true},
		{name: "host rebooted", inject: func(t *trial) { t.Reboot(t.T, victim) }, abrupt: true},
		{name: "host frozen", inject: signalProcesses("STOP"), heal: signalProcesses("CONT"), silent: true},
		{name: "disk full", prepare: mountSmallDisks, inject: fillDisks, heal: freeDisks},
		{name: "agent damaged", prepare: damageAgent, harmless: true},
		{name: "second controller", inject: runSecondController, harmless: true, competes: true},
	}
}

func onVictim(script string) func(*trial) { return func(t *trial) { t.Sh(t.T, victim, script) } }

// killAgent kills the login agent or the privileged one, as soon as there is any.
func killAgent(t *trial) {
	agents := t.Sh(t.T, victim, `for try in $(seq 50); do pgrep -f '^[^ ]*/agent-[^ ]* --muster-agent serve' && break; sleep 0.02; done`)
	if ids := strings.Fields(agents); len(ids) > 0 {
		t.Sh(t.T, victim, "kill -KILL "+ids[t.random.IntN(len(ids))]+" || true")
	}
}

func killController(t *trial) {
	if t.random.IntN(2) == 0 {
		t.run.signalGroup(syscall.SIGKILL)
	} else {
		_ = t.run.cmd.Process.Kill() // it may have ended
	}
}

// signalProcesses goes round twice, to catch what was being forked. A lab host sees only its own processes.
func signalProcesses(signal string) func(*trial) {
	return onVictim(`for round in 1 2; do for id in $(ps -eo pid=); do [ $id = $$ ] || kill -` + signal + ` $id || true; done; done`)
}

func mountSmallDisks(t *trial) {
	t.Sh(t.T, victim, `mount -t tmpfs -o size=24m,mode=755 tmpfs /srv/managed
		mkdir -p /home/deploy/.ansible; chown deploy: /home/deploy/.ansible
		mount -t tmpfs -o size=24m,mode=700,uid=deploy tmpfs /home/deploy/.ansible`+"\n"+writeOldFiles)
}

func fillDisks(t *trial) {
	t.Sh(t.T, victim, "for disk in /srv/managed /home/deploy/.ansible; do cat /dev/zero >$disk/filler || true; done")
}

// freeDisks puts the managed files on the large disk, as they are.
func freeDisks(t *trial) {
	t.Sh(t.T, victim, `rm /srv/managed/filler; cp -a /srv/managed /srv/moved; umount -l /srv/managed /home/deploy/.ansible
		rm -r /srv/managed; mv /srv/moved /srv/managed`)
}

// damageAgent spoils the cached agent at a random place. Half of the time its date is kept, as a failing disk would keep it.
func damageAgent(t *trial) {
	offset := t.random.IntN(1 << (6 + t.random.IntN(17)))
	damage := []string{
		fmt.Sprintf("truncate -s %d $agent", offset),
		fmt.Sprintf("head -c 512 /dev/zero | tr '\\0' x | dd of=$agent bs=1 seek=%d conv=notrunc status=none", offset),
	}[t.random.IntN(2)]
	if t.random.IntN(2) == 0 {
		damage += "; touch -r " + agentDir + "/stamp $agent"
	}
	t.Log(damage)
	t.awaitIdle(t.T, victim) // a running program cannot be written to
	t.Sh(t.T, victim, "for agent in "+agentDir+"/agent-*; do if [ -f $agent ]; then "+damage+"; fi; done")
}

func runSecondController(t *trial) { t.play("second").expect(t.T, 0) }
