package fileops

import (
	"cmp"
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/py/pypath"
)

// Way is how Ansible's module makes a file. Muster always renames one into place, and gives it what it would then have.
type Way int

const (
	// Moved is from Ansible's temporary folder.
	Moved Way = iota
	// Renamed is from a temporary file beside it, so a new file takes the folder's default access list.
	Renamed
	// Opened is under its own name, so an old file also keeps its flags.
	Opened
	// Copied is Opened, with a new file's label left to the kernel.
	Copied
)

// inherit gives the staged file the attributes of the one it replaces, or those of a new file.
func (o *Ops) inherit(ctx context.Context, staged string, w Write) (existed bool, err error) {
	old, err := Lstat(w.Path)
	from, linked := w.Path, err == nil && old.IsLink()
	if linked {
		from = Realpath(w.Path)
		old, err = Stat(w.Path)
	}
	existed = err == nil
	switch kept := existed && !(linked && (w.Unlink || !old.IsRegular())); {
	case w.Like != "":
		err = CopyStat(w.Like, staged)
		if err == nil && !existed && !linked && w.Way != Copied {
			// Ansible gives a new file its owner last, which takes any capabilities away.
			_ = unix.Lremovexattr(staged, capabilities) // mostly there are none
			err = unix.Chmod(staged, 0o666&^Umask())
		}
	case kept:
		if w.Way >= Opened {
			copyFlags(from, staged)
		}
		if err = cmp.Or(copyMetadata(from, &old, staged), outdate(&old, staged)); err == nil && linked {
			err = copyLabel(w.Path, staged)
		}
		return existed, err
	default:
		if w.Way == Moved && !linked {
			o.dropLentList(staged)
		}
		err = unix.Chmod(staged, 0o666&^Umask())
	}
	if err == nil && w.Way != Copied {
		err = o.labelByPolicy(ctx, staged, w.Path)
	}
	return existed, err
}

// dropLentList removes the access list that a staged file has from its folder, where Ansible's file would lack it:
// that is made in the login user's home, and only copied into a folder on another file system.
func (o *Ops) dropLentList(staged string) {
	if size, _ := unix.Lgetxattr(staged, accessList, nil); size <= 0 {
		return
	}
	home := "~"
	if os.Geteuid() == 0 {
		home += cmp.Or(o.Getenv("SUDO_USER"), o.Getenv("DOAS_USER"))
	}
	there, err := Stat(o.ExpandUser(home))
	if here, _ := Stat(cmp.Or(pypath.Dir(staged), ".")); err == nil && here.Dev == there.Dev {
		_ = unix.Lremovexattr(staged, accessList) // its owner may
	}
}

// outdate makes the staged file newer than the one it replaces. The kernel stamps files from a clock that
// ticks every few milliseconds, and two tasks fit in one tick.
func outdate(old *Info, staged string) error {
	const longestTick = 20 * time.Millisecond
	now := time.Now()
	if now.Sub(time.Unix(old.Mtim.Unix())).Abs() > longestTick {
		return nil
	}
	return os.Chtimes(staged, now, now)
}
