// Package solv reads the .solv files in which dnf and zypper keep what a repository offers.
// They are libsolv's format, in its versions 8 and 9, and many times quicker to read than the repository's XML.
package solv

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"muster/internal/host/module/rpm"
)

// Repository is what one file holds. Callers share it, and must not change it.
type Repository struct {
	// Packages have their Obsoletes, but no Provides. Sources are left out.
	Packages   []rpm.Package
	Advisories []Advisory

	named, obsoleting map[string][]int
}

// Advisory lists the packages that mend something. Its Type is security, bugfix or the like.
type Advisory struct {
	Type     string
	Packages []rpm.Package
}

// Named returns all versions of a package.
func (r *Repository) Named(name string) []rpm.Package { return r.at(r.named[name]) }

// Obsoleting returns the packages of other names that replace old.
func (r *Repository) Obsoleting(old rpm.Package) []rpm.Package {
	return rpm.Filter(r.at(r.obsoleting[old.Name]), func(p rpm.Package) bool {
		return p.Name != old.Name && slices.ContainsFunc(p.Obsoletes, old.Within)
	})
}

func (r *Repository) at(places []int) (packages []rpm.Package) {
	for _, i := range places {
		packages = append(packages, r.Packages[i])
	}
	return packages
}

// Cache keeps what it has read of each file until that file changes.
type Cache struct {
	mu    sync.Mutex
	files map[string]cached
}

type cached struct {
	info       os.FileInfo
	repository *Repository
}

// Read returns the content of a file.
func (c *Cache) Read(path string) (*Repository, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, ok := c.files[path]; ok && os.SameFile(old.info, info) && old.info.ModTime().Equal(info.ModTime()) {
		return old.repository, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	repository, ok := parse(content)
	if !ok {
		return nil, fmt.Errorf("%s is damaged, or in an unknown format", path)
	}
	if c.files == nil {
		c.files = map[string]cached{}
	}
	c.files[path] = cached{info, repository}
	return repository, nil
}

func parse(content []byte) (*Repository, bool) {
	f := &file{decoder: decoder{rest: content}}
	r := &Repository{named: map[string][]int{}, obsoleting: map[string][]int{}}
	f.readTables()
	f.record(f.number(), 0, func(k key) bool {
		if k.name != "repository:solvables" {
			return false
		}
		f.records(k, func(schema int) { r.add(f.solvable(schema)) })
		return true
	})
	return r, !f.failed
}

func (r *Repository) add(p rpm.Package, advisory Advisory) {
	switch {
	case strings.HasPrefix(p.Name, "patch:"):
		r.Advisories = append(r.Advisories, advisory)
	case p.Arch != "src" && p.Arch != "nosrc":
		r.named[p.Name] = append(r.named[p.Name], len(r.Packages))
		for _, old := range p.Obsoletes {
			r.obsoleting[old.Name] = append(r.obsoleting[old.Name], len(r.Packages))
		}
		r.Packages = append(r.Packages, p)
	}
}

// solvable reads a package or an advisory.
func (f *file) solvable(schema int) (p rpm.Package, advisory Advisory) {
	f.record(schema, 1, func(k key) (read bool) {
		switch k.name {
		case "solvable:obsoletes":
			f.ids(k, func(id int) { p.Obsoletes = append(p.Obsoletes, f.capability(id)) })
			return true
		case "solvable:patchcategory":
			advisory.Type, read = f.word(k)
			return read
		}
		return f.identity(k, &p) || f.collection(k, 2, &advisory)
	})
	return p, advisory
}

// collection reads an advisory's packages, which newer files also have in lists by module.
func (f *file) collection(k key, depth int, advisory *Advisory) (read bool) {
	if k.name != "update:collection" && k.name != "update:collectionlist" {
		return false
	}
	f.records(k, func(schema int) {
		var p rpm.Package
		f.record(schema, depth, func(k key) bool { return f.identity(k, &p) || f.collection(k, depth+1, advisory) })
		if p.Name != "" {
			advisory.Packages = append(advisory.Packages, p)
		}
	})
	return true
}

func (f *file) identity(k key, p *rpm.Package) (read bool) {
	switch k.name {
	case "solvable:name", "update:collection:name":
		p.Name, read = f.word(k)
	case "solvable:arch", "update:collection:arch":
		p.Arch, read = f.word(k)
	case "solvable:evr", "update:collection:evr":
		var version string
		version, read = f.word(k)
		p.EVR = rpm.ParseEVR(version)
	}
	return read
}

// operators are indexed by the bits for greater, equal and less.
var operators = []string{"", ">", "=", ">=", "<", "<>", "<=", "<=>"}

func (f *file) capability(id int) rpm.Capability {
	if i := id - len(f.ends); i >= 0 && i < len(f.relations) && f.relations[i].operator < len(operators) {
		r := f.relations[i]
		return rpm.Capability{Name: f.string(r.name), Operator: operators[r.operator], EVR: rpm.ParseEVR(f.string(r.version))}
	}
	return rpm.Capability{Name: f.string(id)}
}
