package transport

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"muster/internal/base/process"
)

// askpassSocket tells muster, run as SSH_ASKPASS, where the Prompter listens.
const askpassSocket = "MUSTER_ASKPASS_SOCKET"

// maxQuestion bounds what is shown of a question.
const maxQuestion = 16 << 10

// The kinds of question, in ssh's own words in SSH_ASKPASS_PROMPT.
const (
	kindNotice  = "none"
	kindConfirm = "confirm"
)

// Terminal is where ssh's questions are put.
type Terminal interface {
	// Ask discards what has been typed so far, shows the question, and reads a line.
	Ask(question string, hidden bool) (string, error)
	Tell(text string)
}

// Prompter puts the questions of every ssh of a run to the user, one at a time. ssh cannot ask by itself, since it runs
// away from the terminal, and it would not wait for the others. The nil Prompter leaves ssh without anyone to ask.
type Prompter struct {
	terminal Terminal
	listen   func() net.Listener

	// asking is held for as long as a question is on the screen, and guards answers.
	asking sync.Mutex
	// answers holds the verdicts on host keys, by the whole question, which has the name and the fingerprint.
	answers map[string]string

	mu       sync.Mutex
	listener net.Listener
	open     int
	closedAt time.Time
}

// NewPrompter returns nil when there is no terminal, or the user has a program of their own that ssh is to ask.
func NewPrompter(terminal Terminal, env process.Environment) *Prompter {
	if terminal == nil || env.Get("SSH_ASKPASS") != "" && slices.Contains([]string{"force", "prefer"}, env.Get("SSH_ASKPASS_REQUIRE")) {
		return nil
	}
	p := &Prompter{terminal: terminal, answers: map[string]string{}}
	p.listen = sync.OnceValue(p.start)
	return p
}

// start returns nil when there is no place for a socket. ssh then fails where it would have asked.
func (p *Prompter) start() net.Listener {
	// The usual folder may have a path that is too long for a socket.
	for _, parent := range []string{os.TempDir(), "/tmp"} {
		dir, err := os.MkdirTemp(parent, "muster-ask-")
		if err != nil {
			continue
		}
		listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
		if err != nil {
			os.Remove(dir)
			continue
		}
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				go p.serve(conn)
			}
		}()
		p.mu.Lock()
		p.listener = listener
		p.mu.Unlock()
		return listener
	}
	return nil
}

// Close takes no more questions.
func (p *Prompter) Close() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.listener != nil {
		p.listener.Close()
		os.Remove(filepath.Dir(p.listener.Addr().String()))
	}
}

// environment returns that of an ssh which asks the Prompter, if there is one. A jump host's ssh inherits it.
func (p *Prompter) environment(env process.Environment) []string {
	if p == nil || p.listen() == nil {
		return env.With()
	}
	return append(asAskpass(env), askpassSocket+"="+p.listen().Addr().String())
}

// AskedSince reports whether a question has been waiting for the user at any moment since then.
func (p *Prompter) AskedSince(then time.Time) bool {
	if p == nil {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.open > 0 || p.closedAt.After(then)
}

func (p *Prompter) serve(conn net.Conn) {
	defer conn.Close()
	message, err := io.ReadAll(io.LimitReader(conn, maxQuestion))
	if err != nil {
		return
	}
	kind, question, _ := strings.Cut(string(message), "\n")
	p.asking.Lock()
	defer p.asking.Unlock()
	if answer, err := p.answer(kind, question); err == nil {
		fmt.Fprintln(conn, answer)
	}
}

func (p *Prompter) answer(kind, question string) (answer string, err error) {
	switch {
	case kind == kindNotice:
		p.terminal.Tell(question)
		return "", nil
	case kind == kindConfirm:
		return p.confirm(question + " (yes/no) ")
	case !strings.Contains(question, "(yes/no"):
		return p.ask(question, true)
	case p.answers[question] == "":
		p.answers[question], err = p.confirm(question)
	}
	return p.answers[question], err
}

// confirm insists on an answer that ssh takes, since its own second question would not show the fingerprint again.
func (p *Prompter) confirm(question string) (string, error) {
	for prompt := question; ; prompt = "Please type 'yes', 'no' or the fingerprint: " {
		typed, err := p.ask(prompt, false)
		if err != nil {
			return "", err
		}
		typed = strings.TrimSpace(typed)
		isFingerprint := strings.Contains(typed, ":") && slices.ContainsFunc(strings.Fields(question), func(word string) bool {
			return strings.TrimSuffix(word, ".") == typed && (strings.HasPrefix(word, "SHA256:") || strings.HasPrefix(word, "MD5:"))
		})
		if isFingerprint || strings.EqualFold(typed, "yes") {
			return "yes", nil
		} else if strings.EqualFold(typed, "no") {
			return "no", nil
		}
	}
}

func (p *Prompter) ask(question string, hidden bool) (string, error) {
	count := func(change int) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.open, p.closedAt = p.open+change, time.Now()
	}
	count(1)
	defer count(-1)
	return p.terminal.Ask(question, hidden)
}

// forward is the Prompter's other end, in the process that ssh has started. It returns the exit status.
func forward(socket, question string) int {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return 1
	}
	defer conn.Close()
	fmt.Fprint(conn, os.Getenv("SSH_ASKPASS_PROMPT")+"\n"+question)
	_ = conn.CloseWrite()
	if size, err := io.Copy(os.Stdout, conn); err != nil || size == 0 {
		return 1
	}
	return 0
}
