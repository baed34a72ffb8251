package command

import (
	"os"
	"slices"
	"strings"

	"muster/internal/py/pyregex"
)

// globMatches reports whether a pattern, relative to dir, matches anything. It follows Python's glob:
// a wildcard skips hidden names, a broken link counts, and a final slash asks for a folder.
func globMatches(dir, pattern string) bool {
	if strings.HasPrefix(pattern, "/") {
		dir = ""
	}
	return matchesBelow(dir, strings.Split(pattern, "/"))
}

func matchesBelow(path string, parts []string) bool {
	for len(parts) > 0 && !strings.ContainsAny(parts[0], "*?[") {
		path, parts = path+"/"+parts[0], parts[1:]
	}
	if len(parts) == 0 {
		_, err := os.Lstat(path)
		return err == nil
	}
	entries, _ := os.ReadDir(path)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		hidden := entry.Name()[0] == '.' && parts[0][0] != '.'
		return !hidden && pyregex.Fnmatch(parts[0], entry.Name()) && matchesBelow(path+"/"+entry.Name(), parts[1:])
	})
}
