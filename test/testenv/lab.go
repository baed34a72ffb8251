package testenv

import (
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/py/shellwords"
)

const labScript = "test/lab/lab"

// Fleet is a set of real SSH hosts named h1, h2 and so on, on a network of their own.
// root and the sudoer `deploy` log in by key.
type Fleet struct {
	// Inventory is the path of an inventory that holds the hosts, in the group `lab`.
	Inventory string

	script, name string
}

// Lab starts hosts for the length of the test. A spec is COUNT[:KIND][:systemd], with a kind from test/lab/systems.
func Lab(t testing.TB, specs ...string) *Fleet {
	t.Helper()
	NeedRoot(t)
	needLabFile(t, filepath.Join(must(t, labDir), "image-amd64.done"))
	fleet := &Fleet{script: filepath.Join(Root(t), labScript), name: "test-" + strings.ToLower(rand.Text()[:8])}
	t.Cleanup(func() { fleet.lab(t, "down") })
	fleet.lab(t, append([]string{"up"}, specs...)...)
	fleet.Inventory = fleet.lab(t, "path", "inventory")
	return fleet
}

// Newest returns the folder of test/lab/newest, with Debian unstable's ssh, containerd and Docker.
func Newest(t testing.TB) string {
	t.Helper()
	return downloaded(t, "test/lab/newest")
}

// PostgreSQL returns the folder of test/lab/postgresql, an apt repository for Debian 12 hosts.
func PostgreSQL(t testing.TB) string {
	t.Helper()
	return downloaded(t, "test/lab/postgresql")
}

// downloaded runs a script that fills a folder once, and prints its path.
func downloaded(t testing.TB, script string) string {
	t.Helper()
	NeedRoot(t)
	needLabFile(t, filepath.Join(must(t, labDir), "image-amd64.done"))
	return must(t, func() (string, error) { return output(exec.Command(filepath.Join(Root(t), script))) })
}

// Command returns a command that runs as the controller, from where the hosts can be reached.
// Add to its Env rather than replacing it.
func (f *Fleet) Command(program string, args ...string) *exec.Cmd {
	return f.command(append([]string{"run", program}, args...))
}

// Outside returns a command that runs on this machine's own network, and whose `lab` commands mean this fleet.
func (f *Fleet) Outside(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "LAB_NAME="+f.name)
	return cmd
}

// Listen opens a TCP port of the controller, which the hosts and the commands of the fleet can reach.
func (f *Fleet) Listen(t testing.TB, port int) net.Listener {
	t.Helper()
	listener, err := listenIn("/run/netns/"+f.name, port)
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

// Sh runs a script as root on a host, without SSH, and returns its output less the last newline.
// The test ends if the script fails.
func (f *Fleet) Sh(t testing.TB, host, script string) string {
	t.Helper()
	return f.lab(t, "sh", host, "sh", "-ec", script)
}

// Reboot kills all that runs on a host, and returns when its sshd answers again.
func (f *Fleet) Reboot(t testing.TB, host string) {
	t.Helper()
	f.lab(t, "reboot", host)
}

// ShLine returns the start of a shell command that runs the words after it on a host, as `env` would.
func (f *Fleet) ShLine(host string) string {
	return "LAB_NAME=" + f.name + " " + shellwords.Join([]string{f.script, "sh", host})
}

// Vars returns the variables with which the test's own process can connect to a host.
func (f *Fleet) Vars(t testing.TB, host string) map[string]string {
	t.Helper()
	inventory, err := os.ReadFile(f.Inventory)
	if err != nil {
		t.Fatal(err)
	}
	ssh := filepath.Join(t.TempDir(), "ssh")
	if err := os.WriteFile(ssh, []byte("#!/bin/sh\nexec nsenter --net=/run/netns/"+f.name+` ssh "$@"`), 0o755); err != nil {
		t.Fatal(err)
	}
	vars := map[string]string{"ansible_ssh_executable": ssh}
	for line := range strings.SplitSeq(string(inventory), "\n") {
		name, text, _ := strings.Cut(strings.TrimPrefix(line, host+" "), "=")
		if strings.HasPrefix(name, "ansible_") {
			vars[name] = text
		}
	}
	return vars
}

func (f *Fleet) command(args []string) *exec.Cmd { return f.Outside(f.script, args...) }

func (f *Fleet) lab(t testing.TB, args ...string) string {
	t.Helper()
	return must(t, func() (string, error) { return output(f.command(args)) })
}
