package module

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"muster/internal/base/smallfile"
)

// Reach ends a call made ahead whose path leads to a file system that is not to be looked at early: one on the network,
// one that a look would mount, or the kernel's own. Every option of the type Path has passed it.
func (h *Host) Reach(path string) error {
	if !h.req.Ahead {
		return nil
	}
	if !filepath.IsAbs(path) {
		path = h.Abs(".") + "/" + path
	}
	if kind, inside := enters(path, unsettledMounts().current(), h.req.Links); kind != "" && !isKernelSetting(inside) {
		return h.NotAhead("reads a file system of the type " + kind)
	}
	return nil
}

// enters follows a path's links until it meets one of the mounts, without touching that.
// It returns the mount's type and the path from there on, or nothing.
func enters(path string, mounts map[string]string, links *Links) (kind, inside string) {
	const maxLinks = 40
	resolved, rest := "/", path
	for followed := 0; rest != "" && followed < maxLinks; {
		var name string
		name, rest, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/")
		next := filepath.Join(resolved, name)
		if kind := mounts[next]; kind != "" {
			return kind, filepath.Join(next, rest)
		}
		target := links.target(next)
		if target == "" {
			resolved = next
			continue
		}
		if followed++; filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = target + "/" + rest
	}
	return "", ""
}

// Links spares the calls of one look ahead, between which nothing acts, from reading the same links again. It may be nil.
type Links struct {
	mu      sync.Mutex
	targets map[string]string
}

// target returns nothing for what is no link.
func (l *Links) target(path string) string {
	if l == nil {
		l = &Links{}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	target, known := l.targets[path]
	if !known {
		target, _ = os.Readlink(path)
		if l.targets == nil {
			l.targets = map[string]string{}
		}
		l.targets[path] = target
	}
	return target
}

// isKernelSetting tells the files of /proc and /sys that stay as they are from those that count or measure.
func isKernelSetting(path string) bool {
	under := func(folders ...string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") })
	}
	counts := slices.ContainsFunc([]string{"-nr", "/nr", "-state", "_count", "_last_pid"}, func(end string) bool { return strings.HasSuffix(path, end) })
	return !counts && !under("/proc/sys/kernel/random", "/proc/sys/fs/binfmt_misc", "/proc/sys/fs/quota", "/proc/sys/vm/stat_refresh") &&
		under("/proc/sys", "/proc/cmdline", "/proc/version", "/proc/filesystems", "/proc/mounts", "/proc/self/mounts", "/sys/firmware/efi", "/sys/fs/selinux/enforce")
}

const mountsFile = "/proc/self/mounts"

// mountWatch has the mounts that Reach avoids, and reads them again when the kernel says that they have changed.
type mountWatch struct {
	mu sync.Mutex
	// fd is not an os.File, since Go's poller would take the news.
	fd    int
	kinds map[string]string
}

var unsettledMounts = sync.OnceValue(func() *mountWatch {
	fd, _ := unix.Open(mountsFile, unix.O_RDONLY|unix.O_CLOEXEC, 0) // poll passes over -1
	return &mountWatch{fd: fd}
})

func (w *mountWatch) current() map[string]string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if news, _ := unix.Poll([]unix.PollFd{{Fd: int32(w.fd), Events: unix.POLLPRI}}, 0); news != 0 || w.kinds == nil {
		w.kinds = unsettledIn(smallfile.Text(mountsFile))
	}
	return w.kinds
}

// unsettledIn maps mount points to types. The root is never among them: the agent itself runs from there.
func unsettledIn(table string) map[string]string {
	unsettled := strings.Fields("proc sysfs cgroup cgroup2 debugfs tracefs autofs fuse fuseblk nfs nfs4 cifs smb3 9p virtiofs vboxsf " +
		"ceph lustre afs gfs2 ocfs2 gpfs beegfs")
	kinds := map[string]string{}
	for point, kind := range MountsIn(table) {
		if kind, _, _ = strings.Cut(kind, "."); point != "/" && slices.Contains(unsettled, kind) {
			kinds[point] = kind
		}
	}
	return kinds
}

// MountsIn yields the mount point and the type of each line of /proc/mounts.
func MountsIn(table string) iter.Seq2[string, string] {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	return func(yield func(point, kind string) bool) {
		for line := range strings.Lines(table) {
			if fields := strings.Fields(line); len(fields) > 2 && !yield(unescape.Replace(fields[1]), fields[2]) {
				return
			}
		}
	}
}
