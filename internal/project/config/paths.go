package config

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/py/pypath"
)

// CacheDir is the folder for what muster can fetch or compute again.
func CacheDir() string { return ownDir("XDG_CACHE_HOME", "~/.cache") }

// StateDir is the folder for what muster records.
func StateDir() string { return ownDir("XDG_STATE_HOME", "~/.local/state") }

func ownDir(variable, fallback string) string {
	return filepath.Join(cmp.Or(os.Getenv(variable), ExpandPath(fallback)), "muster")
}

// ExpandPath replaces a leading ~ or ~user, and the environment variables that are set.
func ExpandPath(path string) string { return pypath.Expand(path, os.Getenv) }

func (l loader) resolvePath(path, dir string) string {
	path = pypath.Expand(strings.ReplaceAll(path, "{{CWD}}", l.cwd), l.getenv)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
