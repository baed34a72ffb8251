package staging

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module/fileops"
)

// mayMakeVariant reports whether the job may leave files that are not for every host.
func (j *Run) mayMakeVariant() bool {
	if !j.Once {
		return j.Delegated && j.derived && (j.writes() || j.Kind == Opaque)
	}
	switch {
	case j.Kind == Download, j.Kind == Unpack:
		return true
	case j.Kind == Checkout:
		return !j.Repeats && j.isParticular()
	case j.Kind == Opaque, j.DestOnController:
		return j.isParticular() || j.destMachine() == "" && j.foreigners() != nil
	}
	return j.Kind == Write && (j.isParticular() || j.Riders != nil)
}

// isParticular reports whether the job is known to make something for certain hosts or for one architecture.
func (j *Run) isParticular() bool {
	return j.Divided || len(j.Foreign) > 0 || len(j.excluded) > 0 || j.cpu != "" || j.derived && (!j.Once || j.Kind != Opaque)
}

// foreigners are the passengers whose architecture is not that of the job's host.
func (j *Run) foreigners() (names []string) {
	for _, h := range j.passengers() {
		if own := j.host().CPU; own != "" && h.CPU != "" && h.CPU != own {
			names = append(names, h.Name)
		}
	}
	return names
}

func (j *Run) excludeForeigners() {
	for _, name := range j.foreigners() {
		j.excluded[name] = true
	}
}

// ready puts the job's own files in place, and saves those that it may overwrite.
func (j *Run) ready() error {
	l := j.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	for f, v := range j.needs {
		if err := f.install(v); err != nil {
			return cannotKeep(j.Task, f.path, err)
		}
	}
	if !j.tracked || j.Kind == Checkout || j.Kind == Opaque && !j.Asked {
		return nil
	}
	// The destination may be a folder, so the first variant has to show whether the others would overwrite its file.
	if j.Kind == Download && j.Extra && j.Machine != "" && j.Shared[j.Dest] == OnOneDelegate && l.known(j.Machine, j.locate(j.Machine, j.Dest)) != nil {
		return sharedElsewhere(j.Task, j.Machine, j.Dest)
	}
	there := j.atDestination()
	if j.contested = j.isContested(there); j.contested && j.Kind != Opaque {
		replaces := j.Kind == Unpack || isSet(j.Args, "force", j.Kind != Download)
		j.borrows = j.Once && j.Shared[j.Dest] == 0 && (j.Extra || !replaces || j.Args.Has("creates"))
		if _, err := j.Find(j.Source.Folder, j.Source.Path); j.Source.Path == "" || err == nil {
			j.overwrite()
		}
	}
	if j.listsFiles = j.Kind == Unpack && !isSet(j.Args, "list_files", false); j.listsFiles {
		j.Args.Set("list_files", value.Bool(true))
	}
	if !j.contested && len(j.Riders) == 0 && !j.isParticular() {
		return nil
	}
	for _, f := range there {
		// Archives often lie in the folder that they are unpacked into, and are large.
		if f.machine == "" && !j.replacesForAll(f) && (j.Kind != Unpack || f.present.kind != Download) {
			if err := l.keep(f); err != nil {
				return cannotKeep(j.Task, f.path, err)
			}
		}
	}
	return nil
}

// replacesForAll reports whether no host would still need the file as it is, were the job to overwrite it.
func (j *Run) replacesForAll(f *file) bool {
	if f.present.recalled && !j.contested {
		return true
	}
	served := 0
	for _, h := range j.Hosts {
		if f.present.hosts[h.Name] && !j.excludes(h) {
			served++
		}
	}
	return served == len(f.present.hosts) || f.present.variant == j.variant && f.present.task.Pos == j.Task.Pos
}

// atDestination returns the known files that the job may overwrite.
func (j *Run) atDestination() (files []*file) {
	for _, dest := range j.destinations() {
		files = append(files, j.ledger.under(j.destMachine(), dest)...)
	}
	return files
}

func (j *Run) destinations() (places []string) {
	names := []string{j.Dest}
	if j.Kind == Opaque {
		names = slices.Concat(j.Outputs, j.Reads)
	}
	for _, name := range names {
		if place := j.locate(j.destMachine(), name); j.Kind != Opaque || !isBroad(place, j.Dir) {
			places = append(places, place)
		}
	}
	return places
}

// isContested reports whether what is at the destination may be another variant's.
func (j *Run) isContested(there []*file) bool {
	sharing := j.Shared[j.Dest]
	if !j.Once || j.Kind == Opaque || sharing == OnOneDelegate || sharing != 0 && j.destMachine() == "" {
		return true
	}
	name := j.host().Name
	return slices.ContainsFunc(there, func(f *file) bool {
		v := f.present
		if v.recalled {
			return v.mayRefuse(j.host()) && (v.task.Pos == j.Task.Pos || v.path == j.locate("", j.Dest))
		}
		rival := v.task.Pos == j.Task.Pos || v.divided || v.rivals[name] || v.cpu != "" && j.cpu != "" && v.cpu != j.cpu
		rival = rival || j.Kind == Download && v.kind == Download && f.path == j.locate(f.machine, j.Dest)
		return rival && !v.hosts[name] && v.variant != j.variant
	})
}

// record enters the files that the job has made.
func (j *Run) record(result *value.Dict) error {
	l, machine := j.ledger, j.destMachine()
	if j.Kind == Opaque || j.Kind == Checkout {
		return j.recordSpan()
	}
	made := j.made(result)
	if made == nil {
		j.doubt()
		return nil
	}
	if j.DestOnController && cpuOfProgram(made[0]) == j.host().CPU {
		j.excludeForeigners()
	}
	if j.DestOnController && !j.Divided && isKey(made[0]) {
		return nil
	}
	w := l.enter(j, machine, j.locate(machine, j.Dest), j.variant)
	w.made = true
	return j.claim(w, made)
}

func (j *Run) claim(w *write, places []string) (err error) {
	l := j.ledger
	for _, place := range places {
		f := l.known(w.machine, place)
		if f == nil {
			f = l.add(w.machine, place)
		}
		if f.machine != "" && f.present != nil && f.present.write != w && f.present.destination == w.destination && j.Shared[j.Dest] != 0 {
			err = cmp.Or(err, sharedElsewhere(j.Task, f.machine, f.path))
		}
		// An earlier batch's file does not stay in the way of this one's, and what a command has written is never undone.
		aside := (j.Extra && !j.borrows || !j.Once) && j.Kind != Opaque
		if failure := l.record(f, w, aside); failure != nil {
			return cannotKeep(j.Task, place, failure)
		}
		f.borrowed = f.borrowed || j.borrows
		if aside && f.machine == "" && f.collides() && j.Collision == "" {
			j.Collision = place
		}
	}
	return err
}

// made returns the files that a result says the job has written, or found to be its own.
func (j *Run) made(result *value.Dict) (places []string) {
	if result == nil || result.Flag("failed") || result.Flag("skipped") || result.Flag("unreachable") || result.Has("started") && !result.Flag("finished") {
		return nil
	}
	machine := j.destMachine()
	dest := j.locate(machine, cmp.Or(result.Text("dest"), result.Text("path"), j.Dest))
	names := []string{dest}
	if j.Kind == Unpack {
		names = nil
		for _, member := range result.List("files").Items() {
			if name := value.Text(member); !strings.HasSuffix(name, "/") {
				names = append(names, filepath.Join(j.locate(machine, filepath.Join(dest, filepath.Dir(name))), filepath.Base(name)))
			}
		}
	}
	for _, name := range names {
		if info, err := os.Lstat(name); machine != "" || err == nil && !info.IsDir() {
			places = append(places, name)
		} else if j.Kind == Write {
			places = append(places, j.copied(name)...)
		}
	}
	return places
}

// copied lists the files that copying a folder has left under dest.
func (j *Run) copied(dest string) (places []string) {
	source := cmp.Or(j.standIn, j.Source.Path)
	if len(j.Reads) > 0 {
		source = j.Reads[0]
	} else if found, err := j.Find(j.Source.Folder, source); err == nil {
		source = found
	}
	root := j.locate("", source)
	if !strings.HasSuffix(j.Args.Text("src"), "/") {
		dest = filepath.Join(dest, filepath.Base(source))
	}
	_ = filepath.WalkDir(root, func(path string, entry os.DirEntry, err error) error {
		if twin := dest + path[len(root):]; err == nil && !entry.IsDir() && fileops.IsFile(twin) {
			places = append(places, twin)
		}
		return nil
	})
	return places
}

// doubt notes that the job's hosts have no file of their own at its destination.
func (j *Run) doubt() {
	for _, h := range slices.Concat(j.Hosts, j.Riders) {
		j.excluded[h.Name] = true
	}
	if !j.contested {
		return
	}
	machine := j.destMachine()
	dest := j.locate(machine, j.Dest)
	s := &span{write: j.ledger.enter(j, machine, dest, "")}
	// What an earlier run left there is one variant's, and nothing says whose.
	if j.Kind != Unpack && !fileops.IsDir(dest) {
		s.outputs = []string{dest}
	} else if j.creates != "" {
		s.outputs = []string{j.locate(machine, j.creates)}
	}
	j.ledger.spans = append(j.ledger.spans, s)
}

// Skipped notes a run_once job whose condition is false. It returns true if the job should run all the same, because the
// condition only saves it from work that seems done, while what is there may be another variant's.
// checked are the paths that the results in the condition are about.
func (l *Ledger) Skipped(job Job, checked []string) (runAnyway bool) {
	j := l.newRun(job)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case j.Check:
	case j.Kind == Opaque && j.cpu != "" && j.cpu == j.host().CPU:
		j.span, j.Outputs = &span{}, append(j.Outputs, checked...)
		_ = j.recordSpan() // it claims nothing, so it cannot fail
	case j.writes():
		if j.contested = j.isContested(j.atDestination()); !j.contested {
			return false
		}
		inputs := slices.Concat(j.Reads, []string{j.Source.Path})
		runAnyway = j.Kind != Write && j.destMachine() == "" && slices.ContainsFunc(checked, func(path string) bool {
			place := j.locate("", path)
			return within(j.locate("", j.Dest), place) || slices.ContainsFunc(inputs, func(name string) bool { return j.locate("", name) == place })
		})
		if !runAnyway {
			j.doubt()
		}
	}
	return runAnyway
}
