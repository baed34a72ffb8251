package staging

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/fileuse"
)

// checkInputs makes sure that what the job reads is its host's own.
func (j *Run) checkInputs() error {
	l := j.ledger
	if l.IsEmpty() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if j.Kind == Folder && j.Machine == "" {
		// A new mode hides when a file was made.
		l.find("", j.locate("", j.Dest), isSet(j.Args, "recurse", false))
	}
	if err := j.checkSource(); err != nil {
		return err
	}
	machine := j.Machine
	if j.ReadsOnHost {
		machine = j.host().Name
	}
	for _, name := range j.Reads {
		var matches []string
		if j.Command != nil && machine == "" && strings.ContainsAny(name, "*?") {
			matches, _ = filepath.Glob(j.locate("", name))
		}
		for _, path := range append(matches, name) {
			if err := j.checkRead(machine, path); err != nil {
				return err
			}
		}
	}
	if j.Command != nil && j.Delegated && j.Machine == "" {
		j.needAll()
	}
	return j.checkURLs()
}

// checkSource gives the task a stand-in for the file or folder that it sends, if the host's own is not the one that is there.
func (j *Run) checkSource() error {
	if j.Source.Path == "" {
		return nil
	}
	// A delegate sends its own files with rsync.
	if j.Kind == Send && j.Delegated && j.Machine != "" {
		return j.checkRead(j.Machine, j.Source.Path)
	}
	found, err := j.Find(j.Source.Folder, j.Source.Path)
	// rsync expands a pattern itself, and the task reports a source that is missing.
	if err != nil {
		matches, _ := filepath.Glob(j.locate("", j.Source.Path))
		for _, match := range matches {
			for _, f := range j.ledger.find("", fileops.Realpath(match), true) {
				if err := j.takeInPlace(f); err != nil {
					return err
				}
			}
		}
		return nil
	}
	root := j.locate("", found)
	j.ledger.traceProgram(root)
	files := j.ledger.find("", root, true)
	standIn, err := j.ledger.standIn(j.Round, j.host(), root, files)
	if err != nil {
		return err
	}
	for _, f := range files {
		if v, ok := f.versionFor(j.host()); ok {
			j.take(f, v)
			f.sent[j.host().Name] = true
		}
	}
	if standIn != root {
		if j.standIn, err = j.ledger.copies.named(standIn, filepath.Base(found)); err != nil {
			return err
		}
		j.real = strings.TrimRight(found, "/")
		name := j.standIn
		if strings.HasSuffix(j.Source.Path, "/") || strings.HasSuffix(j.Source.Path, "/.") {
			name += "/"
		}
		j.Args.Set(j.Source.Option, value.String(strings.Replace(j.Args.Text(j.Source.Option), j.Source.Path, name, 1)))
	}
	return nil
}

// standIn returns the path at which the host's own version of a file or folder can be read. files are those that it holds.
func (l *Ledger) standIn(round int, h Host, root string, files []*file) (string, error) {
	instead, key := map[string]string{}, fmt.Sprint(round, root)
	for _, f := range files {
		v, ok := f.versionFor(h)
		switch {
		case !ok && (f.path == root || !l.hasOwn(h, v.write)):
			return "", notFor(h, f, v)
		case !ok:
			// Another variant's archive has this member, and the host's has not.
			instead[f.path] = ""
		case f.collides():
			instead[f.path] = v.copy
		default:
			continue
		}
		key += "\x00" + f.path + "\x00" + instead[f.path]
	}
	switch {
	case len(instead) == 0:
		return root, nil
	case instead[root] != "":
		return instead[root], nil
	}
	return l.copies.view(key, root, instead)
}

// hasOwn reports whether the task of a write has also run for the host, and made files.
func (l *Ledger) hasOwn(h Host, other *write) bool {
	for key, w := range l.writes {
		if key.destination == other.destination && w.hosts[h.Name] && w.made {
			return true
		}
	}
	return false
}

// isOthers reports whether a path is a member of another variant's archive, which the host's own does not have.
func (l *Ledger) isOthers(h Host, path string) bool {
	f := l.file("", path)
	if f == nil {
		return false
	}
	v, ok := f.versionFor(h)
	return !ok && l.hasOwn(h, v.write)
}

// IsOthers is isOthers for a name on the controller.
func (l *Ledger) IsOthers(h Host, dir, name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.isOthers(h, realPath(dir, name))
}

// take notes that the job reads a version. What it makes of that is not for the hosts that have another.
func (j *Run) take(f *file, v *version) {
	j.variant += "\x00" + v.variant
	j.derived = j.derived || v.divides() || v.cpu != ""
	if v.madeFor == j.host().CPU {
		j.madeFor = v.madeFor
	}
	for _, h := range j.passengers() {
		if own, ok := f.versionFor(h); !ok || own != v && (own.copy == "" || own.copy != v.copy) {
			if j.excluded[h.Name] = true; v.opaque {
				j.cause = cmp.Or(v.cause, &v.task)
			}
		}
	}
}

// takeInPlace lets the job read a real path, if that is right for all its hosts.
func (j *Run) takeInPlace(f *file) error {
	for i, h := range append([]Host{j.host()}, j.passengers()...) {
		switch v, ok := f.versionFor(h); {
		case ok && i > 0 && v.kind == Write && !v.derived:
			// A report or a configuration file may well be meant for the command alone.
		case ok && !f.holds(v):
			return cannotServe(h, f, v)
		case !ok && (i == 0 || j.Kind == Read):
			return notFor(h, f, v)
		case i == 0:
			j.take(f, v)
		}
	}
	return nil
}

func (j *Run) checkRead(machine, name string) error {
	place := j.locate(machine, name)
	files := j.ledger.find(machine, place, j.Kind != Look && !isBroad(place, j.Dir))
	if machine != "" && files == nil && j.Kind != Look {
		// The machine may mount the controller's folder.
		if f := j.ledger.file("", j.locate("", name)); f != nil && !f.sent[j.host().Name] {
			files = []*file{f}
		}
	}
	for _, f := range files {
		v, ok := f.versionFor(j.host())
		known := j.Kind != Opaque || j.Asked
		switch {
		case v.task.Pos == j.Task.Pos, !ok && j.Kind == Look:
		case !ok && f.machine != "" && !v.made && j.Kind == Opaque && !j.ReadsOnHost:
			// That the file was made at all is a guess, which is too little to stop a command for.
			j.excluded[j.host().Name] = true
		case !ok && f.path != place && j.ledger.hasOwn(j.host(), v.write):
		case ok && known && machine == "":
			if j.take(f, v); f.collides() {
				j.needs[f] = v
			}
			if j.Kind == Read && len(j.excluded) > 0 {
				return j.takeInPlace(f)
			}
		default:
			if err := j.takeInPlace(f); err != nil {
				return err
			}
		}
	}
	return nil
}

// isBroad reports whether a command that names this folder says nothing about which files it reads.
func isBroad(dir, playbookDir string) bool {
	home, _ := os.UserHomeDir()
	return slices.ContainsFunc([]string{"/", "/tmp", "/var/tmp", os.TempDir(), home, playbookDir}, func(broad string) bool {
		return broad != "" && within(dir, fileops.Realpath(broad))
	})
}

// needAll has every file of which the host has its own version put in place, for a program that may read any.
func (j *Run) needAll() {
	for _, f := range j.ledger.under("", "/") {
		if v, ok := f.versionFor(j.host()); ok && f.collides() {
			j.needs[f] = v
		}
	}
}

// checkURLs stops a download that goes by the name of a file which is not the host's own, since a web server may offer that.
func (j *Run) checkURLs() error {
	for _, address := range j.URLs {
		address, _, _ = strings.Cut(address, "?")
		for _, f := range j.ledger.named(path.Base(address)) {
			v, ok := f.versionFor(j.host())
			if v.task.Pos == j.Task.Pos || f.sent[j.host().Name] || j.Once && j.Repeats {
				continue
			} else if ok && !f.holds(v) {
				return cannotServe(j.host(), f, v)
			} else if !ok {
				return notFor(j.host(), f, v)
			}
		}
	}
	return nil
}

// named returns the files on any machine that have this base name.
func (l *Ledger) named(name string) (found []*file) {
	for _, s := range l.spans {
		for _, output := range s.outputs {
			if filepath.Base(output) == name {
				l.find(s.machine, output, false)
			}
		}
	}
	for place, files := range l.files {
		if filepath.Base(place) == name {
			for _, f := range slices.Clone(files) {
				found = append(found, l.find(f.machine, place, false)...)
			}
		}
	}
	return found
}

// find returns what is known of a path, and with deep of all that a folder there holds.
func (l *Ledger) find(machine, place string, deep bool) []*file {
	if deep && machine == "" && l.searched[place] < len(l.spans) && fileops.IsDir(place) {
		l.searched[place] = len(l.spans)
		_ = filepath.WalkDir(place, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				l.fileOrTrace("", path)
			}
			return nil // the task reports what it cannot read
		})
	}
	if f := l.fileOrTrace(machine, place); f != nil {
		return []*file{f}
	}
	if deep && (machine != "" || fileops.IsDir(place)) {
		return l.under(machine, place)
	}
	return nil
}

// Source returns the path at which a host's own version of a file of the controller can be read.
func (l *Ledger) Source(h Host, dir, name string) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	place := realPath(dir, name)
	standIn, err := l.standIn(0, h, place, l.find("", place, false))
	if standIn == place {
		return name, err
	}
	return standIn, err
}

// CheckLine returns an error if a command line of the controller names a file that is not the host's own.
func (l *Ledger) CheckLine(h Host, dir, line string) error {
	use := Use{Use: fileuse.Use{Command: &fileuse.Command{Line: line}}}
	use.guessFromCommand()
	return l.newRunWith(Job{Args: value.NewDict(), Hosts: []Host{h}, Dir: dir}, use).checkInputs()
}

// Versions describes the host's own variants of the files that a task reads, if those have variants.
func (l *Ledger) Versions(h Host, use Use, dir string, find func(folder, name string) (string, error)) (text string, known bool) {
	if l.IsEmpty() {
		return "", false
	}
	places := slices.Concat(use.Reads, use.Lists)
	if use.Source.Path != "" {
		if found, err := find(use.Source.Folder, use.Source.Path); err == nil {
			places = append(places, found)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, name := range places {
		files := slices.DeleteFunc(slices.Clone(l.files[filepath.Clean(name)]), func(f *file) bool { return f.machine == "" })
		if place := realPath(dir, name); !isBroad(place, dir) {
			files = append(files, l.find("", place, true)...)
		}
		for _, f := range files {
			if use.Lists != nil && l.isOthers(h, f.path) {
				text, known = text+f.path, true
			}
			if use.Lists != nil || f.machine == "" && !f.collides() || !f.resident.divides() || f.resident.opaque {
				continue
			}
			if v, ok := f.versionFor(h); ok && (f.machine == "" || v.hosts[h.Name]) {
				text += f.machine + cmp.Or(v.copy, v.variant)
			}
			known = true
		}
	}
	return text, known
}
