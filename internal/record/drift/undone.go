package drift

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
)

// undone holds what a real run would have made by now on each machine.
type undone struct {
	byMachine map[string][]*work
	// shared has one work for all the machines on which a task would make the same.
	shared map[digest]*work
}

// work is what one task would make.
type work struct {
	cause  event.Cause
	things []module.Thing
	// words are those of its packages' names.
	words words
}

func newUndone() undone { return undone{map[string][]*work{}, map[digest]*work{}} }

func (u undone) add(machine string, step *executor.Step, unjudged bool, things []module.Thing) {
	if len(things) == 0 {
		return
	}
	key := digestOf(step.Event.Pos.String(), fmt.Sprint(unjudged, things))
	w := u.shared[key]
	if w == nil {
		w = &work{cause: *causeOf(step, unjudged), things: things}
		for _, thing := range things {
			if thing.Kind == module.Package {
				w.words = append(w.words, wordsOf(packageName(thing.Name))...)
			}
		}
		u.shared[key] = w
	}
	if own := u.byMachine[machine]; len(own) == 0 || own[len(own)-1] != w {
		u.byMachine[machine] = append(own, w)
	}
}

var (
	// installs finds the new packages in what apt and dnf print of a trial. An upgrade has its old version in brackets.
	installs = regexp.MustCompile(`(?m)^Inst (\S+) \(|^Installed:? (\S+)$`)
	// sources are the files that package managers read their repositories from.
	sources = regexp.MustCompile(`^/etc/(apt/sources\.list|yum\.repos\.d/|zypp/repos\.d/)`)
	// releases are the packages that bring such a file.
	releases = regexp.MustCompile(`-(release|repo|repos)\b`)
)

// made returns what a call would make, by its arguments and by what it has answered.
func made(traits action.Traits, args, result *value.Dict) []module.Thing {
	if args == nil {
		return nil
	}
	// A failure does not say what is new.
	mayBeOld := func(t module.Thing) bool { return t.OldIf != "" && (result.Has(t.OldIf) || !result.Flag("changed")) }
	things := slices.DeleteFunc(traits.Makes(args), mayBeOld)
	if isPackage := func(t module.Thing) bool { return t.Kind == module.Package }; slices.ContainsFunc(things, isPackage) {
		trial := result.Text("stdout")
		for line := range result.List("results").All() {
			trial += "\n" + value.Text(line)
		}
		if listed := installs.FindAllStringSubmatch(trial, -1); listed != nil {
			things = slices.DeleteFunc(things, isPackage)
			for _, names := range listed {
				things = append(things, module.Thing{Kind: module.Package, Name: names[1] + names[2]})
			}
		}
	}
	if slices.ContainsFunc(things, func(t module.Thing) bool {
		return t.Kind == module.File && sources.MatchString(t.Name) || t.Kind == module.Package && releases.MatchString(t.Name)
	}) {
		things = append(things, module.Thing{Kind: module.Repository})
	}
	return things
}

// fit is how well some work meets a need.
type fit uint8

const (
	misses fit = iota
	probably
	surely
)

// supplier returns the first task that surely makes what is needed, or else the first that probably does.
func (u undone) supplier(machine string, need module.Thing) (cause *event.Cause) {
	for _, w := range u.byMachine[machine] {
		switch fits := w.meets(need); {
		case fits == surely:
			return new(w.cause)
		case fits == probably && cause == nil:
			cause = new(w.cause)
			cause.Guessed = true
		}
	}
	return cause
}

// maker returns a task that would make one of the paths.
func (u undone) maker(machine string, paths []string) *event.Cause {
	for _, name := range paths {
		if cause := u.supplier(machine, module.Thing{Kind: module.File, Name: name}); cause != nil {
			return cause
		}
	}
	return nil
}

// explain returns the task without whose change an item has failed, or nil.
func (u undone) explain(machine string, n needs) (cause *event.Cause) {
	if n.onController {
		machine = controller
	}
	if n.index {
		if cause = u.supplier(machine, module.Thing{Kind: module.Index}); cause != nil {
			return cause
		}
	}
	// A failure that names two things is explained only by both.
	for _, need := range n.things {
		if cause = u.supplier(machine, need); cause == nil {
			return nil
		}
	}
	return cause
}

func (w *work) meets(need module.Thing) (best fit) {
	for _, thing := range w.things {
		best = max(best, meets(thing, need))
	}
	if best == misses && w.words.bring(need) {
		return probably
	}
	return best
}

func meets(thing, need module.Thing) fit {
	switch need.Kind {
	case module.File:
		return hasPath(thing, path.Clean(need.Name))
	case module.Folder: // a place for a new file
		return max(hasPath(thing, path.Clean(need.Name)), hasPath(thing, path.Dir(need.Name)))
	case module.Gap:
		return sure(thing.Kind == module.Gap && isWithin(path.Clean(need.Name), path.Clean(thing.Name)))
	case module.Service:
		return sure(isPath(thing) && definesService(thing.Name, need.Name))
	case module.Program:
		return sure(isPath(thing) && path.Base(thing.Name) == need.Name && strings.HasSuffix(path.Dir(thing.Name), "bin"))
	case module.Repository, module.Index:
		// What a repository offers cannot be known without its index.
		return min(probably, sure(thing.Kind == need.Kind))
	}
	return sure(thing.Kind == need.Kind && thing.Name == need.Name)
}

func sure(holds bool) fit {
	if holds {
		return surely
	}
	return misses
}

func isPath(thing module.Thing) bool { return thing.Kind <= module.Tree }

func isWithin(name, folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") }

// hasPath knows that a new folder is empty, so that a real run too would miss a file in it.
func hasPath(thing module.Thing, name string) fit {
	switch own := path.Clean(thing.Name); {
	case !isPath(thing):
	case own == name, thing.Kind != module.File && thing.Kind != module.Tree && isWithin(own, name):
		return surely
	case thing.Kind == module.Tree && isWithin(name, own):
		return probably
	case thing.Kind == module.Home && path.Dir(name) == own && strings.HasPrefix(path.Base(name), "."):
		return probably
	}
	return misses
}

var serviceFolders = regexp.MustCompile(`/(systemd/(system|user)|init\.d|containers/systemd)$`)

func definesService(file, service string) bool {
	if !serviceFolders.MatchString(path.Dir(file)) {
		return false
	}
	file = path.Base(file)
	if name, isContainer := strings.CutSuffix(file, ".container"); isContainer {
		file = name + ".service"
	}
	// An instance comes from its template.
	if template, kind, isTemplate := strings.Cut(file, "@."); isTemplate && strings.HasPrefix(service, template+"@") {
		return kind == "service" || strings.HasSuffix(service, "."+kind)
	}
	return strings.TrimSuffix(file, ".service") == strings.TrimSuffix(service, ".service")
}
