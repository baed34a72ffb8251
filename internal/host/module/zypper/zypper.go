// Package zypper installs and removes packages on SUSE. Every change is the host's own zypper's.
package zypper

import (
	"context"
	"slices"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/rpm"
	"muster/internal/host/module/rpm/solv"
)

type args struct {
	Names             []string `arg:"name,required" alias:"pkg" fetch:"names"`
	State             string   `arg:"state" default:"present" oneof:"absent,installed,latest,present,removed,dist-upgrade" fetch:"decides"`
	Type              string   `arg:"type" default:"package" oneof:"package,patch,pattern,product,srcpackage,application"`
	GlobalArgs        string   `arg:"extra_args_precommand"`
	ExtraArgs         string   `arg:"extra_args"`
	DisableGPGCheck   bool     `arg:"disable_gpg_check" default:"false"`
	AutoImportKeys    bool     `arg:"auto_import_keys" default:"false"`
	DisableRecommends bool     `arg:"disable_recommends" default:"true"`
	Force             bool     `arg:"force" default:"false"`
	ForceResolution   bool     `arg:"force_resolution" default:"false"`
	UpdateCache       bool     `arg:"update_cache" alias:"refresh" default:"false"`
	OldPackage        bool     `arg:"oldpackage" default:"false"`
	AllowVendorChange bool     `arg:"allow_vendor_change" default:"false"`
	ReplaceFiles      bool     `arg:"replacefiles" default:"false"`
	CleanDeps         bool     `arg:"clean_deps" default:"false"`
	SimpleErrors      bool     `arg:"simple_errors" default:"false"`
	Quiet             bool     `arg:"quiet" default:"true"`
	SkipPostErrors    bool     `arg:"skip_post_errors" default:"false"`
}

func (a args) removes() bool { return a.State == "absent" || a.State == "removed" }

func (a args) Artifacts() []module.Artifact {
	if a.removes() {
		return nil
	}
	artifacts := download.AmongPackages("name", a.Names, true)
	for i, named := range artifacts {
		if file, ok := named.(download.File); ok {
			file.Lenient = true
			artifacts[i] = file
		}
	}
	return artifacts
}

type report struct {
	Names       []string `key:"name"`
	State       string   `key:"state"`
	UpdateCache bool     `key:"update_cache"`
	RC          int      `key:"rc"`
	Command     []string `key:"cmd,omitempty"`
	// The output is there only after a change.
	Stdout *string   `key:"stdout,omitempty"`
	Stderr *string   `key:"stderr,omitempty"`
	Diff   *prepared `key:"diff,omitempty"`
}

type prepared struct {
	Text string `key:"prepared"`
}

// call is one task on one host.
type call struct {
	args
	host     *module.Host
	database *rpm.Database
	offers   *solv.Cache
	// staged holds the path of each URL that the controller has supplied.
	staged map[string]string
}

func (a args) Makes() []module.Thing {
	return module.Things(module.Package, module.When(a.State != "absent" && a.State != "removed", a.Names...)...)
}

// Zypper is community.general.zypper.
func Zypper(database *rpm.Database) *module.Module {
	offers := new(solv.Cache)
	return module.Define("community.general.zypper", func(_ context.Context, h *module.Host, a args) (module.Plan, error) {
		a.Names = slices.DeleteFunc(a.Names, func(name string) bool { return name == "" })
		c := &call{a, h, database, offers, map[string]string{}}
		return module.Steps(nil, c.converge), nil
	}).LooksAheadIf(databaseMaySettle).Delivered(module.ByMusterIfPinned).Forked()
}

// databaseMaySettle is false for a call that needs to know what the repositories offer.
func databaseMaySettle(args *value.Dict) bool {
	return module.Lacks("state", "latest", "dist-upgrade")(args) && module.Lacks("update_cache", "true")(args)
}

func (c *call) converge(ctx context.Context, result *module.Result) error {
	if c.UpdateCache && !c.host.Check {
		if out, err := c.run(ctx, "refresh"); err != nil {
			return err
		} else if out.RC != 0 {
			return out.failure("Zypper refresh run failed.")
		}
	}
	out, err := c.transact(ctx)
	if err != nil {
		return err
	}
	r := report{Names: c.Names, State: c.State, UpdateCache: c.UpdateCache, RC: out.RC, Command: out.Command}
	if c.host.Diff {
		r.Diff = &prepared{out.summary()}
	}
	if out.RC != 0 && out.RC != needsReboot {
		failure := out.failure("Zypper run failed.").Set("changed", false)
		if r.Diff != nil {
			return failure.Set("diff", r.Diff)
		}
		return failure
	}
	if result.Changed = len(out.solvables) > 0; result.Changed {
		r.Stdout, r.Stderr = &out.Stdout, &out.Stderr
	}
	result.Data = r
	return nil
}

func (c *call) transact(ctx context.Context) (outcome, error) {
	everything := slices.Equal(c.Names, []string{"*"})
	switch {
	case everything && c.Type == "patch" && (c.State == "latest" || c.State == "dist-upgrade"):
		return c.run(ctx, "patch")
	case everything && c.State == "dist-upgrade":
		return c.run(ctx, "dist-upgrade")
	case everything && c.State == "latest":
		return c.runUnless(ctx, c.allAreNewest(ctx), "update")
	case c.State == "dist-upgrade":
		return outcome{}, module.Failf("Can not dist-upgrade specific packages.")
	case c.removes():
		return c.remove(ctx)
	}
	return c.install(ctx)
}

// install also removes the names that have a minus, in the same transaction, so that one package can replace another.
func (c *call) install(ctx context.Context) (outcome, error) {
	requests, files := parseNames(c.Names, false)
	c.OldPackage = c.OldPackage || slices.ContainsFunc(requests, request.hasVersion)
	if c.State != "latest" {
		installed, err := c.installedAmong(ctx, slices.DeleteFunc(slices.Clone(requests), request.hasVersion))
		if err != nil {
			return outcome{}, err
		}
		requests = slices.DeleteFunc(requests, func(r request) bool { return r.unwanted != slices.Contains(installed, r.name) })
	}
	if len(requests)+len(files) == 0 {
		return outcome{}, nil
	}
	remove, err := c.stage(ctx, files)
	defer remove()
	if err != nil {
		return outcome{}, err
	}
	words := append([]string{"--"}, files...)
	for _, r := range requests {
		words = append(words, r.String())
	}
	return c.runUnless(ctx, c.areMet(ctx, requests, files), "install", words...)
}

func (c *call) remove(ctx context.Context) (outcome, error) {
	requests, files := parseNames(c.Names, true)
	switch {
	case slices.ContainsFunc(requests, func(r request) bool { return !r.unwanted }):
		return outcome{}, module.Failf("Can not combine '+' prefix with state=remove/absent.")
	case len(files) > 0:
		return outcome{}, module.Failf("Can not remove via URL.")
	case c.Type == "patch":
		return outcome{}, module.Failf("Can not remove patches.")
	}
	installed, err := c.installedAmong(ctx, requests)
	var words []string
	for _, r := range requests {
		if slices.Contains(installed, r.name) {
			words = append(words, r.name+r.version)
		}
	}
	if words == nil {
		return outcome{}, err
	}
	return c.run(ctx, "remove", words...)
}
