package fleet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"muster/internal/app"
	"muster/internal/app/catalog"
	"muster/internal/artifact"
	"muster/internal/artifact/registry"
	"muster/internal/project/config"
	"muster/internal/project/inventory"
	"muster/internal/run/engine/runonce"
	"muster/internal/run/event"
	"muster/internal/session"
)

// Read calls use with the manager of the session's inventory, for work that changes nothing and is not recorded.
func Read(ctx context.Context, s *session.Session, use func(*app.Manager) error) error {
	return with(ctx, s, func(_ *session.Project, _ *Fleet, m *app.Manager) error { return use(m) })
}

// Change plans a change and rolls it out, as a run that is shown and recorded. In check mode it only plans.
// The request is asked for once the project is loaded, since its config may be in a vault.
func Change(ctx context.Context, s *session.Session, request func(*session.Project) (*app.Request, error)) (plan *app.Plan, err error) {
	err = recorded(ctx, s, func(p *session.Project, m *app.Manager) (textual, error) {
		r, err := request(p)
		if err != nil {
			return nil, err
		}
		s.Bus.Emit(event.RunNamed{Name: strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Operation, r.Name, r.Other.Application))})
		plan, err = m.Plan(ctx, r, !s.CheckMode())
		return plan, err
	}, func(m *app.Manager) error { return m.Roll(ctx, plan) })
	return plan, err
}

// Act is Change for an action. It returns the results of the units where that succeeded.
func Act(ctx context.Context, s *session.Session, request func(*session.Project) (*app.ActionRequest, error)) (results []app.ActionResult, err error) {
	var plan *app.ActionPlan
	err = recorded(ctx, s, func(p *session.Project, m *app.Manager) (textual, error) {
		r, err := request(p)
		if err != nil {
			return nil, err
		}
		s.Bus.Emit(event.RunNamed{Name: fmt.Sprintf("run %s %s", r.Name, r.Action)})
		plan, err = m.PlanAction(ctx, r, !s.CheckMode())
		return plan, err
	}, func(m *app.Manager) (err error) {
		results, err = m.Act(ctx, plan)
		return err
	})
	return results, err
}

// textual is a plan of either kind.
type textual interface{ Text() string }

// recorded makes a plan and shows it, as a run in the history. Outside check mode it then carries it out.
func recorded(ctx context.Context, s *session.Session, makePlan func(*session.Project, *app.Manager) (textual, error), carryOut func(*app.Manager) error) error {
	return s.Record(ctx, func() error {
		return with(ctx, s, func(p *session.Project, f *Fleet, m *app.Manager) error {
			plan, err := makePlan(p, m)
			if err != nil {
				return err
			}
			s.Bus.Emit(event.Message{Text: strings.TrimSuffix(plan.Text(), "\n")})
			if s.CheckMode() {
				return nil
			}
			defer f.run.Engine.Recap()
			return carryOut(m)
		})
	})
}

// with owns all that the work opens: each thing is opened when it is first needed, shared, and closed here.
func with(ctx context.Context, s *session.Session, use func(*session.Project, *Fleet, *app.Manager) error) error {
	// An empty folder stands for the playbook's, so that only the inventory's own group_vars apply.
	workDir, err := os.MkdirTemp("", "muster-app-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(workDir)
	p, err := s.Load(ctx, workDir)
	if err != nil {
		return err
	}
	hosts, err := p.Inventory.Select([]string{"all"}, "")
	if err != nil {
		return err
	}
	all, err := p.Inventory.Match([]string{"all"})
	if err != nil {
		return err
	}
	runner, err := p.Connect(ctx, s.Unpinned())
	if err != nil {
		return err
	}
	defer runner.Close()
	f := &Fleet{run: runner.NewRun(ctx), pool: runner.Pool, bus: s.Bus, names: inventory.Names(hosts), hosts: map[string]*host{}, workDir: workDir, locks: newLocks()}
	f.memories = map[*app.Rollout]*runonce.Memory{}
	defer f.run.Engine.Close()
	selected := slices.Sorted(slices.Values(f.names))
	f.leftOut = slices.DeleteFunc(inventory.Names(all), func(name string) bool {
		_, found := slices.BinarySearch(selected, name)
		return found
	})
	defer f.locks.release()
	open := func(location string) (*catalog.Catalog, error) {
		return openCatalog(s.Config, runner.Artifacts, location)
	}
	return use(p, f, &app.Manager{Fleet: f, Catalog: open, OnSecret: s.Bus.AddSecret})
}

// WithCatalog calls use with a catalog, for work that needs no host.
func WithCatalog(settings *config.Config, location string, use func(*catalog.Catalog) error) error {
	fetcher := artifact.New(artifact.OptionsFrom(settings))
	defer fetcher.Close()
	c, err := openCatalog(settings, fetcher, location)
	if err != nil {
		return err
	}
	return use(c)
}

// openCatalog returns the catalog at a location, or that of the settings for "".
func openCatalog(settings *config.Config, fetcher *artifact.Fetcher, location string) (*catalog.Catalog, error) {
	cache, err := fetcher.Store()
	if err != nil {
		return nil, err
	}
	if location = cmp.Or(location, settings.Catalog); catalog.IsLayout(location) {
		location = settings.Process.Path(location)
	}
	return catalog.New(location, cache, fetcher.Registry(artifact.Use{}, registry.Access{}))
}
