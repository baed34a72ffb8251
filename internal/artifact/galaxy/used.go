package galaxy

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/artifact/galaxy/source"
	"muster/internal/artifact/galaxy/tree"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
	"muster/internal/project/config"
	"muster/internal/project/content"
)

// Outside is a role or a collection that a run has used, and that is not one of the project's own files.
type Outside struct {
	store.Ref
	Dir string
	// Packaged says that it is among the packages of Ansible's Python.
	Packaged bool
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// UsedOutside returns what the finder has given out from beyond the project's folders, with the collections that those depend on.
func UsedOutside(cfg *config.Config, finder *content.Finder, projectDirs []string) (used []Outside) {
	uses := finder.Uses()
	for i := 0; i < len(uses); i++ {
		use := uses[i]
		o := Outside{Ref: store.Ref{Kind: store.Role, Reference: use.Name}, Dir: use.Dir}
		if use.Collection {
			o.Kind = store.Collection
			info, _ := tree.ReadInfo(use.Dir) // one that does not describe itself has no dependencies
			for _, name := range info.Dependencies.Names() {
				if dir, found := finder.CollectionDir(name); found && !slices.ContainsFunc(uses, func(u content.Use) bool { return u.Dir == dir }) {
					uses = append(uses, content.Use{Name: name, Dir: dir, Collection: true, Native: use.Native})
				}
			}
		}
		holds := func(dir string) bool { return within(dir, use.Dir) }
		o.Packaged = finder.Core() != nil && slices.ContainsFunc(finder.Core().SitePath, holds)
		// A project in the home folder does not own ~/.ansible, nor one with a virtual environment the packages in it.
		own := !o.Packaged && slices.ContainsFunc(projectDirs, func(dir string) bool {
			return dir != "/" && holds(dir) && (!holds(cfg.Home) || within(cfg.Home, dir))
		})
		if !own && (!o.Packaged || !use.Native) && !slices.ContainsFunc(used, func(other Outside) bool { return other.Ref == o.Ref }) {
			used = append(used, o)
		}
	}
	return used
}

// pinnable reports whether a bundle could put the content where the playbook looks for it.
func (o Outside) pinnable() bool { return !o.Packaged && filepath.IsLocal(o.Reference) }

// pinIn returns the content's pin, which for a role within another's folder is that one's.
func (o Outside) pinIn(lock *lockfile.Lock) (lockfile.Entry, bool) {
	for ref := o.Ref; filepath.IsLocal(ref.Reference) && ref.Reference != "."; ref.Reference = filepath.Dir(ref.Reference) {
		if pin, found := lock.Find(ref); found {
			return pin, true
		}
	}
	return lockfile.Entry{}, false
}

// LockUsed pins, as it is installed, what a run has used and the lock lacks. It returns the pins of all that was used.
func (c *Client) LockUsed(ctx context.Context, lock *lockfile.Lock, used []Outside) (pins []lockfile.Entry, err error) {
	var packaged []string
	for _, o := range used {
		pin, pinned := o.pinIn(lock)
		switch {
		case pinned:
		case o.Packaged:
			packaged = append(packaged, o.Reference)
			continue
		case !o.pinnable():
			c.Warn.Report(diag.Warning{Msg: fmt.Sprintf("The role %s is named by a path outside the project, so a bundle cannot carry it.", o.Reference), Help: "Move it into the project, or into roles_path."})
			continue
		default:
			copied := copyOf(o.Reference, o.Dir)
			if o.Kind == store.Role {
				copied.Ref = o.Ref
				copied.About.Version, _ = roleVersion(o.Dir)
			}
			e, err := c.asInstalled(ctx, copied, o.Dir, func(store.About) bool { return true }, func() (store.Entry, error) {
				return store.Entry{}, errors.New("no requirements.yml gives its source")
			})
			if err != nil {
				return nil, fmt.Errorf("The %s %s cannot be locked: %w", o.Kind, o.Reference, err)
			}
			pin = lockfile.EntryOf(e)
			lock.Set(pin)
		}
		pins = append(pins, pin)
	}
	if packaged != nil {
		c.Warn.Report(diag.Warning{
			Msg:  "These collections come with the installed Ansible, and are not locked: " + strings.Join(packaged, ", ") + ".",
			Help: "Name them in requirements.yml for a bundle to carry them.",
		})
	}
	return pins, nil
}

// RefuseUnpinned fails if a run would use content that the lock could have pinned, and does not.
func RefuseUnpinned(lock *lockfile.Lock, used []Outside) error {
	for _, o := range used {
		if _, pinned := o.pinIn(lock); !pinned && o.pinnable() && !lock.First {
			return diag.Errorf(diag.Pos{}, "The playbook uses the %s %s in %s, which %s does not pin.", o.Kind, o.Reference, o.Dir, lock.Path).
				WithHelp("`muster lock PLAYBOOK` or --record-lock adds it.")
		}
	}
	return nil
}

// Differing describes each pin that a run would find other content for. With absent, those that it would not find count too.
func (c *Client) Differing(ctx context.Context, lock *lockfile.Lock, absent bool) error {
	return errors.Join(each(ctx, Pins(lock), func(_ context.Context, pin lockfile.Entry) error {
		switch dir := source.Locate(c.Finder, pin.Ref); {
		case dir == "" && absent:
			return fmt.Errorf("  the %s %s is not installed", pin.Kind, pin.Reference)
		case dir != "" && !isAt(pin.Stored(), dir):
			return fmt.Errorf("  %s is not the %s %s", dir, pin.Kind, describe(pin.Stored()))
		}
		return nil
	})...)
}

// Hold fails unless the installed roles and collections are those that the lock pins.
func (c *Client) Hold(ctx context.Context, lock *lockfile.Lock, absent bool) error {
	if err := c.Differing(ctx, lock, absent); err != nil {
		return diag.Errorf(diag.Pos{}, "What is installed is not what %s pins:\n%w", lock.Path, err).
			WithHelp("`muster galaxy install` installs what is pinned, and `muster lock --update NAME` pins another version.")
	}
	return nil
}

// VerifyPins is Hold for a command of its own, on the pins of one kind or of both.
func (c *Client) VerifyPins(ctx context.Context, lock *lockfile.Lock, only store.Kind) error {
	if c.Finder.AddPlaybookDir(c.Config.Absolute("")); only != "" {
		lock = lock.With(lock.OfKind(only)...)
	}
	if err := c.Hold(ctx, lock, true); err != nil {
		return err
	}
	c.say("All that %s pins is installed as it is pinned.", lock.Path)
	return nil
}

// IsPin reports whether an entry is a role's or a collection's.
func IsPin(e lockfile.Entry) bool { return e.Kind == store.Role || e.Kind == store.Collection }
