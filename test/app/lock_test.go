//go:build integration

package app_test

import (
	"os"
	"os/exec"
	"strings"
)

func (d *desk) interrupt(command *exec.Cmd) {
	d.Helper()
	if err := command.Process.Signal(os.Interrupt); err != nil {
		d.Fatal(err)
	}
}

// ends waits for a command that writes to the file "output", and checks it as run does.
func (d *desk) ends(command *exec.Cmd, code int, texts ...string) {
	d.Helper()
	if err := command.Wait(); command.ProcessState.ExitCode() != code {
		d.Fatalf("%v, want exit code %d\n%s", err, code, d.read("output"))
	}
	d.run("cat output", 0, texts...)
}

// killLockHolder is a script for a host. It kills the agent that has this desk's lock file open, and no other.
func (d *desk) killLockHolder() string {
	return "kill -KILL $(find /proc/[0-9]*/fd -lname " + d.root() + "/web.lock 2>/dev/null | cut -d/ -f3)"
}

// lostLock takes h2's lock away while h1 is in its step. That step is finished and recorded, and h2's never begins.
func lostLock(d *desk) {
	hold := d.root() + ".hold"
	d.publish("web", "debian@12", "amd64", "stable")
	d.run("muster app deploy web -i amd64", 0)
	d.publish("web", "debian@12", "amd64", "stable")
	d.Sh(d.T, "h1", "touch "+hold)
	refresh := d.start("exec muster app refresh web -i amd64 > output 2>&1")
	d.reaches("h1", "refresh")
	d.Sh(d.T, "h2", d.killLockHolder())
	d.eventually(d.ShLine("h2") + " flock -n " + d.root() + "/web.lock true")
	d.Sh(d.T, "h1", "rm "+hold)
	d.ends(refresh, 1, "the rollout of web has stopped, since the lock was lost on h2:", "run the same command")
	d.run("muster app status -i amd64", 0, "h1 amd64 2 ready", "h2 amd64 1 waiting")
	d.ran("h2", "install 1 amd64 none")
	d.run("muster app refresh web -i amd64", 0)
	d.ran("h2", "refresh 2 amd64 none")
}

// rebootingStep loses the lock as a reboot does: in a step that then connects again, and succeeds.
func rebootingStep(d *desk) {
	publish := func(meanwhile string) {
		d.publish("web", "debian@12", "amd64", "stable")
		d.write("probe/role/tasks/configure.yml", "- {shell: '"+d.killLockHolder()+"', ignore_unreachable: true, ignore_errors: true}\n"+
			"- wait_for_connection:\n- shell: '"+meanwhile+"'\n")
		d.run("muster app publish probe --release stable", 0)
	}
	publish("true")
	d.run("muster app deploy web -i amd64", 0, "The lock of web on h1 ended during its step", "on h2 ended")
	d.run("muster app status -i amd64", 0, "h1 amd64 2 ready", "h2 amd64 2 ready")

	// Someone else's change to the record is not written over.
	publish(`sed -i s/amd64/arm64/ ` + d.root() + "/web/*.json")
	d.run("muster app refresh web -i amd64", 1, "the lock was lost on h1: its unit has been changed by someone else")
	d.run("muster app status -i amd64", 0, "h1 arm64 2 interrupted", "h2 amd64 2 waiting")
}

// interruptKeepsLock checks that nobody else can start while a host finishes its task after an interrupt.
func interruptKeepsLock(d *desk) {
	hold := d.root() + ".hold"
	d.publish("web", "debian@12", "amd64", "stable")
	d.Sh(d.T, "h2", "touch "+hold)
	deploy := d.start("exec muster app deploy web -i amd64 > output 2>&1")
	d.reaches("h2", "install")
	d.interrupt(deploy)
	d.eventually("grep -q 'Interrupted: nothing new is started' output")
	d.run("muster app deploy web -i amd64", 1, "cannot lock web on h1: it is being changed by process")
	d.run("muster app deploy web -i amd64 --limit h2", 1, "cannot lock web on h2")
	d.Sh(d.T, "h2", "rm "+hold)
	d.ends(deploy, 99, "User interrupted execution")
	if strings.Contains(d.read("output"), "lock was lost") {
		d.Error(d.read("output"))
	}
	d.run("muster app deploy web -i amd64 && muster app status -i amd64", 0, "h2 amd64 1 ready")
}
