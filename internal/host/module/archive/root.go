package archive

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/host/module/fileops"
)

// escapeError names a member that would be written outside the destination.
type escapeError string

func (e escapeError) Error() string {
	return fmt.Sprintf("the member %q leads outside the destination", string(e))
}

// root keeps members inside the destination. Unlike os.Root it allows an absolute link that
// stays inside, which unpacking into / depends on.
type root struct {
	dir string
	// resolved has the real path of each directory that members were found in, until a link changes.
	resolved map[string]string
}

func newRoot(dir string) *root {
	return &root{dir: fileops.Realpath(dir), resolved: map[string]string{}}
}

func climbs(name string) bool { return slices.Contains(strings.Split(name, "/"), "..") }

// locate returns a member's path. No part of it but the last can be a link.
func (r *root) locate(name string) (string, error) {
	if climbs(name) {
		return "", escapeError(name)
	}
	parent, base := filepath.Split(filepath.Clean(name))
	dir, known := r.resolved[parent]
	if !known {
		dir = fileops.Realpath(filepath.Join(r.dir, parent))
		if !strings.HasPrefix(dir+"/", strings.TrimSuffix(r.dir, "/")+"/") {
			return "", escapeError(name)
		}
		r.resolved[parent] = dir
	}
	return filepath.Join(dir, base), nil
}

// linksChanged is called when a link has been made or replaced.
func (r *root) linksChanged() { clear(r.resolved) }
