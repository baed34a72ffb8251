package staging

import (
	"io/fs"
	"os"
	"slices"
	"strings"
)

// file is a path that a run_once task has written. The controller's machine is "".
type file struct {
	machine, path string
	// versions are oldest first. There are several only while different hosts need different ones.
	versions []*version
	// present is the version at the path, and resident the one that is there between tasks.
	present, resident *version
	// stamp is the controller's file as the ledger last left it.
	stamp fs.FileInfo
	// borrowed says that the file was replaced where Ansible would have left it.
	borrowed bool
	// sent holds the hosts that have been sent their version.
	sent map[string]bool
}

// version is what one write left at a path.
type version struct {
	*write
	// copy is the path of a private copy, once one is needed.
	copy string
}

// known returns the entry for a path, whatever has become of the file.
func (l *Ledger) known(machine, path string) *file {
	for _, f := range l.files[path] {
		if f.machine == machine {
			return f
		}
	}
	return nil
}

// file returns what is known of a path. A file that something else has replaced or removed since is forgotten.
func (l *Ledger) file(machine, path string) *file {
	f := l.known(machine, path)
	if f == nil || machine != "" {
		return f
	}
	now, err := os.Lstat(path)
	// A file that was only touched is still the variant's.
	if err == nil && !f.isAs(now) && os.SameFile(now, f.stamp) && f.present.copy != "" && sameContent(f.present.copy, path) {
		f.stamp = now
	}
	if err != nil || !f.isAs(now) {
		l.files[path] = slices.DeleteFunc(l.files[path], func(other *file) bool { return other == f })
		return nil
	}
	if now.Mode() != f.stamp.Mode() {
		f.stamp = now
		for _, v := range f.versions {
			if v.copy != "" {
				_ = os.Chmod(v.copy, now.Mode()|0o400) // the copy is the ledger's own
			}
		}
	}
	return f
}

// isAs reports whether the file is still as the ledger left it.
func (f *file) isAs(now fs.FileInfo) bool {
	return os.SameFile(now, f.stamp) && now.Size() == f.stamp.Size() && now.ModTime().Equal(f.stamp.ModTime())
}

func (l *Ledger) add(machine, path string) *file {
	f := &file{machine: machine, path: path, sent: map[string]bool{}}
	l.files[path] = append(l.files[path], f)
	return f
}

// under returns the known files at a path or below it, in a stable order.
func (l *Ledger) under(machine, root string) (found []*file) {
	for path := range l.files {
		if within(root, path) {
			if f := l.file(machine, path); f != nil {
				found = append(found, f)
			}
		}
	}
	slices.SortFunc(found, func(a, b *file) int { return strings.Compare(a.path, b.path) })
	return found
}

func within(root, path string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(root, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

// versionFor returns the version that a host is to get. If there is none, it returns the one that the host must not get.
func (f *file) versionFor(h Host) (v *version, ok bool) {
	var ridden, refused *version
search:
	for _, v := range slices.Backward(f.versions) {
		switch {
		case v.recalled && v.refuses(h):
			refused = v
		case v.hosts[h.Name]:
			return v, true
		case v.riders[h.Name]:
			if ridden == nil {
				ridden = v
			}
		case v.rivals[h.Name]:
			refused = v
		case !v.contested:
			break search
		}
	}
	switch {
	case ridden != nil:
		return ridden, true
	case refused != nil:
		return refused, false
	}
	// A host of another play that asks for an architecture by name has chosen it.
	v = f.resident
	return v, v.cpu == "" || h.CPU == "" || v.cpu == h.CPU || CPUsIn(f.path) != nil
}

// install puts a version at the real path.
func (f *file) install(v *version) (err error) {
	if f.holds(v) {
		return nil
	}
	if err = replace(v.copy, f.path); err == nil {
		f.present = v
		f.stamp, err = os.Lstat(f.path)
	}
	return err
}

// keep makes sure that the version at the path has a copy.
func (l *Ledger) keep(f *file) (err error) {
	if f.present.copy == "" {
		f.present.copy, err = l.copies.of(f.path)
	}
	return err
}

// record notes that a write has just left a file at the path. With aside, the version that was there before is put back.
func (l *Ledger) record(f *file, w *write, aside bool) (err error) {
	v := &version{write: w}
	before := f.present
	f.versions = slices.DeleteFunc(f.versions, func(old *version) bool {
		return w.supersedes() || w.covers(old.write) || old.recalled && !w.contested || f.machine == "" && old.copy == ""
	})
	f.versions, f.present = append(f.versions, v), v
	if aside = aside && slices.Contains(f.versions, f.resident); !aside || f.machine != "" {
		f.resident = v
	}
	if f.machine != "" {
		return nil
	}
	if f.stamp, err = os.Lstat(f.path); err != nil || len(f.versions) == 1 {
		return err
	}
	if before != nil && before.copy != "" && sameContent(before.copy, f.path) {
		v.copy = before.copy
	} else if err := l.keep(f); err != nil {
		return err
	}
	f.settle()
	return nil
}

// settle puts the resident version back. In a folder that only `become` can write to, the one that is there stays.
func (f *file) settle() {
	if f.install(f.resident) != nil {
		f.resident = f.present
	}
}

// holds reports whether the real path has the content of a version.
func (f *file) holds(v *version) bool {
	return v == f.present || v.copy != "" && v.copy == f.present.copy
}

// collides reports whether the versions differ.
func (f *file) collides() bool {
	return slices.ContainsFunc(f.versions, func(v *version) bool { return !f.holds(v) })
}
