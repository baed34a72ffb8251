package dnf

import (
	"context"
	"maps"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/download"
	"muster/internal/host/module/rpm"
)

// record has the lock list the packages that the task names, those that have changed since before, and all that they need.
// What this host had already, the next may lack.
func (t *task) record(ctx context.Context, before []rpm.Package) error {
	s := t.supply
	if s == nil || !s.terms.Adds || t.host.Check || t.removes() || t.List != "" {
		return nil
	}
	installed, err := t.memory.Installed.Installed(ctx, t.host, t.InstallRoot)
	if err != nil {
		return err
	}
	roots, err := t.roots(ctx, before, installed)
	if err != nil {
		return err
	}
	needed, err := t.closure(ctx, installed, roots)
	if err != nil {
		return err
	}
	listing, err := s.client.Listing(ctx, s.system)
	if err != nil {
		return err
	}
	for _, listed := range listing.Packages {
		delete(needed, packageOf(listed).String())
	}
	requests, err := t.requestsFor(ctx, needed)
	if err != nil {
		return err
	}
	for _, r := range s.routes {
		if !r.served {
			t.host.Warn("Packages from %s are not recorded, since muster cannot fetch by that protocol.", r.address)
		} else if _, err := r.resolve(ctx); err == nil {
			r.recordKeys(ctx)
		}
	}
	return s.client.RecordOrWarn(ctx, requests)
}

// recordKeys is for the hosts that have not imported them yet.
func (r *route) recordKeys(ctx context.Context) {
	for _, key := range r.list("gpgkey") {
		if download.IsHTTP(key) {
			_ = r.supply.client.Record(ctx, []depot.Request{r.request(key, true)}) // dnf fails if it does need a key that has gone
		}
	}
}

func (t *task) roots(ctx context.Context, before, installed []rpm.Package) ([]rpm.Package, error) {
	had := map[string]bool{}
	for _, p := range before {
		had[p.String()] = true
	}
	roots := slices.Concat(t.work.members, rpm.Filter(installed, func(p rpm.Package) bool { return !had[p.String()] && !isAmong(p, t.config.excluded) }))
	for _, spec := range slices.Concat(t.Names, module.When(t.addBindings, bindings)) {
		if spec == "*" && t.latest() {
			continue
		}
		found, _ := rpm.Select(installed, spec)
		if found == nil {
			found = t.meeting(ctx, installed, spec)
		}
		// A newer version has been left in the place of the one that the task names.
		if found == nil && !t.UpdateOnly && !isFile(spec) && spec[0] != '@' && len(t.config.repos) > 0 {
			offers, err := t.offered(ctx, spec)
			if err != nil {
				return nil, err
			} else if offers != nil {
				found = append(found, slices.MaxFunc(offers, func(a, b rpm.Package) int { return a.Compare(b.EVR) }))
			}
		}
		roots = append(roots, found...)
	}
	return roots, nil
}

// meeting returns the installed packages that provide a capability or have a file.
func (t *task) meeting(ctx context.Context, installed []rpm.Package, requirement string) []rpm.Package {
	found := rpm.Providers(installed, requirement)
	if found == nil && requirement[0] == '/' {
		found, _ = rpm.Query(ctx, t.host, "--root", t.InstallRoot, "--whatprovides", requirement) // rpm fails for a file that no package has
	}
	return found
}

// closure returns some packages, and the installed ones that they require or recommend, by their full names.
func (t *task) closure(ctx context.Context, installed, roots []rpm.Package) (map[string]rpm.Package, error) {
	found := map[string]rpm.Package{}
	if len(roots) == 0 {
		return found, nil
	}
	needs, err := rpm.Needs(ctx, t.host, t.InstallRoot)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for queue := roots; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		if _, known := found[p.String()]; known || p.Name == "gpg-pubkey" {
			continue
		}
		found[p.String()] = p
		for _, name := range needs[p.Name] {
			if !seen[name] {
				seen[name], queue = true, append(queue, t.meeting(ctx, installed, name)...)
			}
		}
	}
	return found, nil
}

// requestsFor asks for the installed version of each package, or where no repository has that any more for the newest.
// It passes over a package that no repository has at all.
func (t *task) requestsFor(ctx context.Context, needed map[string]rpm.Package) (requests []depot.Request, err error) {
	if len(t.config.repos) == 0 {
		return nil, nil
	}
	// This also records the indexes, with the lists of files if the task names one.
	selection := module.When(slices.ContainsFunc(t.Names, isFileName) && t.five, "--setopt=optional_metadata_types=comps,updateinfo,filelists")
	if len(needed) == 0 {
		return nil, t.makeCache(ctx)
	}
	for _, p := range needed {
		selection = append(selection, p.Name+"."+p.Arch)
	}
	offers, err := t.query(ctx, append(selection, "--available")...)
	if err != nil {
		return nil, err
	}
	var chosen []string
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		p := needed[name]
		same := slices.DeleteFunc(slices.Clone(offers), func(o listed) bool { return o.Name != p.Name || o.Arch != p.Arch })
		if slices.ContainsFunc(same, func(o listed) bool { return o.Compare(p.EVR) == 0 }) {
			chosen = append(chosen, name)
		} else if len(same) > 0 {
			chosen = append(chosen, slices.MaxFunc(same, func(a, b listed) int { return a.Compare(b.EVR) }).String())
		}
	}
	if chosen == nil {
		return nil, nil
	}
	return t.locate(ctx, chosen)
}

func isFileName(spec string) bool { return spec[0] == '/' && !isFile(spec) }

func (t *task) locate(ctx context.Context, packages []string) (requests []depot.Request, err error) {
	own, err := t.supply.settings(ctx, t.five)
	if err != nil {
		return nil, err
	}
	// The aliases are to stay in the output, since they say which repository each address belongs to.
	argv := slices.Concat([]string{t.program}, t.settings(), own, []string{"--assumeyes", "repoquery", "--available", "--location"}, packages)
	out, err := t.host.MustRun(ctx, module.Command{Argv: argv})
	for address := range strings.FieldsSeq(out.Stdout) {
		for _, r := range t.supply.routes {
			if path, ok := strings.CutPrefix(address, r.alias()); ok && r.served {
				mirrors, err := r.resolve(ctx)
				if err != nil {
					return nil, err
				}
				requests = append(requests, r.requestAt(mirrors[0], path))
			}
		}
	}
	return requests, err
}
