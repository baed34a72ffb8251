// Package source brings the archive of a role or a collection into the store, from wherever it is published.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"muster/internal/artifact"
	"muster/internal/artifact/galaxy/hub"
	"muster/internal/artifact/galaxy/tree"
	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/host/module/download"
	"muster/internal/project/config"
	"muster/internal/project/content"
	"muster/internal/project/requirements"
)

// Installed is the Via of content that was taken from the folder where it was installed.
const Installed = "installed"

const parallelFetches = 8

// Unsupported names what only ansible-galaxy can do.
type Unsupported struct{ What string }

func (u Unsupported) Error() string { return "muster does not have " + u.What }

// AsUnsupported finds out whether that is the cause of err.
func AsUnsupported(err error) (Unsupported, bool) {
	for _, cause := range []error{tree.ErrDirectives, hub.ErrOlderAPI} {
		if errors.Is(err, cause) {
			return Unsupported{cause.Error()}, true
		}
	}
	return errors.AsType[Unsupported](err)
}

// Options are those of the command line, which win over the settings.
type Options struct {
	// Server is an address, or a name from server_list.
	Server, Token string
	IgnoreCerts   bool
	Timeout       int
	// Offline asks no Galaxy server.
	Offline bool
	// Interactive runs one git at a time, since each may ask for a password.
	Interactive bool
	Warn        diag.Warner
}

// Sources is safe for concurrent use.
type Sources struct {
	Options
	Config   *config.Config
	Settings config.Galaxy
	// Servers are those to ask, in order.
	Servers []*hub.Server
	// Known holds addresses as the user wrote them, which have the logins that a lock file leaves out.
	Known []string
	// Finder finds the content that is pinned as Installed.
	Finder *content.Finder

	fetcher   *artifact.Fetcher
	slots     chan struct{}
	asking    sync.Mutex
	unpacking turns

	mu     sync.Mutex
	others []*hub.Server
}

// New reads the settings, and asks nobody yet.
func New(cfg *config.Config, fetcher *artifact.Fetcher, o Options) (*Sources, error) {
	settings, listed, err := cfg.Galaxy()
	if err != nil {
		return nil, err
	}
	settings.IgnoreCerts, settings.Timeout = settings.IgnoreCerts || o.IgnoreCerts, cmp.Or(o.Timeout, settings.Timeout)
	s := &Sources{Options: o, Config: cfg, Settings: settings, fetcher: fetcher, slots: make(chan struct{}, parallelFetches)}
	for _, server := range listed {
		server.ValidateCerts, server.Timeout = server.ValidateCerts && !o.IgnoreCerts, cmp.Or(o.Timeout, server.Timeout)
		s.others = append(s.others, hub.New(server))
		if o.Server == "" || o.Server == server.Name {
			s.Servers = append(s.Servers, s.others[len(s.others)-1])
		}
	}
	if len(s.Servers) == 0 {
		s.Servers = []*hub.Server{s.newServer(cmp.Or(o.Server, settings.Server), cmp.Or(o.Token, tokenIn(settings.TokenPath)))}
	} else if o.Token != "" {
		o.Warn.Report(diag.Warning{Msg: "--token is not sent to the servers of server_list.", Help: "Set `token` in the server's section, or give its URL in --server."})
	}
	return s, nil
}

// tokenIn returns "" for a file that cannot be read. Its error could quote the token.
func tokenIn(path string) string {
	data, _ := requirements.Load(path)
	file, _ := data.(*value.Dict)
	return file.Text("token")
}

func (s *Sources) newServer(address, token string) *hub.Server {
	return hub.New(config.GalaxyServer{URL: address, Token: token, ValidateCerts: !s.Settings.IgnoreCerts, Timeout: s.Settings.Timeout})
}

// Server returns the one that a `source` or a lock file names. One that the settings lack gets no token.
func (s *Sources) Server(source string) *hub.Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, server := range slices.Concat(s.Servers, s.others) {
		if server.URL == source || server.Is(source) && hub.Public(source) == source {
			return server
		}
	}
	s.others = append(s.others, s.newServer(source, ""))
	return s.others[len(s.others)-1]
}

// Learn adds to Known.
func (s *Sources) Learn(list requirements.List) {
	for _, r := range list.Roles {
		s.Known = append(s.Known, r.Src)
	}
	for _, c := range list.Collections {
		s.Known = append(s.Known, c.Source)
	}
}

// Store returns the store, or the bundle.
func (s *Sources) Store() (*store.Store, error) { return s.fetcher.Store() }

// sink is a store's writer that a download can start anew.
type sink struct{ *store.Writer }

func (s sink) Restart(int64) error { return s.Reset() }

// take stores what fill writes. If want is set, any other content is refused.
func (s *Sources) take(e store.Entry, want string, fill func(sink) error) (store.Entry, error) {
	kept, err := s.Store()
	if err != nil {
		return e, err
	}
	w, err := kept.NewWriter()
	if errors.Is(err, store.ErrReadOnly) {
		return e, fmt.Errorf("it is not in the bundle %s", kept.Path())
	} else if err != nil {
		return e, err
	}
	defer w.Close()
	if err := fill(sink{w}); err != nil {
		return e, err
	}
	if e.Digest, e.Size = w.Digest(), w.Size(); want != "" && e.Digest != want {
		return e, &Changed{want, e.Digest}
	}
	return e, w.Commit()
}

// Changed says that a source gave other bytes than a server or a lock file said it would.
type Changed struct{ Want, Found string }

func (c *Changed) Error() string {
	return fmt.Sprintf("its digest must be %s, but is %s", c.Want, c.Found)
}

// stored completes an entry whose content the store has, undamaged.
func (s *Sources) stored(e store.Entry) (store.Entry, bool) {
	kept, err := s.Store()
	if err != nil || e.Digest == "" {
		return e, false
	}
	content, size, err := kept.Open(e.Digest)
	if err == nil {
		content.Close()
		e.Size = size
	}
	return e, err == nil
}

func (s *Sources) download(ctx context.Context, e store.Entry, request download.Request) (store.Entry, error) {
	s.slots <- struct{}{}
	defer func() { <-s.slots }()
	// The digest is of the archive, even where a server calls its compression an encoding.
	request.Decompress = false
	return s.take(e, e.Digest, func(w sink) error {
		if _, err := (web.Client{}).Download(ctx, request, web.Copy{}, w); err != nil {
			return fmt.Errorf("cannot download %s: %w", hub.Public(request.URL), err)
		}
		return nil
	})
}

func (s *Sources) anonymous(address string) download.Request {
	request := download.Get(address, !s.Settings.IgnoreCerts)
	request.Timeout = time.Duration(s.Settings.Timeout) * time.Second
	return request
}

// archive takes a file by its URL or its path.
func (s *Sources) archive(ctx context.Context, e store.Entry, place string) (store.Entry, error) {
	if web.IsWeb(place) {
		return s.download(ctx, e, s.anonymous(place))
	}
	return s.take(e, e.Digest, func(w sink) error { return tree.CopyFile(w, s.path(place)) })
}

// Opener reads an entry's archive, which has been fetched.
func (s *Sources) Opener(e store.Entry) tree.Opener {
	return func() (io.ReadCloser, error) {
		kept, err := s.Store()
		if err != nil {
			return nil, err
		}
		content, _, err := kept.Open(e.Digest)
		return content, err
	}
}

// Unpack makes the folder of an entry that has been fetched, and returns the entry with that folder's digest.
func (s *Sources) Unpack(ctx context.Context, e store.Entry, dir string) (store.Entry, error) {
	unpack := tree.UnpackCollection
	if e.About.Via == Installed {
		unpack = tree.UnpackCopy
	} else if e.Kind == store.Role {
		unpack = tree.UnpackRole
	}
	s.unpacking.take(e.Size)
	found, err := unpack(ctx, s.Opener(e), dir)
	s.unpacking.end()
	if err != nil {
		return e, Refused(e, err)
	} else if pinned := e.About.Content; pinned != "" && pinned != found {
		return e, Refused(e, fmt.Errorf("its files are locked to %s, but are %s", pinned, found))
	}
	e.About.Content = found
	return e, nil
}

// Refused words a fault of an archive's.
func Refused(e store.Entry, err error) error {
	return diag.Errorf(diag.Pos{}, "the archive from %s cannot be installed: %w", cmp.Or(e.About.From, "the store"), err)
}

// Remember lists an entry that has been unpacked, so that a later `muster lock` knows where that folder came from.
func (s *Sources) Remember(e store.Entry) error {
	kept, err := s.Store()
	if err != nil {
		return err
	}
	if listed, found, _ := kept.Find(e.Ref, func(old store.Entry) bool { return old.Digest == e.Digest && old.About == e.About }); found {
		kept.Touch(listed)
		return nil
	}
	return kept.Add(e)
}

// Remembered returns the newest entry of this user's that is wanted.
func (s *Sources) Remembered(ref store.Ref, wanted func(store.Entry) bool) (store.Entry, bool) {
	kept, err := s.Store()
	if err != nil {
		return store.Entry{}, false
	}
	e, found, _ := kept.Find(ref, func(e store.Entry) bool { return !e.Hearsay && wanted(e) }) // without an index, the source is asked
	return e, found
}
