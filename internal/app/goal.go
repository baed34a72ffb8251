package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"muster/internal/app/catalog"
	"muster/internal/app/spec"
	"muster/internal/base/diag"
)

// startGoal makes the goal of a new application. Its base stays open unless the request or the model names one.
func (p *planner) startGoal(ctx context.Context) error {
	index, err := p.readIndex(ctx)
	if err != nil {
		return err
	}
	entry, err := index.Named(cmp.Or(p.Source, p.Name))
	if err != nil {
		return err
	}
	channel, _ := spec.ParseChannel(p.Channel) // check has read it
	p.goal.Origin.Base = cmp.Or(p.Base, p.model.Base)
	if err := p.moveTo(entry, channel, true); err != nil {
		return err
	}
	return p.completeGoal(ctx)
}

// settleGoal derives the goal from the one that the units have recorded.
func (p *planner) settleGoal(ctx context.Context) error {
	if len(p.existing) == 0 {
		return nil
	}
	recorded := goalOf(p.existing)
	if err := p.checkAgainst(recorded.Origin); err != nil {
		return err
	}
	if p.deploys() {
		if p.goal.Origin.ID != recorded.Origin.ID {
			return nameTaken(p.goal.Origin.Name, p.goal.Origin.ID, recorded.Origin, nil)
		}
		p.goal.Serial, p.goal.Origin.Base = recorded.Serial, recorded.Origin.Base
		p.goal.Previous, p.goal.PreviousFollows, p.goal.RolledBack = recorded.Previous, recorded.PreviousFollows, recorded.RolledBack
		return p.checkPlatform()
	}
	p.goal = recorded
	move := p.followOrigin
	if p.Operation == Rollback {
		move = p.rollBack
	}
	if err := move(ctx); err != nil {
		return err
	}
	if err := p.completeGoal(ctx); err != nil {
		return err
	}
	p.keepForRollback(ctx, recorded)
	return nil
}

func (p *planner) checkAgainst(recorded Origin) error {
	for _, u := range p.existing {
		if o := u.Goal.Origin; o.ID != recorded.ID || o.Base != recorded.Base {
			return diag.Errorf(diag.Pos{}, "the %s on %s is from another deploy than the one on the other hosts", p.Name, u.Host).
				WithHelp("Remove one of them with 'muster app remove --limit'.")
		}
	}
	if p.Base != "" && p.Base != recorded.Base {
		return diag.Errorf(diag.Pos{}, "%s was deployed on %s, and its base cannot change to %s", p.Name, recorded.Base, p.Base).
			WithHelp("Deploy it under another name on the new base, then remove this one.")
	}
	return nil
}

func (p *planner) readIndex(ctx context.Context) (*catalog.Index, error) {
	c, err := p.Manager.Catalog(cmp.Or(p.Request.Catalog, p.goal.Origin.Catalog))
	if err != nil {
		return nil, err
	}
	p.goal.Origin.Catalog = c.Location
	return c.Index(ctx)
}

// followOrigin finds the application by its recorded ID, whatever it is called now.
func (p *planner) followOrigin(ctx context.Context) error {
	was := p.goal.Setup
	if p.Operation == Update && p.Source == "" && p.Channel == "" && p.Revision == 0 {
		return nil
	}
	index, err := p.readIndex(ctx)
	if err != nil {
		return err
	}
	entry, err := p.identify(index, was.Origin)
	if err != nil {
		return err
	}
	channel, err := spec.ParseChannel(cmp.Or(p.Channel, was.Origin.Channel))
	if err != nil {
		return err
	}
	if err := p.moveTo(entry, channel, p.Operation == Refresh || channel.String() != was.Origin.Channel); err != nil {
		return err
	}
	if p.goal.Origin.Digest != was.Origin.Digest {
		// A revision that never reached every unit is not one to return to.
		lagging := func(u *Unit) bool { return u.stepToward(&was) == spec.Refresh }
		if p.goal.Previous == nil || !slices.ContainsFunc(p.existing, lagging) {
			p.goal.Previous, p.goal.PreviousFollows = &was, true
		}
		p.goal.RolledBack = false
	}
	return nil
}

func (p *planner) identify(index *catalog.Index, recorded Origin) (*catalog.Application, error) {
	entry := index.WithID(recorded.ID)
	asked := p.Source
	if entry == nil {
		asked = cmp.Or(asked, recorded.Name)
	}
	switch named := index.WithName(asked); {
	case named != nil && named != entry:
		return nil, nameTaken(asked, named.ID, recorded, entry)
	case entry == nil:
		return nil, fmt.Errorf("the catalog %s does not have the application that %s was deployed from (ID %s)", p.goal.Origin.Catalog, p.Name, recorded.ID)
	case named == nil && asked != "" && !slices.Contains(entry.FormerNames, asked):
		_, err := index.Named(asked)
		return nil, err
	}
	return entry, nil
}

func nameTaken(name, otherID string, recorded Origin, renamed *catalog.Application) error {
	err := diag.Errorf(diag.Pos{}, "the catalog's %s (ID %s) is another application than the one that is deployed (ID %s)", name, otherID, recorded.ID)
	if renamed != nil {
		return err.WithHelp("The deployed one is now called %s: use that name.", renamed.Name)
	}
	return err.WithHelp("Remove the deployed one first, or deploy this one under another name.")
}

// moveTo sets the origin to the revision that was asked for or else, with follow, to what the channel holds.
func (p *planner) moveTo(entry *catalog.Application, channel spec.Channel, follow bool) error {
	o := &p.goal.Origin
	revision := catalog.Revision{Number: o.Revision, Digest: o.Digest}
	var err error
	// A pinned revision needs no channel, but one that is named for later refreshes has to exist.
	if follow && (p.Revision == 0 || p.Channel != "") {
		revision, err = entry.Resolve(channel)
	}
	if err == nil && p.Revision != 0 {
		revision, err = entry.Revision(p.Revision)
	}
	o.ID, o.Name, o.Channel, o.Revision, o.Digest = entry.ID, entry.Name, channel.String(), revision.Number, revision.Digest
	return err
}

// rollBack returns to the setup before the last refresh, with the config that was set since.
// Asked again, it only finishes that.
func (p *planner) rollBack(ctx context.Context) error {
	if p.goal.RolledBack {
		return nil
	}
	if p.goal.Previous == nil {
		return diag.Errorf(diag.Pos{}, "%s has not been refreshed, so there is nothing to roll back", p.Name).
			WithHelp("Name any revision with --revision.")
	}
	current, secrets := p.goal.Origin, p.goal.Secrets
	p.goal = Goal{Serial: p.goal.Serial, Setup: p.returnSetup(ctx, p.goal), Constraints: p.goal.Constraints, RolledBack: true}
	p.goal.Origin.Catalog, p.goal.Origin.Name = current.Catalog, current.Name
	p.goal.Secrets = union(p.goal.Secrets, secrets)
	content, err := p.contentOf(ctx, p.goal.Origin)
	if err != nil {
		return err
	}
	// Options that came with the newer revision go with it.
	maps.DeleteFunc(p.goal.Config, func(name, _ string) bool { return content.Options.CheckName(name) != nil })
	return nil
}

// completeGoal adds the constraints and the config, and checks all against the goal's revision.
func (p *planner) completeGoal(ctx context.Context) (err error) {
	if p.content, err = p.contentOf(ctx, p.goal.Origin); err != nil {
		return err
	}
	p.goal.Reads = p.content.Reads
	if p.Constraints != nil {
		constraints, _ := spec.ParseConstraints(*p.Constraints) // check has read them
		p.goal.Constraints = constraints.String()
	}
	if err := p.checkPlatform(); err != nil {
		return err
	}
	if err := p.changeConfig(); err != nil {
		return fmt.Errorf("%s: %w", p.goal.Origin, err)
	}
	return nil
}

func (p *planner) checkPlatform() error {
	o := p.goal.Origin
	if o.Base != "" && !slices.Contains(p.content.Bases, o.Base) {
		return p.content.Unsupported("%s does not support the base %s", o, o.Base)
	}
	if o.Base != "" && !spec.SupportedBase(o.Base) {
		return fmt.Errorf("muster does not support the base %s; it supports %s", o.Base, spec.SupportedBases())
	}
	constraints, err := p.constraints()
	// Constraints that are only inherited matter when they choose hosts.
	if arch := constraints.Arch; arch != "" && (p.deploys() || p.Constraints != nil) && !slices.Contains(p.content.Architectures, arch) {
		return p.content.Unsupported("%s does not support the architecture %s", o, arch)
	}
	return err
}

// constraints are the application's, then the model's.
func (p *planner) constraints() (spec.Constraints, error) {
	own, err := spec.ParseConstraints(p.goal.Constraints)
	return own.Or(p.model.Constraints), err
}

func (p *planner) changeConfig() error {
	if p.ConfigUnknown {
		return nil
	}
	options, config := p.content.Options, map[string]string{}
	if !p.WholeConfig {
		maps.Copy(config, p.goal.Config)
	}
	for _, name := range p.Reset {
		if _, set := config[name]; !set {
			if err := options.CheckName(name); err != nil {
				return err
			}
		}
		delete(config, name)
	}
	for _, name := range slices.Sorted(maps.Keys(config)) {
		if options.CheckName(name) != nil {
			return diag.Errorf(diag.Pos{}, "there is no longer a config option %q, which is set", name).WithHelp("Add --reset %s.", name)
		}
	}
	maps.Copy(config, p.Config)
	if len(config) == 0 {
		config = nil // as a record reads back
	}
	// A value that was given as a secret stays one, under a revision that does not call it so. A whole config says so itself.
	stillSecret := slices.DeleteFunc(slices.Clone(p.goal.Secrets), func(name string) bool {
		text, set := config[name]
		return !set || text != p.goal.Config[name] || p.WholeConfig
	})
	p.goal.Config, p.goal.Secrets = config, union(options.Secrets(), slices.Concat(stillSecret, p.Request.Secrets))
	_, err := options.Values(config, p.goal.Secrets)
	if err != nil && p.Operation == Rollback {
		return diag.Errorf(diag.Pos{}, "%w", err).WithHelp("Config that was set since the refresh stays. Add --config or --reset for that option.")
	}
	return err
}
