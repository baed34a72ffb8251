package apt

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/host/filestamp"
	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/facts"
)

// Manager is apt's name in a lock file.
const Manager = "apt"

// supply runs apt's tools so that they download as the run says: by themselves, through the controller,
// or only what a lock holds. It costs nothing until a tool runs.
type supply struct {
	host *module.Host
	arch string
	// client is nil when the host fetches for itself.
	client *depot.Client
	terms  depot.Terms

	transport *transport
	// view takes the place of the host's own sources and lists. There is one under a lock, and for a survey.
	view     *view
	bypassed bool
	// surveys says that nobody is to wait long for a server.
	surveys bool
}

func openSupply(ctx context.Context, h *module.Host, db database) (*supply, error) {
	client, err := depot.Open(ctx, h)
	s := &supply{host: h, arch: db.arch, client: client}
	if client != nil {
		s.terms = client.Terms
	}
	return s, err
}

func withSupply(ctx context.Context, h *module.Host, db database, work func(*supply) error) error {
	s, err := openSupply(ctx, h, db)
	if err != nil {
		return err
	}
	defer s.close()
	return work(s)
}

func (s *supply) close() {
	if s.transport != nil {
		s.transport.close()
	}
	if s.view != nil {
		s.view.folder.Close()
	}
}

// system names the hosts that can use each other's sources.
func (s *supply) system() string {
	id, version := facts.System()
	return id + "-" + version + "-" + s.arch
}

// bypass leaves the tools to themselves until restore is called, for work that downloads nothing.
func (s *supply) bypass() (restore func()) {
	s.bypassed = true
	return func() { s.bypassed = false }
}

// run runs dpkg or one of apt's tools.
func (s *supply) run(ctx context.Context, argv ...string) (module.Outcome, error) {
	if argv[0] == "apt-cache" && (s.bypassed || s.client == nil && s.view == nil) {
		return s.askOwnCache(ctx, argv)
	}
	if err := s.host.Act("runs one of apt's tools"); err != nil {
		return module.Outcome{}, err
	}
	if s.bypassed || filepath.Base(argv[0]) == "dpkg" {
		return s.host.Run(ctx, aptCommand(argv...))
	}
	if s.terms.Held && s.view == nil {
		if _, err := s.refreshView(ctx); err != nil {
			return module.Outcome{}, err
		}
	}
	var options []string
	if s.view != nil {
		options = s.view.options()
	}
	return s.runWith(ctx, options, argv...)
}

// askOwnCache runs apt-cache, which only reads unless it finds its cache out of date and builds another.
func (s *supply) askOwnCache(ctx context.Context, argv []string) (module.Outcome, error) {
	var cache filestamp.Stamp
	cache.Add("/var/cache/apt")
	out, err := s.host.QueryInTurn(ctx, aptCommand(argv...))
	if cache.Changed() {
		err = cmp.Or(err, s.host.Act("builds apt's cache"))
	}
	return out, err
}

// runWith takes options as NAME=VALUE.
func (s *supply) runWith(ctx context.Context, options []string, argv ...string) (_ module.Outcome, err error) {
	if s.client != nil && s.transport == nil {
		if s.transport, err = startTransport(ctx, s.get, s.terms.Held); err != nil {
			return module.Outcome{}, fmt.Errorf("cannot lead apt's downloads through the controller: %w", err)
		}
	}
	if s.transport != nil {
		options = slices.Concat(options, s.transport.options)
	}
	words := argv[:1:1]
	for _, option := range options {
		words = append(words, "-o", option)
	}
	return s.host.Run(ctx, aptCommand(append(words, argv[1:]...)...))
}

func (s *supply) get(ctx context.Context, r depot.Request) (*depot.Reply, error) {
	if s.view == nil {
		return s.client.Get(ctx, r)
	}
	// Two sources may have one package, and the lock only the copy that was recorded.
	if address := s.view.addresses["sha256:"+r.SHA256]; !r.Index && address != "" && s.terms.Strict() {
		r.URL = address
	}
	return s.view.folder.Get(ctx, r)
}

// update is `apt-get update`. Under a lock, the host's own lists become the locked ones.
func (s *supply) update(ctx context.Context) (module.Outcome, error) {
	if !s.terms.Held {
		return s.runWith(ctx, nil, "apt-get", "update", "-q")
	}
	out, err := s.refreshView(ctx)
	if err != nil {
		return out, err
	}
	if slices.ContainsFunc(s.view.failed, func(r repo) bool { return !r.standsIn }) {
		out.RC = 100
		return out, nil
	}
	if err := s.view.publish(); err != nil {
		return module.Outcome{RC: 100, Stderr: "E: " + err.Error()}, nil //nolint:nilerr // the caller waits for a lock as for apt's own
	}
	return module.Outcome{Stdout: out.Stdout}, nil
}

// refreshView brings the view up to the host's sources and the lock.
func (s *supply) refreshView(ctx context.Context) (out module.Outcome, err error) {
	if err := s.host.NeedFork(); err != nil {
		return out, err
	}
	listing, err := s.client.Listing(ctx, s.system())
	if err != nil {
		return out, err
	}
	if s.view == nil {
		folder, err := s.client.Folder(ctx, Manager, listing)
		if err != nil {
			return out, err
		}
		s.view = &view{folder: folder}
	}
	if out, err = s.view.refresh(ctx, s, joinRepos(readRepos(), listing.Sources, s.terms.Adds), listing); err != nil || !s.terms.Adds {
		return out, err
	}
	if slices.ContainsFunc(s.view.failed, func(r repo) bool { return !r.standsIn }) {
		s.host.Warn("A source that cannot be read is not recorded: %s", s.view.trouble)
	}
	for _, r := range s.view.usable {
		if !r.isServed() {
			s.host.Warn("Packages from %s are not recorded, since muster cannot fetch by that protocol.", depot.WithoutLogin(r.uri))
		} else if err := s.client.Note(ctx, r.source(s.system())); err != nil {
			return out, err
		}
	}
	return out, nil
}

// hint follows the message for a package that is not available.
func (s *supply) hint() string {
	if s.view == nil || !s.terms.Held {
		return ""
	}
	text := fmt.Sprintf(" in %s. --record-lock on a connected host adds it.", s.terms.Lock)
	if s.terms.Adds && !slices.ContainsFunc(s.view.usable, func(r repo) bool { return r.recorded }) {
		text = ""
	} else if s.terms.Adds {
		text = fmt.Sprintf(" in the indexes that %s holds. `muster lock --update apt` drops those, for newer ones to be recorded.", s.terms.Lock)
	} else if s.view.usable == nil && s.view.failed == nil {
		text = fmt.Sprintf(": %s has no packages for %s. --record-lock on a connected host of that system adds them.", s.terms.Lock, s.system())
	}
	if s.view.failed != nil {
		text = cmp.Or(text, ".") + " One of its sources cannot be used: " + s.view.trouble
	}
	return text
}

// errorsOf picks apt's own complaints from its output.
func errorsOf(stderr string) string {
	var lines []string
	for line := range strings.Lines(stderr) {
		if strings.HasPrefix(line, "E: ") || strings.HasPrefix(line, "W: ") && !strings.Contains(line, "unsandboxed") {
			lines = append(lines, strings.TrimSpace(line[3:]))
		}
	}
	return strings.Join(lines, " ")
}
