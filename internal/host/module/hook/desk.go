package hook

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"muster/internal/host/module"
	"muster/internal/py/shellwords"
)

// script is the hook. It needs only a shell, since the agent's own file may be gone or out of the command's reach.
// The answer is shell code, which may call ask again. A script that outlives the call finds no folder, and runs as written.
const script = `#!/bin/sh
muster_at=%s/$$ muster_site=$1
shift
ask() (
	umask 0
	printf '%%s\000' "$muster_site" "$PWD" "$@" >"$muster_at.words" && cat /proc/$$/environ >"$muster_at.env" &&
		rm -f "$muster_at" && mkfifo "$muster_at" && echo $$ >"${muster_at%%/*}/bell" && cat "$muster_at" ||
		[ ! -d "${muster_at%%/*}" ] || echo 'exit 126'
)
eval "$(ask "$@")"
exec "$@"
`

// Desk answers the hooks of one call. They reach it through a folder that only the call's user and root can enter.
type Desk struct {
	// Program is the path of the hook, which needs no quotes.
	Program string
	Plan    Plan

	h      *module.Host
	dir    string
	bell   *os.File
	files  *files
	clones clones
	stop   context.CancelFunc
	busy   sync.WaitGroup

	nesting sync.Once
	nestDir string
}

// Wanted reports whether the controller has sent hooks for the call.
func Wanted(h *module.Host) bool { return h.HasInput(PlanInput) }

// Open starts answering. The caller closes the desk.
func Open(ctx context.Context, h *module.Host) (_ *Desk, err error) {
	ctx, stop := context.WithCancel(ctx)
	d := &Desk{h: h, stop: stop, files: newFiles(ctx, h)}
	if err := d.open(ctx); err != nil {
		d.Close()
		return nil, fmt.Errorf("cannot serve the command from the lock file: %w", err)
	}
	d.busy.Go(func() {
		for rings := bufio.NewScanner(d.bell); rings.Scan(); {
			if pid, err := strconv.Atoi(rings.Text()); err == nil {
				d.busy.Go(func() { d.attend(ctx, filepath.Join(d.dir, strconv.Itoa(pid))) })
			}
		}
	})
	return d, nil
}

func (d *Desk) open(ctx context.Context) error {
	plan, err := d.h.Open(ctx, PlanInput)
	if err != nil {
		return err
	}
	defer plan.Close()
	if err := json.NewDecoder(plan).Decode(&d.Plan); err != nil {
		return err
	}
	if d.dir, err = module.TempDirForPrograms("muster-hook-", d.h.ExpandUser("~")); err != nil {
		return err
	} else if shellwords.Quote(d.dir) != d.dir {
		return fmt.Errorf("the name of the temporary folder %q needs quotes; set TMPDIR on the host to a plain one", d.dir)
	}
	d.Program = filepath.Join(d.dir, "hook")
	bell := filepath.Join(d.dir, "bell")
	if err := errors.Join(writeProgram(d.Program, fmt.Sprintf(script, d.dir)), syscall.Mkfifo(bell, 0o600)); err != nil {
		return err
	}
	d.bell, err = os.OpenFile(bell, os.O_RDWR, 0)
	return err
}

// writeProgram keeps another call's child from inheriting the open file, which could then not be run.
func writeProgram(path, text string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(text), 0o700)
}

// Close lets go of the hooks that still wait, and removes all that the desk has made.
func (d *Desk) Close() {
	d.stop()
	if d.dir != "" && os.Rename(d.dir, d.dir+".closed") == nil {
		defer os.RemoveAll(d.dir + ".closed")
		entries, _ := os.ReadDir(d.dir + ".closed") // it is the desk's own
		for _, entry := range entries {
			if entry.Type() == os.ModeNamedPipe {
				if pipe, err := os.OpenFile(filepath.Join(d.dir+".closed", entry.Name()), os.O_RDWR, 0); err == nil {
					defer pipe.Close()
				}
			}
		}
	}
	d.bell.Close()
	d.busy.Wait()
	d.files.close()
	d.clones.close()
	if d.nestDir != "" {
		os.RemoveAll(d.nestDir)
	}
}

// attend answers the hook whose files start with at.
func (d *Desk) attend(ctx context.Context, at string) {
	code, err := d.codeFor(ctx, at)
	if err != nil {
		code = exit(Outcome{RC: 126, Stderr: "muster: " + err.Error() + "\n"})
	}
	// Opening waits for the hook to read. If that has been killed, Close ends the wait.
	if pipe, err := os.OpenFile(at, os.O_WRONLY, 0); err == nil {
		defer pipe.Close()
		defer context.AfterFunc(ctx, func() { pipe.Close() })()
		_, _ = pipe.WriteString(code)
	}
}

func readCall(at string) (call Call, err error) {
	words, err := os.ReadFile(at + ".words")
	env, envErr := os.ReadFile(at + ".env")
	split := func(text []byte) []string { return strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00") }
	fields := split(words)
	if err != nil || envErr != nil || len(fields) < 3 {
		return call, errors.Join(errors.New("a hook has not said what it runs"), err, envErr)
	}
	call = Call{Dir: fields[1], Words: fields[2:], Env: split(env)}
	site, hasStdin := strings.CutSuffix(fields[0], "+")
	if hasStdin {
		call.Stdin = at + ".stdin"
	}
	call.Site, err = strconv.Atoi(site)
	return call, err
}

// codeFor returns the shell code that carries the controller's answer out.
func (d *Desk) codeFor(ctx context.Context, at string) (string, error) {
	call, err := readCall(at)
	if err != nil {
		return "", err
	}
	answer, err := d.answer(ctx, call, at)
	if err != nil {
		return "", err
	}
	switch {
	case answer.NeedsStdin:
		const again = `(umask 0; cat >"$muster_at.stdin") || exit 126; exec <"$muster_at.stdin"; muster_site=$muster_site+; eval "$(ask "$@")"`
		return again, nil
	case answer.Instead != nil:
		return exit(*answer.Instead), nil
	case answer.Nests:
		return d.nest(), nil
	case answer.Edits == nil:
		return "", nil
	}
	words, _ := answer.apply(call.Words)
	if answer.Repositories != nil {
		if words, err = d.clones.add(ctx, d.h, answer.Repositories, words); err != nil {
			return "", err
		}
	}
	address, err := d.files.add(answer)
	if err == nil && answer.Document != "" {
		err = os.WriteFile(at+".yaml", []byte(answer.Document), 0o600)
	}
	return "set -- " + strings.NewReplacer(Server, address, Staged, at+".yaml").Replace(shellwords.Join(words)), err
}

func exit(o Outcome) string {
	return fmt.Sprintf("printf %%s %s; printf %%s %s >&2; exit %d", shellwords.Quote(o.Stdout), shellwords.Quote(o.Stderr), o.RC)
}

func (d *Desk) answer(ctx context.Context, call Call, at string) (answer Answer, err error) {
	if !d.h.HasInput(AskInput) {
		for _, prepared := range d.Plan.Prepared {
			if _, fits := prepared.apply(call.Words); fits && prepared.Site == call.Site {
				return prepared, nil
			}
		}
		return answer, errors.New("a background job cannot be served what was not known at its start")
	}
	question, err := json.Marshal(call)
	if err == nil && len(question) > maxQuestion {
		err, question = os.WriteFile(at+".call", question, 0o600), []byte(at+".call")
	}
	if err != nil {
		return answer, err
	}
	reply, err := d.h.Ask(ctx, AskInput, string(question))
	if err != nil {
		return answer, err
	}
	defer reply.Close()
	if err := json.NewDecoder(reply).Decode(&answer); err != nil {
		return answer, err
	}
	if _, fits := answer.apply(call.Words); !fits {
		return answer, errors.New("the command has a word that is not UTF-8")
	}
	return answer, nil
}

// nest returns the code that puts hooks named curl and wget on the PATH. Their folder is in the user's home: a daemon
// may keep that PATH, and in /tmp anybody could make the folder again.
func (d *Desk) nest() string {
	d.nesting.Do(func() {
		dir, err := os.MkdirTemp(d.h.ExpandUser("~"), ".muster-hook-")
		if err != nil {
			return
		}
		d.nestDir = dir
		for _, name := range []string{"curl", "wget"} {
			if path, err := d.h.LookPath(name); err == nil {
				// Without it, the script makes its own requests.
				_ = writeProgram(filepath.Join(dir, name), fmt.Sprintf("#!/bin/sh\nexec %s %d %s \"$@\"\n", d.Program, Nested, shellwords.Quote(path)))
			}
		}
	})
	if d.nestDir == "" {
		return ""
	}
	return "PATH=" + shellwords.Quote(d.nestDir) + `:$PATH`
}

// Restore puts the servers that the command has named back into what it printed.
func (d *Desk) Restore(output string) string { return d.clones.restore(d.files.restore(output)) }
