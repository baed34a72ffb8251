package dnf

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"muster/internal/host/module"
)

// transaction is one run of dnf.
type transaction struct {
	verb  string
	specs []string
}

// transactions installs first, so that a package that does not exist is found before anything changes.
func (t *task) transactions() (all []transaction) {
	upgrade := "upgrade"
	if t.advisoryTypes() != nil && !t.five {
		upgrade = "upgrade-minimal" // to the advisory's own version
	}
	if t.work.install != nil {
		all = append(all, transaction{"install", t.work.install})
	}
	if t.work.upgrade != nil || t.work.upgradeAll {
		all = append(all, transaction{upgrade, t.work.upgrade})
	}
	if t.work.remove != nil {
		all = append(all, transaction{"remove", t.work.remove})
	}
	if t.Autoremove {
		all = append(all, transaction{verb: "autoremove"})
	}
	return all
}

func (t *task) carryOut(ctx context.Context, result *module.Result) error {
	var changes []string
	for _, next := range t.transactions() {
		rows, err := t.transact(ctx, next)
		if failure, ok := errors.AsType[*module.Failure](err); ok && changes != nil && !t.host.Check {
			return failure.Set("changed", true).Set("results", changes)
		} else if err != nil {
			return err
		}
		for _, change := range t.describe(rows) {
			if !slices.Contains(changes, change) {
				changes = append(changes, change)
			}
		}
	}
	result.Changed = changes != nil
	if result.Changed && !t.host.Check && t.work.resetModules != nil {
		if out, err := t.dnf(ctx, append([]string{"--assumeyes", "module", "reset"}, t.work.resetModules...)...); err != nil {
			return err
		} else if out.RC != 0 {
			return t.explain(out, nil)
		}
	}
	results := append(append([]string{}, t.work.notes...), changes...)
	t.report.Msg, t.report.Results = "Nothing to do", results
	if result.Changed || t.five && len(results) > 0 {
		t.report.Msg = ""
		if t.host.Check {
			t.report.Msg = "Check mode: No changes made, but would have if not in check mode"
		}
	}
	return nil
}

// transact returns the packages that changed, or would.
func (t *task) transact(ctx context.Context, next transaction) ([]row, error) {
	// dnf would record a group or a stream even when no package changes, and Ansible does not.
	hasSets := slices.ContainsFunc(next.specs, func(spec string) bool { return spec[0] == '@' })
	// `dnf5 remove` always takes dependent packages along, and the module only with allowerasing.
	sparesDependents := t.five && next.verb == "remove" && !t.AllowErasing
	if t.host.Check || hasSets || sparesDependents {
		rows, err := t.rehearse(ctx, next)
		if i := slices.IndexFunc(rows, func(r row) bool { return r.dependent }); i >= 0 && sparesDependents {
			return nil, t.failure("Depsolve Error occurred",
				"Problem: installed package "+rows[i].String()+" requires one that is to be removed. Name it too, or set allowerasing.")
		}
		if err != nil || rows == nil || t.host.Check {
			return rows, err
		}
	}
	if err := t.host.Act(module.HasWork); err != nil {
		return nil, err
	}
	if t.DownloadOnly && t.DownloadDir != "" {
		if err := os.MkdirAll(t.host.Abs(t.DownloadDir), 0o755); err != nil {
			return nil, err
		}
	}
	if err := t.memory.Installed.AwaitUnlocked(ctx, t.host, t.InstallRoot); err != nil {
		return nil, err
	}
	return t.attempt(ctx, "--assumeyes", next)
}

func (t *task) rehearse(ctx context.Context, next transaction) ([]row, error) {
	// A no would also refuse the key that signs a repository's index.
	signed := func(r repository) bool { return r.flag("repo_gpgcheck", t.config.main.flag("repo_gpgcheck", false)) }
	if slices.ContainsFunc(t.config.enabled(), signed) && t.catalog() == nil {
		if err := t.makeCache(ctx); err != nil {
			return nil, err
		}
	}
	return t.attempt(ctx, "--assumeno", next)
}

func (t *task) attempt(ctx context.Context, answer string, next transaction) ([]row, error) {
	words := []string{answer, next.verb}
	if !t.removes() {
		downloads := t.DownloadOnly && answer == "--assumeyes"
		words = slices.Concat(words,
			module.When(t.AllowErasing, "--allowerasing"), module.When(t.Security, "--security"), module.When(t.Bugfix, "--bugfix"),
			module.When(downloads, "--downloadonly"), module.When(downloads && t.DownloadDir != "", "--setopt=destdir="+t.host.Abs(t.DownloadDir)))
	}
	out, err := t.dnf(ctx, append(words, next.specs...)...)
	if err != nil {
		return nil, err
	}
	rows := parseTable(out.Stdout)
	declined := answer == "--assumeno" && strings.Contains(out.Stderr, "Operation aborted")
	if out.RC != 0 && !declined && !foundNothingToDo(next.verb, out) {
		return nil, t.explain(out, &attempted{next, rows})
	}
	if answer == "--assumeno" && !t.host.Check && rows != nil {
		return rows, nil // the real run has the last word
	}
	if t.SkipBroken && !t.five && next.verb == "install" {
		for _, spec := range unmatched(out) {
			t.notef("No package %s available.", spec)
		}
	}
	return rows, nil
}

// foundNothingToDo knows the cases that are errors only on dnf's command line.
func foundNothingToDo(verb string, out module.Outcome) bool {
	return verb != "install" && (strings.Contains(out.Stderr, "Error: No packages marked for") || strings.Contains(out.Stderr, "Error: No groups marked for"))
}
