//go:build integration

package bridge_test

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"muster/test/testenv"
)

// newLabSite has one real host, h1, with users whose passwords are in hosts.yml.
func newLabSite(t *testing.T) site {
	s := newSite(t, testenv.Ansible(t))
	s.fleet = testenv.Lab(t, "1")
	s.write("ansible.cfg", "[defaults]\ngathering = explicit\n")
	s.sh(`for user in alice bob; do useradd -m -s /bin/bash $user; echo "$user:$user-word" | chpasswd; done
		cp -r /home/deploy/.ssh /home/alice; chown -R alice: /home/alice
		echo 'alice ALL=(ALL) ALL' >/etc/sudoers.d/alice
		sed -i '1i echo Welcome' /home/alice/.bashrc; echo 'Authorised use only' >/etc/motd`)
	build := exec.CommandContext(t.Context(), "go", "build", "-o", s.dir+"/library/compiled", "./testdata/compiled")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return s
}

func (s site) sh(script string) string { return s.fleet.Sh(s, "h1", script) }

// await returns once a shell condition holds on the host.
func (s site) await(condition string) {
	s.sh(`timeout 60 sh -c 'until eval "$0"; do sleep 0.05; done' "` + condition + `"`)
}

func TestHardenedHosts(t *testing.T) {
	s := newLabSite(t)
	s.play("hosts.yml", true)

	s.sh(`rm -rf /home/*/.ansible /home/*/.cache; mount --bind -o ro /home /home; mount -t tmpfs -o noexec tmpfs /tmp`)
	s.play("hosts.yml -e ansible_remote_tmp=/var/tmp -e ansible_async_dir=/var/tmp/jobs", true)

	s.sh(`umount /home; for dir in /home /var/tmp /dev/shm; do mount --bind $dir $dir; mount -o remount,bind,noexec $dir; done`)
	s.play("hosts.yml --skip-tags programs", true, "Modules run on h1 as Ansible runs them", "no folder can both hold and run it")
}

func TestHostOfAnotherCPU(t *testing.T) {
	s := newLabSite(t)
	s.sh(`printf '#!/bin/sh\n/usr/bin/uname "$@" | sed s/x86_64/sparc64/\n' >/usr/local/bin/uname; chmod 755 /usr/local/bin/uname`)
	s.play("hosts.yml --tags native", true, "holds no agent for linux/sparc64")
}

func TestReconnecting(t *testing.T) {
	s := newLabSite(t)
	var out strings.Builder
	cmd := s.command("reconnect.yml")
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for _, request := range []string{"/srv/reboot", "/srv/reboot-again"} {
		s.await("[ -e " + request + " ]")
		s.fleet.Reboot(t, "h1")
	}
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
}

func TestInterruptedPython(t *testing.T) {
	s := newLabSite(t)
	s.sh(`printf '#!/bin/sh\ntouch /srv/started; sleep 2; echo done && touch /srv/finished' >/srv/slow; chmod +x /srv/slow`)
	for _, task := range []string{"command: /srv/slow", "carry: {text: x, run: /srv/slow}", "raw: /srv/slow"} {
		s.write("slow.yml", "- {hosts: h1, become: true, tasks: [{"+task+"}]}")
		cmd := s.command("slow.yml --modules=python")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		s.await("[ -e /srv/started ]")
		if err := cmd.Process.Signal(syscall.SIGINT); err != nil {
			t.Fatal(err)
		}
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 99 {
			t.Errorf("%s: %v", task, cmd.ProcessState)
		}
		s.sh("rm /srv/started /srv/finished")
		s.await("! pgrep -f '[m]uster_host|[m]uster-agent'")
		// The workers' command lines name the site's cache.
		if left, _ := exec.Command("pgrep", "-fa", s.dir).Output(); len(left) > 0 {
			t.Errorf("%s leaves on the controller:\n%s", task, left)
		}
	}
}
