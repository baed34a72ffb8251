package content

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/fqcn"
	"muster/internal/project/requirements"
	"muster/internal/py/shellwords"
)

// Use is a role or a collection that a Finder has given out.
type Use struct {
	Name, Dir  string
	Collection bool
	// Native says that it was only for modules that muster has itself.
	Native bool
}

func (f *Finder) note(use Use) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.uses == nil {
		f.uses = map[string]Use{}
	}
	if earlier, known := f.uses[use.Dir]; !known || earlier.Native {
		f.uses[use.Dir] = use
	}
}

func (f *Finder) noteCollection(collection string, native bool) {
	if collection == fqcn.Builtin {
		return
	} else if dir, found := f.CollectionDir(collection); found {
		f.note(Use{Name: collection, Dir: dir, Collection: true, Native: native})
	}
}

// NoteCollections adds to Uses some that Python has found for itself.
func (f *Finder) NoteCollections(collections []string) {
	for _, collection := range collections {
		f.noteCollection(collection, false)
	}
}

// Uses returns what has been given out so far, by name.
func (f *Finder) Uses() []Use {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.SortedFunc(maps.Values(f.uses), func(a, b Use) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Dir, b.Dir)) })
}

// CollectionHelp returns the next step for a collection that is not installed.
func (f *Finder) CollectionHelp(collection string) string {
	if file := f.requiredIn(func(l requirements.List) bool {
		return slices.ContainsFunc(l.Collections, func(c requirements.Collection) bool { return c.Name == collection })
	}); file != "" {
		return installFrom(file, "the collection "+collection)
	}
	help := fmt.Sprintf("Install its collection with `muster galaxy collection install %s`", collection)
	if file := f.requiredIn(func(l requirements.List) bool { return len(l.Collections) > 0 }); file != "" {
		return help + fmt.Sprintf(", or with `muster galaxy install -r %s` if that brings it.", shellwords.Quote(file))
	}
	return help + "."
}

// HelpFor returns the next step for a full name whose collection is not installed, and else "".
func (f *Finder) HelpFor(name string) string {
	collection, _, full := fqcn.Split(name)
	if _, installed := f.CollectionDir(collection); !full || installed || !requirements.IsName(collection) || collection == fqcn.Builtin || collection == fqcn.Legacy {
		return ""
	}
	return f.CollectionHelp(collection)
}

// ShortNameHelp returns the next step for a short name, if a requirements file lists one of the collections
// that it is looked for in, and that is not installed.
func (f *Finder) ShortNameHelp(collections []string) string {
	for _, collection := range collections {
		if help := f.HelpFor(collection + ".name"); strings.HasPrefix(help, listedHelp) {
			return help
		}
	}
	return ""
}

// PlaybookHelp is HelpFor for a playbook, whose name may have a suffix.
func (f *Finder) PlaybookHelp(name string) string {
	return f.HelpFor(strings.TrimSuffix(strings.TrimSuffix(name, ".yml"), ".yaml"))
}

// RoleHelp returns the next step for a role that was not found, or "".
func (f *Finder) RoleHelp(name string, collections []string) string {
	if file := f.requiredIn(func(l requirements.List) bool {
		return slices.ContainsFunc(l.Roles, func(r requirements.Role) bool { return r.Name == name })
	}); file != "" {
		return installFrom(file, "the role")
	}
	return cmp.Or(f.HelpFor(name), f.ShortNameHelp(collections))
}

const listedHelp = "The requirements name "

func installFrom(file, what string) string {
	return fmt.Sprintf("%s%s. Install it with `muster galaxy install -r %s`.", listedHelp, what, shellwords.Quote(file))
}

// requiredIn returns the first of the project's requirements files that is wanted, as a path from the working directory.
func (f *Finder) requiredIn(wanted func(requirements.List) bool) string {
	here := f.absolute("")
	files, _ := requirements.OfProject(here, f.PlaybookDirs()...) // one that cannot be read gives no hint
	for _, file := range files {
		if !wanted(file.List) {
			continue
		} else if relative, err := filepath.Rel(here, file.Path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
		return file.Path
	}
	return ""
}
