package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/inspect/preflight"
	"muster/internal/inspect/preflight/check"
	"muster/internal/inspect/preflight/find"
	"muster/internal/inspect/preflight/summary"
	"muster/internal/project/playbook"
	"muster/internal/record/report"
	"muster/internal/run/action"
	"muster/internal/run/engine"
	"muster/internal/run/event"
)

// Preflight's own exit codes, which Ansible does not use.
const (
	exitPreflightFailed       = 10
	exitPreflightInconclusive = 11
)

func (a *app) preflightCommand() *cobra.Command {
	var f playbookFlags
	var strict bool
	command := &cobra.Command{
		Use:   "preflight PLAYBOOK...",
		Short: "Check that every file and image of a run exists, changing nothing",
		Long: "Walks the playbooks for each host, and checks each file, image and repository that a run would fetch.\n\n" +
			"The exit code is 0 when all are verified, 10 when one is sure to fail, and 11 when the check is inconclusive.",
		Example: "  muster preflight -i inventory site.yml\n  muster preflight -i inventory site.yml --output json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, names []string) error {
			if strict {
				f.preflight = preflightStrict
			}
			return a.runPreflight(command.Context(), &f, names)
		},
	}
	f.registerPlaybookFlags(command)
	f.pinFlags.register(command)
	f.set.BoolVar(&strict, "strict", false, "report what is not verified as an error, as --preflight=strict does")
	return command
}

func (a *app) runPreflight(ctx context.Context, f *playbookFlags, names []string) error {
	if err := checkChoice("output", f.format, outputFormats()...); err != nil {
		return err
	}
	w, err := a.openWorkspace(&f.runFlags)
	if err != nil {
		return err
	}
	return w.withPinnedPlaybooks(ctx, f, names, func(e *engine.Engine, pins *pinning) error {
		result, err := w.preflight(ctx, f, e, pins, names)
		if err != nil {
			return err
		}
		text := report.Inert(result.Problems()+result.Conclusion()) + "\n"
		switch report.Style(cmp.Or(f.format, w.config.Output)) {
		case report.JSON:
			document, err := json.MarshalIndent(result, "", "  ")
			if err != nil {
				return err
			}
			text = string(document) + "\n"
		case report.Default:
			text = report.Inert(result.Listing()) + text
		}
		return cmp.Or(a.print(text), error(&exitError{code: preflightCode(result)}))
	})
}

// guard is the preflight that comes before a run.
func (w *workspace) guard(ctx context.Context, f *playbookFlags, e *engine.Engine, pins *pinning, names []string) error {
	if f.preflight == "" && !f.locked && f.bundle == "" {
		return nil
	}
	result, err := w.preflight(ctx, f, e, pins, names)
	if err != nil {
		return err
	}
	text := result.Problems() + result.Conclusion()
	if result.Result == summary.Inconclusive {
		text += " The run goes on; --preflight=strict would stop it."
	}
	if result.Result == summary.Passed || result.Result == summary.Inconclusive {
		w.bus.Emit(event.Message{Text: text})
		return nil
	}
	w.bus.Emit(event.Message{Text: result.Problems()})
	return &exitError{preflightCode(result), errors.New(result.Conclusion() + " No host has been changed.")}
}

func preflightCode(result *summary.Report) int {
	switch result.Result {
	case summary.Passed:
		return 0
	case summary.Failed:
		return exitPreflightFailed
	}
	return exitPreflightInconclusive
}

func (w *workspace) preflight(ctx context.Context, f *playbookFlags, e *engine.Engine, pins *pinning, names []string) (*summary.Report, error) {
	survey, err := w.rehearse(ctx, &f.runFlags, e, names, "")
	if err != nil {
		return nil, err
	}
	options := check.Options{Fetching: pins.fetching, Pool: e.Pool, Lock: pins.lock, Adds: pins.adds, Mask: w.bus.Mask}
	if err := check.Wants(ctx, survey.Wants, options); err != nil {
		return nil, err
	}
	return summary.New(survey, f.preflight == preflightStrict, w.bus.Mask), nil
}

// rehearse walks the playbooks in an engine of its own. Of that, the engine run is left with only the open
// connections and the answers to prompts. Given a platform, every host is taken to have it.
func (w *workspace) rehearse(ctx context.Context, f *runFlags, run *engine.Engine, names []string, platform string) (*preflight.Survey, error) {
	e, err := w.newEngine(ctx, f)
	if err != nil {
		return nil, err
	}
	answers, replays := run.Terminal.(*answered)
	if !replays {
		answers = &answered{Terminal: run.Terminal}
	}
	defer func() { answers.next = 0 }()
	e.Pool, e.Connections, e.Artifacts, e.Terminal, run.Terminal = run.Pool, run.Connections, run.Artifacts, answers, answers
	finder, rehearsal := find.New(platform)
	e.Rehearse(rehearsal)
	untouched, started := w.inventory.Version(), time.Now()
	if err := runBooks(ctx, e, len(names), func(i int) (*playbook.Playbook, error) { return e.Loader.Load(names[i]) }); err != nil {
		return nil, err
	}
	if w.verbosity > 0 {
		w.note(fmt.Sprintf("Gathered facts and walked the playbooks in %.1f s.", time.Since(started).Seconds()))
	}
	if w.inventory.Version() != untouched {
		err = w.loadInventory(ctx)
		run.Vars.Inventory = w.inventory
	}
	return finder.Survey(), err
}

// answered is a terminal that can give the same answers again.
type answered struct {
	action.Terminal
	prompts, answers []string
	next             int
}

func (t *answered) Ask(ctx context.Context, prompt string, hidden bool) (string, error) {
	for i := t.next; i < len(t.prompts); i++ {
		if t.prompts[i] == prompt {
			t.next = i + 1
			return t.answers[i], nil
		}
	}
	answer, err := t.Terminal.Ask(ctx, prompt, hidden)
	if err == nil {
		t.prompts, t.answers = slices.Insert(t.prompts, t.next, prompt), slices.Insert(t.answers, t.next, answer)
		t.next++
	}
	return answer, err
}
