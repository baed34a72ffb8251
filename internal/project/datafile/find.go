package datafile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/diag"
)

func (l *Loader) extensions() []string {
	if l.Extensions == nil {
		return []string{"", ".yml", ".yaml", ".json"}
	}
	return append([]string{""}, l.Extensions...)
}

// FindVarsFiles returns the first of name, name.yml, name.yaml and name.json that is in dir.
// For a folder it returns the variable files anywhere below it, in order.
func (l *Loader) FindVarsFiles(dir, name string) []string {
	for _, extension := range l.extensions() {
		path := filepath.Join(dir, name+extension)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return l.walk(path, []os.FileInfo{info})
		} else if err == nil {
			return []string{path}
		}
	}
	return nil
}

// walk is given the folders it is inside, so that a link to one of them is not followed.
func (l *Loader) walk(dir string, inside []os.FileInfo) (paths []string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		l.Warn.Warnf(diag.Pos{}, "Skipping a folder of variables: %v", err)
	}
	for _, entry := range entries {
		path, extension := filepath.Join(dir, entry.Name()), filepath.Ext(entry.Name())
		info, err := os.Stat(path)
		switch {
		case err != nil || strings.HasPrefix(entry.Name(), ".") || strings.HasSuffix(path, "~"):
		case info.Mode().IsRegular() && slices.Contains(l.extensions(), extension):
			paths = append(paths, path)
		case info.IsDir() && extension == "" && !slices.ContainsFunc(inside, func(outer os.FileInfo) bool { return os.SameFile(outer, info) }):
			paths = append(paths, l.walk(path, append(inside, info))...)
		}
	}
	return paths
}
