// Package galaxy installs, lists, verifies and locks roles and collections.
package galaxy

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"muster/internal/artifact"
	"muster/internal/artifact/galaxy/source"
	"muster/internal/artifact/galaxy/tree"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/config"
	"muster/internal/project/content"
	"muster/internal/project/requirements"
)

const collectionsFolder = "ansible_collections"

// Client serves one command. The caller closes it.
type Client struct {
	*source.Sources
	// Core is nil when no ansible-core is installed.
	Core *content.Core
	// Say shows a line of the command's output.
	Say       func(string)
	Verbosity int

	fetcher *artifact.Fetcher
}

// New returns a client that finds installed content as a run of playbooks in those folders would.
func New(cfg *config.Config, core *content.Core, fetching artifact.Options, o source.Options, playbookDirs ...string) (*Client, error) {
	fetcher := artifact.New(fetching)
	sources, err := source.New(cfg, fetcher, o)
	if err != nil {
		return nil, err
	}
	sources.Finder = content.New(cfg, core, append(playbookDirs, "")[0])
	for _, dir := range playbookDirs {
		sources.Finder.AddPlaybookDir(dir)
	}
	return &Client{Sources: sources, Core: core, Say: func(string) {}, fetcher: fetcher}, nil
}

// Close lets go of the store.
func (c *Client) Close() { c.fetcher.Close() }

func (c *Client) say(format string, args ...any) { c.Say(fmt.Sprintf(format, args...)) }

// Pins returns the roles and collections of a lock, which may be nil.
func Pins(lock *lockfile.Lock) []lockfile.Entry {
	if lock == nil {
		return nil
	}
	return append(lock.OfKind(store.Role), lock.OfKind(store.Collection)...)
}

func pinOf(lock *lockfile.Lock, kind store.Kind, name string) (store.Entry, bool) {
	if lock == nil {
		return store.Entry{}, false
	}
	e, found := lock.Find(store.Ref{Kind: kind, Reference: name})
	return e.Stored(), found
}

// isAt reports whether a folder holds just what an entry unpacks to.
func isAt(e store.Entry, dir string) bool {
	if dir == "" {
		return false
	}
	found, err := tree.Digest(dir, config.CacheDir())
	return err == nil && found == e.About.Content && (e.Kind == store.Role || collectionVersion(dir) == e.About.Version)
}

// collectionVersion is AnyVersion for a folder that states none.
func collectionVersion(dir string) string {
	if info, err := tree.ReadInfo(dir); err == nil {
		return info.Version
	}
	return requirements.AnyVersion
}

// roleVersion reads what an install has noted in a role's folder, if it has.
func roleVersion(dir string) (version string, noted bool) {
	data, err := requirements.Load(filepath.Join(dir, tree.InstallInfo))
	info, _ := data.(*value.Dict)
	return info.Text("version"), err == nil && info != nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// each calls work for all the items, several at a time, and returns its errors in their order.
func each[T any](ctx context.Context, items []T, work func(context.Context, T) error) []error {
	const parallel = 16
	failures := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(parallel)
	for i, item := range items {
		group.Go(func() error {
			failures[i] = work(ctx, item)
			return nil
		})
	}
	_ = group.Wait() // no call returns one
	return failures
}

// once computes each key's result a single time.
type once[K comparable, V any] struct{ results sync.Map }

func (o *once[K, V]) get(key K, compute func() (V, error)) (V, error) {
	result, _ := o.results.LoadOrStore(key, sync.OnceValues(compute))
	return result.(func() (V, error))()
}

func misfit(pos diag.Pos, lock *lockfile.Lock, asked string, pin store.Entry) error {
	return diag.Errorf(pos, "%s does not fit %s, which pins %s.", asked, lock.Path, describe(pin)).
		WithHelp("Run `muster lock` to pin what the requirements ask for now, or install with --no-lock.")
}

func describe(e store.Entry) string {
	text := e.Reference
	if e.About.Version != "" {
		text += " " + e.About.Version
	}
	if e.About.From != "" {
		text += " from " + e.About.From
	}
	return text
}
