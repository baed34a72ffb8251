package apt

import (
	"context"
	"fmt"
	"strings"

	"muster/internal/host/module"
)

type selectionArgs struct {
	Name      string `arg:"name,required"`
	Selection string `arg:"selection,required" oneof:"install,hold,deinstall,purge"`
}

type selectionReport struct {
	Before string `key:"before"`
	After  string `key:"after"`
}

// Selections holds a package, or gives it another of dpkg's selections.
func Selections() *module.Module {
	return module.Define("ansible.builtin.dpkg_selections", planSelection).LooksAhead().Forked()
}

func planSelection(_ context.Context, h *module.Host, a selectionArgs) (module.Plan, error) {
	if parseSpec(a.Name).isPattern() {
		return module.Plan{}, module.UsePython("a wildcard in a package's name")
	}
	db, err := readDatabase()
	if err != nil {
		return module.Plan{}, err
	}
	current, _, _ := strings.Cut(db.find(a.Name).field("Status"), " ")
	if current == "" {
		return module.Plan{}, fmt.Errorf("Failed to find package '%s' to perform selection '%s'.", a.Name, a.Selection)
	}
	plan := module.Report(selectionReport{Before: current, After: a.Selection})
	if plan.Result.Changed = current != a.Selection; plan.Result.Changed {
		plan.Apply = func(ctx context.Context, _ *module.Result) error {
			set := aptCommand("dpkg", "--set-selections")
			set.Stdin = strings.NewReader(a.Name + " " + a.Selection + "\n")
			_, err := h.MustRun(ctx, set)
			return err
		}
	}
	return plan, nil
}
