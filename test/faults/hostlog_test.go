//go:build integration

package faults_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/test/testenv"
)

func TestEachCallLeavesALineInTheJournal(t *testing.T) {
	c := newController(t, "1:systemd")
	c.Sh(t, victim, "systemctl is-system-running --wait || true")
	key, secrets := filepath.Join(t.TempDir(), "key"), filepath.Join(t.TempDir(), "secrets.yml")
	check(t, os.WriteFile(key, []byte("sesame"), 0o600))
	check(t, os.WriteFile(secrets, []byte("vaulted: hush"), 0o600))
	check(t, c.muster("vault", "encrypt", "--vault-password-file", key, secrets).Run())
	for modules, items := range map[string]int{"auto": 200, "python": 0} {
		t.Run(modules, func(t *testing.T) {
			if modules == "python" {
				t.Setenv("PATH", testenv.Ansible(t)+":"+os.Getenv("PATH"))
			}
			c.Sh(t, victim, "journalctl --rotate; journalctl --vacuum-time=1us")
			c.start(t, "--modules", modules, "--vault-password-file", key, "-e@"+secrets, fmt.Sprintf(`-e{"many": %t}`, items > 0), "testdata/logged.yml").expect(t, 0)
			c.await(t, victim, "journalctl SYSLOG_FACILITY=19 PRIORITY=6 -t ansible-ping -o cat | grep -qx 'job 7 Invoked with data=pong'")
			journal := c.Sh(t, victim, `journalctl -o short | grep Invoked | sed -E 's/^[^[]* (ansible-[^[]*)\[[0-9]+\]/\1/'`)
			// These are Ansible's own lines, but for the masks.
			for text, times := range map[string]int{
				"ansible-ansible.legacy.command: Invoked with _raw_params=touch /tmp/audited _uses_shell=False expand_argument_vars=True ": 1,
				"ansible-ansible.builtin.file: Invoked with ":                             1 + items,
				"dest=/tmp/file state=touch mode=0644 path=/tmp/file ":                    1,
				"ansible-user: Invoked with name=audited password=NOT_LOGGING_PARAMETER ": 1,
				" update_password=always ":                                                1,
				"ansible-ansible.legacy.copy: Invoked with ":                              1,
				"_raw_params=echo https://me:********@":                                   1,
				"_raw_params=echo before ******** after ":                                 1,
				"name=/tmp/******** state=absent path=/tmp/******** ":                     1,
				"_raw_params=echo in the background ":                                     1,
				"hush":                                                                    0,
			} {
				if got := strings.Count(journal, text); got != times {
					t.Errorf("%q is there %d times, not %d", text, got, times)
				}
			}
			if t.Failed() {
				t.Log(strings.Join(strings.SplitAfter(journal, "\n")[items:], ""))
			}
			c.Sh(t, victim, "rm /tmp/copied")
		})
	}
}

func TestOnlyTheTasksThatRunAreInTheJournal(t *testing.T) {
	c := newController(t, "1:systemd")
	c.Sh(t, victim, "systemctl is-system-running --wait || true")
	c.start(t, "testdata/logged_ahead.yml").expect(t, 0)
	c.awaitIdle(t, victim)
	c.await(t, victim, "journalctl -t ansible-ping -o cat | grep -q data=last")
	const want = "Invoked with data=first\nInvoked with data=second\nInvoked with data=last"
	if got := c.Sh(t, victim, "journalctl -t ansible-ping -o cat"); got != want {
		t.Errorf("the journal has %q", got)
	}
}
