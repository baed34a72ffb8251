package fileops

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const labelAttribute = "security.selinux"

// label is an SELinux context: user, role, type and level.
type label [4]string

func (a Attrs) label() label { return label{a.SEUser, a.SERole, a.SEType, a.SELevel} }

func parseLabel(text string) (l label) {
	copy(l[:], strings.SplitN(text, ":", len(l)))
	return l
}

func (l label) String() string { return strings.TrimSuffix(strings.Join(l[:], ":"), ":") }

// selinuxEnabled cannot change without a reboot.
var selinuxEnabled = sync.OnceValue(func() bool {
	return Exists("/sys/fs/selinux/enforce") && Exists("/etc/selinux/config")
})

// Label returns the SELinux context of path, or "" where SELinux is off.
func Label(path string) string {
	if !selinuxEnabled() {
		return ""
	}
	content, _ := readXattr(path, labelAttribute) // a file without one has the empty label
	return strings.TrimRight(string(content), "\x00")
}

// defaultLabel asks the policy what a file of this name should be labelled.
func (o *Ops) defaultLabel(ctx context.Context, path string) label {
	program, err := o.LookPath("matchpathcon")
	if err != nil {
		return label{}
	}
	out, err := o.Exec(ctx, program, "-n", o.Abs(path))
	if err != nil || out.RC != 0 || !strings.Contains(out.Stdout, ":") {
		return label{}
	}
	return parseLabel(strings.TrimSpace(out.Stdout))
}

// DefaultLabel returns attributes that ask for the policy's own SELinux context.
func DefaultLabel() Attrs {
	return Attrs{SEUser: "_default", SERole: "_default", SEType: "_default", SELevel: "_default"}
}

func (o *Ops) setLabel(ctx context.Context, n *inode, a Attrs) (bool, error) {
	wanted := a.label()
	if wanted == (label{}) || !selinuxEnabled() {
		return false, nil
	}
	current := parseLabel(Label(n.path))
	policy := sync.OnceValue(func() label { return o.defaultLabel(ctx, n.name) })
	for i, part := range wanted {
		if part == "_default" {
			part = policy()[i]
		}
		wanted[i] = cmp.Or(part, current[i])
	}
	if wanted == current {
		return false, nil
	}
	if !o.Dry {
		err := unix.Lsetxattr(n.path, labelAttribute, []byte(wanted.String()+"\x00"), 0)
		if errors.Is(err, unix.ENOTSUP) {
			return false, nil // NFS, FAT and their like have one label for the whole mount
		}
		if err != nil {
			return false, n.failf("invalid selinux context: %s", OSError(err)).
				Set("new_context", wanted).Set("cur_context", current)
		}
	}
	n.delta.Note("secontext", current, wanted)
	return true, nil
}
