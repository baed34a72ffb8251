//go:build integration

package faults_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// converse runs muster on a terminal, and types what answer returns for the text since the last prompt.
func (c *controller) converse(t *testing.T, answer func(shown string) string, args ...string) (screen string, code int) {
	cmd := c.muster(append([]string{"adhoc", "-i", c.Inventory, "-m", "ping"}, args...)...)
	terminal, err := pty.Start(cmd)
	check(t, err)
	defer terminal.Close()
	defer time.AfterFunc(hangLimit, func() { _ = cmd.Process.Kill() }).Stop()
	prompt := regexp.MustCompile(`(\[fingerprint\]\)\?|or the fingerprint:|passphrase for key '.*':) $`)
	var shown string
	for output := bufio.NewReader(terminal); ; {
		next, err := output.ReadByte()
		if err != nil {
			break
		}
		if shown += string(next); prompt.MatchString(shown) {
			// The other logins get time to ask out of turn.
			time.Sleep(300 * time.Millisecond)
			_, _ = io.WriteString(terminal, answer(shown))
			screen, shown = screen+shown, ""
		}
	}
	_ = cmd.Wait()
	return screen + shown, cmd.ProcessState.ExitCode()
}

func TestQuestionsComeOneAtATime(t *testing.T) {
	c := newController(t, "3")
	address := func(host string) string { return c.Vars(t, host)["ansible_host"] }
	withOptions := func(t *testing.T, options string) (known, flag string) {
		known = filepath.Join(t.TempDir(), "known_hosts")
		config := known + ".config"
		text := options + "\nHost *\nHashKnownHosts no\nUserKnownHostsFile " + known + "\nUser deploy\nIdentityFile " + c.Vars(t, "h1")["ansible_ssh_private_key_file"]
		check(t, os.WriteFile(config, []byte(text), 0o600))
		return known, `-e{"ansible_ssh_common_args": "-F ` + config + `"}`
	}

	t.Run("an answer is for the key that was shown", func(t *testing.T) {
		known, flag := withOptions(t, "")
		var accepted []string
		screen, code := c.converse(t, func(shown string) string {
			asked := regexp.MustCompile(`authenticity of host '([0-9.]+)`).FindAllStringSubmatch(shown, -1)
			switch {
			case len(asked) > 1:
				t.Errorf("two questions at once:\n%s", shown)
			case accepted == nil && len(asked) == 1:
				accepted = asked[0][1:]
				return "y\n"
			case len(asked) == 0:
				// The second is typed before its question is there.
				return "yes\nyes\n"
			}
			return "no\n"
		}, "all", flag)
		text, _ := os.ReadFile(known)
		trusted := slices.Compact(regexp.MustCompile(`(?m)^[0-9.]+`).FindAllString(string(text), -1))
		if code != 4 || !slices.Equal(trusted, accepted) || strings.Count(screen, "authenticity") != 3 || strings.Count(screen, "pong") != 1 {
			t.Errorf("exit code %d, and %q trusted in place of %q:\n%s", code, trusted, accepted, screen)
		}
	})

	t.Run("a jump host is asked about once", func(t *testing.T) {
		_, flag := withOptions(t, "Host * !"+address("h1")+"\nProxyJump "+address("h1"))
		screen, code := c.converse(t, func(string) string { return "yes\n" }, "h2,h3", flag)
		if code != 0 || strings.Count(screen, "authenticity of host '"+address("h1")) != 1 || strings.Count(screen, "authenticity") != 3 {
			t.Errorf("exit code %d:\n%s", code, screen)
		}
	})

	t.Run("a passphrase is not shown", func(t *testing.T) {
		key := filepath.Join(t.TempDir(), "key")
		check(t, exec.Command("sh", "-c", `cp "$0" "$1" && ssh-keygen -qp -N open-sesame -f "$1"`, c.Vars(t, "h1")["ansible_ssh_private_key_file"], key).Run())
		screen, code := c.converse(t, func(string) string { return "open-sesame\n" }, "all", "-eansible_ssh_private_key_file="+key)
		if code != 0 || strings.Count(screen, "Enter passphrase") != 3 || strings.Contains(screen, "open-sesame") {
			t.Errorf("exit code %d:\n%s", code, screen)
		}
	})

	t.Run("Ctrl-C at a question", func(t *testing.T) {
		known, flag := withOptions(t, "")
		screen, code := c.converse(t, func(string) string { return "\x03" }, "all", flag)
		if _, err := os.Stat(known); code != 99 || err == nil || strings.Count(screen, "authenticity") != 1 {
			t.Errorf("exit code %d, and known_hosts gives %v:\n%s", code, err, screen)
		}
	})
}
