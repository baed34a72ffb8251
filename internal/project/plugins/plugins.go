// Package plugins decides what the name of a filter, test or lookup stands for:
// the user's own plugin, else muster's, else a Python one from Ansible or a collection.
package plugins

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/project/config"
	"muster/internal/project/content"
	"muster/internal/project/datafile"
	"muster/internal/project/lookup"
	"muster/internal/template/filter"
	"muster/internal/template/filter/ipaddr"
	"muster/internal/template/jinja"
	"muster/internal/template/jinja/builtin"
)

// External runs plugins that are written in Python.
type External interface {
	jinja.Plugins
	// Shadows reports whether one of the user's own files defines a filter or test of this short name.
	Shadows(kind content.Kind, name string) (bool, error)
}

// Options are what plugins need from a run.
type Options struct {
	Loader  *datafile.Loader
	Config  *config.Config
	Content *content.Finder
	// Stderr takes what the commands of lookups complain of. It may be nil.
	Stderr io.Writer
	// External may be nil, and then only the native plugins exist.
	External External
	// Web is that of lookup.Sources.
	Web lookup.Web
}

// Registry is a jinja.Plugins. It is safe for concurrent use.
type Registry struct {
	options Options
	lookups map[string]jinja.Lookup
}

// New returns the plugins of a run.
func New(o Options) *Registry {
	r := &Registry{options: o}
	r.lookups = lookup.Table(lookup.Sources{Loader: o.Loader, Config: o.Config, Stderr: o.Stderr, HasPython: r.hasPython, Web: o.Web})
	return r
}

// With returns the same plugins, with another Web.
func (r *Registry) With(web lookup.Web) *Registry {
	o := r.options
	o.Web = web
	return New(o)
}

func (r *Registry) hasPython() bool {
	_, installed, _ := r.options.Content.ResolvePlugin(content.Lookups, fqcn.Builtin+".config")
	return installed && r.options.External != nil
}

// split returns a name's collection, which is ansible.builtin for a short one, and the name within it.
func split(name string) (collection, short string) {
	if collection, short, full := fqcn.Split(name); full && collection != fqcn.Legacy {
		return collection, short
	}
	return fqcn.Builtin, strings.TrimPrefix(name, fqcn.Legacy+".")
}

// Origin says who provides a plugin.
type Origin uint8

const (
	// Python plugins are the user's own, or ones that muster does not have, if they exist at all.
	Python Origin = iota
	// Native plugins are muster's.
	Native
)

// OriginOf says who provides a filter, test or lookup.
func (r *Registry) OriginOf(kind content.Kind, name string) (Origin, error) {
	collection, short := split(name)
	var native bool
	switch kind {
	case content.Filters:
		native = nativeFilter(name) != nil || collection == fqcn.Builtin && builtin.HasFilter(short)
	case content.Tests:
		native = collection == fqcn.Builtin && (filter.Tests()[short] != nil || builtin.HasTest(short))
	default:
		native = r.nativeLookup(name).Run != nil
	}
	if !native {
		return Python, nil
	}
	if shadowed, err := r.shadowed(kind, name); shadowed || err != nil {
		return Python, err
	}
	return Native, nil
}

// IsExternal reports whether a filter or test is one that Python would run; see jinja.Env.
func (r *Registry) IsExternal(kind jinja.Kind, name string) bool {
	origin, _ := r.OriginOf(content.Kind(kind), name)
	return origin == Python
}

func (r *Registry) shadowed(kind content.Kind, name string) (bool, error) {
	short := strings.TrimPrefix(name, fqcn.Legacy+".")
	if strings.Contains(short, ".") || r.options.External == nil {
		return false, nil
	}
	files := r.options.Content.LocalFiles(kind)
	if kind != content.Lookups && len(files) > 0 {
		return r.options.External.Shadows(kind, short)
	}
	return slices.ContainsFunc(files, func(path string) bool { return filepath.Base(path) == short+".py" }), nil
}

// nativeFilter also knows the names that filters had before they moved to a collection.
func nativeFilter(name string) jinja.Filter {
	collection, short := split(name)
	moved := collection == fqcn.Builtin
	switch {
	case moved && filter.Filters()[short] != nil:
		return filter.Filters()[short]
	case short == "json_query" && (moved || collection == "community.general"):
		return filter.JSONQuery
	case moved || collection == "ansible.utils" || collection == "ansible.netcommon":
		return ipaddr.Filters()[short]
	}
	return nil
}

func (r *Registry) nativeLookup(name string) jinja.Lookup {
	collection, short := split(name)
	if collection == fqcn.Builtin || collection == "community.general" && (short == "flattened" || short == "cartesian") {
		return r.lookups[short]
	}
	return jinja.Lookup{}
}

// Filter finds a filter. It leaves Jinja2's own to the evaluator.
func (r *Registry) Filter(name string) (jinja.Filter, bool, error) {
	if origin, err := r.OriginOf(content.Filters, name); err != nil || origin == Python {
		return external(r, External.Filter, name, err)
	}
	native := nativeFilter(name)
	return func(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
		out, err := native(c, in, args)
		if !errors.Is(err, module.ErrUsePython) {
			return out, err
		}
		original, err := fallback(r, External.Filter, name, err)
		if err != nil {
			return nil, err
		}
		return original(c, in, args)
	}, native != nil, nil
}

// Test finds a test. It leaves Jinja2's own to the evaluator.
func (r *Registry) Test(name string) (jinja.Test, bool, error) {
	if origin, err := r.OriginOf(content.Tests, name); err != nil || origin == Python {
		return external(r, External.Test, name, err)
	}
	_, short := split(name)
	test, found := filter.Tests()[short]
	return test, found, nil
}

// Lookup finds a lookup.
func (r *Registry) Lookup(name string) (jinja.Lookup, bool, error) {
	if origin, err := r.OriginOf(content.Lookups, name); err != nil || origin == Python {
		return external(r, External.Lookup, name, err)
	}
	native := r.nativeLookup(name)
	return jinja.Lookup{Pure: native.Pure, Awaits: native.Awaits, Run: func(c *jinja.Call, terms []value.Value, options *value.Dict) ([]value.Value, error) {
		results, err := native.Run(c, terms, options)
		if !errors.Is(err, module.ErrUsePython) {
			return results, err
		}
		original, err := fallback(r, External.Lookup, name, err)
		if err != nil {
			return nil, err
		}
		return original.Run(c, terms, options)
	}}, true, nil
}

// external asks Python for a plugin, unless there has been an error.
func external[P any](r *Registry, find func(External, string) (P, bool, error), name string, err error) (P, bool, error) {
	if err != nil || r.options.External == nil {
		var none P
		return none, false, err
	}
	return find(r.options.External, name)
}

// fallback returns the Python original of a native plugin that has declined a call.
func fallback[P any](r *Registry, find func(External, string) (P, bool, error), name string, reason error) (P, error) {
	plugin, found, err := external(r, find, name, nil)
	if err == nil && !found {
		err = diag.Errorf(diag.Pos{}, "%s needs Ansible's own plugin here (%s)", name, reason.Error()).
			WithHelp("Install ansible-core, and the plugin's collection if it has one, on the controller.")
	}
	return plugin, err
}
