package files

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
)

// planLocal copies from the host itself: for remote_src, or for a Python action that has uploaded the file.
func (c *copier) planLocal(ctx context.Context) (module.Plan, error) {
	src := c.o.Locate(c.Src)
	if !strings.Contains(c.dest, "/") {
		c.dest = "./" + c.dest
	}
	info, err := fileops.Stat(src)
	switch {
	case err != nil:
		return module.Plan{}, fmt.Errorf("Source %s not found", c.Src)
	case !fileops.Readable(src):
		return module.Plan{}, fmt.Errorf("Source %s not readable", c.Src)
	case info.IsDir():
		return fileops.Rehearse(ctx, func(ctx context.Context) (module.Result, error) {
			return c.convergeLocalTree(ctx, src, c.attrsFor(info.Perm()))
		})
	case !info.IsRegular():
		return module.Plan{}, fmt.Errorf("Cannot copy invalid source '%s': not a file", c.Src)
	}
	sha1, md5 := fileops.NewHash("sha1"), fileops.NewHash("md5")
	if err := c.o.ReadInto(ctx, io.MultiWriter(sha1, md5), src); err != nil {
		return module.Plan{}, err
	}
	item := &Item{Path: []byte(cmp.Or(c.Basename, pypath.Base(src))), Mode: info.Perm(), Size: info.Size, SHA1: fileops.Hex(sha1)}
	if err := c.checkChecksum(item.SHA1); err != nil {
		return module.Plan{}, err
	}
	p, err := c.place(ctx, item, c.dest, c.Follow)
	if err != nil {
		return module.Plan{}, err
	}
	data := copyResult{Dest: p.path, Src: string(c.Src)}
	if p.kept {
		return module.Plan{Result: module.Result{Msg: "file already exists", Data: data}}, nil
	}
	data.MD5, data.Checksum = fileops.Hex(md5), item.SHA1
	return fileops.Rehearse(ctx, func(ctx context.Context) (module.Result, error) { return c.convergeLocalFile(ctx, src, p, data) })
}

func (c *copier) convergeLocalFile(ctx context.Context, src string, p placement, data copyResult) (module.Result, error) {
	if !p.stale {
		changed, err := c.o.SetAttrs(ctx, p.path, p.attrs, nil)
		return module.Result{Changed: changed, Data: data}, err
	}
	if dir := pypath.Dir(p.path); c.o.Dry && strings.HasSuffix(c.dest, "/") && !fileops.Exists(dir) {
		return module.Result{Changed: true, Msg: "dest directory " + dir + " would be created", Data: copyResult{Src: data.Src}}, nil
	}
	if c.o.Dry {
		return module.Result{Changed: true, Data: data}, c.checkDirectory(p.path)
	}
	content, err := os.Open(src)
	if err != nil {
		return module.Result{}, err
	}
	defer content.Close()
	like := ""
	if c.RemoteSrc {
		like = src
	}
	data.Backup, err = c.write(ctx, p, content, like)
	return module.Result{Changed: true, Data: data}, err
}

// convergeLocalTree copies a directory, or what it holds when src ends in a slash.
// The mode applies to the top directory only, as in Ansible.
func (c *copier) convergeLocalTree(ctx context.Context, src string, attrs fileops.Attrs) (module.Result, error) {
	top := pypath.Join(c.dest, pypath.Base(src))
	shown := c.dest
	if strings.HasSuffix(c.dest, "/") || fileops.IsDir(c.dest) {
		shown = top
	}
	if !c.Force && fileops.Exists(shown) {
		return module.Result{Msg: "file already exists", Data: copyResult{Dest: shown, Src: string(c.Src)}}, nil
	}
	result := module.Result{Data: copyResult{Dest: shown, Src: string(c.Src), MD5: value.None, Checksum: value.None}}
	if strings.HasPrefix(fileops.Realpath(top), fileops.Realpath(src)+"/") {
		return result, fmt.Errorf("Cannot copy the directory %s into itself", c.Src)
	}
	if strings.HasSuffix(c.dest, "/") {
		result.Changed = !fileops.Exists(c.dest)
		if err := c.directory(c.dest).makeDirs(ctx, c.dest, nil); err != nil {
			return result, err
		}
	} else if err := c.checkDirectory(c.dest); err != nil {
		return result, err
	}
	m := mirror{o: c.o, owners: fileops.Attrs{Owner: c.Owner, Group: c.Group}, follow: c.LocalFollow.Value}
	if err := m.directory(ctx, src, top); err != nil {
		return result, err
	}
	if c.o.Compat.DirectoryModeForTrees && !value.IsNone(c.DirectoryMode) {
		attrs.Mode = c.DirectoryMode
	}
	adjusted, err := c.o.SetAttrs(ctx, shown, attrs, nil)
	result.Changed = result.Changed || m.changed || adjusted
	return result, err
}

// mirror copies a tree within the host. It removes nothing, and gives all of the destination to the owners.
type mirror struct {
	o       *fileops.Ops
	owners  fileops.Attrs
	follow  bool
	changed bool
	// inNew is set within a directory that the copy has made, where files keep all that their sources have.
	inNew bool
}

func (m *mirror) directory(ctx context.Context, src, dest string) error {
	if err := m.o.Reach(dest); err != nil {
		return err
	}
	created := !fileops.Exists(dest)
	if m.changed = m.changed || created; created && m.o.Dry {
		return nil
	}
	if err := os.MkdirAll(dest, 0o777); err != nil {
		return err
	}
	sources, err := m.o.ListSorted(src)
	if err != nil {
		return err
	}
	outer := m.inNew
	m.inNew = created
	defer func() { m.inNew = outer }()
	for _, source := range sources {
		if err := m.entry(ctx, pypath.Join(src, source.Name()), pypath.Join(dest, source.Name())); err != nil {
			return err
		}
	}
	if created {
		if err := fileops.CopyStat(src, dest); err != nil {
			return err
		}
	}
	return m.own(ctx, dest, sources)
}

// own gives dir to the owners, with what it holds beyond the directories that were mirrored.
func (m *mirror) own(ctx context.Context, dir string, mirrored []os.DirEntry) error {
	if !m.owners.Owner.Set && !m.owners.Group.Set {
		return nil
	}
	changed, err := m.o.SetAttrs(ctx, dir, m.owners, nil)
	if m.changed = m.changed || changed; err != nil || fileops.StateOf(dir) != fileops.Directory {
		return err
	}
	children, err := m.o.ListSorted(dir)
	for _, child := range children {
		i, found := slices.BinarySearchFunc(mirrored, child.Name(), func(e os.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
		if err == nil && !(found && mirrored[i].IsDir()) {
			err = m.own(ctx, pypath.Join(dir, child.Name()), nil)
		}
	}
	return err
}

func (m *mirror) entry(ctx context.Context, src, dest string) error {
	if target, err := os.Readlink(src); err == nil && !m.follow {
		if current, _ := os.Readlink(dest); current == target {
			return nil
		}
		if m.changed = true; m.o.Dry {
			return nil
		}
		return (&entry{o: m.o, path: dest}).link(fileops.StateOf(dest), os.Symlink, target)
	}
	info, err := fileops.Stat(src)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return m.directory(ctx, src, dest)
	case !info.IsRegular():
		return fmt.Errorf("Cannot copy invalid source '%s': not a file", src)
	case m.sameContent(src, &info, dest):
		return nil
	}
	if m.changed = true; m.o.Dry {
		return nil
	}
	content, err := os.Open(src)
	if err != nil {
		return err
	}
	defer content.Close()
	write := fileops.Write{Path: fileops.Followed(dest), Content: content, Attrs: m.owners.WithMode(value.Int(info.Perm())), Way: fileops.Copied}
	if m.inNew {
		write.Like = src
	}
	_, err = m.o.Replace(ctx, write)
	return err
}

// sameContent takes equal sizes and times as proof, as Ansible does. What cannot be read differs.
func (m *mirror) sameContent(src string, info *fileops.Info, dest string) bool {
	other, err := fileops.Stat(dest)
	if err != nil || !other.IsRegular() || other.Size != info.Size {
		return false
	}
	if other.Mtim == info.Mtim {
		return true
	}
	file, err := m.o.OpenFile(src)
	if err != nil {
		return false
	}
	defer file.Close()
	return m.o.Holds(dest, file)
}
