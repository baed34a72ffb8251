// Package command is the module behind the command and shell tasks.
package command

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"syscall"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/hook"
	"muster/internal/py/shellwords"
)

// Args are the options of command, which shell shares.
type Args struct {
	Raw             module.Opt[string]   `arg:"_raw_params" fetch:"names"`
	UsesShell       bool                 `arg:"_uses_shell" default:"false"`
	Cmd             module.Opt[string]   `arg:"cmd" fetch:"names"`
	Argv            module.Opt[[]string] `arg:"argv" fetch:"names"`
	Chdir           module.Path          `arg:"chdir" fetch:"decides"`
	Executable      string               `arg:"executable"`
	ExpandVars      bool                 `arg:"expand_argument_vars" default:"true"`
	Creates         module.Path          `arg:"creates" fetch:"decides"`
	Removes         module.Path          `arg:"removes" fetch:"decides"`
	Stdin           string               `arg:"stdin" fetch:"names"`
	StdinAddNewline bool                 `arg:"stdin_add_newline" default:"true"`
	StripEmptyEnds  bool                 `arg:"strip_empty_ends" default:"true"`
}

type report struct {
	Stdout string `key:"stdout"`
	Stderr string `key:"stderr"`
	RC     *int   `key:"rc"`
	// Cmd is text for a shell, and otherwise a list of words.
	Cmd   any     `key:"cmd"`
	Start *string `key:"start"`
	End   *string `key:"end"`
	Delta *string `key:"delta"`
	Msg   string  `key:"msg"`
}

// Command runs a program, or a shell's command line when _uses_shell is set.
// Output is copied, as it comes, to the request's "stdout" and "stderr" streams when it has them.
func Command() *module.Module {
	return module.Define("ansible.builtin.command", plan).LooksAheadIf(mayBeSkipped).RunsCommand().Delivered(module.ByMusterIfPinned).Forked()
}

func mayBeSkipped(args *value.Dict) bool {
	return args.Text("creates") != "" || args.Text("removes") != ""
}

func (a Args) line() string { return cmp.Or(a.Raw.Value, a.Cmd.Value) }

func plan(_ context.Context, h *module.Host, a Args) (module.Plan, error) {
	if err := a.checkSource(h.Compat.LenientCommandSource); err != nil {
		return module.Plan{}, err
	}
	r := &report{}
	argv, err := a.words(h, r, func(written []string) ([]string, error) { return written, nil })
	if err != nil {
		return module.Plan{}, err
	}
	dir := h.Abs(string(a.Chdir))
	if err := syscall.Access(dir+"/.", 1); err != nil && a.Chdir != "" {
		return module.Plan{}, chdirFailure(h, a.Chdir, err).With(r)
	}
	r.RC = new(0)
	if reason, stdout := a.reasonToSkip(h, dir); reason != "" {
		verb := "Did"
		if h.Check {
			verb = "Would"
		}
		r.Msg, r.Stdout = verb+" not run command since "+reason, stdout
		return module.Report(r), nil
	}
	r.Msg = "Command would have run if not in check mode"
	guarded := a.Creates != "" || a.Removes != ""
	return module.Plan{
		Result: module.Result{Changed: guarded, Skipped: !guarded, Data: r},
		Apply: func(ctx context.Context, result *module.Result) error {
			result.Changed, result.Skipped, r.Msg = true, false, ""
			if hook.Wanted(h) {
				return a.runHooked(ctx, h, r)
			}
			return a.run(ctx, h, argv, r, nil)
		},
	}, nil
}

// checkSource asks for exactly one way of giving the command.
func (a Args) checkSource(lenient bool) error {
	given := 0
	for _, set := range []bool{a.Raw.Set, a.Cmd.Set, a.Argv.Set} {
		if set {
			given++
		}
	}
	switch {
	case !lenient && given == 0:
		return module.Failf("one of the following is required: _raw_params, cmd, argv")
	case !lenient && given > 1:
		return module.Failf("parameters are mutually exclusive: _raw_params|cmd|argv")
	case strings.TrimSpace(a.line()) == "" && len(a.Argv.Value) == 0:
		return module.Failf("no command given").With(report{RC: new(256)})
	case a.line() != "" && len(a.Argv.Value) > 0:
		return module.Failf("only command or argv can be given, not both").With(report{RC: new(256)})
	}
	return nil
}

// words returns what to execute, and notes in r the command as the user gave it. That is one text or several words,
// which amend may change.
func (a Args) words(h *module.Host, r *report, amend func([]string) ([]string, error)) ([]string, error) {
	if line := a.line(); a.UsesShell && line != "" {
		r.Cmd = line
		script, err := amend([]string{line})
		return append([]string{cmp.Or(a.Executable, "/bin/sh"), "-c"}, script...), err
	} else if a.UsesShell {
		r.Cmd = a.Argv.Value
		words, err := amend(a.Argv.Value)
		return []string{cmp.Or(a.Executable, "/bin/sh"), "-c", shellwords.Join(words)}, err
	}
	if a.Executable != "" {
		h.Warn("As of Ansible 2.4, the parameter 'executable' is no longer supported with the 'command' module. Not using '%s'.", a.Executable)
	}
	words := a.Argv.Value
	if a.line() != "" {
		var err error
		if words, err = shellwords.Split(a.line()); err != nil {
			return nil, fmt.Errorf("cannot split the command into words: %w", err)
		}
	}
	r.Cmd = words
	words, err := amend(words)
	if !a.ExpandVars || err != nil {
		return words, err
	}
	expanded := make([]string, len(words))
	for i, word := range words {
		expanded[i] = h.Expand(word)
	}
	return expanded, nil
}

func chdirFailure(h *module.Host, dir module.Path, err error) *module.Failure {
	cause := fileops.OSError(err) + ": " + module.QuoteBytes(string(dir))
	if h.Compat.MessageOnlyFailures {
		return module.Failf("Unable to change directory before execution: %s", cause)
	}
	return module.Failf("Unable to change directory before execution.").Because(cause)
}

func (a Args) reasonToSkip(h *module.Host, dir string) (reason, stdout string) {
	switch {
	case a.Creates != "" && globMatches(h, dir, string(a.Creates)):
		return fmt.Sprintf("'%s' exists", a.Creates), fmt.Sprintf("skipped, since %s exists", a.Creates)
	case a.Removes != "" && !globMatches(h, dir, string(a.Removes)):
		return fmt.Sprintf("'%s' does not exist", a.Removes), fmt.Sprintf("skipped, since %s does not exist", a.Removes)
	}
	return "", ""
}

// runHooked runs the command with the controller in the place of the servers that it names.
func (a Args) runHooked(ctx context.Context, h *module.Host, r *report) error {
	if err := h.NeedFork(); err != nil {
		return err
	}
	desk, err := hook.Open(ctx, h)
	if err != nil {
		return err
	}
	defer desk.Close()
	argv, err := a.words(h, r, func(written []string) ([]string, error) { return hook.Insert(written, desk.Plan.Places, desk.Program) })
	if err != nil {
		return err
	}
	return a.run(ctx, h, argv, r, desk)
}

func (a Args) run(ctx context.Context, h *module.Host, argv []string, r *report, desk *hook.Desk) error {
	if err := h.NeedFork(); err != nil {
		return err
	}
	c := module.Command{Argv: argv, Dir: string(a.Chdir), Stdout: h.Output("stdout"), Stderr: h.Output("stderr")}
	if input := a.Stdin; input != "" {
		if a.StdinAddNewline {
			input += "\n"
		}
		c.Stdin = strings.NewReader(input)
	}
	start := time.Now()
	out, err := h.Run(ctx, c)
	if err != nil {
		return err
	}
	end, zone := time.Now(), h.Zone()
	const layout = "2006-01-02 15:04:05.000000"
	r.Start, r.End, r.Delta = new(start.In(zone).Format(layout)), new(end.In(zone).Format(layout)), new(formatDelta(end.Sub(start)))
	r.RC, r.Stdout, r.Stderr = &out.RC, out.Stdout, out.Stderr
	if desk != nil {
		r.Stdout, r.Stderr = desk.Restore(r.Stdout), desk.Restore(r.Stderr)
	}
	if a.StripEmptyEnds {
		r.Stdout, r.Stderr = strings.TrimRight(r.Stdout, "\r\n"), strings.TrimRight(r.Stderr, "\r\n")
	}
	if out.RC != 0 {
		return module.Failf("%s", h.Compat.Wording("non-zero return code", "The command exited with a non-zero return code.")).With(r).Set("changed", true)
	}
	return nil
}

func formatDelta(d time.Duration) string {
	return fmt.Sprintf("%d:%02d:%02d.%06d", int(d.Hours()), int(d.Minutes())%60, int(d.Seconds())%60, d.Microseconds()%1e6)
}
