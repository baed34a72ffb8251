package provider

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"muster/internal/base/diag"
	"muster/internal/record/report"
	"muster/internal/session"
	"muster/internal/session/console"
)

const (
	// stopGrace is how long a run that Terraform has stopped waits for what its hosts have begun.
	stopGrace = 10 * time.Second
	// maxDetailLines limits the length of one diagnostic.
	maxDetailLines = 40
)

// withSession calls use with a session of its own, which keeps the secrets and the settings of parallel resources apart.
// Its error has the text for a diagnostic.
func (p *musterProvider) withSession(ctx context.Context, options session.Options, use func(*session.Session) error) (*session.Result, error) {
	// The standard streams belong to Terraform. Only prompts get past it, on the terminal.
	options.Console = console.New(console.Streams{UseTerminal: true})
	if p.vaultPasswordFile != "" {
		options.Vault.Files = []string{p.vaultPasswordFile}
	}
	// Terraform stops a provider only once, so time stands in for the second interrupt.
	impatient := make(chan struct{})
	options.Impatient = impatient
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, func() { close(impatient) }) })()

	result, err := session.With(ctx, options, use)
	if err != nil {
		err = runError{err, result}
	}
	return result, err
}

// runError words a session's error from its result, in which secrets are masked.
type runError struct {
	cause  error
	result *session.Result
}

func (e runError) Unwrap() error { return e.cause }

func (e runError) Error() string {
	var lines []string
	for _, f := range e.result.Failures {
		status := "failed"
		if f.Unreachable {
			status = "unreachable"
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s: %s: %s\n%s", f.Host, f.Task, cmp.Or(f.Msg, status), f.Stderr)))
	}
	// Where no task failed, a warning may hold the cause, such as an inventory that did not load.
	if lines == nil {
		for _, w := range e.result.Warnings {
			lines = append(lines, "Warning: "+w.Msg)
		}
	}
	for _, err := range e.result.Errors {
		lines = append(lines, diag.Render(err))
	}
	return lastLines(strings.Join(lines, "\n"))
}

func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(report.Inert(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-maxDetailLines):], "\n")
}

// commandLine describes a run to the history, as the command that comes nearest to it.
func commandLine(o session.Options, words ...string) []string {
	line := append([]string{"muster"}, words...)
	add := func(flag string, values ...string) {
		for _, v := range values {
			if v != "" {
				line = append(line, "--"+flag+"="+v)
			}
		}
	}
	add("inventory", o.Inventory...)
	add("limit", o.Limit)
	add("tags", o.Tags...)
	add("skip-tags", o.SkipTags...)
	return line
}
