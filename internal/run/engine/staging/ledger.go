// Package staging keeps apart the files that the variants of a run_once task make, so that each host is sent its own.
//
// A task runs unchanged, and writes where it says. The ledger notes for which hosts it did. Where two variants write one
// path on the controller, the first one's file stays there, each has a private copy, and a task that sends the path to a
// host sends that host's copy. Where that cannot be done, the task that would deliver the wrong file fails.
package staging

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"muster/internal/base/diskcache"
)

// Host is an inventory host. Its CPU is as CPUOf gives it, or "" when that is not known.
type Host struct{ Name, CPU string }

// Task names a task.
type Task struct {
	// Name is as it was shown, and Written as the playbook has it.
	Name, Written string
	Pos           string
}

func (t Task) String() string { return fmt.Sprintf("'%s' (%s)", t.Name, t.Pos) }

// Ledger knows which files were made for which hosts. The zero Ledger is empty, and is safe for concurrent use.
type Ledger struct {
	// turn is held by a task while it needs its own variant's files at their real paths.
	turn sync.Mutex

	mu sync.RWMutex
	// files holds, by path, the file on each machine that has one.
	files  map[string][]*file
	writes map[writeKey]*write
	// served holds the hosts for which a task has written a destination, or would have.
	served map[destination]map[string]bool
	// joined counts the writes that each host has wanted.
	joined map[string]int
	spans  []*span
	// searched holds, for a folder, how many spans there were when it was last searched for their files.
	searched map[string]int
	copies   copies

	// recalled are the writes of earlier runs, which are kept in memory.
	recalled  []*write
	memory    diskcache.Entry
	hasMemory bool
}

type destination struct {
	task    string
	machine string
	path    string
}

type writeKey struct {
	destination
	variant string
}

// write is one variant of a task, and the hosts that it ran for.
type write struct {
	writeKey
	task Task
	kind Kind
	// hosts wanted this variant. Riders wanted none, and take this one unless they have another.
	hosts, riders map[string]bool
	// rivals is shared between the variants, and holds the hosts of all.
	rivals map[string]bool
	// cpu is the architecture that the task's arguments name, and madeFor that of its host, if they or its inputs name that.
	cpu, madeFor string
	// derived says that the task read what was made for some hosts only.
	derived bool
	// cause is the earlier task whose file, made for some hosts only, this one has read.
	cause *Task
	// recalled says that the write is of an earlier run.
	recalled bool
	// contested says that the variant wrote where another had. It does not replace that one for the other's hosts.
	contested bool
	// opaque says that the task was not repeated for the other variants.
	opaque bool
	// divided says that the task has run for other variants too.
	divided bool
	// made says that the files of the write are known.
	made bool
}

// span is a run of a task whose files are not known.
type span struct {
	*write
	start, end time.Time
	// outputs are files and folders that count as the task's, even if it left them as an earlier run did.
	outputs []string
	logs    []string
	// builder is set when nothing in the task tells architectures apart. Only a program compiled for this one then counts.
	builder string
}

// Concerns reports whether anything was made for other hosts than this one. If not, its tasks need no attention.
func (l *Ledger) Concerns(h Host) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.joined[h.Name] < len(l.writes) || slices.ContainsFunc(l.recalled, func(w *write) bool { return w.mayRefuse(h) })
}

// IsEmpty reports whether no run_once task has made a file.
func (l *Ledger) IsEmpty() bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return len(l.writes)+len(l.recalled) == 0
}

// Made reports whether a run_once task has made the path or something below it, on any machine.
func (l *Ledger) Made(dir, name string) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	place := realPath(dir, name)
	for path := range l.files {
		if within(place, path) || within(name, path) {
			return name != "" && !isBroad(place, dir)
		}
	}
	return false
}

func (l *Ledger) open() {
	if l.writes == nil {
		l.files, l.writes, l.served = map[string][]*file{}, map[writeKey]*write{}, map[destination]map[string]bool{}
		l.joined, l.searched = map[string]int{}, map[string]int{}
	}
}

// enter finds or adds the write of a job, and gives the job's hosts a part in it.
func (l *Ledger) enter(j *Run, machine, path, variant string) *write {
	l.open()
	key := writeKey{destination{j.Task.Pos, machine, path}, variant}
	w := l.writes[key]
	if w == nil {
		if l.served[key.destination] == nil {
			l.served[key.destination] = map[string]bool{}
		}
		w = &write{writeKey: key, task: j.Task, kind: j.Kind, hosts: map[string]bool{}, riders: map[string]bool{}, rivals: l.served[key.destination]}
		l.writes[key] = w
	}
	w.cpu, w.opaque, w.contested = j.cpu, !j.Repeats, w.contested || j.contested
	w.divided, w.madeFor, w.derived, w.cause = w.divided || j.Divided, j.madeFor, j.derived, j.cause
	for _, h := range j.Hosts {
		if w.rivals[h.Name] = true; !j.excludes(h) && !w.hosts[h.Name] {
			w.hosts[h.Name] = true
			l.joined[h.Name]++
		}
	}
	for _, h := range j.Riders {
		if w.rivals[h.Name] = true; !j.excludes(h) && !w.hosts[h.Name] {
			w.riders[h.Name] = true
		}
	}
	for _, h := range j.Foreign {
		w.rivals[h.Name] = true
	}
	// A host that asks for another variant's file by a path of its own may mean to.
	if j.Shared[j.Dest] != 0 || j.Kind == Opaque {
		for _, h := range j.Others {
			w.rivals[h.Name] = true
		}
	}
	return w
}

// divides reports whether some host wants another variant than this.
func (w *write) divides() bool { return w.divided || len(w.rivals) > len(w.hosts)+len(w.riders) }

// supersedes reports whether the write is meant for every host that reads its files from now on.
func (w *write) supersedes() bool { return !w.contested && !w.divides() && len(w.riders) == 0 }

// covers reports whether every host of the other write has part in this one.
func (w *write) covers(other *write) bool {
	for name := range other.hosts {
		if !w.hosts[name] {
			return false
		}
	}
	return true
}

// first names one of the write's hosts.
func (w *write) first() string {
	if len(w.hosts) == 0 {
		return "an earlier run"
	}
	return slices.Min(slices.Collect(maps.Keys(w.hosts)))
}

// Close removes the private copies. A path that a later batch of hosts took over gets the first batch's file back,
// since the next run's first batch will take what is there for its own.
func (l *Ledger) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var err error
	for path := range l.files {
		if f := l.file("", path); f != nil && f.borrowed && f.versions[0].copy != "" {
			err = cmp.Or(err, f.install(f.versions[0]))
		}
	}
	l.remember()
	if l.copies.dir != "" {
		err = cmp.Or(err, os.RemoveAll(l.copies.dir))
	}
	l.files, l.writes, l.spans, l.recalled, l.copies, l.memory = nil, nil, nil, nil, copies{}, diskcache.Entry{}
	return err
}
