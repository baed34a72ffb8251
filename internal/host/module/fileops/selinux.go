package fileops

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"muster/internal/host/module"
	"muster/internal/py/pypath"
)

const labelAttribute = "security.selinux"

// label is what a task asks of an SELinux context: user, role, type and level.
type label [4]string

func (a Attrs) label() label { return label{a.SEUser, a.SERole, a.SEType, a.SELevel} }

// hasSELinux cannot change without a reboot.
var hasSELinux = sync.OnceValue(func() bool { return Exists("/sys/fs/selinux/enforce") })

func selinuxEnabled() bool { return hasSELinux() && Exists("/etc/selinux/config") }

// Label returns the parts of path's SELinux context, or nil where SELinux is off. Only some policies have a level.
func Label(path string) []string {
	if !selinuxEnabled() {
		return nil
	}
	content, _ := readXattr(path, labelAttribute)
	if len(content) == 0 {
		return make([]string, len(label{}))
	}
	return strings.SplitN(strings.TrimRight(string(content), "\x00"), ":", len(label{}))
}

// defaultLabel asks the policy what a file of this name should be labelled.
func (o *Ops) defaultLabel(ctx context.Context, n *inode) (parts label) {
	// libselinux resolves only a path that exists. A link that a staged file replaces leads nowhere any more.
	path := o.Abs(n.name)
	if Exists(path) && n.path == n.name {
		path = Realpath(path)
	} else if Exists(path) {
		path = pypath.Join(Realpath(pypath.Dir(path)), pypath.Base(path))
	}
	// Ansible asks for a file of any kind, which matchpathcon does only for one that does not exist.
	for _, argv := range [][]string{{"selabel_lookup", "-r", "-b", "file", "-k", path}, {"matchpathcon", "-N", "-n", path}} {
		program, err := o.LookPath(argv[0])
		if err != nil {
			continue
		}
		out, err := o.Query(ctx, append([]string{program}, argv[1:]...)...)
		if context := strings.TrimSpace(strings.TrimPrefix(out.Stdout, "Default context:")); err == nil && out.RC == 0 && strings.Count(context, ":") > 1 {
			copy(parts[:], strings.SplitN(context, ":", len(parts)))
		}
		return parts
	}
	o.Warn("The policy's SELinux label was not set, since selabel_lookup is missing. Install libselinux-utils or selinux-utils.")
	return parts
}

// DefaultLabel returns attributes that ask for the policy's own SELinux context.
func DefaultLabel() Attrs {
	return Attrs{SEUser: "_default", SERole: "_default", SEType: "_default", SELevel: "_default"}
}

// labelByPolicy gives a staged file the context that is due to its future name, if its file system keeps one for each file.
func (o *Ops) labelByPolicy(ctx context.Context, staged, name string) error {
	_, err := o.setLabel(ctx, &inode{path: staged, name: name}, DefaultLabel())
	if errors.Is(err, unix.ENOTSUP) {
		return nil
	}
	return err
}

// copyLabel gives the file `to` the context of `from` itself, though that be a link.
func copyLabel(from, to string) error {
	content, _ := readXattr(from, labelAttribute)
	if len(content) == 0 {
		return nil
	}
	if err := unix.Lsetxattr(to, labelAttribute, content, 0); !tolerable(err) {
		return pathError("setxattr", from, err)
	}
	return nil
}

func (o *Ops) setLabel(ctx context.Context, n *inode, a Attrs) (bool, error) {
	asked := a.label()
	if asked == (label{}) || !selinuxEnabled() {
		return false, nil
	}
	current := Label(n.path)
	wanted := slices.Clone(current)
	policy := sync.OnceValue(func() label { return o.defaultLabel(ctx, n) })
	for i := range wanted {
		if asked[i] == "_default" {
			asked[i] = policy()[i]
		}
		wanted[i] = cmp.Or(asked[i], current[i])
	}
	if !slices.Equal(wanted, current) {
		if mount := o.specialMount(n.path); mount != "" {
			wanted = Label(mount)
		}
	}
	if slices.Equal(wanted, current) {
		return false, nil
	}
	if !o.Dry {
		if err := o.Act(module.HasWork); err != nil {
			return false, err
		}
		if err := unix.Lsetxattr(n.path, labelAttribute, []byte(strings.Join(wanted, ":")+"\x00"), 0); err != nil {
			return false, n.failf("invalid selinux context: %w", pythonError{err}).Set("new_context", wanted).Set("cur_context", current)
		}
	}
	n.delta.Note("secontext", current, wanted)
	return true, nil
}

// pythonError is worded as Python's, and unwraps to the system's.
type pythonError struct{ cause error }

func (e pythonError) Error() string { return OSError(e.cause) }
func (e pythonError) Unwrap() error { return e.cause }

// specialMount returns the mount point that path is under, if all files there are to have its context.
func (o *Ops) specialMount(path string) string {
	table, _ := os.ReadFile("/proc/self/mounts") // without it, none is known to be special
	kinds := maps.Collect(module.MountsIn(string(table)))
	mount := Realpath(o.Abs(path))
	for kinds[mount] == "" && mount != pypath.Dir(mount) {
		mount = pypath.Dir(mount)
	}
	if slices.ContainsFunc(o.SpecialFileSystems(), func(kind string) bool { return kind != "" && strings.Contains(kinds[mount], kind) }) {
		return mount
	}
	return ""
}
