package module

import (
	"reflect"

	"muster/internal/base/value"
	"muster/internal/host/module/fileuse"
)

// The methods by which a struct of arguments describes a call. They run on the controller, before the call.
type (
	namesArtifacts interface{ Artifacts() []Artifact }
	usesFiles      interface{ Files() fileuse.Use }
	makesThings    interface{ Makes() []Thing }
	returnsFact    interface{ Fact() string }
)

// NamesArtifacts reports whether Artifacts can ever list anything.
func (t Traits) NamesArtifacts() bool { return implements[namesArtifacts](t) }

// Artifacts lists what a call with these arguments fetches, and the images that it makes.
// Text may have a Hole for each part that is not known yet.
func (t Traits) Artifacts(args *value.Dict) []Artifact {
	if typed, ok := describe[namesArtifacts](t, args); ok {
		return typed.Artifacts()
	}
	return nil
}

// Files says what a call with these arguments does with files.
func (t Traits) Files(args *value.Dict) fileuse.Use {
	if typed, ok := describe[usesFiles](t, args); ok {
		return typed.Files()
	}
	return fileuse.Use{Undeclared: true}
}

// Fact returns the name of the one fact that a call returns, such as "packages", or "".
// With unrendered arguments the name may hold a template.
func (t Traits) Fact(args *value.Dict) string {
	if typed, ok := describe[returnsFact](t, args); ok {
		return typed.Fact()
	}
	return ""
}

// Accepts reports whether the options that the module declares have values that a call would take.
func (t Traits) Accepts(args *value.Dict) bool {
	return t.Args == nil || BindKnown(args, reflect.New(t.Args).Interface()) == nil
}

// OptionsThat returns the options that have a part in what the module fetches.
func (t Traits) OptionsThat(part FetchPart) (options []Option) {
	if t.Args == nil {
		return nil
	}
	for _, f := range specOf(t.Args).fields {
		if f.Fetch == part {
			options = append(options, f.Option)
		}
	}
	return options
}

func implements[Method any](t Traits) bool {
	return t.Args != nil && t.Args.Implements(reflect.TypeFor[Method]())
}

// describe binds arguments for one of the methods above, if the module has it.
func describe[Method any](t Traits, args *value.Dict) (typed Method, ok bool) {
	if !implements[Method](t) {
		return typed, false
	}
	target := reflect.New(t.Args).Elem()
	bindLeniently(args, target)
	return target.Interface().(Method), true
}

// bindLeniently resolves aliases, defaults, types and choices as a call does, but cannot fail, since the arguments
// may still be templates. A value of the wrong type gives way to the default, and one outside the choices is kept.
func bindLeniently(args *value.Dict, target reflect.Value) {
	b := binder{params: args.Copy()}
	for _, f := range specOf(target.Type()).fields {
		b.resolveAliases(f.Option)
		if given, _ := b.params.Get(f.Name); value.IsNone(given) || b.convert(f.Option) != nil {
			if f.Default == nil {
				continue
			}
			b.params.Set(f.Name, f.Default)
		}
		_ = b.checkChoices(f.Option) // only for its reading of a YAML boolean as "yes" or "no"
		bound, _ := b.params.Get(f.Name)
		store(target.FieldByIndex(f.index), bound)
	}
}
