package facts

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"muster/internal/host/module"
)

func collectPlatform(p *probe) {
	u, fqdn, bits := p.uname(), p.host.Names().FullName(p.ctx, p.uname().node), userspaceBits()
	p.set("system", u.system)
	p.set("kernel", u.release)
	p.set("kernel_version", u.version)
	p.set("machine", u.machine)
	if python := p.python(); python != nil {
		v := python.Version
		p.set("python_version", fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Micro))
	}
	p.set("fqdn", fqdn)
	p.set("hostname", before(u.node, "."))
	p.set("nodename", u.node)
	p.set("domain", after(fqdn, "."))
	p.set("userspace_bits", bits)
	architecture := u.machine
	if slices.Contains([]string{"i386", "i486", "i586", "i686"}, architecture) {
		architecture = "i386"
	}
	p.set("architecture", architecture)
	if architecture == "x86_64" || architecture == "i386" {
		p.set("userspace_architecture", map[string]string{"64": "x86_64", "32": "i386"}[bits])
	}
	if id := cmp.Or(p.read("/var/lib/dbus/machine-id"), p.read("/etc/machine-id")); id != "" {
		p.set("machine_id", before(id, "\n"))
	}
}

// userspaceBits reads the shell's ELF class, since a 64-bit kernel may run a 32-bit system.
func userspaceBits() string {
	var header [5]byte
	if shell, err := os.Open("/bin/sh"); err == nil {
		defer shell.Close()
		if _, err := io.ReadFull(shell, header[:]); err == nil && string(header[:4]) == "\x7fELF" {
			return strconv.Itoa(32 * int(header[4]))
		}
	}
	return strconv.Itoa(strconv.IntSize)
}

type pythonVersion struct {
	Major        int    `key:"major"`
	Minor        int    `key:"minor"`
	Micro        int    `key:"micro"`
	ReleaseLevel string `key:"releaselevel"`
	Serial       int    `key:"serial"`
}

type pythonFacts struct {
	Version     pythonVersion `key:"version"`
	VersionInfo []any         `key:"version_info"`
	Executable  string        `key:"executable"`
	HasSSL      bool          `key:"has_sslcontext"`
	Type        string        `key:"type"`
}

// pythonQuestion imports nothing slow, and so writes its JSON by hand.
const pythonQuestion = `import sys
try:
    import _ssl
    ssl = "true"
except ImportError:
    ssl = "false"
print('{"Version": {"Major": %d, "Minor": %d, "Micro": %d, "ReleaseLevel": "%s", "Serial": %d}, "HasSSL": %s, "Type": "%s"}'
      % (tuple(sys.version_info) + (ssl, sys.subversion[0] if sys.version_info[0] == 2 else sys.implementation.name)))`

// Python returns the path of the interpreter that Ansible's modules would run in, or nothing.
func Python(ctx context.Context, h *module.Host) string {
	if python := newProbe(ctx, h, "").python(); python != nil {
		return python.Executable
	}
	return ""
}

// askPython returns nil on a host with no Python.
func (p *probe) askPython() *pythonFacts {
	for _, name := range p.host.PythonCandidates() {
		path, err := p.host.LookPath(name)
		if err != nil {
			continue
		}
		facts := &pythonFacts{Executable: path}
		if out, ok := p.remember("", path, "-E", "-S", "-B", "-c", pythonQuestion); ok && json.Unmarshal([]byte(out), facts) == nil {
			v := facts.Version
			facts.VersionInfo = []any{v.Major, v.Minor, v.Micro, v.ReleaseLevel, v.Serial}
			return facts
		}
	}
	return nil
}

func collectPython(p *probe) {
	if python := p.python(); python != nil {
		p.set("python", python)
	}
}
