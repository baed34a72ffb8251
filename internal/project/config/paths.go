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

// Expand is ExpandPath in the run's environment.
func (c *Config) Expand(path string) string { return pypath.Expand(path, c.Process.Get) }

// Absolute expands a path that the user gave. Without a working directory it stays relative.
func (c *Config) Absolute(path string) string {
	path = c.Expand(path)
	full, _ := c.Process.Abs(path)
	return cmp.Or(full, path)
}

// StateDir is the function StateDir in the run's environment.
func (c *Config) StateDir() string {
	return filepath.Join(cmp.Or(c.Process.Get("XDG_STATE_HOME"), c.Expand("~/.local/state")), "muster")
}

func (l loader) resolvePath(path, dir string) string {
	path = pypath.Expand(strings.ReplaceAll(path, "{{CWD}}", l.cwd), l.getenv)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
