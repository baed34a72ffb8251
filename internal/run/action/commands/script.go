package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"reflect"
	"strings"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/host/module/command"
	"muster/internal/host/module/fileuse"
	"muster/internal/py/shellwords"
	"muster/internal/run/action"
)

type scriptArgs struct {
	Raw        string `arg:"_raw_params"`
	Cmd        string `arg:"cmd"`
	Creates    string `arg:"creates"`
	Removes    string `arg:"removes"`
	Chdir      string `arg:"chdir"`
	Executable string `arg:"executable"`
}

func (scriptArgs) Rules() module.Rules {
	sources := [][]string{{"_raw_params", "cmd"}}
	return module.Rules{OneOf: sources, Exclusive: sources}
}

func (a scriptArgs) Artifacts() []module.Artifact {
	return []module.Artifact{command.Script{Text: cmp.Or(a.Raw, a.Cmd), File: true}}
}

func (a scriptArgs) Files() fileuse.Use {
	line, source := a.Cmd, fileuse.Source{Option: "cmd", Folder: "files"}
	if a.Raw != "" {
		line, source.Option = a.Raw, "_raw_params"
	}
	if words, _ := shellwords.Split(line); len(words) > 0 {
		source.Path = words[0]
	}
	return fileuse.Use{Source: source, Command: &fileuse.Command{Line: line, Dir: a.Chdir, Creates: a.Creates}}
}

// Script copies a file of the controller to the host, and runs it there.
func Script() action.Action {
	traits := action.Traits{Traits: module.Traits{Args: reflect.TypeFor[scriptArgs](), OneOff: module.Always}}
	return action.Action{Traits: traits, Run: action.Catching(runScript)}
}

func runScript(ctx context.Context, t *action.Task) (*value.Dict, error) {
	var a scriptArgs
	if err := t.Bind(&a); err != nil {
		return nil, err
	}
	session, err := t.Session(ctx)
	if err != nil {
		return nil, err
	}
	if reason, err := a.reasonToSkip(ctx, session); err != nil {
		return nil, err
	} else if reason != "" {
		return action.Skip(reason), nil
	}
	if a.Chdir != "" && !path.IsAbs(a.Chdir) {
		return nil, action.Refusef("chdir %s must be an absolute path for a Unix-aware remote node", a.Chdir)
	}
	name, arguments, err := splitFirstWord(cmp.Or(a.Raw, a.Cmd))
	if err != nil {
		return nil, err
	}
	source, err := t.FindFile("files", name)
	if err != nil {
		return nil, err
	}
	switch t.Uses(source); {
	case t.Check && a.Creates+a.Removes == "":
		return action.Skip("Check mode is not supported for this task."), nil
	case t.Check:
		return module.Result{Changed: true}.Dict(), nil
	}
	return a.run(ctx, t, session, source, arguments)
}

func (a scriptArgs) reasonToSkip(ctx context.Context, session *remote.Session) (string, error) {
	for _, guard := range []struct {
		path, reason string
		skipIfExists bool
	}{{a.Creates, " exists, matching creates option", true}, {a.Removes, " does not exist, matching removes option", false}} {
		if guard.path == "" {
			continue
		}
		out, err := session.Exec(ctx, "test -e "+shellwords.Quote(guard.path), nil)
		if err != nil || (out.RC == 0) == guard.skipIfExists {
			return guard.path + guard.reason, err
		}
	}
	return "", nil
}

// splitFirstWord returns the script's name, and the rest of the line as written, for the host's shell to read.
func splitFirstWord(line string) (name, rest string, err error) {
	line = strings.TrimSpace(line)
	words, err := shellwords.Split(line)
	if err != nil {
		return "", "", fmt.Errorf("cannot split the script's command line into words: %w", err)
	}
	if len(words) == 0 {
		return "", "", errors.New("no script was named")
	}
	for end := range len(line) {
		if !strings.ContainsRune(" \t\r\n", rune(line[end])) {
			continue
		}
		if first, _ := shellwords.Split(line[:end]); len(first) == 1 && first[0] == words[0] {
			return words[0], line[end:], nil
		}
	}
	return words[0], "", nil
}

func (a scriptArgs) run(ctx context.Context, t *action.Task, session *remote.Session, source, arguments string) (*value.Dict, error) {
	content, err := t.Files.Open(source)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	dir, remove, err := session.TempDir(ctx)
	if err != nil {
		return nil, err
	}
	defer remove()
	script := path.Join(dir, path.Base(source))
	if err := session.Put(ctx, script, content); err != nil {
		return nil, err
	}
	// The line travels on standard input, since the environment may hold secrets that a process list would show.
	out, err := session.ExecOnTerminal(ctx, shellwords.Quote(session.Target().Shell), strings.NewReader(a.commandLine(script, arguments, t.Env)))
	if err != nil {
		return nil, err
	}
	return resultOf(out), nil
}

// commandLine is one compound command, so the shell has read all of it before the script can read standard input.
func (a scriptArgs) commandLine(script, arguments string, env []string) string {
	steps := []string{"chmod u+x " + shellwords.Quote(script)}
	if a.Chdir != "" {
		steps = append(steps, "cd "+shellwords.Quote(a.Chdir))
	}
	if len(env) > 0 {
		steps = append(steps, "export "+shellwords.Join(env))
	}
	steps = append(steps, a.Executable+" "+shellwords.Quote(script)+arguments)
	return "{ " + strings.Join(steps, " && ") + "\n} </dev/null\n"
}
