package accounts

import (
	"context"

	"muster/internal/base/nss"
	"muster/internal/host/module"
)

type groupArgs struct {
	State     string            `arg:"state" default:"present" oneof:"absent,present"`
	Name      string            `arg:"name,required"`
	Force     bool              `arg:"force" default:"false"`
	GID       module.Opt[int64] `arg:"gid"`
	System    bool              `arg:"system" default:"false"`
	Local     bool              `arg:"local" default:"false"`
	NonUnique bool              `arg:"non_unique" default:"false"`
	GIDMin    module.Opt[int64] `arg:"gid_min"`
	GIDMax    module.Opt[int64] `arg:"gid_max"`
}

func (groupArgs) Rules() module.Rules {
	return module.Rules{If: []module.RequiredIf{{Option: "non_unique", Is: true, Needs: []string{"gid"}}}}
}

func (a groupArgs) Makes() []module.Thing {
	return module.Things(module.Group, module.When(a.State == "present", a.Name)...)
}

type groupReport struct {
	Name  string `key:"name"`
	State string `key:"state"`
	toolOutput
	System *bool  `key:"system,omitempty"`
	GID    *int64 `key:"gid,omitempty"`
}

// Group adds, renumbers or removes a group.
func Group() *module.Module { return module.Define("ansible.builtin.group", planGroup).LooksAhead() }

func planGroup(ctx context.Context, h *module.Host, a groupArgs) (module.Plan, error) {
	if err := needShadowTools(h, a.Local, "groupadd"); err != nil {
		return module.Plan{}, err
	}
	r := &groupReport{Name: a.Name, State: a.State}
	observe := func() nss.Entry {
		found := lookUp(ctx, h, "group", a.Name)
		if r.System, r.GID = nil, nil; found != nil {
			r.System, r.GID = &a.System, new(found.Number(nss.ID))
		}
		return found
	}
	change := a.change(observe())
	if change == nil {
		return module.Report(r), nil
	}
	predicted := module.Result{Changed: true}
	if change[0] == "groupmod" {
		predicted.Data = r
	}
	return module.Plan{Result: predicted, Apply: func(ctx context.Context, result *module.Result) (err error) {
		r.toolOutput, err = runTool(ctx, h, a.Name, change.on(a.Name))
		observe()
		result.Data = r
		return err
	}}, nil
}

// change returns the command that brings the group to its state, or nil.
func (a groupArgs) change(current nss.Entry) commandLine {
	var c commandLine
	switch {
	case a.State == "absent":
		c.add(current != nil, "groupdel")
		c.add(current != nil && a.Force, "-f")
		return c
	case current == nil:
		c = commandLine{"groupadd"}
		c.add(a.System, "-r")
		c.addNumber(a.GIDMin, "-K", "GID_MIN=")
		c.addNumber(a.GIDMax, "-K", "GID_MAX=")
	case a.GID.Set && a.GID.Value != current.Number(nss.ID):
		c = commandLine{"groupmod"}
	default:
		return nil
	}
	c.addNumber(a.GID, "-g", "")
	c.add(a.NonUnique, "-o")
	return c
}
