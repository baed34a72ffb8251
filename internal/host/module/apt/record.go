package apt

import (
	"context"
	"maps"
	"slices"
	"strings"

	"muster/internal/host/module/depot"
)

// record has the lock list the wanted packages, those that have changed since before, and all that they need.
// What this host had already, the next may lack.
func (s *supply) record(ctx context.Context, before database, wanted []string) error {
	if !s.terms.Adds || s.host.Check {
		return nil
	}
	db, err := readDatabase()
	if err != nil {
		return nil //nolint:nilerr // without dpkg nothing is installed
	}
	for name, p := range db.packages {
		if old := before.find(name); p.installed() && (!old.installed() || old.version() != p.version()) {
			wanted = append(wanted, name)
		}
	}
	listing, err := s.client.Listing(ctx, s.system())
	if err != nil {
		return err
	}
	needed := db.closure(wanted)
	for _, p := range listing.Packages {
		if name := db.canonical(p.Name + ":" + p.Arch); db.find(name).version() == p.Version {
			delete(needed, name)
		}
	}
	if len(needed) == 0 {
		return nil
	}
	requests, err := s.requestsFor(ctx, db, slices.Sorted(maps.Keys(needed)))
	if err != nil {
		return err
	}
	return s.client.RecordOrWarn(ctx, requests)
}

// closure returns some installed packages, and the installed ones that they depend on or recommend.
func (db database) closure(names []string) map[string]bool {
	providers := map[string][]string{}
	for name, p := range db.packages {
		for _, virtual := range relations(p.field("Provides")) {
			providers[virtual] = append(providers[virtual], name)
		}
	}
	found := map[string]bool{}
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		candidates := []string{db.canonical(queue[0])}
		if !db.find(queue[0]).installed() {
			candidates = providers[queue[0]]
		}
		for _, name := range candidates {
			if p := db.find(name); p.installed() && !found[name] {
				found[name] = true
				for _, other := range relations(p.field("Pre-Depends") + "," + p.field("Depends") + "," + p.field("Recommends")) {
					// A foreign package's libraries are foreign too.
					queue = append(queue, other, other+":"+p.field("Architecture"))
				}
			}
		}
	}
	return found
}

// relations returns the names in a field such as Depends.
func relations(field string) (names []string) {
	for relation := range strings.FieldsFuncSeq(field, func(r rune) bool { return r == ',' || r == '|' }) {
		if words := strings.FieldsFunc(relation, func(r rune) bool { return r == ' ' || r == '(' || r == ':' }); len(words) > 0 {
			names = append(names, words[0])
		}
	}
	return names
}

// requestsFor asks for the installed version of each package, or where no source has that any more for the candidate.
// It passes over a package that no source has at all.
func (s *supply) requestsFor(ctx context.Context, db database, names []string) (requests []depot.Request, err error) {
	policy, err := succeeded(s.run(ctx, append([]string{"apt-cache", "-o", "APT::Cmd::Pattern-Only=true", "policy", "--"}, names...)...))
	if err != nil {
		return nil, err
	}
	offers, chosen := parsePolicy(policy.Stdout), []string{}
	for _, name := range names {
		switch o, installed := offers[name], db.find(name).version(); {
		case o == nil:
		case o.fetchable[installed]:
			chosen = append(chosen, name+"="+installed)
		case o.fetchable[o.candidate]:
			chosen = append(chosen, name+"="+o.candidate)
		}
	}
	if len(chosen) == 0 {
		return nil, nil
	}
	config, err := succeeded(s.run(ctx, "apt-config", "dump", "--format", "Config-Item: %F=%V%n"))
	if err != nil {
		return nil, err
	}
	uris, err := succeeded(s.run(ctx, append([]string{"apt-get", "-o", "Acquire::ForceHash=SHA256", "download", "--print-uris", "--"}, chosen...)...))
	settings := parseSettings(config.Stdout)
	// Each line is 'URI' FILE SIZE SHA256:HEX.
	for line := range strings.Lines(uris.Stdout) {
		uri, rest, _ := strings.Cut(strings.TrimPrefix(line, "'"), "' ")
		if words := strings.Fields(rest); len(words) >= 2 && (repo{uri: uri}).isServed() {
			_, sum, _ := strings.Cut(words[len(words)-1], "SHA256:")
			requests = append(requests, settings.request(uri, words[0], sum))
		}
	}
	return requests, err
}
