package content

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/diskcache"
	"muster/internal/base/fqcn"
)

// routing is the digest of a collection's meta/runtime.yml.
type routing struct {
	Routes map[Kind]map[string]route
	Groups map[string]group
}

type route struct {
	Redirect    string   `json:",omitempty"`
	Action      string   `json:",omitempty"`
	Deprecation *removal `json:",omitempty"`
	Tombstone   *removal `json:",omitempty"`
}

type removal struct{ Text, Version, Date string }

// group is an action group. Faults describe what is wrong with its metadata.
type group struct{ Actions, Extends, Faults []string }

// route returns what a collection says of one of its plugins.
func (f *Finder) route(kind Kind, collection, resource string) (route, error) {
	routing, err := f.routingOf(collection)
	if err != nil {
		return route{}, err
	}
	name, found := collection+"."+resource, routing.Routes[kind][resource]
	if found.Tombstone != nil {
		noun := string(kind) + " plugin"
		if kind == Modules {
			noun = "module"
		}
		return route{}, errors.New(found.Tombstone.describe(fmt.Sprintf("The '%s' %s has been removed.", name, noun), "was", collection))
	}
	if found.Deprecation != nil {
		f.Warn.Report(diag.Warning{Msg: found.Deprecation.describe(name+" has been deprecated.", "will be", collection), Deprecated: true})
	}
	if _, _, full := fqcn.Split(found.Redirect); found.Redirect != "" && !full {
		return route{}, fmt.Errorf("collection %s redirects %s to %s, which is not a fully qualified name", collection, name, found.Redirect)
	}
	return found, nil
}

func (r *removal) describe(opening, tense, collection string) string {
	from := "collection '" + collection + "'"
	if collection == fqcn.Builtin {
		from = "ansible-core"
	}
	switch {
	case r.Date != "":
		from += " in a release after " + r.Date
	case r.Version != "":
		from += " version " + r.Version
	}
	return fmt.Sprintf("%s This feature %s removed from %s.", strings.TrimSpace(opening+" "+r.Text), tense, from)
}

// routingOf returns a collection's routing, which is empty when it has none or is not installed.
func (f *Finder) routingOf(collection string) (*routing, error) {
	var path string
	if collection == fqcn.Builtin {
		if f.core == nil {
			return &routing{}, nil
		}
		path = filepath.Join(f.core.Dir, "config", "ansible_builtin_runtime.yml")
	} else if dir, ok := f.CollectionDir(collection); ok {
		path = filepath.Join(dir, "meta", "runtime.yml")
	}
	return f.routings.get(path, func() (*routing, error) {
		entry, known := diskcache.At(f.cacheDir, "routing-v2", diskcache.Stamp(path)), &routing{}
		if !isFile(path) || entry.Load(known) {
			return known, nil
		}
		read, err := readRouting(path)
		if err == nil {
			entry.Store(read)
		}
		return read, err
	})
}
