package pip

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"muster/internal/base/smallfile"
	"muster/internal/host/module"
	"muster/internal/py/packaging"
)

// python is what pip chooses packages by.
type python struct {
	packaging.Platform
	// Markers are PEP 508's variables.
	Markers map[string]string
	// Path holds the folders of installed packages.
	Path []string
}

const pythonQuestion = `import json, os, platform, struct, sys, sysconfig
name, version = platform.python_implementation(), sys.version_info
try: glibc = int(os.confstr("CS_GNU_LIBC_VERSION").split(".")[1])
except Exception: glibc = 0
machine = platform.machine()
if struct.calcsize("P") == 4: machine = {"x86_64": "i686", "aarch64": "armv7l", "armv8l": "armv7l"}.get(machine, machine)
print(json.dumps({
  "Major": version[0] if name == "CPython" else 0, "Minor": version[1], "Glibc": glibc, "Path": [p for p in sys.path if p],
  "Machine": machine if sys.platform.startswith("linux") else "", "Musl": "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or ""),
  "Markers": {
    "os_name": os.name, "sys_platform": sys.platform, "platform_machine": platform.machine(), "platform_system": platform.system(),
    "platform_python_implementation": name, "implementation_name": name.lower(),
    "python_version": "%d.%d" % version[:2], "python_full_version": "%d.%d.%d" % version[:3]}}))`

// askPython goes by the machine alone when the program is not there, as before the task that installs it.
func askPython(ctx context.Context, h *module.Host, program string) (p python) {
	if out, err := h.Exec(ctx, program, "-B", "-c", pythonQuestion); err == nil && json.Unmarshal([]byte(out.Stdout), &p) == nil && p.Markers != nil {
		return p
	}
	p = python{Markers: map[string]string{"os_name": "posix", "sys_platform": runtime.GOOS}}
	if runtime.GOOS == "linux" {
		p.Machine, p.Markers["platform_system"] = map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH], "Linux"
	}
	return p
}

// interpreterOf returns the program that a script such as pip3 names in its first line, or else the program itself.
func interpreterOf(h *module.Host, program string) string {
	path, _ := h.LookPath(program) // one that is absent has no first line
	file, err := os.Open(path)
	if err != nil {
		return program
	}
	defer file.Close()
	head := make([]byte, 256)
	n, _ := file.Read(head)
	line, _, _ := strings.Cut(string(head[:n]), "\n")
	for word := range strings.FieldsSeq(strings.TrimPrefix(line, "#!")) {
		if strings.HasPrefix(line, "#!") && strings.Contains(filepath.Base(word), "python") {
			return word
		}
	}
	return program
}

// installation is a package that is, or will be, installed.
type installation struct {
	version string
	// metadata is the path of the file that says what it requires. It is empty when that need not be looked at.
	metadata string
	// chosen says that the survey has picked it from an index.
	chosen bool
}

// installed goes by the names of the folders that describe packages.
func (p python) installed() map[string]installation {
	found := map[string]installation{}
	for _, dir := range p.Path {
		entries, _ := os.ReadDir(dir) // Python too passes over what is no folder
		for _, entry := range entries {
			suffix := filepath.Ext(entry.Name())
			name, rest, _ := strings.Cut(strings.TrimSuffix(entry.Name(), suffix), "-")
			version, _, _ := strings.Cut(rest, "-")
			if _, shadowed := found[packaging.Normalize(name)]; shadowed || suffix != ".dist-info" && suffix != ".egg-info" {
				continue
			}
			if version == "" {
				version = strings.Join(fieldsOf(smallfile.Text(filepath.Join(dir, entry.Name(), "PKG-INFO")), "Version"), "")
			}
			found[packaging.Normalize(name)] = installation{version: version, metadata: filepath.Join(dir, entry.Name(), "METADATA")}
		}
	}
	return found
}

// fieldsOf returns the values of one field in a package's metadata.
func fieldsOf(metadata, field string) (values []string) {
	for line := range strings.Lines(metadata) {
		if name, content, _ := strings.Cut(line, ":"); strings.EqualFold(name, field) {
			values = append(values, strings.TrimSpace(content))
		} else if strings.TrimRight(line, "\r\n") == "" {
			break // the description follows
		}
	}
	return values
}
