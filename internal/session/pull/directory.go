package pull

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/host/module/fileops"
	"muster/internal/project/config"
	"muster/internal/session"
)

// placeCheckout settles the directory, and refuses one that --purge must not delete.
func (p *puller) placeCheckout(settings *config.Config) error {
	if p.Directory == "" {
		// Several machines may share one home folder.
		p.Directory = filepath.Join(settings.Home, "pull", p.machine.fullName)
	}
	p.Directory = fileops.Realpath(settings.Absolute(p.Directory))
	if info, err := os.Stat(p.Directory); err == nil && !info.IsDir() {
		return session.BadOptions("%s is not a valid or accessible directory.", p.Directory)
	}
	source := settings.Absolute(strings.TrimPrefix(p.URL, "file://"))
	isLocal := fileops.Exists(source)
	if isLocal && p.Module == "git" && !strings.Contains(p.URL, ":") {
		// Git would look for a relative path from inside the checkout.
		p.URL = source
	}
	holds := func(path string) bool {
		inside, err := filepath.Rel(p.Directory, fileops.Realpath(path))
		return err == nil && filepath.IsLocal(inside)
	}
	switch {
	case p.Purge && holds(settings.Absolute("~")):
		return session.BadOptions("--purge would delete your home folder with %s; choose another folder with -d", p.Directory)
	case p.Purge && isLocal && holds(source):
		return session.BadOptions("--purge would delete the repository itself with %s; choose another folder with -d", p.Directory)
	}
	return nil
}

// purge deletes the checkout. After an update that failed, the folder may hold something else, or work that exists only there.
func (p *puller) purge(updated outcome) {
	isCheckout := slices.ContainsFunc([]string{".git", ".svn", ".hg", ".bzr"}, func(name string) bool {
		return fileops.Exists(filepath.Join(p.Directory, name))
	})
	switch {
	case !fileops.Exists(p.Directory):
	case updated.hasLocalChanges:
		p.warn(p.Directory + " is not purged, since it has local changes; --clean discards them.")
	case updated.err != nil && !isCheckout:
		p.warn(p.Directory + " is not purged, since it is not a checkout.")
	default:
		if err := os.RemoveAll(p.Directory); err != nil {
			p.warn(fmt.Sprintf("Failed to remove %s: %v", p.Directory, err))
		}
	}
}
