package command

import (
	"os"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/py/pyregex"
)

// globMatches reports whether a pattern, relative to dir, matches anything. It follows Python's glob:
// a wildcard skips hidden names, a broken link counts, and a final slash asks for a folder.
func globMatches(h *module.Host, dir, pattern string) bool {
	if strings.HasPrefix(pattern, "/") {
		dir = ""
	}
	return matchesBelow(h, dir, strings.Split(pattern, "/"))
}

func matchesBelow(h *module.Host, path string, parts []string) bool {
	for len(parts) > 0 && !strings.ContainsAny(parts[0], "*?[") {
		path, parts = path+"/"+parts[0], parts[1:]
	}
	if h.Reach(path) != nil {
		return false
	}
	if len(parts) == 0 {
		_, err := os.Lstat(path)
		return err == nil
	}
	entries, _ := h.List(path + "/")
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		hidden := entry.Name()[0] == '.' && parts[0][0] != '.'
		return !hidden && pyregex.Fnmatch(parts[0], entry.Name()) && matchesBelow(h, path+"/"+entry.Name(), parts[1:])
	})
}
