package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/textfile"
	"muster/internal/py/shellwords"
	"muster/internal/run/engine/resume"
	"muster/internal/run/journal"
)

// Resumable has a run keep a journal, so that it can be finished if it fails.
type Resumable struct {
	// Command is the command line that would do so, but for --resume and the run's name.
	Command []string

	// Run names the run that this one is to finish, if any. The rest is only for that.
	Run                          string
	Uncertain                    []resume.Consent
	AcceptChanges, KeepExtraVars bool
}

// journaling is a run's use of the journals. The nil journaling does nothing.
type journaling struct {
	Resumable
	session              *Session
	playbooks, inventory []string
	shelf                *journal.Shelf
	// unusable is why a run that should have a journal has none.
	unusable error
	// number gives the run's in the history, or zero.
	number func(context.Context) int64

	// earlier is the journal that is resumed, and past is set once that has been read.
	earlier *journal.Journal
	past    *journal.Past
	// narrowed is the --limit of a resumed run, which only says who goes on.
	narrowed string

	// walk is nil until the run proper begins.
	walk *resume.Walk
	// older are the other journals of the same work, with the handlers that this run has warned of.
	older    map[*journal.Journal][]journal.Handler
	numbered sync.WaitGroup
	timer    *time.Timer
}

// openJournals returns nil for a run that has no use for them.
func (s *Session) openJournals(books Playbooks) (*journaling, error) {
	if books.Resumable == nil || !s.Config.Journal && books.Resumable.Run == "" {
		return nil, nil
	}
	j := &journaling{Resumable: *books.Resumable, session: s, playbooks: s.whereIs(books.Names)}
	if j.inventory = s.whereIs(s.options.Inventory); s.options.Inventory == nil {
		j.inventory = s.whereIs(s.Config.Inventory)
	}
	var err error
	if j.shelf, err = journal.OpenShelf(HistoryDir(s.Config)); j.Run == "" {
		// The run can do without, and says so if it fails.
		j.unusable = err
		return j, nil
	}
	if err == nil {
		j.earlier, err = j.find()
	}
	if err != nil {
		j.shelf.Close()
		return nil, OptionsError{err}
	}
	return j, nil
}

// whereIs makes absolute those of some names that are paths.
func (s *Session) whereIs(names []string) (places []string) {
	for _, name := range names {
		if path, err := filepath.EvalSymlinks(s.Config.Absolute(name)); err == nil {
			name = path
		}
		places = append(places, name)
	}
	return places
}

func (j *journaling) sharesInventory(other *journal.Journal) bool {
	return slices.ContainsFunc(other.Inventory, func(source string) bool { return slices.Contains(j.inventory, source) })
}

// shortestKey is the length of 96 random bits in base64.
const shortestKey = 16

func (p *Project) journalKeys() (journal.Keys, error) {
	keys := journal.Keys{RuntimeDir: cmp.Or(p.Config.Process.Get("XDG_RUNTIME_DIR"), fmt.Sprint("/run/user/", os.Geteuid()))}
	if runtime.GOOS == "darwin" {
		keys.RuntimeDir = cmp.Or(p.Config.Process.Get("XDG_RUNTIME_DIR"), os.TempDir())
	}
	for _, secret := range p.Keyring.Secrets() {
		keys.VaultPasswords = append(keys.VaultPasswords, secret.Password)
	}
	path := p.Config.JournalKeyFile
	if path == "" {
		return keys, nil
	}
	const help = "Make one with `openssl rand -base64 32`, away from the history's folder, and name it in journal_key_file."
	content, err := os.ReadFile(path)
	keys.Supplied = strings.TrimSpace(strings.TrimPrefix(string(content), textfile.BOM))
	switch relative, _ := filepath.Rel(HistoryDir(p.Config), path); {
	case err != nil:
	case len(keys.Supplied) < shortestKey:
		err = fmt.Errorf("%s has fewer than %d characters", path, shortestKey)
	case filepath.IsLocal(relative):
		err = fmt.Errorf("%s lies beside the journals", path)
	}
	if err != nil {
		return keys, OptionsError{diag.Errorf(diag.Pos{}, "The key for the journal cannot be used: %w.", err).WithHelp(help)}
	}
	return keys, nil
}

// begin returns the walk for the engine, which is nil if it is to keep nothing and resumes nothing.
func (j *journaling) begin(ctx context.Context, r *Runner) (*resume.Walk, error) {
	if j == nil || j.shelf == nil {
		return nil, nil
	}
	o := &r.options
	j.warnOfOlder(r)
	if j.earlier != nil {
		return j.walk, j.takeUp(ctx, r)
	}
	// A task that is declined at a prompt would be taken for a new one.
	if o.Check || o.Step || r.Pins.Adds {
		return nil, nil
	}
	keys, err := r.journalKeys()
	if err != nil {
		return nil, err
	}
	own, err := j.shelf.Create(j.playbooks, j.inventory, keys, r.Bus)
	if j.unusable = err; err != nil {
		return nil, nil
	}
	j.walk = &resume.Walk{Journal: own}
	j.keep(ctx, r)
	return j.walk, nil
}

// numberDelay spares a short run the wait for the history. It is less than the history takes to list a run.
const numberDelay = 50 * time.Millisecond

// keep starts the run's part of its journal.
func (j *journaling) keep(ctx context.Context, r *Runner) {
	own, o := j.walk.Journal, &r.options
	limit := o.Limit
	// A file of hosts may be rewritten meanwhile, as a retry file is.
	if strings.Contains(limit, "@") {
		limit = strings.Join(r.Inventory.Limit(), ",")
	}
	own.Writer.Select(journal.Selection{
		Limit: limit, Slice: o.Slice.String(), StartAt: o.StartAt, Tags: r.Config.RunTags, SkipTags: r.Config.SkipTags, ExtraVars: o.ExtraVars,
	})
	j.numbered.Add(1)
	j.timer = time.AfterFunc(numberDelay, func() {
		defer j.numbered.Done()
		own.SetRun(j.number(ctx))
	})
}

// finish deletes the journal of a run that has completed. For any other it returns the command that resumes it, or says why none does.
func (j *journaling) finish(ctx context.Context, failure error) (command, advice string) {
	if j == nil {
		return "", ""
	}
	defer j.shelf.Close()
	if j.timer != nil && !j.timer.Stop() {
		j.numbered.Wait()
	}
	complete := failure == nil && (j.walk == nil || !j.walk.LeftOut())
	if complete && !j.session.options.Check {
		for other, told := range j.older {
			other.Supersede(told)
		}
	}
	if j.walk == nil || j.walk.Journal == nil {
		if j.earlier != nil {
			j.earlier.Leave()
		}
		return "", cannotResume(failure, j.unusable)
	}
	own := j.walk.Journal
	if complete || j.earlier == nil && !own.Writer.HasTasks() && own.HasRecords() {
		own.Discard()
		return "", ""
	}
	own.SetRun(j.number(context.WithoutCancel(ctx)))
	if err := own.Close(); err != nil {
		return "", cannotResume(cmp.Or(failure, ErrHostsFailed), err)
	}
	words := j.session.Bus.MaskCommand(append(slices.Clone(j.Command), "--resume", own.Name()))
	for i, word := range words {
		words[i] = shellwords.Quote(word)
	}
	command = strings.Join(words, " ")
	if lines := j.walk.Uncertain(); lines != nil {
		advice = j.session.Bus.Mask("It is uncertain whether these commands ran, so resuming will need --uncertain:\n  "+strings.Join(lines, "\n  ")) + "\n"
	}
	return command, advice + "To finish this run, without repeating what it has done:\n  " + command
}

func cannotResume(failure, cause error) string {
	switch {
	case cause == nil || !errors.Is(failure, ErrHostsFailed) && !errors.Is(failure, ErrHostsUnreachable) && !errors.Is(failure, ErrInterrupted):
		return ""
	case journal.LacksKey(cause):
		return fmt.Sprintf("This run cannot be resumed: %v. To give later runs a key, set MUSTER_JOURNAL_KEY_FILE.", cause)
	}
	return fmt.Sprintf("This run cannot be resumed: %v.", cause)
}
