package staging

import (
	"fmt"
	"maps"
	"slices"

	"muster/internal/base/diskcache"
)

// leftover is what one write has left on the controller. The next run may skip the task as done, never reach it, or
// be limited to other hosts, and would then take the files for theirs.
type leftover struct {
	Task Task
	Dest string
	// Hosts are those that the files are for, and Rivals those that they are not for.
	Hosts, Rivals []string
	CPU           string
	Opaque        bool
	// Files holds the stamp of each path.
	Files map[string]string
}

// Recall enters the files that earlier runs have left, as far as they are unchanged. Close stores those of this run in the entry.
func (l *Ledger) Recall(memory diskcache.Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var leftovers []leftover
	l.memory, l.hasMemory = memory, memory.Load(&leftovers) && len(leftovers) > 0
	for i, o := range leftovers {
		w := &write{
			writeKey: writeKey{destination{o.Task.Pos, "", o.Dest}, fmt.Sprint("earlier ", i)},
			task:     o.Task, madeFor: o.CPU, opaque: o.Opaque, made: true, recalled: true,
			hosts: setOf(o.Hosts), rivals: setOf(slices.Concat(o.Hosts, o.Rivals)),
		}
		for path, stamp := range o.Files {
			if diskcache.Stamp(path) == stamp {
				l.open()
				if l.attribute(w, path); !slices.Contains(l.recalled, w) {
					l.recalled = append(l.recalled, w)
				}
			}
		}
	}
}

// Forget drops what earlier runs have noted of a task's files.
func (l *Ledger) Forget(pos string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for path, files := range l.files {
		l.files[path] = slices.DeleteFunc(files, func(f *file) bool { return f.present.recalled && f.present.task.Pos == pos })
	}
}

// Regroup notes that a task is now the same for these hosts, so that what it has left for one of them is for all.
func (l *Ledger) Regroup(pos string, hosts []Host) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, w := range l.recalled {
		if w.task.Pos == pos && !w.opaque && slices.ContainsFunc(hosts, func(h Host) bool { return w.hosts[h.Name] }) {
			for _, h := range hosts {
				w.hosts[h.Name], w.rivals[h.Name] = true, true
			}
		}
	}
}

// refuses reports whether an earlier run's write is known not to be for the host.
func (w *write) refuses(h Host) bool {
	return w.rivals[h.Name] && !w.hosts[h.Name] || w.madeFor != "" && h.CPU != "" && h.CPU != w.madeFor
}

// mayRefuse also holds for a host that the earlier run did not have, if its hosts differed.
func (w *write) mayRefuse(h Host) bool { return w.refuses(h) || w.divides() && !w.hosts[h.Name] }

func setOf(names []string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

// remember stores whose files are on the controller, where their paths do not say.
func (l *Ledger) remember() {
	left := map[*write]map[string]string{}
	for path := range l.files {
		f := l.file("", path)
		if f == nil || CPUsIn(path) != nil {
			continue
		}
		w := f.present.write
		if left[w] == nil {
			left[w] = map[string]string{}
		}
		left[w][path] = diskcache.Stamp(path)
		// A rider that has come by a version of its own is a rival from now on.
		for _, v := range f.versions {
			if !f.holds(v) {
				maps.DeleteFunc(w.riders, func(name string, _ bool) bool { return v.hosts[name] })
			}
		}
	}
	var leftovers []leftover
	for w, files := range left {
		o := leftover{Task: w.task, Dest: w.path, Hosts: slices.Sorted(maps.Keys(w.hosts)), CPU: w.madeFor, Opaque: w.opaque, Files: files}
		// The name as it was shown may hold a secret.
		o.Task.Name = o.Task.Written
		for name := range w.rivals {
			if !w.hosts[name] && !w.riders[name] {
				o.Rivals = append(o.Rivals, name)
			}
		}
		if o.Hosts != nil && (o.Rivals != nil || o.CPU != "") {
			leftovers = append(leftovers, o)
		}
	}
	if leftovers != nil || l.hasMemory {
		l.hasMemory = true
		l.memory.Store(leftovers)
	}
}
