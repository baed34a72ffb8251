// Package lookup holds ansible-core's lookups.
//
// A lookup that meets a case which only the Python original handles fails with module.ErrUsePython.
package lookup

import (
	"fmt"
	"io"
	"slices"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/project/config"
	"muster/internal/project/content"
	"muster/internal/project/datafile"
	"muster/internal/project/kvargs"
	"muster/internal/template/jinja"
)

// Sources are where lookups read from.
type Sources struct {
	Loader *datafile.Loader
	Config *config.Config
	// Stderr takes what the commands of lookups complain of.
	Stderr io.Writer
	// HasPython reports whether Ansible's own lookups can run.
	HasPython func() bool
	// Web, when set, has a say in the requests of the url lookup.
	Web Web
}

// Table returns the lookups by their short names.
func Table(s Sources) map[string]jinja.Lookup {
	const pure, impure = true, false
	return map[string]jinja.Lookup{
		"cartesian":     s.define(pure, cartesian),
		"dict":          s.define(pure, eachTerm(dictItems)),
		"flattened":     s.define(pure, flattened),
		"indexed_items": s.define(pure, indexedItems),
		"items":         s.define(pure, items),
		"list":          s.define(pure, list),
		"nested":        s.define(pure, nested),
		"random_choice": s.define(impure, randomChoice),
		"sequence":      s.define(pure, sequences),
		"subelements":   s.define(pure, subelements),
		"together":      s.define(pure, together),

		"config":              s.define(pure, eachName(setting)),
		"env":                 s.define(pure, eachText(environment)),
		"inventory_hostnames": s.define(pure, inventoryHostnames),
		"varnames":            s.define(pure, eachName(variableNames)),
		"vars":                s.define(pure, eachName(variable)),

		"csvfile":     s.define(pure, csvFile),
		"file":        s.define(pure, eachText(file)),
		"fileglob":    s.define(pure, eachText(fileGlob)),
		"first_found": s.define(pure, firstFound),
		"ini":         s.define(pure, eachText(iniValue)),
		"template":    s.define(pure, eachText(template)),
		"unvault":     s.define(pure, eachText(unvault)),

		"lines":    s.define(impure, eachTerm(lines)),
		"password": s.define(impure, eachText(password)),
		"pipe":     s.define(impure, eachTerm(pipe)),
		"url":      s.urlLookup(),
	}
}

// call is one use of a lookup.
type call struct {
	*jinja.Call
	Sources
	options *value.Dict
}

type run func(c call, terms []value.Value) ([]value.Value, error)

func (s Sources) define(pure bool, run run) jinja.Lookup {
	return jinja.Lookup{Pure: pure, Run: func(c *jinja.Call, terms []value.Value, options *value.Dict) ([]value.Value, error) {
		return run(call{c, s, options}, terms)
	}}
}

func eachTerm(find func(call, value.Value) ([]value.Value, error)) run {
	return func(c call, terms []value.Value) ([]value.Value, error) {
		var results []value.Value
		for _, term := range terms {
			found, err := find(c, term)
			if err != nil {
				return nil, err
			}
			results = append(results, found...)
		}
		return results, nil
	}
}

func eachText(find func(call, string) ([]value.Value, error)) run { return eachString("term", find) }

func eachName(find func(call, string) ([]value.Value, error)) run {
	return eachString("setting identifier", find)
}

func eachString(what string, find func(call, string) ([]value.Value, error)) run {
	return eachTerm(func(c call, term value.Value) ([]value.Value, error) {
		text, ok := value.AsString(term)
		if !ok {
			return nil, fmt.Errorf("Invalid %s, \"%s\" is not a string, it is a %s", what, value.Text(term), term.TypeName())
		}
		return find(c, text)
	})
}

func one(v value.Value) []value.Value { return []value.Value{v} }

// bind fills typed from the call's options, and from inline ones, which win.
func (c call) bind(typed any, inline *value.Dict) error {
	return module.BindKnown(c.options.Copy().Update(inline), typed)
}

// inlineOptions splits "text name=value ..." into the text and the options, and lists those that typed lacks.
func inlineOptions(term string, typed any) (text string, options *value.Dict, unknown []string, err error) {
	if options, err = kvargs.Parse(value.String(term)); err != nil {
		return "", nil, nil, err
	}
	text = options.Text(kvargs.RawParams)
	options.Delete(kvargs.RawParams)
	return text, options, unknownOptions(options, typed), nil
}

func unknownOptions(options *value.Dict, typed any) []string {
	known := module.Options(typed)
	return slices.DeleteFunc(options.Names(), func(name string) bool {
		return slices.ContainsFunc(known, func(option module.Option) bool { return option.Name == name })
	})
}

// variable returns one of the engine's own variables, or None.
func (c call) variable(name string) value.Value {
	if v, ok, err := c.Evaluator.Variable(name); ok && err == nil {
		return v
	}
	return value.None
}

// baseDir is the playbook's folder.
func (c call) baseDir() string {
	if dir, ok := value.AsString(c.variable("playbook_dir")); ok {
		return dir
	}
	return "."
}

func (c call) searchPath() []string {
	var dirs []string
	if path, ok := c.variable("ansible_search_path").(*value.List); ok {
		for _, dir := range path.Items() {
			dirs = append(dirs, value.Text(dir))
		}
	} else if role, ok := value.AsString(c.variable("role_path")); ok {
		dirs = append(dirs, role)
	}
	if base := c.baseDir(); !slices.Contains(dirs, base) {
		dirs = append(dirs, base)
	}
	return dirs
}

// find returns the path of a file, and warns when there is none.
func (c call) find(subdir, name string) (string, bool) {
	path, err := content.FindFile(c.searchPath(), subdir, name)
	if err != nil {
		c.Warn.Warnf(c.Pos, "Unable to find '%s' in expected paths", name)
	}
	return path, err == nil
}
