// Package reference runs playbooks in check mode under the installed Ansible, and traces them.
package reference

import (
	"context"
	_ "embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/base/diag"
	"muster/internal/host/forkserver"
	"muster/internal/inspect/verify/trace"
	"muster/internal/project/content"
	"muster/internal/session"
)

//go:embed watch.py
var watch string

// Job is one run of ansible-playbook.
type Job struct {
	Core      *content.Core
	Options   session.Options
	Playbooks []string
	// Dir is a private folder.
	Dir string
	// Allowed are the tasks that may really run, unless all may.
	Allowed  []trace.Place
	AllowAll bool
	// OnSecret hears what each vault holds.
	OnSecret func(text string)
}

// Outcome is the trace, and the tasks that were failed because they would really have run.
type Outcome struct {
	trace.Run
	Refused []trace.Task
}

// lingering is how long what Ansible has started may keep its pipes open.
const lingering = time.Second

// Run shows nothing of Ansible's output, which is not masked. An interrupt is passed on, and Ansible is waited for.
func (j Job) Run(ctx context.Context) (*Outcome, error) {
	// Ansible has ssh start the running program to get a password, so that must be a file.
	program := filepath.Join(j.Dir, "ansible-playbook")
	if err := os.WriteFile(program, []byte("#!"+j.Core.Python+"\n"+watch), 0o700); err != nil {
		return nil, err
	}
	ordersIn, ordersOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer ordersOut.Close()
	reportsIn, reportsOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, ordersIn.Close())
	}
	defer reportsIn.Close()

	var complaints forkserver.Tail
	cmd := j.Options.Process.Command(context.WithoutCancel(ctx), j.Core.Python, append([]string{program}, commandLine(j.Options, j.Playbooks)...)...)
	cmd.Stderr, cmd.ExtraFiles, cmd.WaitDelay = &complaints, []*os.File{ordersIn, reportsOut}, lingering
	started := time.Now()
	if err := errors.Join(cmd.Start(), ordersIn.Close(), reportsOut.Close()); err != nil {
		return nil, fmt.Errorf("cannot start Ansible: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(os.Interrupt) })()
	go func() {
		_ = json.NewEncoder(ordersOut).Encode(j.orders()) // if Ansible has ended, its exit says why
		ordersOut.Close()
	}()
	r := reader{job: j, places: trace.Places{}}
	read := make(chan error)
	go func() { read <- r.readAll(reportsIn) }()

	err = cmd.Wait()
	r.Duration, r.ExitCode = time.Since(started), cmd.ProcessState.ExitCode()
	_ = reportsIn.SetReadDeadline(time.Now().Add(10 * lingering))
	switch readErr := <-read; {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case readErr != nil:
		return nil, fmt.Errorf("cannot read what Ansible reported: %w", readErr)
	case !r.ready:
		return nil, diag.Errorf(diag.Pos{}, "The tasks of ansible-core %s cannot be watched: %s", j.Core.Version, lastLine(complaints.String())).
			WithHelp("Check that its ansible-playbook starts, or set " + content.PythonVariable + " to the Python of another release.")
	case errors.As(err, new(*exec.ExitError)):
		r.Error = lastError(complaints.String())
	}
	return &r.Outcome, nil
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// lastError leaves out the lines of source that Ansible quotes after it.
func lastError(stderr string) string {
	for _, line := range slices.Backward(strings.Split(stderr, "\n")) {
		for _, label := range []string{"[ERROR]: ", "ERROR! ", "ansible-playbook: error: "} {
			if _, text, found := strings.Cut(line, label); found {
				return strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text), "\x1b[0m"))
			}
		}
	}
	return ""
}

// orders travel through a pipe, since they hold passwords.
type orders struct {
	Login    string              `json:"login"`
	Become   string              `json:"become"`
	Vaults   []vaultOrder        `json:"vaults"`
	Replies  map[string][]string `json:"replies"`
	Allowed  []placeOrder        `json:"allowed"`
	AllowAll bool                `json:"allow_all"`
}

type vaultOrder struct {
	ID string `json:"id"`
	// Password is in hex, since it may be any bytes.
	Password string `json:"password"`
}

type placeOrder struct {
	Path string `json:"path"`
	Line int    `json:"line"`
}

func (j Job) orders() orders {
	answers := j.Options.Answers
	o := orders{
		Login: answers.Connection.Login, Become: answers.Connection.Become, AllowAll: j.AllowAll,
		Vaults: []vaultOrder{}, Replies: map[string][]string{}, Allowed: []placeOrder{},
	}
	for _, secret := range answers.Vault {
		for _, password := range secret.Spellings() {
			o.Vaults = append(o.Vaults, vaultOrder{secret.ID, hex.EncodeToString([]byte(password))})
		}
	}
	for _, reply := range answers.Replies() {
		o.Replies[reply.Prompt] = append(o.Replies[reply.Prompt], reply.Answer)
	}
	for _, place := range j.Allowed {
		o.Allowed = append(o.Allowed, placeOrder(place))
	}
	return o
}
