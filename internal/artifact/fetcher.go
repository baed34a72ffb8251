// Package artifact fetches each file and image once, for any number of hosts.
//
// Every fetch goes through Fetcher.Resolve, which turns a Ref into a digest. That is where a lock file pins or
// refuses it, where a bundle answers in the origin's place, and where it is recorded.
package artifact

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"

	"muster/internal/artifact/origin"
	"muster/internal/artifact/registry"
	"muster/internal/artifact/store"
	"muster/internal/base/credential"
	"muster/internal/project/config"
)

// Pins decide what references resolve to, as a lock file does. Any goroutine may call them.
type Pins interface {
	// Pin returns the digest that ref has to resolve to, or "" to leave that to its origin. An error refuses it.
	Pin(ref store.Ref) (digest string, err error)
	// Record hears what a reference resolved to, once for each host that asks.
	Record(store.Entry)
}

// Options set a Fetcher up. Only Dir is needed.
type Options struct {
	// Dir is the store's folder, which is made when it is first needed.
	Dir        string
	Registries registry.Settings
	Patience   origin.Patience
	// Bundle, when set, is the only source: no request is made, and Dir is not used.
	Bundle *store.Store
	Pins   Pins
	// Locking says that the pins are being added to. They know a URL without its login, so each login has to
	// show that it gets the same bytes.
	Locking bool
	// Settings has the servers of roles and collections. It may be nil.
	Settings *config.Config
	// Observer may be nil.
	Observer Observer
}

// OptionsFrom returns the options that the settings give.
func OptionsFrom(c *config.Config) Options {
	m := c.Muster
	return Options{Dir: cmp.Or(m.StoreDir, filepath.Join(config.CacheDir(), "artifacts")), Registries: registry.SettingsFrom(m), Settings: c}
}

// Fetcher serves one run. It is safe for concurrent use, and costs nothing until it is used.
type Fetcher struct {
	options Options
	flights flights

	mu      sync.Mutex
	store   *store.Store
	clients map[string]*registry.Client
	used    map[usage]bool

	fetched, sent atomic.Int64
}

// New returns a Fetcher, which the caller closes.
func New(options Options) *Fetcher {
	return &Fetcher{options: options, clients: map[string]*registry.Client{}, used: map[usage]bool{}}
}

// Close stops the downloads that nobody waits for, and lets go of the store. It leaves a Bundle open.
func (f *Fetcher) Close() {
	f.flights.wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.store != nil {
		f.store.Close()
	}
}

// Store returns the bundle, or else the store, which it opens on the first call.
func (f *Fetcher) Store() (s *store.Store, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.options.Bundle != nil {
		return f.options.Bundle, nil
	}
	if f.store == nil {
		f.store, err = store.Open(f.options.Dir)
	}
	return f.store, err
}

// Pinned reports whether a lock file or a bundle has to see every artifact, so that no host may fetch its own.
func (f *Fetcher) Pinned() bool { return f.options.Pins != nil || f.options.Bundle != nil }

// Settings returns those of the options.
func (f *Fetcher) Settings() *config.Config { return f.options.Settings }

// Bundled reports whether a bundle is the only source.
func (f *Fetcher) Bundled() bool { return f.options.Bundle != nil }

// Locks reports whether a lock file or a bundle says what ref has to be.
func (f *Fetcher) Locks(ref store.Ref) bool {
	if f.options.Bundle != nil {
		_, found, _ := f.options.Bundle.Find(ref, func(store.Entry) bool { return true }) // its index was read when it was opened
		if found {
			return true
		}
	}
	pin, err := f.pin(ref)
	return err == nil && pin != ""
}

// Bytes returns how much has come from origins, and how much has gone to hosts.
func (f *Fetcher) Bytes() (fetched, sent int64) { return f.fetched.Load(), f.sent.Load() }

// Use says who asks for an artifact. The zero value is the controller itself.
type Use struct {
	// Host receives the artifact, and Asker is the host whose task it is. They differ under delegate_to.
	Host, Asker string
	// Task is any comparable value. The hosts of one task share one request, and its failure too.
	// A host that asks again, as `until` makes it, causes a new one.
	Task any
	// Hidden keeps the reference out of events, for no_log.
	Hidden bool
	// OnlyLooks keeps what is found out of the lock file and the events.
	OnlyLooks bool
	// Mask removes the run's secrets from text. It may be nil.
	Mask  func(string) string
	Route origin.Route
	// Unpinned is for what only leads to artifacts, such as a list of mirrors. The pins neither hold it nor hear of it.
	Unpinned bool
}

// private reports whether a secret may be in a reference, where none is expected. An image's name is no secret
// under no_log, which such a task has for its login.
func (u Use) private(ref store.Ref) bool {
	// What looks like a credential is taken out anyway.
	return u.Hidden && ref.Kind != store.Image || u.shown(ref.Reference) != credential.MaskURL(ref.Reference)
}

// Private is private, for a Source in another package.
func (u Use) Private(ref store.Ref) bool { return u.private(ref) }

// shown returns a reference as events have it.
func (u Use) shown(reference string) string {
	if reference = credential.MaskURL(reference); u.Mask != nil {
		return u.Mask(reference)
	}
	return reference
}

// Error names the artifact that could not be had. What it wraps may be an *origin.Error or a *store.DamagedError.
type Error struct {
	Ref store.Ref
	Err error
}

func (e *Error) Error() string { return fmt.Sprintf("cannot fetch %s: %v", e.Ref, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Source finds an artifact in the store or at its origin. pin is "" or the digest that it has to have.
type Source func(ctx context.Context, s *store.Store, pin string) (store.Entry, error)

// Resolve is the one way from a reference to a digest. details tells apart requests that may not share an answer.
func (f *Fetcher) Resolve(ctx context.Context, use Use, ref store.Ref, details string, find Source) (store.Entry, error) {
	entry, err := share(ctx, &f.flights, flightKey{use.Task, ref, use.Route.Host + "\x00" + details}, use.Asker,
		func(ctx context.Context) (store.Entry, error) {
			pin, err := f.pin(ref)
			if use.Unpinned {
				pin = ""
			} else if err != nil {
				return store.Entry{}, err
			}
			s, err := f.Store()
			if err != nil {
				return store.Entry{}, err
			}
			entry, err := f.orBundle(ref, find)(ctx, s, pin)
			if err == nil && pin != "" && entry.Digest != pin {
				err = mismatch("it is locked to %s, but is %s", pin, entry.Digest)
			}
			if entry.Private = use.private(ref); entry.Private {
				err = cmp.Or(err, s.Conceal(ref))
			}
			s.Touch(entry)
			return entry, err
		})
	if err != nil {
		return store.Entry{}, &Error{ref, err}
	} else if use.OnlyLooks {
		return entry, nil
	}
	if f.options.Pins != nil && !use.Unpinned {
		f.options.Pins.Record(entry)
	}
	f.announce(use, entry)
	return entry, nil
}

func (f *Fetcher) pin(ref store.Ref) (string, error) {
	if f.options.Pins == nil {
		return "", nil
	}
	return f.options.Pins.Pin(ref)
}

func (f *Fetcher) orBundle(ref store.Ref, find Source) Source {
	if f.options.Bundle == nil {
		return find
	}
	return func(_ context.Context, bundle *store.Store, _ string) (store.Entry, error) {
		entry, found, err := bundle.Find(ref, func(store.Entry) bool { return true })
		if err == nil && !found {
			err = fmt.Errorf("it is not in the bundle %s", bundle.Path())
		}
		return entry, err
	}
}

func mismatch(format string, args ...any) error {
	return &origin.Error{Problem: origin.Mismatch, Err: fmt.Errorf(format, args...)}
}

type usage struct {
	ref          store.Ref
	digest, host string
}

func (f *Fetcher) announce(use Use, e store.Entry) {
	key := usage{e.Ref, e.Digest, use.Host}
	f.mu.Lock()
	known := f.used[key]
	f.used[key] = true
	f.mu.Unlock()
	if !known && !use.Hidden && e.Kind != store.Index && use.Host != "" && f.options.Observer != nil {
		f.options.Observer.Used(Used{Reference: use.shown(e.Reference), Platform: e.Platform, Digest: e.Digest, Size: e.Size, Hosts: []string{use.Host}})
	}
}
