package dnf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/download"
	"muster/internal/host/module/facts"
	"muster/internal/host/module/rpm"
)

// Manager is the name of dnf, in either release, in a lock file.
const Manager = "dnf"

// supply gives dnf repositories and a cache apart from the host's own, which the controller fills.
// dnf still checks every signature, with the host's keys.
type supply struct {
	// client is nil in a survey of the host's own repositories.
	client  *depot.Client
	terms   depot.Terms
	system  string
	listing depot.Listing
	folder  *depot.Folder
	gateway *depot.Gateway

	routes []*route
	// unwanted are declared where dnf always looks.
	unwanted []string
	// checked says that dnf has looked at the repositories during this call.
	checked bool
	// surveys says that dnf is to leave no trace, and trustsIndexes that their keys may be yet to come.
	surveys, trustsIndexes bool
}

// openSupply leaves the task without one if the host fetches for itself.
func (t *task) openSupply(ctx context.Context) error {
	client, err := depot.Open(ctx, t.host)
	if err != nil || client == nil || t.CacheOnly && !client.Held {
		return err
	}
	s, err := t.newSupply(ctx, client)
	if err == nil {
		s.folder, err = client.Folder(ctx, Manager+map[bool]string{true: "5"}[t.five], s.listing)
	}
	if err != nil {
		return err
	}
	t.supply, t.CacheOnly = s, false
	return s.takeOver(t)
}

func (t *task) newSupply(ctx context.Context, client *depot.Client) (s *supply, err error) {
	id, version := facts.System()
	// The releases within a major one share their repositories.
	major, _, _ := strings.Cut(version, ".")
	s = &supply{client: client, system: id + "-" + major + "-" + t.config.variables["basearch"]}
	if client != nil {
		s.terms = client.Terms
		s.listing, err = client.Listing(ctx, s.system)
	}
	return s, err
}

func (s *supply) close() {
	if s == nil {
		return
	}
	if s.gateway != nil {
		s.gateway.Close()
	}
	s.folder.Close()
}

func (s *supply) path(name string) string { return filepath.Join(s.folder.Path, name) }

// takeOver puts its own repositories and cache in the task's configuration.
func (s *supply) takeOver(t *task) error {
	c := &t.config
	s.routes, s.unwanted = t.routes(s), nil
	for _, r := range c.repos {
		if r.file == c.path && !slices.ContainsFunc(s.routes, func(wanted *route) bool { return wanted.id == r.id }) {
			s.unwanted = append(s.unwanted, r.id)
		}
	}
	c.repos, c.folders = nil, []string{s.path("repos")}
	c.main["cachedir"] = s.path("cache")
	file := s.path("repos/muster.repo")
	var text strings.Builder
	for _, r := range s.routes {
		given := repository{id: r.id, file: file, enabled: true, options: s.optionsFor(r, t.InstallRoot)}
		c.repos = append(c.repos, given)
		fmt.Fprintf(&text, "[%s]\n", r.id)
		for _, name := range slices.Sorted(maps.Keys(given.options)) {
			fmt.Fprintf(&text, "%s=%s\n", name, strings.ReplaceAll(given.options[name], "\n", " "))
		}
	}
	// dnf takes a newer file for a changed one.
	if old, err := os.ReadFile(file); err == nil && string(old) == text.String() {
		return nil
	}
	return errors.Join(os.MkdirAll(s.path("repos"), 0o700), os.WriteFile(file, []byte(text.String()), 0o600))
}

func (s *supply) optionsFor(r *route, root string) options {
	o := maps.Clone(r.options)
	// `dnf clean` does not know of this cache, so what no lock holds is checked in each call.
	if o["enabled"], o["metadata_expire"] = "1", "0"; s.terms.Held && root == "/" || s.surveys {
		o["metadata_expire"] = "-1"
	}
	if s.surveys {
		o["gpgcheck"], o["pkg_gpgcheck"] = "0", "0" // it installs nothing
	}
	if s.trustsIndexes {
		o["repo_gpgcheck"] = "0"
	}
	if !r.served {
		if s.client != nil {
			o["proxy"] = r.access.Proxy // the main one is the gateway
		}
		return o
	}
	maps.DeleteFunc(o, func(name, _ string) bool {
		return slices.Contains([]string{"metalink", "mirrorlist", "username", "password"}, name) || strings.HasPrefix(name, "proxy") || strings.HasPrefix(name, "ssl")
	})
	o["baseurl"], o["deltarpm"] = r.alias(), "0"
	if keys := r.list("gpgkey"); keys != nil {
		for i, key := range keys {
			// The lock knows a key by its hidden address too.
			if download.IsHTTP(key) || strings.HasPrefix(key, depot.HiddenPrefix) {
				keys[i] = r.keyAlias(i)
			}
		}
		o["gpgkey"] = strings.Join(keys, " ")
	}
	if s.terms.Strict() {
		// dnf is to choose among the locked packages. An empty list would let all through.
		only, locked := r.list("includepkgs"), []string{"muster-nothing"}
		for _, listed := range s.listing.Packages {
			if p := packageOf(listed); p.Name != "" && (only == nil || isAmong(p, only)) {
				locked = append(locked, p.String())
			}
		}
		o["includepkgs"] = strings.Join(locked, " ")
	}
	return o
}

func packageOf(l depot.Listed) rpm.Package {
	return rpm.Package{Name: l.Name, EVR: rpm.ParseEVR(l.Version), Arch: l.Arch}
}

// settings returns dnf's options. They repeat what dnf.conf or an override could otherwise undo.
func (s *supply) settings(ctx context.Context, five bool) (words []string, err error) {
	if s.gateway == nil && s.client != nil {
		if s.gateway, err = depot.Serve(ctx, s.answer); err != nil {
			return nil, fmt.Errorf("cannot lead dnf's downloads through the controller: %w", err)
		}
	}
	set := slices.Concat([]string{"reposdir=" + s.path("repos"), "cachedir=" + s.path("cache"), "zchunk=0"}, module.When(five, "system_cachedir="+s.path("cache")))
	set = append(set, module.When(s.surveys, "logdir="+s.path("log"))...)
	if s.gateway != nil {
		// A proxy keeps the address, by which dnf names its cache, the same from call to call.
		set = append(set, "proxy=http://"+s.gateway.Address)
	}
	for _, id := range s.unwanted {
		set = append(set, id+".enabled=0")
	}
	for _, r := range s.routes {
		if set = append(set, r.id+".enabled=1"); r.served {
			set = append(set, r.id+".baseurl="+r.alias(), r.id+".metalink=", r.id+".mirrorlist=", r.id+".proxy=http://"+s.gateway.Address)
		}
	}
	for _, option := range set {
		words = append(words, "--setopt="+option)
	}
	return words, nil
}

func (s *supply) answer(request *http.Request) (*depot.Reply, error) {
	address := request.URL.String()
	for _, r := range s.routes {
		if path, ok := strings.CutPrefix(address, r.alias()); ok {
			return r.get(request.Context(), path)
		}
	}
	if request.Method == http.MethodConnect {
		return nil, fmt.Errorf("a repository's index sends dnf to %s, which muster cannot follow", request.Host)
	}
	return s.folder.Get(request.Context(), depot.Request{URL: address})
}

// restore puts the repositories' own addresses back in dnf's output.
func (s *supply) restore(out *module.Outcome) {
	for _, r := range s.routes {
		var pairs []string
		for i, key := range r.list("gpgkey") {
			pairs = append(pairs, r.keyAlias(i), depot.WithoutLogin(key))
		}
		own := strings.NewReplacer(append(pairs, r.alias(), cmp.Or(r.recordedAt, r.address)+"/")...)
		out.Stdout, out.Stderr = own.Replace(out.Stdout), own.Replace(out.Stderr)
	}
}

// explain adds to a failure what dnf could not know.
func (s *supply) explain(err error) error {
	failure, ok := errors.AsType[*module.Failure](err)
	if s == nil || !ok {
		return err
	}
	if cause := s.trouble(); cause != "" {
		return failure.Because(cause)
	}
	return err
}

func (s *supply) trouble() string {
	switch {
	case s.gateway != nil && s.gateway.Failures() != nil:
		return strings.Join(s.gateway.Failures(), "\n")
	case !s.terms.Strict():
		return ""
	case len(s.listing.Sources) == 0:
		return fmt.Sprintf("%s has no packages for %s. --record-lock on a connected host of that system adds them.", s.terms.Lock, s.system)
	}
	return fmt.Sprintf("Only the packages in %s are available. --record-lock on a connected host adds more.", s.terms.Lock)
}
