package content

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"muster/internal/base/diskcache"
)

const askTimeout = 30 * time.Second

// installation is what a Python says of itself.
type installation struct {
	Python   string
	SitePath []string
}

// askOnce asks program where its ansible-core is, unless an earlier answer still holds.
func askOnce(program, cacheDir string, ask func(program string) (installation, error)) (*Core, error) {
	entry := diskcache.At(cacheDir, "core-v1", diskcache.Stamp(program))
	var known installation
	if entry.Load(&known) {
		if core := coreIn(known.Python, known.SitePath); core != nil {
			return core, nil
		}
	}
	found, err := ask(program)
	if err != nil {
		return nil, err
	}
	core := coreIn(found.Python, found.SitePath)
	if core == nil {
		return nil, errors.New("its ansible package has no release.py")
	}
	entry.Store(found)
	return core, nil
}

func askPython(python string) (found installation, err error) {
	const question = `import sys; del sys.path[0]; import ansible, json, os
print(json.dumps({"Python": sys.executable, "SitePath": [os.path.dirname(ansible.__path__[0])] + sys.path}))`
	answer, err := output(python, "-c", question)
	if err != nil {
		return found, err
	}
	return found, json.Unmarshal([]byte(lastLine(answer)), &found)
}

var errIsMuster = errors.New("the command is muster")

// askCommand reads `ansible-config --version`, which sees through shims and wrappers.
func askCommand(command string) (found installation, err error) {
	answer, err := output(command, "--version")
	if strings.Contains(answer, "\n  behaviour profile = ") {
		return found, errIsMuster
	}
	for line := range strings.Lines(answer) {
		switch key, text, _ := strings.Cut(strings.TrimSpace(line), " = "); key {
		case "ansible python module location":
			found.SitePath = []string{filepath.Dir(text)}
		case "python version":
			found.Python = strings.TrimSuffix(text[strings.LastIndex(text, "(")+1:], ")")
		}
	}
	return found, err
}

func output(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), askingVariable+"=1")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s (%w)", lastLine(string(exit.Stderr)), err)
	}
	return string(out), err
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndex(text, "\n")+1:]
}
