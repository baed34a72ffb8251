// Package packages answers the package managers of hosts, whose half is package host/module/depot.
package packages

import (
	"bytes"
	"context"
	"encoding/json"
	"io"

	"muster/internal/artifact"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/store"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/download"
	"muster/internal/host/module/pip"
	"muster/internal/run/action"
	"muster/internal/run/action/artifacts"
)

// Depot serves one package manager on one host.
type Depot struct {
	Manager string
	Fetcher *artifact.Fetcher
	// Pins have no Lock when that does not answer for the manager.
	Pins lockfile.Pins
	// FilePins answer for the files that a task names by their addresses. OnlyFiles leaves all else to the host.
	FilePins  lockfile.Pins
	OnlyFiles bool
	Use       artifact.Use
	// Central says that the settings name who fetches. Otherwise the host itself gets what is to be recorded.
	Central bool
	// ReadOnly keeps what is fetched out of the lock. The Fetcher has to do likewise.
	ReadOnly bool

	Pool   *remote.Pool
	Target remote.Target
	// Env is the task's `environment`.
	Env []string
}

// For returns the depot of a task, or nil if its host fetches for itself.
func For(t *action.Task, manager string, held bool) (*Depot, error) {
	via, err := artifacts.ViaSetting(t)
	d := &Depot{Manager: manager, Fetcher: t.Artifacts, Central: via != artifacts.ViaHosts, Pool: t.Pool, Env: t.Env}
	if manager == pip.Manager && t.Pins.Newer() && artifacts.Named[download.File](t) != nil {
		d.FilePins = t.Pins
	}
	if d.OnlyFiles = !held && (via == artifacts.ViaHosts || t.Artifacts.Bundled()); err != nil || d.OnlyFiles && d.FilePins.Lock == nil {
		return nil, err
	}
	if d.Use, err = artifacts.UseOf(t, via); err != nil {
		return nil, err
	}
	if d.Use.Unpinned = !held; held {
		d.Pins = t.Pins
	}
	d.Target, err = t.Target()
	return d, err
}

// Offer is action.Services.Depot.
func Offer(_ context.Context, t *action.Task, manager string) (map[string]module.Input, error) {
	var inputs map[string]module.Input
	d, err := For(t, manager, t.Pins.Manages(manager))
	if d != nil && err == nil {
		inputs, err = d.Inputs()
	}
	if manager == pip.Manager && err == nil {
		return withCheckouts(t, inputs)
	}
	return inputs, err
}

// Inputs returns what a module needs for depot.Open.
func (d *Depot) Inputs() (map[string]module.Input, error) {
	terms := depot.Terms{Files: d.FilePins.Lock != nil}
	if lock := d.Pins.Lock; lock != nil {
		terms = depot.Terms{Held: true, Adds: d.Pins.Adds, Lock: lock.Path}
	}
	text, err := json.Marshal(terms)
	return map[string]module.Input{
		depot.TermsInput: {Data: text}, depot.ListingInput: answering(d.listing), depot.SourceInput: answering(d.note), depot.GetInput: answering(d.get),
	}, err
}

// answering makes an input of a function whose answer may be followed by content.
func answering[Q, A any](answer func(context.Context, Q) (A, io.ReadCloser)) module.Input {
	return module.Input{Ask: func(ctx context.Context, text string) (io.ReadCloser, error) {
		var question Q
		if err := json.Unmarshal([]byte(text), &question); err != nil {
			return nil, err
		}
		answered, content := answer(ctx, question)
		var line bytes.Buffer
		if err := json.NewEncoder(&line).Encode(answered); err != nil || content == nil {
			return io.NopCloser(&line), err
		}
		return struct {
			io.Reader
			io.Closer
		}{io.MultiReader(&line, content), content}, nil
	}}
}

func (d *Depot) listing(_ context.Context, system string) (listing depot.Listing, _ io.ReadCloser) {
	lock := d.Pins.Lock
	if lock == nil {
		return listing, nil
	}
	for _, note := range lock.Notes(lockfile.Source) {
		if note.Topic == d.Manager && note.Scope == system {
			listing.Sources = append(listing.Sources, note.Text)
		}
	}
	for _, e := range lock.Entries() {
		listed := depot.Listed{URL: e.Reference, Digest: e.Digest, Package: depot.Package{Name: e.About.Name, Version: e.About.Version, Arch: e.About.Arch, Python: e.About.Python}}
		if e.About.Manager == d.Manager && e.Kind == store.Index {
			listing.Indexes = append(listing.Indexes, listed)
		} else if e.About.Manager == d.Manager {
			listing.Packages = append(listing.Packages, listed)
		}
	}
	return listing, nil
}

func (d *Depot) note(_ context.Context, source depot.Source) (bool, io.ReadCloser) {
	if !d.Pins.Adds || d.ReadOnly {
		return false, nil
	}
	d.Pins.Lock.AddNotes(lockfile.Note{Kind: lockfile.Source, Topic: d.Manager, Scope: source.System, Text: source.Text})
	return true, nil
}
