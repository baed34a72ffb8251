package launch

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"strings"

	"muster/internal/py/shellwords"
)

// A terminal would garble data, merge the outputs and never pass on the end of the input. So a command that needs one
// takes two logins, joined by named pipes: one with a terminal runs it, and one without carries its streams and its status.
const (
	// terminalScript takes the marker and the command line.
	terminalScript = `for base in /tmp /var/tmp /dev/shm "$HOME"; do d=$(mktemp -d "$base/muster-tty-XXXXXXXXXX") && break; done || exit; ` +
		`trap 'rm -rf "$d"' EXIT; trap 'exit 1' HUP; mkfifo "$d/in" "$d/out" "$d/err" "$d/status" || exit; echo %s "$d"; ` +
		`exec 3<"$d/in" 4>"$d/out" 5>"$d/err" 6>"$d/status"; rm -rf "$d"; (%s) <&3 >&4 2>&5 3<&- 4>&- 5>&- 6>&-; echo $? >&6`
	// streamsScript takes the folder of the pipes. Without a status, the other login was lost.
	streamsScript = `d=%s; exec 3>"$d/in" 4<"$d/out" 5<"$d/err" 6<"$d/status" 7<&0; cat <&7 >&3 2>/dev/null & ` +
		`exec 3>&-; cat <&5 >&2 & cat <&4; wait $!; read -r status <&6; exit "${status:-255}"`
)

// StartOnTerminal is Start for a method that demands a terminal, on a host with no agent to make one.
// onTerminal is like run, but its login has a terminal.
func (b Become) StartOnTerminal(ctx context.Context, run, onTerminal func(line string) *exec.Cmd, script string) (*Process, error) {
	return b.start(ctx, script, func(line string) (*exec.Cmd, terminal, error) {
		marker := strings.ToLower(rand.Text())
		holder, err := Start(onTerminal(shellwords.Join([]string{b.Shell, "-c", fmt.Sprintf(terminalScript, marker, line)})))
		if err != nil {
			return nil, nil, err
		}
		dir, err := holder.await(ctx, marker, loginLimit)
		if err != nil {
			holder.Stop()
			return nil, nil, cmp.Or[error](context.Cause(ctx), &ExitError{Status: holder.Wait(), Said: holder.Said()})
		}
		return run(shellwords.Join([]string{b.Shell, "-c", fmt.Sprintf(streamsScript, shellwords.Quote(dir))})), remoteTerminal{holder}, nil
	})
}

// remoteTerminal is the login that has the terminal.
type remoteTerminal struct{ login *Process }

func (t remoteTerminal) Read(p []byte) (int, error)  { return t.login.Stdout.Read(p) }
func (t remoteTerminal) Write(p []byte) (int, error) { return t.login.Stdin.Write(p) }

// Close hangs up.
func (t remoteTerminal) Close() error {
	t.login.Kill()
	t.login.Wait()
	return nil
}
