package fileops

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/sys/unix"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

// Attrs are the options that all file modules share. Embed it in an argument struct.
type Attrs struct {
	Mode         value.Value        `arg:"mode"`
	Owner        module.Opt[string] `arg:"owner"`
	Group        module.Opt[string] `arg:"group"`
	SEUser       string             `arg:"seuser"`
	SERole       string             `arg:"serole"`
	SEType       string             `arg:"setype"`
	SELevel      string             `arg:"selevel"`
	Flags        string             `arg:"attributes" alias:"attr"`
	UnsafeWrites module.Opt[bool]   `arg:"unsafe_writes"`
}

// WithMode returns the same attributes with another mode, or with none for nil.
func (a Attrs) WithMode(mode value.Value) Attrs {
	a.Mode = mode
	return a
}

func (a Attrs) empty() bool {
	return a.Mode == nil && !a.Owner.Set && !a.Group.Set && a.Flags == "" && a.label() == label{}
}

// Delta collects the attributes that changed, for --diff. A nil Delta collects nothing.
type Delta struct {
	Before *value.Dict `key:"before,omitempty"`
	After  *value.Dict `key:"after,omitempty"`
}

// Note records one attribute.
func (d *Delta) Note(name string, before, after any) {
	if d == nil {
		return
	}
	if d.Before == nil {
		d.Before, d.After = value.NewDict(), value.NewDict()
	}
	d.Before.Set(name, value.From(before))
	d.After.Set(name, value.From(after))
}

// SetAttrs gives path, and not what it may link to, the attributes, and reports whether any differed.
// While Dry, a missing file differs in whatever is asked for.
func (o *Ops) SetAttrs(ctx context.Context, path string, a Attrs, delta *Delta) (bool, error) {
	changed, err := o.setInode(ctx, inode{path: path, name: path, delta: delta}, a)
	if err != nil {
		return changed, err
	}
	flagged, err := o.setFlags(ctx, path, a.Flags, delta)
	return changed || flagged, err
}

// inode is a file whose attributes are being set.
type inode struct {
	// path is where it is now, and name where it will be.
	path, name string
	delta      *Delta
	info       Info
}

func (n *inode) failf(format string, args ...any) *module.Failure {
	return module.Failf(format, args...).Set("path", n.name)
}

func (o *Ops) setInode(ctx context.Context, n inode, a Attrs) (changed bool, err error) {
	if a.empty() {
		return false, nil
	}
	if n.info, err = Lstat(n.path); err != nil {
		if o.Dry {
			return true, nil
		}
		return false, err
	}
	// The mode comes last, since a change of owner clears setuid.
	for _, step := range []func(context.Context, *inode, Attrs) (bool, error){o.setLabel, o.setOwner, o.setGroup, o.setMode} {
		stepped, err := step(ctx, &n, a)
		if err != nil {
			return changed, err
		}
		changed = changed || stepped
	}
	return changed, nil
}

func (o *Ops) setOwner(ctx context.Context, n *inode, a Attrs) (bool, error) {
	if !a.Owner.Set {
		return false, nil
	}
	uid, ok := o.UID(ctx, a.Owner.Value)
	if !ok {
		return false, n.failf("chown failed: failed to look up user %s", a.Owner.Value)
	}
	if uid == n.info.Uid {
		return false, nil
	}
	n.delta.Note("owner", n.info.Uid, uid)
	if err := o.chown(n, int(uid), -1); err != nil {
		return false, n.failf("chown failed: %s", OSError(err))
	}
	return true, nil
}

func (o *Ops) setGroup(ctx context.Context, n *inode, a Attrs) (bool, error) {
	if !a.Group.Set {
		return false, nil
	}
	gid, ok := o.GID(ctx, a.Group.Value)
	if !ok {
		return false, n.failf("chgrp failed: failed to look up group %s", a.Group.Value)
	}
	if gid == n.info.Gid {
		return false, nil
	}
	n.delta.Note("group", n.info.Gid, gid)
	if err := o.chown(n, -1, int(gid)); err != nil {
		return false, n.failf("chgrp failed")
	}
	return true, nil
}

func (o *Ops) chown(n *inode, uid, gid int) (err error) {
	if o.Dry {
		return nil
	}
	if err := o.Act(module.HasWork); err != nil {
		return err
	}
	if err := unix.Lchown(n.path, uid, gid); err != nil {
		return pathError("chown", n.name, err)
	}
	n.info, err = Lstat(n.path)
	return err
}

func (o *Ops) setMode(_ context.Context, n *inode, a Attrs) (bool, error) {
	if a.Mode == nil {
		return false, nil
	}
	current := n.info.Perm()
	wanted, err := ResolveMode(a.Mode, current, n.info.IsDir())
	if err != nil {
		return false, n.failf("mode must be in octal or symbolic form").Set("details", err.Error())
	}
	// A link has no mode of its own.
	if wanted == current || n.info.IsLink() {
		return false, nil
	}
	n.delta.Note("mode", FormatMode(current), FormatMode(wanted))
	if o.Dry {
		return true, nil
	}
	if err := o.Act(module.HasWork); err != nil {
		return false, err
	}
	if err := unix.Chmod(n.path, wanted); err != nil {
		return false, pathError("chmod", n.name, err)
	}
	// Some file systems accept a mode and ignore it.
	n.info, err = Lstat(n.path)
	return n.info.Perm() != current, err
}

// setFlags applies the `attributes` option. As in Ansible, it is converged only when the
// letters are exactly the file's, and never when they are to be removed.
func (o *Ops) setFlags(ctx context.Context, path, flags string, delta *Delta) (bool, error) {
	operator := "="
	if strings.HasPrefix(flags, "+") || strings.HasPrefix(flags, "-") {
		operator, flags = flags[:1], flags[1:]
	}
	flags = strings.TrimPrefix(flags, "=")
	if flags == "" {
		return false, nil
	}
	current, _ := InodeFlags(path)
	if current == flags && operator != "-" {
		return false, nil
	}
	chattr, err := o.LookPath("chattr")
	if err != nil {
		o.Warn("attributes were not set on %s: chattr is not installed", path)
		return false, nil
	}
	delta.Note("attributes", current, operator+flags)
	if o.Dry {
		return true, nil
	}
	out, err := o.Exec(ctx, chattr, operator+flags, o.Abs(path))
	if err == nil && (out.RC != 0 || out.Stderr != "") {
		err = errors.New("Error while setting attributes: " + out.Stdout + out.Stderr)
	}
	if err != nil {
		return false, module.Failf("chattr failed").Set("path", path).Set("details", err.Error())
	}
	return true, nil
}
