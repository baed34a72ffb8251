package staging

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module/fileops"
	"muster/internal/project/config"
)

// Job is one run of a task's action.
type Job struct {
	Task Task
	// Round tells the runs of one task from those of the next.
	Round int
	// Action is a full name. Begin may change Args.
	Action string
	Args   *value.Dict
	Check  bool

	// Hosts are those that the job is for, starting with the one whose variables it has. Riders do not want it, and get its
	// result all the same, as Ansible gives it to them. Others want another variant, and Foreign ones can make no use of this.
	Hosts, Riders, Others, Foreign []Host
	// Machine names where the job acts. The controller is "".
	Machine string
	// Delegated says that the task itself chooses to act elsewhere than on its host.
	Delegated bool
	// Dir is where the controller's relative paths start, and Find searches for a source as the task does.
	Dir  string
	Find func(folder, name string) (string, error)

	// Once says that the task is run_once. It Repeats if it runs for each variant, and Asked says that the task itself asked to.
	Once, Repeats, Asked bool
	// Divided says that the task has other jobs, and Extra that Ansible would not have run this one.
	Divided, Extra bool
	// Variant tells apart jobs whose arguments are equal, as those of a template may be.
	Variant string
	// Shared holds the destinations to which the variants write different things.
	Shared map[string]Sharing
	// NamesCPU says that the arguments were made from a host's architecture.
	NamesCPU bool
}

// Sharing says where variants that write to one path do so.
type Sharing uint8

// The variants act on one delegate, or each where its own settings say.
const (
	OnOwnMachines Sharing = iota + 1
	OnOneDelegate
)

// Run is a job that has begun.
type Run struct {
	Job
	Use
	// Collision is a path at which End has found the variants to differ.
	Collision string

	ledger *Ledger
	// creates is the task's option of that name.
	creates string
	// variant identifies what the job makes, and cpu is the architecture that it names.
	variant, cpu string
	// madeFor is its host's architecture, if the job or what it reads names that.
	madeFor string
	// excluded are hosts of the job that what it makes is not for.
	excluded map[string]bool
	// derived says that the job reads what was made for some hosts only.
	derived bool
	// cause is the task that was not repeated, and so keeps hosts from what this one makes.
	cause *Task
	// needs are the versions that the job must find at their real paths.
	needs map[*file]*version
	// real is the source that the task names, and standIn what is sent in its place.
	real, standIn string

	tracked, contested, holdsTurn bool
	// borrows says that the job replaces a file that Ansible would have left.
	borrows, listsFiles bool
	span                *span
}

func (l *Ledger) newRun(job Job) *Run {
	return l.newRunWith(job, UseOf(job.Action, job.Args))
}

func (l *Ledger) newRunWith(job Job, use Use) *Run {
	j := &Run{Job: job, Use: use, ledger: l, excluded: map[string]bool{}, needs: map[*file]*version{}}
	j.creates = job.Args.Text("creates")
	text := value.Repr(job.Args) + job.Variant
	if cpus := CPUsIn(text); job.NamesCPU && len(cpus) == 1 {
		j.cpu = cpus[0]
	}
	if j.cpu == j.host().CPU {
		j.madeFor = j.cpu
	}
	j.variant = cmp.Or(j.content, text)
	return j
}

// Begin readies the files for a job, or says why it must not run. After a nil error the caller calls End.
// A job that must have the controller's files to itself calls queue first, to wait for all else that it will need.
func (l *Ledger) Begin(job Job, queue func() error) (*Run, error) {
	j := l.newRun(job)
	if err := j.checkInputs(); err != nil {
		return nil, err
	}
	j.tracked = !j.Check && j.mayMakeVariant()
	if j.holdsTurn = len(j.needs) > 0 || j.tracked && j.destMachine() == ""; j.holdsTurn {
		if err := queue(); err != nil {
			return nil, err
		}
		l.turn.Lock()
	}
	if err := j.ready(); err != nil {
		j.release()
		return nil, err
	}
	if j.tracked && j.Kind == Opaque {
		j.openSpan()
	}
	return j, nil
}

// End notes what the job has made, and returns its result as the task would have given it.
func (j *Run) End(result *value.Dict) (*value.Dict, error) {
	defer j.release()
	if j.span != nil {
		j.closeSpan()
	}
	j.ledger.mu.Lock()
	defer j.ledger.mu.Unlock()
	err := j.keepEdits()
	if j.tracked {
		err = cmp.Or(err, j.record(result))
	}
	if j.Lists != nil && j.Machine == "" && result.Has("files") {
		j.dropOthers(result)
	}
	if j.listsFiles {
		result.Delete("files")
	}
	if j.standIn != "" && result != nil {
		result = value.MapStrings(result, func(s value.Str) value.Str {
			return s.Part(strings.ReplaceAll(s.S, j.standIn, j.real))
		}).(*value.Dict)
	}
	return result, err
}

// keepEdits notes that a program has changed its variant's file without naming it, as a script that signs does.
// If it ran once for all, the other variants have missed the change, and are not sent.
func (j *Run) keepEdits() error {
	l := j.ledger
	for f, v := range j.needs {
		now, err := os.Lstat(f.path)
		named := slices.ContainsFunc(j.Outputs, func(name string) bool { return j.locate("", name) == f.path })
		if j.Command == nil || j.Asked || named || err != nil || f.isAs(now) || l.known("", f.path) != f {
			continue
		}
		edited := &version{write: v.write}
		f.versions = append(slices.DeleteFunc(f.versions, func(old *version) bool { return old == v || j.Once }), edited)
		if f.present, f.stamp = edited, now; f.resident == v || j.Once {
			f.resident = edited
		}
		if err := l.keep(f); err != nil {
			return cannotKeep(j.Task, f.path, err)
		}
	}
	return nil
}

// dropOthers takes the members of other variants' archives out of what `find` has found.
func (j *Run) dropOthers(result *value.Dict) {
	own := slices.DeleteFunc(slices.Clone(result.List("files").Items()), func(found value.Value) bool {
		about, _ := found.(*value.Dict)
		return j.ledger.isOthers(j.host(), j.locate("", about.Text("path")))
	})
	result.Set("files", value.NewList(own...)).Set("matched", value.Int(len(own)))
}

func (j *Run) release() {
	if !j.holdsTurn {
		return
	}
	j.ledger.mu.Lock()
	for f := range j.needs {
		if j.ledger.file("", f.path) == f {
			f.settle()
		}
	}
	// A run that is killed must not leave a variant's file for the next to take as everyone's.
	j.ledger.remember()
	j.ledger.mu.Unlock()
	j.ledger.turn.Unlock()
}

func (j *Run) host() Host { return j.Hosts[0] }

// passengers are the hosts that get the job's result without running it.
func (j *Run) passengers() []Host { return slices.Concat(j.Hosts[1:], j.Riders) }

func (j *Run) excludes(h Host) bool {
	return j.excluded[h.Name] || j.cpu != "" && j.cpu == j.host().CPU && h.CPU != "" && h.CPU != j.cpu
}

func (j *Run) destMachine() string {
	if j.DestOnController {
		return ""
	}
	return j.Machine
}

// locate gives a path one spelling. Nothing is known of another machine's folders and links.
func (j *Run) locate(machine, path string) string {
	if machine != "" {
		return filepath.Clean(path)
	}
	return realPath(j.Dir, path)
}

func realPath(dir, path string) string {
	if path = config.ExpandPath(path); !filepath.IsAbs(path) {
		path = dir + "/" + path
	}
	return fileops.Realpath(path)
}
