package content

import (
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/fqcn"
)

const collectionsFolder = "ansible_collections"

// collectionRoots returns the folders that may hold an ansible_collections folder, in search order.
func (f *Finder) collectionRoots() []string {
	var roots []string
	for _, dir := range f.CollectionHolders() {
		roots = append(roots, filepath.Join(dir, "collections"))
	}
	for _, dir := range f.paths.CollectionsPath {
		if filepath.Base(dir) == collectionsFolder {
			dir = filepath.Dir(dir)
		}
		roots = append(roots, dir)
	}
	if core := f.core; core != nil && f.paths.CollectionsScanSysPath {
		roots = append(roots, core.SitePath...)
	}
	return roots
}

// CollectionDir returns the folder of a collection such as community.general.
func (f *Finder) CollectionDir(collection string) (string, bool) {
	namespace, name, ok := strings.Cut(collection, ".")
	if !ok {
		return "", false
	}
	for _, root := range f.collectionRoots() {
		if dir := filepath.Join(root, collectionsFolder, namespace, name); len(f.list(dir)) > 0 {
			return dir, true
		}
	}
	return "", false
}

// CollectionOf returns the installed collection that path lies in, or "".
func (f *Finder) CollectionOf(path string) string {
	path = absolute(path)
	at := strings.LastIndex(path, "/"+collectionsFolder+"/")
	if at < 0 {
		return ""
	}
	parts := strings.Split(path[at+1:], "/")
	if len(parts) < 3 {
		return ""
	}
	collection := parts[1] + "." + parts[2]
	if dir, ok := f.CollectionDir(collection); ok && strings.HasPrefix(path+"/", dir+"/") {
		return collection
	}
	return ""
}

// FindPlaybook returns the file of a playbook in a collection, named as in namespace.collection.site.
func (f *Finder) FindPlaybook(name string) (path, collection string, found bool) {
	suffixes := []string{"", ".yml", ".yaml"}
	if suffix := filepath.Ext(name); slices.Contains(suffixes, suffix) {
		name, suffixes = strings.TrimSuffix(name, suffix), []string{suffix}
	}
	collection, resource, _ := fqcn.Split(name)
	dir, ok := f.CollectionDir(collection)
	if !ok {
		return "", "", false
	}
	for _, suffix := range suffixes {
		if path := filepath.Join(dir, "playbooks", dotsToSlashes(resource)+suffix); isFile(path) {
			f.noteCollection(collection, false)
			return path, collection, true
		}
	}
	return "", "", false
}

func dotsToSlashes(resource string) string { return strings.ReplaceAll(resource, ".", "/") }
