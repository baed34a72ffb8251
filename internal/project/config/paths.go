package config

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"strings"
)

// CacheDir is the folder for what muster can fetch or compute again.
func CacheDir() string { return ownDir("XDG_CACHE_HOME", "~/.cache") }

// StateDir is the folder for what muster records.
func StateDir() string { return ownDir("XDG_STATE_HOME", "~/.local/state") }

func ownDir(variable, fallback string) string {
	return filepath.Join(cmp.Or(os.Getenv(variable), ExpandPath(fallback)), "muster")
}

// ExpandPath replaces a leading ~ or ~user, and the environment variables that are set.
func ExpandPath(path string) string { return expandPath(path, os.Getenv) }

func expandPath(path string, getenv func(string) string) string {
	if strings.Contains(path, "$") {
		path = os.Expand(path, func(name string) string { return cmp.Or(getenv(name), "$"+name) })
	}
	head, _, _ := strings.Cut(path, "/")
	if head == "~" && getenv("HOME") != "" {
		return getenv("HOME") + path[1:]
	}
	if name, ok := strings.CutPrefix(head, "~"); ok {
		account, err := user.Current()
		if name != "" {
			account, err = user.Lookup(name)
		}
		if err == nil {
			return account.HomeDir + path[len(head):]
		}
	}
	return path
}

func (l loader) resolvePath(path, dir string) string {
	path = expandPath(strings.ReplaceAll(path, "{{CWD}}", l.cwd), l.getenv)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
