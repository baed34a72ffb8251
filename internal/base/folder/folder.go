// Package folder holds open a folder in which muster keeps files of its own, and gives what is made there the right
// owner and mode whatever the umask. Names are resolved from the open folder, so another user who may write to it
// cannot lead this one elsewhere.
package folder

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// Kind says whom the files of a folder are for.
type Kind int

const (
	// Private files are this user's.
	Private Kind = iota
	// Borrowed files are made by root for the user whose folder it is.
	Borrowed
	// Team files are for the folder's group.
	Team
)

// Folder is safe for concurrent use. Its methods take names without a slash.
type Folder struct {
	Kind
	dir      *os.File
	uid, gid int
	// exposed says that another user can put links there, so none is followed.
	exposed bool
}

// Path returns the name by which the folder was opened.
func (f *Folder) Path() string { return f.dir.Name() }

// Close lets go of the folder, and does nothing to a nil one.
func (f *Folder) Close() {
	if f != nil {
		f.dir.Close()
	}
}

func (f *Folder) fd() int { return int(f.dir.Fd()) }

func (f *Folder) failure(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: filepath.Join(f.Path(), name), Err: err}
}

var errNotPlain = errors.New("it is a link or a special file, which muster did not make; remove it")

func (f *Folder) open(name string, flags int) (*os.File, error) {
	if f.exposed {
		flags |= unix.O_NOFOLLOW
	}
	// Without O_NONBLOCK, a named pipe would be waited for.
	fd, err := unix.Openat(f.fd(), name, flags|unix.O_CLOEXEC|unix.O_NONBLOCK, 0o600)
	if errors.Is(err, unix.ELOOP) || errors.Is(err, unix.ENOTDIR) {
		err = errNotPlain
	}
	if err != nil {
		return nil, f.failure("open", name, err)
	}
	return os.NewFile(uintptr(fd), filepath.Join(f.Path(), name)), nil
}

// openFile also refuses to write through a hard link, which may be another user's way to a file of this one's.
func (f *Folder) openFile(name string, flags int) (*os.File, error) {
	file, err := f.open(name, flags)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && (!info.Mode().IsRegular() || f.exposed && flags != unix.O_RDONLY && stat(info).Nlink > 1) {
		err = f.failure("open", name, errNotPlain)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// Open opens a regular file for reading.
func (f *Folder) Open(name string) (*os.File, error) { return f.openFile(name, unix.O_RDONLY) }

// Create makes a file that does not exist.
func (f *Folder) Create(name string) (*os.File, error) {
	file, err := f.open(name, unix.O_RDWR|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return nil, err
	}
	if err := f.hand(file); err != nil {
		return nil, errors.Join(err, file.Close(), f.Remove(name))
	}
	return file, nil
}

// CreateTemp makes a file with a new name.
func (f *Folder) CreateTemp(prefix string) (*os.File, error) { return f.Create(prefix + rand.Text()) }

// maxKey is more than a lock or a key holds, and less than any list.
const maxKey = 64

// OpenShared opens a lock or a key, making it if need be, and for writing if that is allowed.
// One that this user made before the folder was a team's is opened to the team.
func (f *Folder) OpenShared(name string) (*os.File, error) {
	file, err := f.Create(name)
	if err == nil {
		return file, nil
	}
	if _, absent := f.Stat(name); absent != nil {
		return nil, err
	}
	if file, err = f.openFile(name, unix.O_RDWR); err != nil {
		return f.Open(name)
	}
	if info, err := file.Stat(); err == nil && info.Size() <= maxKey {
		f.widen(file, info)
	}
	return file, nil
}

// hand gives what has just been made to those whom the folder is for.
func (f *Folder) hand(made *os.File) error {
	info, err := made.Stat()
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o600)
	switch {
	case f.Kind == Team && info.IsDir():
		mode = fs.ModeSetgid | 0o770
	case f.Kind == Team:
		mode = 0o660
	case info.IsDir():
		mode = 0o700
	}
	if f.Kind == Borrowed {
		// In a container or over NFS, root may have no right to give a file away. It can still use it.
		_ = made.Chown(f.uid, f.gid)
	} else if f.Kind == Team && int(stat(info).Gid) != f.gid {
		err = made.Chown(-1, f.gid)
	}
	// A file system without modes refuses any change to them.
	if err == nil && info.Mode()&mode != mode {
		err = made.Chmod(mode)
	}
	return err
}

// widen is hand for what this user has made earlier. If it fails, the others do without.
func (f *Folder) widen(made *os.File, info fs.FileInfo) {
	if f.Kind == Team && Mine(info) {
		_ = f.hand(made)
	}
}

// Sub returns a folder of the same kind within this one, making it if need be.
func (f *Folder) Sub(name string) (*Folder, error) {
	made := unix.Mkdirat(f.fd(), name, 0o700)
	dir, err := f.open(name, unix.O_RDONLY|unix.O_DIRECTORY)
	if errors.Is(err, fs.ErrNotExist) && made != nil {
		err = f.failure("mkdir", name, made)
	}
	if err != nil {
		return nil, err
	}
	info, err := dir.Stat()
	if err == nil && made == nil && isEmpty(dir) {
		err = f.hand(dir)
	} else if err == nil {
		f.widen(dir, info)
	}
	if err != nil {
		dir.Close()
		return nil, err
	}
	return &Folder{Kind: f.Kind, dir: dir, uid: f.uid, gid: f.gid, exposed: f.exposed}, nil
}

// isEmpty tells a folder that was just made from one that has been moved to its place.
func isEmpty(dir *os.File) bool {
	names, _ := dir.Readdirnames(1) // the end is an error
	return len(names) == 0
}

// Own returns a folder within this one that no other user can enter, making it if need be.
func (f *Folder) Own(name string) (*Folder, error) {
	own, err := (&Folder{dir: f.dir, exposed: true}).Sub(name)
	if err != nil {
		return nil, err
	}
	info, err := own.dir.Stat()
	if err == nil && !Mine(info) {
		err = fmt.Errorf("%s belongs to another user; move it away", own.Path())
	} else if err == nil && info.Mode().Perm() != 0o700 {
		err = fmt.Errorf("%s is open to other users; remove it, or if you trust them, run chmod 700 on it", own.Path())
	}
	if err != nil {
		own.Close()
		return nil, err
	}
	return own, nil
}

// Stat describes a name itself, and not what it may link to.
func (f *Folder) Stat(name string) (info unix.Stat_t, err error) {
	err = unix.Fstatat(f.fd(), name, &info, unix.AT_SYMLINK_NOFOLLOW)
	return info, f.failure("stat", name, err)
}

// Names lists the folder.
func (f *Folder) Names() ([]string, error) {
	dir, err := f.open(".", unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

// Remove removes a file.
func (f *Folder) Remove(name string) error {
	return f.failure("remove", name, unix.Unlinkat(f.fd(), name, 0))
}

// Move gives a file a name in a folder of the same file system, in place of any that has it.
func (f *Folder) Move(name string, to *Folder, newName string) error {
	return to.failure("rename", newName, unix.Renameat(f.fd(), name, to.fd(), newName))
}

// WriteFile replaces a file in one step. After a power cut it may be empty.
func (f *Folder) WriteFile(name string, data []byte) error {
	draft, err := f.CreateTemp(".muster-")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Close()); err == nil {
		err = f.Move(filepath.Base(draft.Name()), f, name)
	}
	if err != nil {
		_ = f.Remove(filepath.Base(draft.Name()))
	}
	return err
}

// Touch sets a file's time to the present, which any user may who can write to it.
func (f *Folder) Touch(name string) error {
	file, err := f.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Futimes(int(file.Fd()), nil)
}

// Mine reports whether this user owns a file.
func Mine(info fs.FileInfo) bool { return int(stat(info).Uid) == os.Geteuid() }

func stat(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }
