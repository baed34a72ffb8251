// Package testenv gives tests what they need from the machine: programs, the built binary, Ansible and SSH hosts.
package testenv

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Need skips the test unless ok. When CI is set it fails instead, so that no test is lost unnoticed.
func Need(t testing.TB, ok bool, reason string) {
	t.Helper()
	if ok {
		return
	}
	if os.Getenv("CI") != "" {
		t.Fatal("CI may not skip a test: " + reason)
	}
	t.Skip(reason)
}

// NeedRoot skips the test unless it runs as root.
func NeedRoot(t testing.TB) {
	t.Helper()
	Need(t, os.Geteuid() == 0, "needs root")
}

// NeedProgram returns the path of a program, or skips the test.
func NeedProgram(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	Need(t, err == nil, "needs the program "+name)
	return path
}

// Root returns the project's top folder.
func Root(t testing.TB) string {
	t.Helper()
	return must(t, root)
}

// Muster returns the path of a freshly built muster. It has the race detector when the tests do; see WatchRaces.
func Muster(t testing.TB) string {
	t.Helper()
	binary := must(t, build)
	// Looking at the file makes `go test` drop cached results when it changes.
	if _, err := os.Stat(binary); err != nil {
		t.Fatal(err)
	}
	return binary
}

// Links returns a folder in which muster has each of Ansible's names.
func Links(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name := range strings.FieldsSeq("ansible ansible-playbook ansible-pull ansible-galaxy ansible-inventory ansible-vault ansible-config") {
		if err := os.Symlink(Muster(t), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Ansible returns the bin folder of the reference for the current profile.
func Ansible(t testing.TB) string {
	t.Helper()
	return reference(t, "reference")
}

// ClassicAnsible returns the bin folder of the reference for the classic profile.
func ClassicAnsible(t testing.TB) string {
	t.Helper()
	return reference(t, "reference-classic")
}

// NextAnsible returns the bin folder of the newest ansible-core.
func NextAnsible(t testing.TB) string {
	t.Helper()
	return reference(t, "reference-next")
}

// DebianAnsible returns the bin folder of Debian's ansible-core, the oldest that muster supports.
func DebianAnsible(t testing.TB) string {
	t.Helper()
	return reference(t, "reference-debian")
}

// AnsibleRelease returns the bin folder of any ansible-core that the lab has, such as "2.16" or "next".
func AnsibleRelease(t testing.TB, release string) string {
	t.Helper()
	named := map[string]string{"2.14": "reference-debian", "2.17": "reference-classic", "2.20": "reference"}
	return reference(t, cmp.Or(named[release], "reference-"+release))
}

// AnsibleRunner returns the path of Debian's ansible-runner, which has no Ansible beside it.
func AnsibleRunner(t testing.TB) string {
	t.Helper()
	program := filepath.Join(must(t, labDir), "reference-runner", "bin", "ansible-runner")
	needLabFile(t, program)
	return program
}

// OldPython returns the folder of a Python that current releases of ansible-core refuse: "2.7" or "3.6".
func OldPython(t testing.TB, version string) string {
	t.Helper()
	dir := filepath.Join(must(t, labDir), "python-"+version)
	needLabFile(t, filepath.Join(dir, "bin", "python"))
	return dir
}

// RedHatProgram returns the path of CentOS 7's sbin/chkconfig or usr/sbin/alternatives.
func RedHatProgram(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(must(t, labDir), "chkconfig/x86_64-conda-linux-gnu/sysroot", name)
	needLabFile(t, path)
	return path
}

func reference(t testing.TB, name string) string {
	t.Helper()
	bin := filepath.Join(must(t, labDir), name, "bin")
	needLabFile(t, filepath.Join(bin, "ansible-playbook"))
	return bin
}

func needLabFile(t testing.TB, path string) {
	t.Helper()
	_, err := os.Stat(path)
	Need(t, err == nil, "needs `test/lab/lab setup`")
}

var root = sync.OnceValues(func() (string, error) {
	goMod, err := output(exec.Command("go", "env", "GOMOD"))
	return filepath.Dir(goMod), err
})

var labDir = sync.OnceValues(func() (string, error) {
	top, err := root()
	if err != nil {
		return "", err
	}
	return output(exec.Command(filepath.Join(top, labScript), "path", "dir"))
})

var build = sync.OnceValues(func() (string, error) {
	top, err := root()
	if err != nil {
		return "", err
	}
	// Test packages run side by side, and share one binary.
	lock, err := os.Open(filepath.Join(top, "Makefile"))
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	target, binary := "build", "bin/muster"
	if underRace() {
		target, binary = "build-race", "bin/race/muster"
	}
	_, err = output(exec.Command("make", "-C", top, target))
	return filepath.Join(top, binary), err
})

func must(t testing.TB, get func() (string, error)) string {
	t.Helper()
	text, err := get()
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
