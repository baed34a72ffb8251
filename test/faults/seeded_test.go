//go:build integration

package faults_test

import (
	"crypto/sha1"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	seed   = flag.Uint64("seed", 1, "decides the point and the details of each fault")
	trials = flag.Int("trials", 2*len(faults()), "how many runs to disturb")
	resume = flag.Bool("resume", true, "finish each run with --resume, and not by running the playbook again")
	fleets = flag.Int("fleets", 2, "how many trials to run side by side, since much of one is spent waiting")
)

const (
	writeOldFiles = "\ncd /srv/managed; for name in large settings left right lines; do echo old >$name; done; : >/var/log/commands"
	// describeFiles prints a line for each file: its name, mode, owner and checksum.
	describeFiles = `cd /srv/managed; for name in $(ls -A); do echo $(stat -c '%n %a %U' $name) $(sha1sum <$name); done`
)

// bench is a fleet, with what an undisturbed run does to it.
type bench struct {
	*controller
	large         string
	before, after []string
	// commands are what the run named "disturbed" is to log.
	commands  []string
	lastEvent int
}

// trial is one run that a fault disturbs.
type trial struct {
	*testing.T
	*bench
	fault
	random *rand.Rand
	run    *run
}

func TestSeededFaults(t *testing.T) {
	for fleet := range *fleets {
		t.Run(fmt.Sprint("fleet ", fleet), func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			for number := fleet; number < *trials; number += *fleets {
				// Each fault is met with looking ahead, and then without.
				f, lookAhead := faults()[number%len(faults())], number/len(faults())%2 == 0
				t.Run(fmt.Sprint(number, " ", f.name, " look_ahead=", lookAhead), func(t *testing.T) {
					b.env = []string{fmt.Sprint("MUSTER_LOOK_AHEAD=", lookAhead)}
					(&trial{T: t, bench: b, fault: f, random: rand.New(rand.NewPCG(*seed, uint64(number)))}).conduct()
				})
			}
		})
	}
}

func newBench(t *testing.T) *bench {
	b := &bench{controller: newController(t, "2"), large: filepath.Join(t.TempDir(), "large")}
	content := make([]byte, 6<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	check(t, os.WriteFile(b.large, content, 0o644))

	clean := &trial{T: t, bench: b}
	clean.reset(false)
	b.before = clean.files(victim)
	r := clean.play("disturbed")
	r.expect(t, 0)
	b.after, b.commands = clean.files(victim), clean.commandsRun(victim)
	b.lastEvent = strings.Count(r.stdout.String(), "\n")
	if want := fmt.Sprintf("large 640 deploy %x -", sha1.Sum(content)); !slices.Contains(b.after, want) {
		t.Fatalf("an undisturbed run leaves %q, without %q", b.after, want)
	}
	return b
}

func (t *trial) conduct() {
	t.reset(t.random.IntN(4) == 0 && t.prepare == nil)
	t.step(t.prepare)
	t.run = t.play("disturbed", t.timeOuts()...)
	for range t.random.IntN(t.lastEvent - 3) {
		<-t.run.progress
	}
	time.Sleep(time.Duration(t.random.IntN(30)) * time.Millisecond)
	t.land()
	code := t.run.wait(t.T)
	t.Log("exit code", code)
	t.step(t.heal)

	t.checkOutcome(code)
	for _, host := range []string{victim, bystander} {
		t.awaitIdle(t.T, host)
		t.checkNothingHalfDone(host)
	}
	if statuses := t.statuses(t.T); slices.Contains(statuses, "running") {
		t.Errorf("the history has a run that never ends: %q", statuses)
	}
	if *resume {
		t.checkResumingFinishes(code)
	} else {
		t.checkNextRunConverges()
	}
	if t.Failed() {
		t.Logf("the run that was disturbed:\n%s", t.run)
	}
}

// land holds the controller still while a host is hit, or a busy machine would let the run end first.
func (t *trial) land() {
	if !t.endsRun && !t.harmless {
		controller := t.run.cmd.Process
		// Both fail only if the run has ended.
		_ = controller.Signal(syscall.SIGSTOP)
		defer func() { _ = controller.Signal(syscall.SIGCONT) }()
	}
	t.step(t.inject)
}

func (t *trial) step(do func(*trial)) {
	if do != nil {
		do(t)
	}
}

// reset gives the hosts their old files. Without its agent, the victim may be hit during the upload.
func (t *trial) reset(dropAgent bool) {
	for _, host := range []string{victim, bystander} {
		t.Sh(t.T, host, "rm -rf /srv/managed; mkdir /srv/managed"+writeOldFiles)
	}
	if dropAgent {
		t.Sh(t.T, victim, "rm -rf "+agentDir+" /var/tmp/muster-*")
	}
}

func (t *trial) play(name string, args ...string) *run {
	return t.start(t.T, append(args, "-e", "run="+name, "-e", "large="+t.large, "testdata/site.yml")...)
}

func (t *trial) timeOuts() []string {
	if !t.silent {
		return nil
	}
	inventory := filepath.Join(t.TempDir(), "impatient")
	line := victim + ` ansible_timeout=2 ansible_ssh_extra_args="-o ServerAliveInterval=1 -o ServerAliveCountMax=1"`
	check(t.T, os.WriteFile(inventory, []byte(line), 0o644))
	return []string{"-i", inventory}
}

func (t *trial) files(host string) []string {
	return strings.Split(t.Sh(t.T, host, describeFiles), "\n")
}

func (t *trial) commandsRun(host string) []string {
	return strings.FieldsFunc(t.Sh(t.T, host, "sort /var/log/commands"), func(r rune) bool { return r == '\n' })
}

func (t *trial) checkOutcome(code int) {
	switch {
	case t.endsRun:
		if !slices.Contains([]int{0, 99, -1}, code) {
			t.Errorf("the exit code %d blames the hosts", code)
		}
	case t.harmless && code != 0:
		t.Errorf("the run failed, with exit code %d", code)
	case t.run.recap[bystander].OK == 0 || t.run.recap[bystander].Failed+t.run.recap[bystander].Unreachable > 0:
		t.Errorf("the other host did not finish: %+v", t.run.recap)
	case !slices.Equal(t.files(bystander), t.after):
		t.Errorf("the other host has %q", t.files(bystander))
	}
	if code == 0 && !slices.Equal(t.files(victim), t.after) {
		t.Errorf("the run claims success, but left %q", t.files(victim))
	}
	if ran := t.commandsRun(victim); code == 0 && len(ran) < len(t.commands) {
		t.Errorf("the run claims success, but ran only %q", ran)
	}
}

func (t *trial) checkNothingHalfDone(host string) {
	for _, file := range t.files(host) {
		// An agent that dies between finishing a file and renaming it leaves it, whole, under its hidden name.
		sum := strings.Fields(file)[3]
		stranded := t.abrupt && strings.HasPrefix(file, ".muster-") && strings.Contains(strings.Join(t.after, " "), sum)
		if !stranded && !slices.Contains(t.before, file) && !slices.Contains(t.after, file) {
			t.Errorf("%s has a file that is neither the old nor the new one: %s", host, file)
		}
	}
	if ran := t.commandsRun(host); len(slices.Compact(slices.Clone(ran))) != len(ran) {
		t.Errorf("%s ran a command twice: %q", host, ran)
	}
}

func (t *trial) checkNextRunConverges() {
	t.play("next").expect(t.T, 0)
	t.checkFinalFiles()
}

func (t *trial) checkFinalFiles() {
	for _, host := range []string{victim, bystander} {
		files := slices.DeleteFunc(t.files(host), func(file string) bool { return file[0] == '.' })
		if !slices.Equal(files, t.after) {
			t.Errorf("in the end %s has %q, not %q", host, files, t.after)
		}
	}
}
