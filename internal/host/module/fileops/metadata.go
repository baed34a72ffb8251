package fileops

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const accessList, capabilities = "system.posix_acl_access", "security.capability"

// copyMetadata gives the file `to` the owner, extended attributes and mode of `from`, as far as this user may.
func copyMetadata(from string, info *Info, to string) error {
	err := unix.Chown(to, int(info.Uid), int(info.Gid))
	if errors.Is(err, unix.EPERM) {
		// A user who cannot give the file away may still belong to its group.
		err = unix.Chown(to, -1, int(info.Gid))
	}
	if !tolerable(err) {
		return pathError("chown", from, err)
	}
	// The folder may have lent the new file a list that the old one lacks. Mostly there is none to remove.
	_ = unix.Lremovexattr(to, accessList)
	if err := copyXattrs(from, to); err != nil {
		return pathError("setxattr", from, err)
	}
	if err := unix.Chmod(to, info.Perm()); !tolerable(err) {
		return pathError("chmod", from, err)
	}
	return nil
}

// tolerable reports whether err is nil, or only says that this user or file system cannot keep an attribute.
func tolerable(err error) bool {
	return err == nil || slices.ContainsFunc([]error{unix.EPERM, unix.EACCES, unix.ENOTSUP, unix.ENODATA, unix.EINVAL},
		func(known error) bool { return errors.Is(err, known) })
}

// copyXattrs carries over access lists, capabilities and the SELinux label along with the user's own attributes.
func copyXattrs(from, to string) error {
	listing, err := readSized(func(buffer []byte) (int, error) { return unix.Llistxattr(from, buffer) })
	if !tolerable(err) {
		return err
	}
	names := strings.FieldsFunc(string(listing), func(r rune) bool { return r == 0 })
	if i := slices.Index(names, accessList); i >= 0 {
		// It comes last, since it may take away the right to write the others.
		names = append(slices.Delete(names, i, i+1), accessList)
	}
	for _, name := range names {
		if name == "security.ima" || name == "security.evm" {
			continue // these vouch for the old content
		}
		content, err := readXattr(from, name)
		if err == nil {
			err = unix.Lsetxattr(to, name, content, 0)
		}
		if !tolerable(err) {
			return err
		}
	}
	return nil
}

func readXattr(path, name string) ([]byte, error) {
	return readSized(func(buffer []byte) (int, error) { return unix.Lgetxattr(path, name, buffer) })
}

// readSized calls a system call that tells the size it needs when given no buffer.
func readSized(read func([]byte) (int, error)) ([]byte, error) {
	size, err := read(nil)
	if err != nil || size == 0 {
		return nil, err
	}
	buffer := make([]byte, size)
	if size, err = read(buffer); err != nil {
		return nil, err
	}
	return buffer[:size], nil
}

// CopyStat gives the file `to` the extended attributes, permissions and times of what `from` leads to.
func CopyStat(from, to string) error {
	info, err := Stat(from)
	if err != nil {
		return err
	}
	if err := copyXattrs(Followed(from), to); err != nil {
		return pathError("setxattr", to, err)
	}
	return cmp.Or(pathError("chmod", to, unix.Chmod(to, info.Perm())), CopyTimes(from, to))
}

// CopyTimes gives the file `to` the access and modification times of `from`.
func CopyTimes(from, to string) error {
	info, err := Stat(from)
	if err != nil {
		return err
	}
	return pathError("utime", to, unix.UtimesNano(to, []unix.Timespec{info.Atim, info.Mtim}))
}
