package session

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/record/history"
	"muster/internal/run/engine/resume"
	"muster/internal/run/event"
	"muster/internal/run/journal"
)

// find returns the journal of the run that is to be resumed.
func (j *journaling) find() (*journal.Journal, error) {
	if j.Run == "last" {
		return j.findLast()
	}
	numbers := j.numbers()
	for found := range j.shelf.Of(nil) {
		if found.ID() != j.Run && !slices.ContainsFunc(found.Runs, func(n int64) bool { return slices.Contains(numbers, n) }) {
			continue
		}
		if !slices.Equal(found.Playbooks, j.playbooks) {
			return nil, diag.Errorf(diag.Pos{}, "Run %s is one of %s.", j.Run, strings.Join(found.Playbooks, " ")).WithHelp("Give the playbooks that it had.")
		}
		return found, nil
	}
	return nil, diag.Errorf(diag.Pos{}, "Run %s has no journal to resume from. It has completed, ended over a week ago, or kept none.", j.Run).
		WithHelp("Give the name that the failed run printed, or last. `muster runs list` shows how each run ended.")
}

// numbers returns that of the run which is named, and that of the one it has resumed, since a run that was refused is in no journal.
func (j *journaling) numbers() []int64 {
	number, _ := strconv.ParseInt(j.Run, 10, 64) // no run has zero
	if !j.session.Config.History {
		return []int64{number}
	}
	store, err := history.Open(HistoryDir(j.session.Config))
	if err != nil {
		return []int64{number}
	}
	defer store.Close()
	run, _ := store.Run(j.Run) // the history may have dropped it
	if run.Resumes != nil {
		return []int64{number, run.ID, *run.Resumes}
	}
	return []int64{number, run.ID}
}

// findLast prefers a run with the same inventory, though the user may have mended it in a copy.
func (j *journaling) findLast() (last *journal.Journal, err error) {
	for found := range j.shelf.Of(j.playbooks) {
		if shares := j.sharesInventory(found); shares || last == nil {
			if last = found; shares {
				break
			}
		}
	}
	switch {
	case last == nil:
		return nil, diag.Errorf(diag.Pos{}, "There is no unfinished run of %s to resume.", strings.Join(j.playbooks, " ")).
			WithHelp("Leave out --resume to run it from its start.")
	case last.Superseded:
		return nil, diag.Errorf(diag.Pos{}, "The last run of %s has completed.", strings.Join(j.playbooks, " ")).
			WithHelp("To finish the earlier one all the same, give --resume %s.", last.Name())
	}
	return last, nil
}

// resumes returns the number in the history of the run that is resumed, or zero.
func (j *journaling) resumes() int64 {
	if j == nil || j.earlier == nil || len(j.earlier.Runs) == 0 {
		return 0
	}
	return j.earlier.Runs[len(j.earlier.Runs)-1]
}

// read comes once the vault passwords are known, and gives the session the hosts and tasks that the earlier run chose.
func (j *journaling) read(p *Project) error {
	if j == nil || j.earlier == nil || j.past != nil {
		return nil
	}
	keys, err := p.journalKeys()
	if err != nil {
		return err
	}
	if j.past, err = j.earlier.Read(keys); err != nil {
		return OptionsError{err}
	}
	p.Bus.Relearn(j.past.Secrets)
	o, was := &p.options, j.past.Selection
	for flag, differs := range map[string]bool{
		"tags":          o.Tags != nil && !slices.Equal(slices.Sorted(slices.Values(p.Config.RunTags)), slices.Sorted(slices.Values(was.Tags))),
		"start-at-task": o.StartAt != "" && o.StartAt != was.StartAt,
		"slice":         o.Slice.String() != "" && o.Slice.String() != was.Slice,
	} {
		if differs {
			return OptionsError{diag.Errorf(diag.Pos{}, "--%s is not what run %s had.", flag, j.earlier.Name()).WithHelp("Leave it out: a resumed run keeps that of the first.")}
		}
	}
	j.narrowed, o.Limit, o.StartAt = o.Limit, was.Limit, was.StartAt
	p.Config.RunTags, p.Config.SkipTags = was.Tags, slices.Compact(slices.Sorted(slices.Values(slices.Concat(was.SkipTags, p.Config.SkipTags))))
	if j.KeepExtraVars {
		o.ExtraVars = slices.Concat(was.ExtraVars, o.ExtraVars)
	}
	if was.Slice != "" {
		return o.Slice.Set(was.Slice)
	}
	return nil
}

// review refuses to resume before any host is reached.
func (j *journaling) review(ctx context.Context, r *Runner, playbooks []string) error {
	if j == nil || j.earlier == nil {
		return nil
	}
	review, name := resume.NewReview(j.past), j.earlier.Name()
	review.OtherInventory = !j.sharesInventory(j.earlier)
	walk, mayGoOn := &resume.Walk{Review: review}, func(string) bool { return true }
	if j.narrowed != "" {
		if err := r.Inventory.SetLimit(j.narrowed); err != nil {
			return err
		}
		if _, err := r.requireHosts("all"); err != nil {
			return err
		}
		walk.Limit, mayGoOn = r.Inventory.Limit(), among(r.Inventory, "all")
		if err := r.Inventory.SetLimit(r.options.Limit); err != nil {
			return err
		}
	}
	untouched := r.Inventory.Version()
	err := r.newRun(ctx, engineKind{walk: review.Walk(), reviewing: true}).playbooks(ctx, playbooks)
	if err != nil && !errors.Is(err, ErrHostsFailed) && !errors.Is(err, ErrHostsUnreachable) {
		return err
	}
	review.Conclude()
	if err := review.Refusal(name, j.AcceptChanges); err != nil {
		return OptionsError{err}
	}
	if err := resume.Settle(j.past, name, j.Uncertain, mayGoOn); err != nil {
		return OptionsError{err}
	}
	if j.walk = walk; r.Inventory.Version() != untouched {
		return r.loadInventory(ctx)
	}
	return nil
}

// takeUp leaves the journal as it is in check mode, which shows what resuming would do.
func (j *journaling) takeUp(ctx context.Context, r *Runner) error {
	text := "Resuming run " + j.earlier.Name() + "."
	if stops := j.walk.Review.Stops(); stops != nil {
		text = "Resuming run " + j.earlier.Name() + " at:\n  " + strings.Join(stops, "\n  ")
	}
	var writer *journal.Writer
	if !r.options.Check {
		if err := j.earlier.Continue(r.Bus); err != nil {
			return diag.Errorf(diag.Pos{}, "The journal of run %s cannot be written: %w.", j.earlier.Name(), err).WithHelp("Make room on its disk, and resume again.")
		}
		j.walk.Journal, writer = j.earlier, j.earlier.Writer
		j.keep(ctx, r)
	}
	r.Bus.Emit(event.Message{Text: text})
	for _, warning := range j.walk.Review.Accept(writer) {
		r.Bus.Warn(warning)
	}
	return nil
}
