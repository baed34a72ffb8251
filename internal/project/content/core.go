package content

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// PythonVariable names the Python whose ansible-core muster uses.
const PythonVariable = "MUSTER_ANSIBLE_PYTHON"

// InstallHelp tells a user how to get an ansible-core that works. pipx alone could bring one that muster has never met.
const InstallHelp = "Muster works with ansible-core 2.14 to 2.22. Install one with `pipx install 'ansible-core<2.21'`, " +
	"or set " + PythonVariable + " to a Python that has one."

// landmark is the command that gives an installation away. Links to muster have this name too.
const landmark = "ansible-config"

// askingVariable is set for a program that is asked about ansible-core. Should that be muster in a wrapper, it asks no further.
const askingVariable = "MUSTER_LOOKING_FOR_ANSIBLE"

// Core is an installed ansible-core.
type Core struct {
	Version      string
	Major, Minor int
	// Python is the interpreter that imports it.
	Python string
	// Dir is the folder of the `ansible` package.
	Dir string
	// SitePath lists the folders that Python imports from; each may hold collections.
	SitePath []string
}

// DetectCore finds the installed ansible-core, or returns nil. The usual layouts are recognised from their files;
// any other installation is asked once, and its answer kept under cacheDir.
func DetectCore(getenv func(string) string, cacheDir string) (*Core, error) {
	if named := getenv(PythonVariable); named != "" {
		python := lookPath(named, getenv)
		if python == "" {
			return nil, fmt.Errorf("%s names %s, which is not a program", PythonVariable, named)
		}
		if core := coreIn(python, sitePath(python, getenv)); core != nil {
			return core, nil
		}
		core, err := askOnce(python, cacheDir, askPython)
		if err != nil {
			return nil, fmt.Errorf("%s names %s, which cannot import ansible-core: %w", PythonVariable, named, err)
		}
		return core, nil
	}
	if getenv(askingVariable) != "" {
		return nil, nil
	}
	for command := range programs(landmark, getenv) {
		if isMuster(command) {
			continue
		}
		if python := interpreterOf(command, getenv); python != "" {
			if core := coreIn(python, sitePath(python, getenv)); core != nil {
				return core, nil
			}
		}
		// A broken installation must not stop a run that does not need it.
		if core, err := askOnce(command, cacheDir, askCommand); !errors.Is(err, errIsMuster) {
			return core, nil
		}
	}
	return nil, nil
}

// CommandArgs returns the arguments with which a Core's Python runs ansible-NAME, since that name on PATH may be muster's.
// Nothing is imported from the working directory.
func CommandArgs(name string, args []string) []string {
	const code = `import sys
sys.path[:] = [path for path in sys.path if path not in ("", ".")]
sys.argv[0] = "ansible-NAME"
from ansible.cli.NAME import main
main()`
	return append([]string{"-c", strings.ReplaceAll(code, "NAME", name)}, args...)
}

// OtherProgram returns the first program of a name on PATH that is not muster, or "".
func OtherProgram(name string, getenv func(string) string) string {
	for program := range programs(name, getenv) {
		if !isMuster(program) {
			return program
		}
	}
	return ""
}

// isMuster reports whether a program is this one, or a link to a muster.
func isMuster(program string) bool {
	target, _ := filepath.EvalSymlinks(program)
	self, _ := os.Executable()
	own, ownErr := os.Stat(self)
	info, err := os.Stat(program)
	return filepath.Base(target) == "muster" || ownErr == nil && err == nil && os.SameFile(own, info)
}

// coreIn returns the first ansible-core in the given import folders.
func coreIn(python string, sitePath []string) *Core {
	for _, site := range sitePath {
		core := &Core{Python: python, Dir: filepath.Join(site, "ansible"), SitePath: sitePath}
		release, err := os.ReadFile(filepath.Join(core.Dir, "release.py"))
		if err != nil {
			continue
		}
		_, rest, _ := strings.Cut(string(release), "\n__version__ = ")
		line, _, _ := strings.Cut(rest, "\n")
		core.Version = strings.Trim(line, "'\" \r")
		if _, err := fmt.Sscanf(core.Version, "%d.%d", &core.Major, &core.Minor); err == nil {
			return core
		}
	}
	return nil
}

// sitePath predicts the existing folders on a Python's import path, in order.
func sitePath(python string, getenv func(string) string) []string {
	prefix := filepath.Dir(filepath.Dir(python))
	resolved, _ := filepath.EvalSymlinks(python)
	version := filepath.Base(resolved)
	if !strings.HasPrefix(version, "python3.") {
		version = "python3.*"
	}
	patterns := filepath.SplitList(getenv("PYTHONPATH"))
	if !exists(filepath.Join(prefix, "pyvenv.cfg")) {
		prefix = filepath.Dir(filepath.Dir(resolved))
		patterns = append(patterns, filepath.Join(getenv("HOME"), ".local/lib", version, "site-packages"))
	}
	for _, lib := range []string{"local/lib", "lib64", "lib"} {
		patterns = append(patterns, filepath.Join(prefix, lib, version, "*-packages"))
	}
	patterns = append(patterns, filepath.Join(prefix, "lib/python3/dist-packages"))
	var dirs []string
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern)
		for _, match := range matches {
			dirs = append(dirs, absolute(match))
		}
	}
	return dirs
}

// interpreterOf returns the Python that a script's first line names, or "".
func interpreterOf(script string, getenv func(string) string) string {
	file, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, 1024)).ReadString('\n')
	rest, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(rest)
	if len(words) > 1 && filepath.Base(words[0]) == "env" {
		words = words[1:]
	}
	if !isScript || len(words) == 0 || !strings.HasPrefix(filepath.Base(words[0]), "python") {
		return ""
	}
	return lookPath(words[0], getenv)
}

func lookPath(name string, getenv func(string) string) string {
	for path := range programs(name, getenv) {
		return path
	}
	return ""
}

// programs yields each program of a name on PATH.
func programs(name string, getenv func(string) string) iter.Seq[string] {
	dirs := filepath.SplitList(getenv("PATH"))
	if strings.Contains(name, "/") {
		dirs = []string{""}
	}
	return func(yield func(string) bool) {
		for _, dir := range dirs {
			path := filepath.Join(dir, name)
			if info, err := os.Stat(path); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 && !yield(absolute(path)) {
				return
			}
		}
	}
}
