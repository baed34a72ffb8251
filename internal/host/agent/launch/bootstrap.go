package launch

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"muster/internal/base/platform"
	"muster/internal/py/shellwords"
)

// Flag is the first argument of a binary that is to act as the agent.
const Flag = "--muster-agent"

// Modes tell a starting agent how it came to run.
const (
	// Cached agents stay on the host for later runs.
	Cached = "cached"
	// Transient agents remove themselves, for hosts that are images in the making.
	Transient = "transient"
	// Child agents run their parent's file, which has been checked.
	Child = "child"
	fresh = "fresh"
)

const (
	// loginLimit leaves a user time to answer ssh's questions. ssh's own time-outs catch a dead host sooner.
	loginLimit = 3 * time.Minute
	startLimit = time.Minute
	// maxUploads is the number of folders that the script tries.
	maxUploads = 4
)

var (
	//go:embed find.sh
	findScript string
	//go:embed install.sh
	installScript string
)

// NewShell starts a shell that reads its commands from its input. It may first have that shell run shortcut with -c,
// and with the shell's path as $0, which starts a cached agent before any input has arrived. shortcut may be empty.
type NewShell func(shortcut string) (*Process, error)

// NoAgentError says that a host has a shell, but cannot run the agent.
type NoAgentError struct{ Reason string }

func (e *NoAgentError) Error() string { return "muster's agent cannot run on this host: " + e.Reason }

// ExitError says that a command ended, or was given up, before the agent started. Nothing has run.
type ExitError struct {
	// Status is -1 when the command was killed.
	Status int
	Said   string
	// damaged says that a cached agent was started, and did not come up sound.
	damaged bool
}

func (e *ExitError) Error() string {
	if e.Said == "" {
		return fmt.Sprintf("the command ended with status %d", e.Status)
	}
	return e.Said
}

// Bootstrap starts the agent in the shell that newShell gives, installing it when needed.
// A cached agent that proves damaged is replaced, through a second shell.
func Bootstrap(ctx context.Context, newShell NewShell, agents Agents, mode string) (*Process, error) {
	p, err := bootstrap(ctx, newShell, agents, mode)
	if exit, ok := errors.AsType[*ExitError](err); ok && exit.damaged && mode == Cached {
		return bootstrap(ctx, newShell, agents, fresh)
	}
	return p, err
}

func bootstrap(ctx context.Context, newShell NewShell, agents Agents, mode string) (*Process, error) {
	build, err := agents.Build()
	if err != nil {
		return nil, err
	}
	h := handshake{agents: agents, token: rand.Text()}
	find := func(unread int) string {
		return fmt.Sprintf("_token=%s _build=%s _mode=%s _unread=%d; %s", h.token, build, mode, unread, findLine())
	}
	// The braces make the shell read all of it before data follows.
	script := "{ " + find(0) + "\n" + installScript + "}\n"
	var shortcut string
	if mode == Cached {
		shortcut = find(len(script)) + ` exec "$0"`
	}
	if h.Process, err = newShell(shortcut); err != nil {
		return nil, err
	}
	// A shell that has gone is noticed by reading.
	_, _ = io.WriteString(h.Stdin, script)
	return h.complete(ctx)
}

// findLine is findScript on one line, as csh needs it.
var findLine = sync.OnceValue(func() string {
	var words []string
	for line := range strings.Lines(findScript) {
		if !strings.HasPrefix(line, "#") {
			words = append(words, strings.Fields(line)...)
		}
	}
	return strings.Join(words, " ")
})

// StartChild starts this agent's own file as another user, who must be able to read it.
func StartChild(ctx context.Context, b Become, run func(line string) *exec.Cmd, path string) (*Process, error) {
	h := handshake{token: rand.Text()}
	words := []string{path, Flag, "serve", h.token, "-", Child, "0"}
	var err error
	if b.Method == SameUser {
		cmd := Detached(path, words[1:]...)
		cmd.Dir, cmd.Env = b.Dir, os.Environ()
		h.Process, err = Start(cmd)
	} else {
		h.Process, err = b.StartHere(ctx, run, "exec "+shellwords.Join(words))
	}
	if err != nil {
		return nil, err
	}
	return h.complete(ctx)
}

// RunningFile still leads to this program when its file has been replaced or removed.
const RunningFile = "/proc/self/exe"

// Detached returns a command that runs this program, whose file is at path, in a session of its own.
func Detached(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	if _, err := os.Stat(path); err != nil {
		cmd.Path = RunningFile
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// Announce is the agent's half of the handshake. Frames follow it.
func Announce(w io.Writer, token string, sum uint32) error {
	_, err := fmt.Fprintf(w, "\n%s:ready %s %s %d\n", token, platform.Current().OS, platform.Current().Arch, sum)
	return err
}

type handshake struct {
	*Process
	// agents is nil when there is nothing to install or to check.
	agents  Agents
	token   string
	started bool
	uploads int
}

func (h *handshake) complete(ctx context.Context) (*Process, error) {
	err := h.converse(ctx)
	if err == nil {
		return h.Process, nil
	}
	_, refused := errors.AsType[*NoAgentError](err)
	if !refused && !errors.Is(err, io.EOF) {
		h.Kill()
	}
	status := h.Stop()
	said := h.Said()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, errNowhere):
		return nil, &NoAgentError{Reason: strings.TrimSpace(errNowhere.Reason + "\n" + said)}
	case refused:
		return nil, err
	case !errors.Is(err, io.EOF):
		said = strings.TrimSpace(fmt.Sprintf("starting the agent: %v\n%s", err, said))
	}
	return nil, &ExitError{Status: status, Said: said, damaged: h.started}
}

var errNowhere = &NoAgentError{Reason: "no folder can both hold and run it"}

func (h *handshake) converse(ctx context.Context) error {
	for limit := loginLimit; ; limit = startLimit {
		line, err := h.await(ctx, h.token+":", limit)
		if err != nil {
			return err
		}
		switch words := strings.Fields(line); {
		case line == "start" && !h.started:
			h.started = true
		case line == "nowhere":
			return errNowhere
		case len(words) == 4 && words[0] == "ready":
			return h.verify(platform.Platform{OS: words[1], Arch: words[2]}, words[3])
		case len(words) == 2 && words[0] == "need":
			return &NoAgentError{Reason: "it has no working `uname`"}
		case len(words) == 4 && words[0] == "need" && h.agents != nil && h.uploads < maxUploads:
			h.uploads++
			if err := h.upload(ctx, platform.FromUname(words[2], words[3]), words[1]); err != nil {
				return err
			}
		default:
			return fmt.Errorf("unexpected answer %q", line)
		}
	}
}

func (h *handshake) verify(p platform.Platform, sum string) error {
	if h.agents == nil {
		return nil
	}
	image, err := h.agents.For(p)
	if err != nil || sum != fmt.Sprint(image.Sum) {
		return errors.New("the host's copy is damaged")
	}
	return nil
}

func (h *handshake) upload(ctx context.Context, p platform.Platform, form string) error {
	image, err := h.agents.For(p)
	if err != nil {
		return &NoAgentError{Reason: err.Error()}
	}
	var content io.Reader
	if form == "gzip" && image.Gzip != nil {
		content = image.Gzip()
	} else {
		form = "plain"
		if content, err = image.Open(); err != nil {
			return err
		}
	}
	defer context.AfterFunc(ctx, h.interrupt)()
	if _, err = fmt.Fprintln(h.Stdin, image.Sum, form); err == nil {
		err = h.sendPieces(ctx, content)
	}
	if errors.Is(err, syscall.EPIPE) {
		return io.EOF
	}
	return err
}

// pieceSize keeps sshd's buffer small. It grows that buffer by copying, and an upload sent
// all at once costs it more than the rest of the run.
const pieceSize = 512 << 10

func (h *handshake) sendPieces(ctx context.Context, content io.Reader) error {
	for piece := make([]byte, pieceSize); ; {
		size, _ := io.ReadFull(content, piece) // the host checks the sum of what arrives
		if _, err := fmt.Fprintln(h.Stdin, size); err != nil || size == 0 {
			return err
		}
		if _, err := h.Stdin.Write(piece[:size]); err != nil {
			return err
		}
		if _, err := h.await(ctx, h.token+":", startLimit); err != nil {
			return err
		}
	}
}
