package artifacts

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"muster/internal/connect/remote"
	"muster/internal/py/shellwords"
	"muster/internal/run/action"
)

// maxDocument is far beyond any manifest or Compose file, and keeps a wrong path from filling memory.
const maxDocument = 32 << 20

// HostFiles reads the files of the host that acts for a task, and changes nothing.
type HostFiles struct {
	Task *action.Task
	// Through are the words in front of the command that would read them. Only `sudo` and `doas` count.
	Through []string
}

// absent is the exit status of a script that finds no file.
const absent = 44

func (f HostFiles) run(ctx context.Context, script, path string) ([]byte, error) {
	target, err := f.Task.Target()
	if err != nil {
		return nil, err
	}
	return runScript(ctx, f.Task.Pool, target, f.Through, script, path)
}

// runScript returns what a script prints, given a path as $1.
func runScript(ctx context.Context, pool *remote.Pool, target remote.Target, through []string, script, path string) ([]byte, error) {
	session, err := pool.Session(ctx, target)
	if err != nil {
		return nil, err
	}
	// A login script may print something first.
	const start = "muster-output-follows\n"
	script = `case $1 in "~"/* | "~") set -- "$HOME${1#?}" ;; /*) ;; *) set -- "./$1" ;; esac; printf '` + start + `'; ` + script
	words := []string{"sh", "-c", script, "sh", path}
	if len(through) > 0 && slices.Contains([]string{"sudo", "doas"}, through[0][strings.LastIndexByte(through[0], '/')+1:]) {
		words = append([]string{through[0], "-n"}, words...)
	}
	answer, err := session.Exec(ctx, shellwords.Join(words), nil)
	_, output, _ := strings.Cut(answer.Stdout, start)
	switch {
	case err != nil:
		return nil, err
	case answer.RC == absent:
		return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	case answer.RC != 0:
		return nil, fmt.Errorf("cannot read %s: %s", path, strings.TrimSpace(answer.Stderr))
	case len(output) > maxDocument:
		return nil, fmt.Errorf("%s has more than %d MiB", path, maxDocument>>20)
	}
	return []byte(output), nil
}

// Read returns the content of a regular file. Its error for anything else is fs.ErrNotExist.
func (f HostFiles) Read(ctx context.Context, path string) ([]byte, error) {
	return f.run(ctx, fmt.Sprintf(`test -f "$1" || exit %d; head -c %d "$1"`, absent, maxDocument+1), path)
}

// List returns the files in a folder, by their paths from there. Its error for anything else is fs.ErrNotExist.
func (f HostFiles) List(ctx context.Context, dir string, recursive bool) ([]string, error) {
	depth := "-maxdepth 1"
	if recursive {
		depth = ""
	}
	output, err := f.run(ctx, fmt.Sprintf(`test -d "$1" || exit %d; cd "$1" && find . %s ! -type d -print0`, absent, depth), dir)
	var names []string
	for name := range strings.FieldsFuncSeq(string(output), func(r rune) bool { return r == 0 }) {
		names = append(names, strings.TrimPrefix(name, "./"))
	}
	return names, err
}
