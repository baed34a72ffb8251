package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Options say how to tell a folder's Kind.
type Options struct {
	// Shareable makes a Team folder of one that is setgid and that its group can write to, and of a new one within such.
	Shareable bool
	// Mark names a file whose owner has the use of the folder, should that itself be root's.
	Mark string
}

// Open returns the folder at path, making it and those above it if need be.
func Open(path string, o Options) (*Folder, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// Root goes a step at a time, to see whose links it would follow.
	start := "/"
	if os.Geteuid() != 0 {
		for start = path; isAbsent(start); {
			start = filepath.Dir(start)
		}
	}
	dir, err := os.OpenFile(start, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	f, err := o.classify(dir)
	for name := range strings.FieldsFuncSeq(path[len(start):], func(r rune) bool { return r == '/' }) {
		if err != nil {
			return nil, err
		}
		parent := f
		f, err = o.step(parent, name)
		parent.Close()
	}
	if err == nil && o.Mark != "" && f.Kind == Private && os.Geteuid() == 0 {
		if mark, err := f.Stat(o.Mark); err == nil && mark.Uid != 0 {
			f.Kind, f.uid, f.gid, f.exposed = Borrowed, int(mark.Uid), int(mark.Gid), true
		}
	}
	return f, err
}

func isAbsent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func (o Options) step(parent *Folder, name string) (*Folder, error) {
	found, err := parent.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		made, err := parent.Sub(name)
		if err != nil {
			return nil, err
		}
		return o.classify(made.dir)
	}
	isLink := found.Mode&unix.S_IFMT == unix.S_IFLNK
	dir, err := (&Folder{dir: parent.dir, exposed: !isLink}).open(name, unix.O_RDONLY|unix.O_DIRECTORY)
	if errors.Is(err, errNotPlain) {
		err = parent.failure("open", name, unix.ENOTDIR)
	}
	if err != nil {
		return nil, err
	}
	f, err := o.classify(dir)
	if err == nil && os.Geteuid() == 0 && isLink && found.Uid != 0 && f.uid != int(found.Uid) && f.Kind != Team {
		f.Close()
		return nil, fmt.Errorf("root does not follow %s, a link of user %d to a folder that is not theirs; name the folder itself", dir.Name(), found.Uid)
	}
	return f, err
}

func (o Options) classify(dir *os.File) (*Folder, error) {
	info, err := dir.Stat()
	if err != nil {
		dir.Close()
		return nil, err
	}
	f := &Folder{dir: dir, uid: int(stat(info).Uid), gid: int(stat(info).Gid), exposed: !Mine(info) || info.Mode()&0o022 != 0}
	const teamBits = fs.ModeSetgid | 0o070
	if o.Shareable && info.Mode()&teamBits == teamBits {
		f.Kind = Team
	} else if os.Geteuid() == 0 && f.uid != 0 {
		f.Kind = Borrowed
	}
	return f, nil
}

// Explain adds the next step to a refusal to open what another user owns, as root's runs of earlier releases left it.
func Explain(err error) error {
	failure, ok := errors.AsType[*fs.PathError](err)
	if !ok || !errors.Is(err, fs.ErrPermission) {
		return err
	}
	path := failure.Path
	info, hidden := os.Lstat(path)
	for ; hidden != nil && path != filepath.Dir(path); info, hidden = os.Lstat(path) {
		path = filepath.Dir(path)
	}
	if hidden != nil || Mine(info) {
		return err
	}
	return fmt.Errorf("%w; %s belongs to user %d: if it should be yours, have it chown'ed, or else choose another folder", err, path, stat(info).Uid)
}
