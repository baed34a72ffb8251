// Package pull brings a checkout of a repository up to date, and runs its playbook on this machine.
package pull

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/base/diag"
	"muster/internal/record/report"
	"muster/internal/session"
	"muster/internal/session/console"
	"muster/internal/session/passwords"
)

// Job is one pull.
type Job struct {
	Repository
	// Playbooks are relative to the checkout. With none, the machine's name chooses.
	Playbooks []string
	// Sleep is the most seconds to wait first, as the user wrote it.
	Sleep string
	// Force runs the playbooks although the checkout could not be updated.
	Force, OnlyIfChanged, Purge bool
}

// Play runs playbooks in a session of its own.
type Play func(options session.Options, playbooks []string) error

// Run does a job. The options are those of the playbooks, and their console must not have served a session yet.
// Run moves the whole process into the checkout, since that is where a playbook's relative paths start.
func Run(ctx context.Context, options session.Options, job Job, play Play) error {
	p := &puller{Job: job, options: options, machine: thisMachine(ctx)}
	wait, err := p.prepare()
	if err != nil {
		return err
	}
	p.say("Starting Ansible Pull at " + time.Now().Format(time.DateTime))
	p.say(strings.Join(options.Console.Bus.MaskCommand(options.Command), " "))
	if err := p.sleep(ctx, wait); err != nil {
		return err
	}
	outcome := p.update(ctx)
	switch {
	case outcome.err != nil && (!p.Force || ctx.Err() != nil):
		return outcome.err
	case outcome.err != nil && p.VerifyCommit:
		p.warn("--force does not apply with --verify-commit, since the checkout may hold a commit that is not signed.")
		return outcome.err
	case outcome.err != nil:
		p.warn("Unable to update repository. Continuing with (forced) run of playbook.")
	case p.OnlyIfChanged && !outcome.changed:
		p.say("Repository has not changed, quitting.")
		return nil
	}
	err = p.play(play)
	// After an interrupt, commands may still be at work in the checkout.
	if p.Purge && ctx.Err() == nil {
		p.purge(outcome)
	}
	return err
}

// puller is a job under way. Its Directory is absolute, and has no links in it.
type puller struct {
	Job
	options session.Options
	machine machine
	// asJSON keeps standard output for the playbooks' events.
	asJSON bool
}

// prepare refuses what cannot be done, and returns how many seconds to sleep.
func (p *puller) prepare() (wait int, err error) {
	// The sessions that follow read the settings again, and give their warnings.
	settings, err := session.Settings(p.options.Process, func(diag.Warning) {})
	if err != nil {
		return 0, err
	}
	p.asJSON = report.Style(cmp.Or(p.options.Output.Format, settings.Output)) == report.JSON
	if p.Sleep != "" {
		limit, err := strconv.ParseUint(strings.TrimSpace(p.Sleep), 10, 31)
		if err != nil {
			return 0, session.BadOptions("%s is not a number. --sleep takes whole seconds.", p.Sleep)
		}
		wait = rand.IntN(max(1, int(limit)))
	}
	if err := cmp.Or(p.check(), p.options.Output.Check()); err != nil {
		return 0, err
	}
	p.options = anchored(p.options, settings.Absolute)
	return wait, p.placeCheckout(settings)
}

// anchored makes absolute the paths that count from where the pull was started. Those of -i, --vault-id and --limit count from the checkout.
func anchored(o session.Options, absolute func(string) string) session.Options {
	each := func(texts []string, change func(string) string) (changed []string) {
		for _, text := range texts {
			changed = append(changed, change(text))
		}
		return changed
	}
	file := func(path string) string {
		if path == "" || path == "-" {
			return path
		}
		return absolute(path)
	}
	o.Vault.Files, o.ModulePath = each(o.Vault.Files, file), each(session.SplitAll(o.ModulePath, ":"), file)
	o.Passwords.LoginFile, o.Passwords.BecomeFile = file(o.Passwords.LoginFile), file(o.Passwords.BecomeFile)
	o.Connection.PrivateKey = file(o.Connection.PrivateKey)
	o.ExtraVars = each(o.ExtraVars, func(option string) string {
		if path, isFile := strings.CutPrefix(option, "@"); isFile {
			return "@" + absolute(path)
		}
		return option
	})
	return o
}

func (p *puller) sleep(ctx context.Context, seconds int) error {
	if seconds == 0 {
		return nil
	}
	p.say(fmt.Sprintf("Sleeping for %d seconds...", seconds))
	select {
	case <-time.After(time.Duration(seconds) * time.Second):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *puller) play(play Play) error {
	playbooks, err := p.machine.playbooks(p.Directory, p.Playbooks)
	if err != nil {
		return err
	}
	if err := os.Chdir(p.Directory); err != nil {
		return err
	}
	options := p.options
	options.Connection = session.Connection{Transport: "local"}
	options.Limit = cmp.Or(options.Limit, p.machine.limit())
	options.Inventory = usable(options.Inventory)
	for _, source := range p.options.Inventory {
		if !slices.Contains(options.Inventory, source) {
			p.warn("The inventory " + source + " is left out: there is no such file, counting from the checkout " + p.Directory + ".")
		}
	}
	return play(options, playbooks)
}

// usable returns the inventory sources that are lists of hosts or exist by now, or nil.
func usable(sources []string) (found []string) {
	for _, source := range sources {
		if _, err := os.Stat(source); err == nil || strings.Contains(source, ",") {
			found = append(found, source)
		}
	}
	return found
}

// plainFiles returns those that can be read once more without a cost: no pipe, and no script, which may ask.
func plainFiles(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 != 0
	})
}

// outcome is how the update of the checkout ended.
type outcome struct {
	changed bool
	// hasLocalChanges is set when those are why it failed.
	hasLocalChanges bool
	err             error
}

// update runs the repository's module on this machine. It is shown, but is no run for the history.
func (p *puller) update(ctx context.Context) outcome {
	from := p.options
	options := session.Options{
		Console: console.New(from.Console.Streams), Process: from.Process, Command: from.Command, CalledAs: from.CalledAs, Impatient: from.Impatient,
		Compat: from.Compat, Verbosity: from.Verbosity, ModulePath: from.ModulePath, ExtraVars: from.ExtraVars,
		Vault: passwords.VaultSources{Files: plainFiles(from.Vault.Files)}, Inventory: usable(from.Inventory), Limit: p.machine.limit(), Connection: session.Connection{Transport: "local"},
		Output: session.Output{NoHistory: true, OnStderr: p.asJSON, ShowSecrets: from.Output.ShowSecrets},
		// An inventory may have this machine under several names, and they share the one checkout.
		Forks: 1,
	}
	if options.Inventory == nil {
		options.Inventory, options.Limit = []string{"localhost,"}, ""
	}
	result, err := session.With(ctx, options, func(s *session.Session) error {
		s.Config.LoadCallbackPlugins, s.Config.ARAServer, s.Config.Output = false, "", string(report.Default)
		// The tags that the settings choose are for the playbooks.
		s.Config.RunTags, s.Config.SkipTags = nil, nil
		key := cmp.Or(from.Connection.PrivateKey, s.Config.PrivateKeyFile)
		return s.RunModule(ctx, session.Module{Pattern: "all", Name: p.Module, Options: p.moduleOptions(key)})
	})
	if err == nil && len(result.Hosts) == 0 {
		err = session.Conclude(ctx, options.Console, errors.New("the checkout was not updated, since the inventory has no hosts; add localhost to it"))
	}
	return outcome{
		changed: len(result.Changes) > 0, err: err,
		hasLocalChanges: slices.ContainsFunc(result.Failures, func(f session.Failure) bool { return saysModified(f.Msg) }),
	}
}

func (p *puller) say(line string) {
	if c := p.options.Console; p.asJSON {
		c.Note(line)
	} else {
		_ = c.Print(report.Inert(line) + "\n") // the console reports lost output at the end
	}
}

func (p *puller) warn(text string) { p.options.Console.Bus.Warn(diag.Warning{Msg: text}) }
