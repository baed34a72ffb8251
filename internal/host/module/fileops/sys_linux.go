package fileops

import (
	"cmp"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Umask returns the process's umask. It is read from /proc, since the system call that tells it also sets it.
var Umask = sync.OnceValue(func() uint32 {
	status, _ := os.ReadFile("/proc/self/status")
	_, line, _ := strings.Cut(string(status), "Umask:\t")
	line, _, _ = strings.Cut(line, "\n")
	if mask, err := strconv.ParseUint(line, 8, 32); err == nil {
		return uint32(mask)
	}
	return swapUmask()
})

// openUnnamed creates a private file in dir that no folder lists. It returns nil where the file system has no such files.
func openUnnamed(dir, name string) *os.File {
	fd, err := unix.Open(cmp.Or(dir, "."), unix.O_RDWR|unix.O_TMPFILE|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), name)
}

func giveName(unnamed *os.File, path string) error {
	return unix.Linkat(unix.AT_FDCWD, "/proc/self/fd/"+strconv.Itoa(int(unnamed.Fd())), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}

// InodeFlags returns the letters and the generation number that lsattr prints.
// The generation is empty where the file system has none.
func InodeFlags(path string) (letters, generation string) {
	fd, flags, ok := openFlags(path)
	if !ok {
		return "", ""
	}
	defer unix.Close(fd)
	// FS_IOC_GETVERSION has the same encoding, in the group 'v'.
	const getVersion = unix.FS_IOC_GETFLAGS&^0xff00 | 'v'<<8
	if number, err := unix.IoctlGetUint32(fd, getVersion); err == nil {
		generation = strconv.FormatUint(uint64(number), 10)
	}
	return flagLetters(flags), generation
}

// openFlags returns a file's flags, and a descriptor that the caller closes if ok.
func openFlags(path string) (fd int, flags uint32, ok bool) {
	// Opening a device can have effects, and lsattr refuses those too.
	if info, err := Lstat(path); err != nil || !info.IsRegular() && !info.IsDir() {
		return 0, 0, false
	}
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, 0, false
	}
	if flags, err = unix.IoctlGetUint32(fd, unix.FS_IOC_GETFLAGS); err != nil {
		unix.Close(fd)
	}
	return fd, flags, err == nil
}

// copyFlags gives a staged file the flags s, u, c, S, d and A of another, as far as its file system lets it.
// With i or a it could not be renamed.
func copyFlags(from, staged string) {
	const portable = 0b11001111
	source, wanted, ok := openFlags(from)
	if !ok {
		return
	}
	unix.Close(source)
	if fd, flags, ok := openFlags(staged); ok {
		defer unix.Close(fd)
		if (flags^wanted)&portable != 0 {
			_ = unix.IoctlSetPointerInt(fd, unix.FS_IOC_SETFLAGS, int(flags&^portable|wanted&portable))
		}
	}
}

func flagLetters(flags uint32) string {
	const letters = "suSDiadAcEjItTeCxFNPVm" // in lsattr's order
	bits := [len(letters)]int{0, 1, 3, 16, 4, 5, 6, 7, 2, 11, 14, 12, 15, 17, 19, 23, 25, 30, 28, 29, 20, 10}
	var set []byte
	for i, bit := range bits {
		if flags&(1<<bit) != 0 {
			set = append(set, letters[i])
		}
	}
	return string(set)
}
