package artifacts

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"muster/internal/artifact"
	"muster/internal/artifact/store"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/run/action"
)

// stage puts files on a host for the length of a task, in the place of what a Python module's options name.
type stage struct {
	removals []func()
	// swaps holds each file's path, and then what it stands for.
	swaps []string
}

func (s *stage) put(ctx context.Context, t *action.Task, written string, content io.Reader) (string, error) {
	session, err := t.Session(ctx)
	if err != nil {
		return "", err
	}
	dir, remove, err := session.TempDir(ctx)
	if err != nil {
		return "", err
	}
	file := path.Join(dir, "staged")
	// A background job outlasts the task, and the folder goes when the connection ends.
	if s.swaps = append(s.swaps, file, written); t.Async == nil {
		s.removals = append(s.removals, remove)
	}
	return file, session.Put(ctx, file, content)
}

func (s *stage) clear() {
	for _, remove := range s.removals {
		remove()
	}
}

// restore has a result name what the task has named.
func (s *stage) restore(result *value.Dict) *value.Dict {
	if s.swaps == nil {
		return result
	}
	swap := strings.NewReplacer(s.swaps...)
	return value.MapStrings(result, func(text value.Str) value.Str {
		text.S = swap.Replace(text.S)
		return text
	}).(*value.Dict)
}

// fetchNamed brings what a Python module would download into the store, or returns false if it is left to the host.
func fetchNamed(ctx context.Context, t *action.Task, named download.File) (entry store.Entry, use artifact.Use, served bool, err error) {
	address, invalid := url.Parse(named.URL)
	if invalid != nil || LeftToHost(t.Pins, named) {
		return entry, use, false, nil //nolint:nilerr // the module reports it in its own words
	}
	if use, served, err = central(t, address.Host, ""); served {
		entry, err = t.Artifacts.File(ctx, use, FileOf(named).FileRequest)
	}
	return entry, use, served, err
}

// aptKey gives apt_key a file in the place of its URL.
func (s *stage) aptKey(ctx context.Context, t *action.Task, key download.File) error {
	entry, use, served, err := fetchNamed(ctx, t, key)
	if !served {
		return err
	}
	if err != nil && key.Unless.Succeeds != "" {
		// With an ID, the module asks for no key that the host has.
		if _, absent := (HostFiles{Task: t}).run(ctx, key.Unless.Succeeds, "/"); absent == nil {
			return nil
		}
	}
	if err != nil {
		return module.Failf("Failed to download key at %s: %w", key.URL, err)
	}
	content, err := t.Artifacts.Send(use, entry, entry.Digest)
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := s.put(ctx, t, key.URL, content)
	if err != nil {
		return fmt.Errorf("cannot hand the key to the host: %w", err)
	}
	t.Args.Delete("url")
	t.Args.Set("file", value.String(file))
	return nil
}
