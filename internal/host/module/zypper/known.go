package zypper

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"muster/internal/host/module/fileops"
	"muster/internal/host/module/rpm"
	"muster/internal/host/module/rpm/solv"
)

// This file answers in zypper's place, from rpm's database and zypper's cache. In any doubt it leaves the answer to zypper.

// lockFile holds the process ID of a zypper at work, and is otherwise empty.
const lockFile = "/run/zypp.pid"

// installed returns the host's packages, if zypper would look at the same ones and could do so now.
func (c *call) installed(ctx context.Context) (packages []rpm.Package, known bool) {
	steersZypper := func(variable string) bool {
		return strings.HasPrefix(variable, "ZYPP_") && !strings.HasPrefix(variable, "ZYPP_LOCK_TIMEOUT=")
	}
	if c.GlobalArgs != "" || c.ExtraArgs != "" || slices.ContainsFunc(c.host.Environ(), steersZypper) || isTransactional() {
		return nil, false
	}
	if lock, err := os.Stat(lockFile); err == nil && lock.Size() > 0 {
		return nil, false
	}
	if _, err := c.host.LookPath("zypper"); err != nil {
		return nil, false
	}
	packages, err := c.database.Installed(ctx, c.host, "/")
	return packages, err == nil
}

// installedAmong returns those of the requests' names that are installed, in any version.
func (c *call) installedAmong(ctx context.Context, requests []request) (found []string, err error) {
	if len(requests) == 0 {
		return nil, nil
	}
	var names []string
	for _, r := range requests {
		names = append(names, r.name)
	}
	switch packages, known := c.installed(ctx); {
	case known && c.Type == "package":
		return slices.DeleteFunc(names, func(name string) bool { return named(packages, name) == nil }), nil
	case known && c.Type == "pattern" && !slices.ContainsFunc(names, func(name string) bool { return !hasPattern(packages, name) }):
		return names, nil
	}
	out, err := c.run(ctx, "search", append([]string{"--match-exact", "--details", "--installed-only"}, names...)...)
	for _, s := range out.solvables {
		found = append(found, s.name)
	}
	return found, err
}

// named leaves out rpm's keys, which are no packages to zypper.
func named(packages []rpm.Package, name string) []rpm.Package {
	return rpm.Filter(packages, func(p rpm.Package) bool { return p.Name == name && name != "gpg-pubkey" })
}

func hasPattern(packages []rpm.Package, name string) bool {
	return slices.ContainsFunc(packages, func(p rpm.Package) bool {
		return slices.Contains(p.Provides, rpm.Capability{Name: "pattern()", Operator: "=", EVR: rpm.ParseEVR(name)})
	})
}

// upgradable is installed for a command that installs, which zypper refuses to anyone but root.
func (c *call) upgradable(ctx context.Context) (packages []rpm.Package, known bool) {
	if c.Type != "package" || c.Force || os.Geteuid() != 0 {
		return nil, false
	}
	return c.installed(ctx)
}

// areMet reports whether `zypper install` is sure to find nothing to do.
func (c *call) areMet(ctx context.Context, requests []request, files []string) bool {
	packages, known := c.upgradable(ctx)
	repositories := sync.OnceValues(func() ([]*solv.Repository, bool) { return c.freshRepositories() })
	return known &&
		!slices.ContainsFunc(requests, func(r request) bool { return !c.isMet(r, named(packages, r.name), repositories) }) &&
		!slices.ContainsFunc(files, func(file string) bool { return !c.hasFile(ctx, packages, c.host.Abs(c.host.Expand(file))) })
}

func (c *call) isMet(r request, installed []rpm.Package, repositories func() ([]*solv.Repository, bool)) bool {
	wanted := rpm.ParseCapability(r.name + r.version)
	if r.unwanted || len(installed) != 1 || !installed[0].Within(wanted) {
		return false
	}
	if wanted.Operator == "=" && wanted.EVR.Release != "" {
		return true
	}
	// zypper takes the best version in a range, even if another one in it is installed.
	offers, fresh := repositories()
	return fresh && !c.mayReplace(installed[0], wanted, offers)
}

func (c *call) hasFile(ctx context.Context, installed []rpm.Package, path string) bool {
	// Both tools would take a wildcard for several files.
	if c.host.Reach(path) != nil || !fileops.IsFile(path) || strings.ContainsAny(path, "*?[{% ") {
		return false
	}
	content, err := rpm.Query(ctx, c.host, "--nomanifest", "--package", path)
	if err != nil || len(content) != 1 {
		return false
	}
	same := named(installed, content[0].Name)
	return len(same) == 1 && same[0].String() == content[0].String()
}

// allAreNewest reports whether `zypper update` is sure to find nothing to do.
func (c *call) allAreNewest(ctx context.Context) bool {
	packages, known := c.upgradable(ctx)
	if !known || c.OldPackage || !c.DisableRecommends {
		return false
	}
	offers, fresh := c.freshRepositories()
	// Old kernels stay installed beside the new one.
	newest := map[string]rpm.Package{}
	for _, p := range packages {
		if other, seen := newest[p.Name+"."+p.Arch]; !seen || p.Compare(other.EVR) > 0 {
			newest[p.Name+"."+p.Arch] = p
		}
	}
	for _, p := range newest {
		if c.mayReplace(p, rpm.Capability{Name: p.Name}, offers) {
			return false
		}
	}
	return fresh
}

// mayReplace leaves aside what could hold an offer back, such as a lock, a priority or its vendor.
func (c *call) mayReplace(p rpm.Package, wanted rpm.Capability, repositories []*solv.Repository) bool {
	succeeds := func(offer rpm.Package) bool {
		order := offer.Compare(p.EVR)
		return offer.Within(wanted) && (order > 0 || order < 0 && c.OldPackage)
	}
	return slices.ContainsFunc(repositories, func(r *solv.Repository) bool {
		return slices.ContainsFunc(r.Named(p.Name), succeeds) || r.Obsoleting(p) != nil
	})
}
