package session

import (
	"context"
	"path/filepath"

	"muster/internal/artifact"
	"muster/internal/artifact/galaxy"
	"muster/internal/artifact/galaxy/source"
	"muster/internal/artifact/lockfile"
	"muster/internal/base/diag"
	"muster/internal/project/requirements"
	"muster/internal/session/console"
)

// Galaxy returns the client for the roles and collections of some playbooks, or of none. The caller closes it.
func (s *Session) Galaxy(fetching artifact.Options, o source.Options, playbooks []string) (*galaxy.Client, error) {
	o.Warn, o.Interactive = s.Bus.Warn, console.IsTerminal(s.Console.Stdin)
	c, err := galaxy.New(s.Config, s.Core, fetching, o, s.foldersOf(playbooks)...)
	if err != nil {
		return nil, OptionsError{err}
	}
	c.Verbosity = s.Verbosity
	return c, nil
}

func (s *Session) foldersOf(playbooks []string) (dirs []string) {
	for _, name := range playbooks {
		dirs = append(dirs, filepath.Dir(s.Config.Absolute(name)))
	}
	return dirs
}

// Requirements reads the requirements files of the working directory and of the playbooks' folders.
func (s *Session) Requirements(playbooks []string) (requirements.List, error) {
	files, err := requirements.OfProject(s.Config.Absolute(""), s.foldersOf(playbooks)...)
	return requirements.Join(files), err
}

// Carry has the project find the pinned roles and collections ahead of any that are installed. Call it before the project is loaded.
func (s *Session) Carry(ctx context.Context, fetching artifact.Options, pins []lockfile.Entry, playbooks []string) error {
	if len(pins) == 0 {
		return nil
	}
	c, err := s.Galaxy(fetching, source.Options{}, playbooks)
	if err != nil {
		return err
	}
	defer c.Close()
	if fetching.Bundle == nil {
		list, _ := s.Requirements(playbooks) // they only lend the pins their logins
		c.Learn(list)
	}
	s.carried, err = c.Unpacked(ctx, pins)
	return err
}

// HoldContent gives the project the roles and collections of a bundle, or else refuses installed ones that are not as pinned.
func (s *Session) HoldContent(ctx context.Context, pins Pins, playbooks []string) error {
	pinned := galaxy.Pins(pins.Lock)
	if len(pinned) == 0 || pins.Locking {
		return nil
	} else if pins.Fetching.Bundle != nil {
		return s.Carry(ctx, pins.Fetching, pinned, playbooks)
	}
	c, err := s.Galaxy(pins.Fetching, source.Options{}, playbooks)
	if err != nil {
		return err
	}
	defer c.Close()
	return c.Hold(ctx, pins.Lock, false)
}

// UsedOutside returns the roles and collections that the playbooks have used so far, but for the project's own.
func (r *Runner) UsedOutside(playbooks []string) []galaxy.Outside {
	dirs := append(r.foldersOf(playbooks), r.Config.Absolute(""))
	return galaxy.UsedOutside(r.Config, r.Content, dirs)
}

// recordContent adds to the lock the requirements, and whatever else a run has used from outside the project.
func (r *Runner) recordContent(ctx context.Context, playbooks []string) error {
	list, err := r.Requirements(playbooks)
	used := r.UsedOutside(playbooks)
	if ctx.Err() != nil || err == nil && len(used)+len(list.Roles)+len(list.Collections) == 0 {
		return nil
	}
	c, failure := r.Galaxy(r.Unpinned().Fetching, source.Options{}, playbooks)
	if failure != nil {
		return failure
	}
	defer c.Close()
	if err == nil {
		_, err = c.Pin(ctx, list, galaxy.Locking{Lock: r.Pins.Lock, Recording: true})
	}
	// The run has done without what is at fault, or has used an installed copy, which is pinned next.
	if err != nil {
		r.Bus.Warn(diag.Warning{Pos: diag.PosOf(err), Msg: "Not all of the requirements are locked: " + err.Error(), Help: diag.HelpOf(err)})
	}
	_, err = c.LockUsed(ctx, r.Pins.Lock, used)
	return err
}
