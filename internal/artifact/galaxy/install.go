package galaxy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/artifact/galaxy/source"
	"muster/internal/artifact/galaxy/tree"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/store"
	"muster/internal/base/atomicfile"
	"muster/internal/base/diag"
	"muster/internal/base/folder"
	"muster/internal/project/config"
	"muster/internal/project/requirements"
)

// Install says what is to be installed, and how. The first of the configured paths gets it.
type Install struct {
	requirements.List
	// Lock may be nil. Complete refuses what it does not pin, and Everything installs all that it does, in place of the List.
	Lock                 *lockfile.Lock
	Complete, Everything bool
	// Only leaves out the other kind, under Everything.
	Only store.Kind

	Force, ForceWithDeps, NoDeps, IgnoreErrors bool
	Upgrade, Pre, KeepSCM, NoSignatures        bool
}

// installer makes every folder as a draft, and changes what is installed only when all are ready.
type installer struct {
	*Client
	Install
	sites []*tree.Site
	steps []func() error
}

// Install installs roles and collections. After an error, nothing has been changed.
func (c *Client) Install(ctx context.Context, request Install) error {
	in := &installer{Client: c, Install: request}
	defer func() {
		for _, site := range in.sites {
			site.Close()
		}
	}()
	if c.Learn(in.List); in.Everything {
		in.listPins()
	}
	if len(in.Roles)+len(in.Install.Collections) == 0 {
		c.Say("Skipping install, no requirements found")
	}
	if len(in.Roles) > 0 && len(c.Config.RolesPath) == 0 || len(in.Install.Collections) > 0 && len(c.Config.CollectionsPath) == 0 {
		return diag.Errorf(diag.Pos{}, "There is no folder to install into, since roles_path or collections_path is empty.").WithHelp("Name one with -p.")
	}
	for _, draft := range []func(context.Context) error{in.draftRoles, in.draftCollections} {
		if err := draft(ctx); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for _, step := range in.steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (in *installer) listPins() {
	in.List, in.NoDeps = requirements.List{}, true
	for _, pin := range Pins(in.Lock) {
		if pin.Kind == store.Role && in.Only != store.Collection {
			in.Roles = append(in.Roles, requirements.Role{Name: pin.Reference})
		} else if pin.Kind == store.Collection && in.Only != store.Role {
			in.Install.Collections = append(in.Install.Collections, requirements.Collection{Type: requirements.Galaxy, Name: pin.Reference})
		}
	}
}

func (in *installer) open(ctx context.Context, dir string) (*tree.Site, error) {
	site, err := tree.OpenSite(ctx, dir)
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "Cannot install into %s: %w", dir, err).WithHelp("Name another folder with -p.")
	}
	in.sites = append(in.sites, site)
	return site, nil
}

// unpinned refuses or notes content that the project's lock file does not list.
func (in *installer) unpinned(pos diag.Pos, kind store.Kind, name string) error {
	if in.Lock == nil {
		return nil
	}
	problem := diag.Errorf(pos, "%s does not pin the %s %s.", in.Lock.Path, kind, name)
	if in.Complete {
		return problem.WithHelp("Run `muster lock` to add it, or install with --no-lock.")
	}
	in.Warn.Report(diag.Warning{Msg: problem.Error(), Help: "Name it in requirements.yml, and run `muster lock`."})
	return nil
}

// failed returns the error, or under --ignore-errors warns of it.
func (in *installer) failed(ctx context.Context, pos diag.Pos, name string, err error) error {
	if _, foreign := source.AsUnsupported(err); foreign || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	} else if in.IgnoreErrors {
		in.Warn.Warnf(diag.Pos{}, "%s was NOT installed successfully, and is skipped due to --ignore-errors: %v", name, err)
		return nil
	}
	failure := diag.Errorf(pos, "%s was NOT installed successfully: %w", name, err)
	return failure.WithHelp("Nothing was changed. With --ignore-errors the others are installed.")
}

// unpack is Unpack that also remembers where the folder came from.
func (in *installer) unpack(ctx context.Context, e store.Entry, draft string) (store.Entry, error) {
	e, err := in.Unpack(ctx, e, draft)
	if err != nil || in.fetcher.Bundled() {
		return e, err
	}
	return e, in.Remember(e)
}

// saveEdits keeps a copy of a folder that a pin replaces without --force, unless it is known to be as it was installed.
func (in *installer) saveEdits(ref store.Ref, dir string) error {
	if in.Force || in.ForceWithDeps || !exists(dir) {
		return nil
	}
	digest, err := tree.Digest(dir, config.CacheDir())
	if err != nil {
		return err
	} else if _, unchanged := in.Remembered(ref, func(e store.Entry) bool { return e.About.Content == digest && e.About.Via != source.Installed }); unchanged {
		return nil
	}
	saved, err := folder.Open(filepath.Join(in.Config.StateDir(), "replaced"), folder.Options{})
	if err != nil {
		return err
	}
	defer saved.Close()
	path := filepath.Join(saved.Path(), filepath.Base(ref.Reference)+"-"+strings.TrimPrefix(digest, "sha256:")[:12]+".tar")
	if exists(filepath.Join(dir, ".git")) {
		err = errors.New("it is a git repository")
	} else {
		err = atomicfile.Fill(path, atomicfile.Options{Mode: 0o600}, func(draft *os.File) error { return tree.Pack(draft, dir) })
	}
	if err != nil {
		return diag.Errorf(diag.Pos{}, "%s is not what is pinned, and cannot be saved: %w", dir, err).WithHelp("Use --force to replace it.")
	}
	in.steps = append(in.steps, func() error {
		in.Warn.Report(diag.Warning{Msg: fmt.Sprintf("%s was not what is pinned. What it held is saved in %s.", dir, path)})
		return nil
	})
	return nil
}
