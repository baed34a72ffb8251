package facts

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/base/atomicfile"
	"muster/internal/base/smallfile"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
)

// probe is one gathering. What cannot be read is left out: a missing fact never fails the task.
type probe struct {
	ctx  context.Context
	host *module.Host
	// root is put before every path that is read; tests point it at a folder of fixtures.
	root     string
	timeout  time.Duration
	factPath string
	facts    *value.Dict

	uname        func() uname
	distribution func() *distribution
	python       func() *pythonFacts
	cpuinfo      func() string
}

type uname struct{ system, node, release, version, machine string }

func newProbe(ctx context.Context, h *module.Host, root string) *probe {
	p := &probe{ctx: ctx, host: h, root: root, timeout: 10 * time.Second, facts: value.NewDictSize(128)}
	p.uname = sync.OnceValue(readUname)
	p.distribution = sync.OnceValue(p.detectDistribution)
	p.python = sync.OnceValue(p.askPython)
	p.cpuinfo = sync.OnceValue(func() string { return p.read("/proc/cpuinfo") })
	return p
}

func readUname() uname {
	var u unix.Utsname
	_ = unix.Uname(&u) // fails only on a bad pointer
	text := unix.ByteSliceToString
	return uname{text(u.Sysname[:]), text(u.Nodename[:]), text(u.Release[:]), text(u.Version[:]), text(u.Machine[:])}
}

// set records a fact under its ansible_ name.
func (p *probe) set(name string, fact any) {
	p.facts.Set("ansible_"+strings.ReplaceAll(name, "-", "_"), value.From(fact))
}

// setAll records each field of a tagged struct.
func (p *probe) setAll(facts any) {
	for name, fact := range value.From(facts).(*value.Dict).Fields() {
		p.set(name, fact)
	}
}

// read returns a file's trimmed text, or nothing.
func (p *probe) read(path string) string { return strings.TrimSpace(smallfile.Text(p.root + path)) }

func (p *probe) exists(path string) bool { return syscall.Access(p.root+path, 0) == nil }

// list returns a folder's names, sorted.
func (p *probe) list(dir string) []string { return sorted(p.listUnsorted(dir)) }

func sorted(names []string) []string {
	slices.Sort(names)
	return names
}

// listUnsorted keeps the kernel's order, as Ansible does. A template that loops over these then writes the same file.
func (p *probe) listUnsorted(dir string) []string { return smallfile.Names(p.root + dir) }

// folder is for reading many files in one place. The caller closes it.
type folder struct{ smallfile.Folder }

func (p *probe) open(dir string) folder { return folder{smallfile.Open(p.root + dir)} }

func (f folder) open(dir string) folder { return folder{f.Open(dir)} }

func (f folder) read(path string) string { return strings.TrimSpace(f.Text(path)) }

// optional is read, with nil for nothing.
func (f folder) optional(path string) *string {
	if text := f.read(path); text != "" {
		return &text
	}
	return nil
}

// linkName returns the last element of a link's target, or nothing.
func (p *probe) linkName(path string) string {
	target, _ := os.Readlink(p.root + path)
	return pypath.Base(target)
}

func (p *probe) has(program string) bool {
	_, err := p.host.LookPath(program)
	return err == nil
}

// run returns a program's output, if it is installed and succeeds within gather_timeout.
func (p *probe) run(program string, args ...string) (string, bool) {
	path, err := p.host.LookPath(program)
	if err != nil {
		return "", false
	}
	ctx, cancel := context.WithTimeout(p.ctx, p.timeout)
	defer cancel()
	out, err := p.host.QueryInTurn(ctx, module.Command{Argv: append([]string{path}, args...), Env: []string{"LC_ALL=C"}})
	return out.Stdout, err == nil && out.RC == 0
}

// remember is run for an answer that depends only on the program's file and on inputs.
// The answer is kept on disk, so later gatherings start nothing.
func (p *probe) remember(inputs, program string, args ...string) (string, bool) {
	path, err := p.host.LookPath(program)
	if err != nil {
		return "", false
	}
	info, err := fileops.Stat(path)
	if err != nil {
		return "", false
	}
	stamp := fmt.Sprintf("muster-probe 1 %x\n", sha256.Sum256(fmt.Append(nil, info.Ino, info.Size, info.Ctim, inputs)))
	file := filepath.Join(memoryDir(), fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, path, args))))
	kept, _ := os.ReadFile(file)
	if out, ok := strings.CutPrefix(string(kept), stamp); ok {
		return out, true
	}
	out, ok := p.run(path, args...)
	if ok && filepath.IsAbs(file) {
		keep(file, stamp+out)
	}
	return out, ok
}

func memoryDir() string {
	if os.Geteuid() == 0 {
		return "/run/muster/probes"
	}
	dir, _ := os.UserCacheDir()
	return filepath.Join(dir, "muster", "probes")
}

// keep gives up quietly, as on a read-only home: the program is then asked again next time.
func keep(file, text string) {
	_ = os.MkdirAll(filepath.Dir(file), 0o700)
	_ = atomicfile.Write(file, []byte(text), atomicfile.Options{})
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

// pairs reads lines of NAME, separator, VALUE. The last of a name wins.
func pairs(text, separator string) map[string]string {
	found := map[string]string{}
	for _, line := range lines(text) {
		if name, content, ok := strings.Cut(line, separator); ok {
			found[strings.TrimSpace(name)] = strings.TrimSpace(content)
		}
	}
	return found
}

// number reads the integer that text starts with, or 0.
func number(text string) int64 {
	n, _ := strconv.ParseInt(before(text, " "), 10, 64)
	return n
}

func before(text, separator string) string {
	head, _, _ := strings.Cut(text, separator)
	return head
}

func after(text, separator string) string {
	_, tail, _ := strings.Cut(text, separator)
	return tail
}
