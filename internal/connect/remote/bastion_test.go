//go:build integration

package remote_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"muster/internal/py/shellwords"
	"muster/test/testenv"
)

// The servers of the one lab host, which is its own bastion. The hosts behind it are its loopback addresses.
const (
	closedPort    = "2200"
	roomyPort     = "2201"
	busyPort      = "2202"
	penaltiesPort = "2203"
)

// crowd logs in to many hosts at once with one ssh client.
type crowd struct {
	host            vars
	client, program string
}

func newCrowd(t *testing.T, fleet *testenv.Fleet, client string) crowd {
	run := fleet.Command(client)
	program := script(t, run.Env[len(run.Env)-1]+" exec "+shellwords.Join(run.Args)+` "$@"`)
	return crowd{host: fleet.Vars(t, "h1"), client: client, program: program}
}

// login returns the errors and the number of attempts. In config and args, CLIENT stands for ssh with that config.
// The hosts are 127.0.0.1 and up, and the first of them also get the variables in special.
func (c crowd) login(t *testing.T, hosts int, config, args string, special ...vars) (failures []string, attempts int) {
	path := filepath.Join(t.TempDir(), "config")
	fill := strings.NewReplacer("CLIENT", c.client+" -F "+path).Replace
	check(t, os.WriteFile(path, fmt.Appendf(nil, "%s\nHost bastion\nHostName %s\nHost 127.*\nPort %s\nHost *\nUser deploy\nIdentityFile %s%s\n",
		fill(config), c.host["ansible_host"], roomyPort, c.host["ansible_ssh_private_key_file"],
		strings.ReplaceAll(c.host["ansible_ssh_common_args"], "-o ", "\n")), 0o600))
	var count atomic.Int32
	options := builtAgents(t)
	options.Trace = func(string) { count.Add(1) }
	pool := newPool(t, options)
	errs := make([]error, hosts)
	var logins sync.WaitGroup
	for i, own := range append(special, make([]vars, hosts-len(special))...) {
		behind := target(t, vars{
			"ansible_host": fmt.Sprint("127.0.0.", i+1), "ansible_timeout": "120",
			"ansible_ssh_executable": c.program, "ansible_ssh_args": "-F " + path, "ansible_ssh_common_args": fill(args),
		}, own)
		logins.Go(func() { _, errs[i] = pool.Session(t.Context(), behind) })
	}
	logins.Wait()
	for _, err := range errs {
		if err != nil {
			isUnreachable(t, err, "Failed to connect")
			equal(t, "ssh's steps are shown", strings.Contains(err.Error(), "debug1") || strings.Contains(err.Error(), "OpenSSH_"), false)
			failures = append(failures, err.Error())
		}
	}
	return failures, int(count.Load())
}

func TestBastion(t *testing.T) {
	fleet := testenv.Lab(t, "1:unstable")
	fleet.Sh(t, "h1", `useradd -m bob; useradd -m -e 2001-01-01 -p '*' expired; cp -r /home/deploy/.ssh /home/expired; chown -R expired /home/expired
		echo bob:word | chpasswd; sed -i '/pam_unix/s/$/ nodelay/' /etc/pam.d/common-auth
		/usr/sbin/sshd -p `+roomyPort+` -o MaxStartups=100 -o PerSourcePenalties=no
		/usr/sbin/sshd -p `+busyPort+` -o MaxStartups=2
		/usr/sbin/sshd -p `+penaltiesPort+` -o PerSourcePenalties='authfail:600 min:1'`)
	newest, debian12 := newCrowd(t, fleet, filepath.Join(testenv.Newest(t), "ssh")), newCrowd(t, fleet, "ssh")
	// One login installs the agent for the rest.
	ping(t, open(t, labPool(t), newest.host))
	t.Run("busy", func(t *testing.T) { testBusyBastion(t, newest) })
	t.Run("refusals", func(t *testing.T) { testRefusals(t, newest) })
	t.Run("refusals of an older client", func(t *testing.T) { testRefusals(t, debian12) })
	t.Run("penalties", func(t *testing.T) {
		direct := "Host 127.*\nHostName " + newest.host["ansible_host"] + "\nPort " + penaltiesPort
		newest.login(t, 1, direct+"\nUser bob", "")
		eventually(t, "the penalty is named", func() bool {
			failures, _ := newest.login(t, 1, direct, "")
			return len(failures) == 1 && strings.Contains(failures[0], "PerSourcePenalties")
		})
	})
}

func testBusyBastion(t *testing.T, c crowd) {
	const busy = "Host bastion\nPort " + busyPort + "\nHost 127.*\n"
	for name, way := range map[string]struct{ config, args string }{
		"ProxyCommand -q in variables": {busy, `-o ProxyCommand="CLIENT -q -W %h:%p bastion"`},
		"ProxyCommand in ssh_config":   {busy + "ProxyCommand CLIENT -W %h:%p bastion", ""},
		"ProxyJump in variables":       {busy, "-q -J bastion"},
		"ProxyJump in ssh_config":      {busy + "ProxyJump bastion\nHost *\nLogLevel QUIET", ""},
	} {
		t.Run(name, func(t *testing.T) {
			failures, _ := c.login(t, 12, way.config, way.args, vars{"ansible_port": closedPort})
			if len(failures) != 1 {
				t.Errorf("one host is down, but these failed:\n%s", strings.Join(failures, "\n\n"))
			}
		})
	}
}

// testRefusals checks that what another login would not mend gets none.
func testRefusals(t *testing.T, c crowd) {
	const (
		roomy = "\nHost bastion\nPort " + roomyPort
		quiet = `-o ProxyCommand="CLIENT -q -W %h:%p bastion"`
	)
	bob, down := vars{"ansible_user": "bob"}, vars{"ansible_port": closedPort}
	guess := vars{"ansible_password": "guess"}
	for _, tc := range []struct {
		name, config, args string
		first              vars
		failures           int
		says               string
	}{
		{"wrong key for a silent bastion", "Host bastion\nUser bob", quiet, nil, 2, "leave out the -q"},
		{"wrong password for a silent bastion", "Host bastion\nUser bob", quiet, guess, 2, "leave out the -q"},
		{"wrong key for a jump host", "Host bastion\nUser bob", "-J bastion", nil, 2, "Permission denied"},
		{"wrong key for the host", "", "-q " + quiet, bob, 1, "Permission denied"},
		{"a hang-up during the login", "", quiet, vars{"ansible_user": "expired"}, 1, "expired"},
		{"a host that is down", "", "-J bastion", down, 1, "Connection refused"},
		{"a bastion that is down", "Host bastion\nPort " + closedPort, quiet, nil, 2, "leave out the -q"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			failures, attempts := c.login(t, 2, tc.config+roomy, tc.args, tc.first)
			equal(t, "attempts", attempts, 2)
			if len(failures) != tc.failures || !strings.Contains(failures[0], tc.says) {
				t.Errorf("want %d failures that say %q, got:\n%s", tc.failures, tc.says, strings.Join(failures, "\n\n"))
			}
		})
	}
}
