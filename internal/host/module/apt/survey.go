package apt

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/download"
)

// surveyOptions are the depot.Wanted's.
type surveyOptions struct {
	DefaultRelease string
	OnlyUpgrade    bool
}

func (a aptArgs) wanted() []module.Artifact {
	wanted := depot.Wanted{Manager: Manager, Latest: a.State == "latest" || a.Upgrade != "no", Refresh: a.UpdateCache.Value || a.CacheValidTime != 0}
	// What a source package needs for its build has no name here.
	if a.State != "absent" && a.State != "build-dep" {
		wanted.Specs = slices.DeleteFunc(slices.Clone(a.Packages), func(name string) bool { return name == "*" || strings.TrimSpace(name) == "" || download.IsHTTP(name) })
	}
	if len(wanted.Specs) == 0 && !wanted.Refresh && a.Upgrade == "no" && (a.State == "absent" || len(a.Packages) == 0) {
		return nil
	}
	wanted.Options, _ = json.Marshal(surveyOptions{a.DefaultRelease, a.OnlyUpgrade}) // it holds only text
	return []module.Artifact{wanted}
}

// Surveyor looks for packages before a run.
func Surveyor() *module.Module { return depot.Surveyor(Manager, survey) }

// surveyor has lists of its own, in a temporary folder.
type surveyor struct {
	*supply
	db      database
	own     []repo
	listing depot.Listing
	// refreshed says that the run will have fetched new lists by now, and shown which sources the view has.
	refreshed bool
	shown     string
}

func survey(ctx context.Context, h *module.Host, asked depot.Survey) (found depot.Findings, err error) {
	s := &surveyor{own: readRepos()}
	if s.db, err = readDatabase(); err != nil {
		return found, err
	}
	if s.supply, err = openSupply(ctx, h, s.db); err != nil {
		return found, err
	}
	defer s.close()
	s.surveys, s.refreshed = true, s.db.lacks(aptLibrary)
	found.Likeness = depot.LikenessOf(s.system(), s.own, s.refreshed, cacheTime().Unix()/3600)
	if s.terms.Held {
		// A lock has only what some base lacks.
		found.Likeness = depot.LikenessOf(s.system(), s.own, s.db)
	}
	for _, call := range asked.Calls {
		findings := call.Blank()
		for i := range findings {
			findings[i].Local = len(call.Added) == 0 && (allLocal(s.own) || len(s.own)+len(call.Specs) == 0)
		}
		for i, text := range call.Specs {
			if wanted := parseSpec(text); !call.Latest && wanted.metBy(s.db.find(wanted.name)) {
				findings[i] = depot.Finding{State: depot.Installed, Detail: "the host has version " + s.db.find(wanted.name).version(), Local: true}
			}
		}
		s.refreshed = s.refreshed || call.Refresh || len(call.Added) > 0
		if !asked.Quick && slices.ContainsFunc(findings, func(f depot.Finding) bool { return f.State == "" }) {
			if err := s.look(ctx, call, findings); err != nil {
				depot.Settle(findings, depot.Finding{State: depot.Unverified, Detail: err.Error()})
			}
		}
		found.Calls = append(found.Calls, findings)
	}
	return found, nil
}

func allLocal(repos []repo) bool {
	return len(repos) > 0 && !slices.ContainsFunc(repos, func(r repo) bool { return !r.isLocal() })
}

// show makes the view what the lists will be at a call.
func (s *surveyor) show(ctx context.Context, call depot.Call) (repos []repo, err error) {
	if s.view == nil {
		folder, err := depot.TemporaryFolder(s.client)
		if err != nil {
			return nil, err
		}
		if s.view = (&view{folder: folder}); s.terms.Held {
			if s.listing, err = s.client.Listing(ctx, s.system()); err != nil {
				return nil, err
			}
		}
	}
	added := slices.Concat(parseOneLine(strings.Join(call.Added, "\n")), parseDeb822(strings.Join(call.Added, "\n\n")))
	repos = joinRepos(slices.Concat(s.own, added), s.listing.Sources, !s.terms.Strict())
	for i, r := range repos {
		if call.NewKeys {
			repos[i] = r.with("trusted=yes", "signed-by=")
			repos[i].key = ""
		}
	}
	if s.view.hostsOwn = !s.refreshed && !s.terms.Held; s.view.hostsOwn || s.shown == fmt.Sprint(repos) {
		return repos, nil
	}
	s.shown = fmt.Sprint(repos)
	_, err = s.view.refresh(ctx, s.supply, repos, s.listing)
	return repos, err
}

// look settles the findings that are open.
func (s *surveyor) look(ctx context.Context, call depot.Call, findings []depot.Finding) error {
	repos, err := s.show(ctx, call)
	if err != nil {
		return err
	}
	offered := depot.Finding{State: depot.Offered, Local: allLocal(repos) || len(repos)+len(call.Specs) == 0}
	var options surveyOptions
	if err := json.Unmarshal(call.Options, &options); err != nil {
		return err
	}
	t := &aptTask{host: s.host, db: s.db, supply: s.supply, report: &aptReport{}}
	if t.State, t.DefaultRelease, t.OnlyUpgrade = "present", options.DefaultRelease, options.OnlyUpgrade; call.Latest {
		t.State = "latest"
	}
	if len(call.Specs) == 0 && (s.view.failed != nil || s.terms.Strict() && s.view.usable == nil) {
		findings[0] = s.absence(fmt.Errorf("No index is available%s", s.hint()), call)
	}
	targets, err := s.find(ctx, t, call, findings)
	if err == nil && s.terms.Strict() && len(targets) > 0 {
		err = s.solve(ctx, t, targets, findings)
	}
	if err == nil {
		depot.Settle(findings, offered)
	}
	return err
}

// find marks what is not available, and returns what to ask apt-get for.
func (s *surveyor) find(ctx context.Context, t *aptTask, call depot.Call, findings []depot.Finding) (targets []string, err error) {
	var names []string
	expanded := make([][]spec, len(call.Specs))
	for i, text := range call.Specs {
		if findings[i].State != "" {
			continue
		}
		if expanded[i], err = t.expand(ctx, []string{text}); err != nil {
			findings[i] = s.absence(err, call)
		}
		for _, wanted := range expanded[i] {
			names = append(names, wanted.name)
		}
	}
	if names == nil {
		return nil, nil
	}
	policy, err := t.askCache(ctx, append([]string{"policy", "--"}, names...)...)
	if err != nil {
		return nil, err
	}
	offers := parsePolicy(policy)
	for i, specs := range expanded {
		for _, wanted := range specs {
			o := cmp.Or(offers[s.db.canonical(wanted.name)], &offer{})
			if target, err := t.target(ctx, wanted, o); err != nil {
				findings[i] = s.absence(err, call)
				findings[i].Versions = o.versions
			} else if target != "" {
				targets = append(targets, target)
			}
		}
	}
	return targets, nil
}

// absence is the finding for what the view lacks.
func (s *surveyor) absence(err error, call depot.Call) depot.Finding {
	switch {
	case s.terms.Strict():
	case s.view.hostsOwn && call.NewKeys:
		return depot.Finding{State: depot.Unverified, Detail: err.Error() + " in the host's lists as they are now"}
	case s.view.hostsOwn:
		return depot.Finding{State: depot.Missing, Detail: err.Error() + " in the host's lists, which no task up to this one refreshes; update_cache does"}
	case s.view.failed != nil:
		return depot.Finding{State: depot.Unverified, Detail: "a source could not be read: " + s.view.trouble}
	}
	return depot.Finding{State: depot.Missing, Detail: err.Error()}
}

// solve finds out whether the lock has all that the packages need on this host.
func (s *surveyor) solve(ctx context.Context, t *aptTask, targets []string, findings []depot.Finding) error {
	argv := []string{"apt-get", "--simulate", "-y", "--allow-downgrades", "--allow-change-held-packages", "-o", "Dir::Log::Planner=" + os.DevNull}
	out, err := s.run(ctx, slices.Concat(argv, t.release(), []string{"install", "--"}, targets)...)
	if err == nil && out.RC != 0 {
		_, unmet, _ := strings.Cut(out.Stdout, "unmet dependencies:")
		cause := cmp.Or(strings.Join(strings.Fields(unmet), " "), errorsOf(out.Stderr))
		depot.Settle(findings, depot.Finding{State: depot.Missing, Detail: fmt.Sprintf(
			"%s lacks something that it needs on this host (%s). --record-lock on a connected host of the same base adds it.", s.terms.Lock, cause)})
	}
	return err
}
