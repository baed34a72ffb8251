package module

import (
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module/fileuse"
)

// Thing is something on a host that one task makes and a later one may need.
type Thing struct {
	Kind ThingKind
	// Name is a path, or what the thing is called on the host. A Repository and an Index have none.
	Name string
	// OldIf is a key of the result that is there only if the thing is not new.
	OldIf string
}

// ThingKind is the sort of a Thing.
type ThingKind uint8

// The kinds.
const (
	File ThingKind = iota
	// A Folder is made empty, with those above it. A Home gets the skeleton's files, and a Tree any that an archive or a checkout has.
	Folder
	Home
	Tree
	// Gap is a path that is cleared.
	Gap
	User
	Group
	Package
	// Repository is a source of packages, and Index the host's copy of what its sources offer.
	Repository
	Index
	// A Service or a Program comes with a Package or a File.
	Service
	Program
)

// Things gives each name that is not empty the same kind.
func Things[T ~string](kind ThingKind, names ...T) (things []Thing) {
	for _, name := range fileuse.Paths(names...) {
		things = append(things, Thing{Kind: kind, Name: name})
	}
	return things
}

// NewRepository is what a call makes that brings a source of packages to the given state.
func NewRepository(state string) []Thing {
	if state == "absent" {
		return nil
	}
	return []Thing{{Kind: Repository}}
}

// Makes lists what is there once a call with these arguments has made its change.
// For a module that does not say, it goes by what the call does with files.
func (t Traits) Makes(args *value.Dict) []Thing {
	if typed, ok := describe[makesThings](t, args); ok {
		return typed.Makes()
	}
	switch use := t.Files(args); {
	case use.Undeclared && args.Text("state") == "directory":
		return Things(Folder, args.Text("path"), args.Text("dest"))
	case use.Undeclared && args.Text("state") != "absent":
		return Things(File, args.Text("path"), args.Text("dest"))
	case use.Command != nil:
		return Things(Tree, use.Command.Creates)
	case use.Kind == fileuse.Unpack, use.Kind == fileuse.Checkout, use.Kind == fileuse.Send:
		return Things(Tree, use.Dest)
	default:
		return written(use)
	}
}

// written takes a destination that ends in a slash for a folder, which gets the source under its own name.
func written(use fileuse.Use) (things []Thing) {
	for _, dest := range fileuse.Paths(append(use.Outputs, use.Dest)...) {
		if strings.HasSuffix(dest, "/") {
			things = append(things, Thing{Kind: Folder, Name: dest})
		} else {
			things = append(things, Thing{Kind: File, Name: dest})
		}
		// Any destination may be a folder already.
		for _, source := range fileuse.Paths(append(append(use.URLs, use.Reads...), use.Source.Path)...) {
			source, _, _ = strings.Cut(source, "?")
			things = append(things, Thing{Kind: Tree, Name: strings.TrimSuffix(dest, "/") + "/" + source[strings.LastIndex(source, "/")+1:]})
		}
	}
	return things
}
