// Package pypath handles paths as Python's os.path and glob do, where that differs from path/filepath.
package pypath

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/py/pyregex"
)

// Join is os.path.join: unlike filepath.Join it does not clean, which would change where ".." leads after a link.
func Join(dir, name string) string {
	switch {
	case dir == "" || strings.HasPrefix(name, "/"):
		return name
	case strings.HasSuffix(dir, "/"):
		return dir + name
	}
	return dir + "/" + name
}

// Base is os.path.basename: empty when path ends in a slash.
func Base(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// Dir is os.path.dirname: empty when path has no slash.
func Dir(path string) string {
	head := path[:strings.LastIndexByte(path, '/')+1]
	if trimmed := strings.TrimRight(head, "/"); trimmed != "" {
		return trimmed
	}
	return head
}

// Normalize is os.path.normpath, which keeps exactly two leading slashes.
func Normalize(path string) string {
	if strings.HasPrefix(path, "//") && !strings.HasPrefix(path, "///") {
		return "/" + filepath.Clean(path)
	}
	return filepath.Clean(path)
}

// SplitExt is os.path.splitext: leading dots start no extension.
func SplitExt(path string) (root, extension string) {
	extension = filepath.Ext(strings.TrimLeft(Base(path), "."))
	return strings.TrimSuffix(path, extension), extension
}

// Common is os.path.commonpath.
func Common(paths []string) (string, error) {
	if len(paths) == 0 {
		return "", errors.New("commonpath() arg is an empty sequence")
	}
	common := components(paths[0])
	for _, path := range paths[1:] {
		if filepath.IsAbs(path) != filepath.IsAbs(paths[0]) {
			return "", errors.New("Can't mix absolute and relative paths")
		}
		parts, same := components(path), 0
		for same < min(len(parts), len(common)) && parts[same] == common[same] {
			same++
		}
		common = common[:same]
	}
	if filepath.IsAbs(paths[0]) {
		return "/" + strings.Join(common, "/"), nil
	}
	return strings.Join(common, "/"), nil
}

func components(path string) []string {
	return slices.DeleteFunc(strings.Split(path, "/"), func(part string) bool { return part == "" || part == "." })
}

// SplitDrive is ntpath.splitdrive: the drive is a letter and colon, or a server and share.
func SplitDrive(path string) (drive, rest string) {
	slashed, size := strings.ReplaceAll(path, `\`, "/"), 0
	if strings.HasPrefix(slashed, "//") {
		count := 4
		if strings.HasPrefix(strings.ToUpper(slashed), "//?/UNC/") {
			count = 6
		}
		parts := strings.Split(slashed, "/")
		size = len(strings.Join(parts[:min(count, len(parts))], "/"))
	} else if len(path) >= 2 && path[1] == ':' && slashed[0] != '/' {
		size = 2
	}
	return path[:size], path[size:]
}

// SplitWindows is ntpath.split.
func SplitWindows(path string) (dir, name string) {
	drive, rest := SplitDrive(path)
	cut := strings.LastIndexAny(rest, `\/`) + 1
	if dir = strings.TrimRight(rest[:cut], `\/`); dir == "" {
		dir = rest[:min(cut, 1)]
	}
	return drive + dir, rest[cut:]
}

// Files returns the regular files that glob.glob finds, in the order their folders list them.
func Files(pattern string) []string {
	return slices.DeleteFunc(glob(pattern), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular()
	})
}

func glob(pattern string) []string {
	if !strings.ContainsAny(pattern, "*?[") {
		return []string{pattern}
	}
	var found []string
	base := Base(pattern)
	for _, dir := range glob(Dir(pattern)) {
		for _, name := range matchingNames(dir, base) {
			found = append(found, Join(dir, name))
		}
	}
	return found
}

func matchingNames(dir, pattern string) []string {
	if !strings.ContainsAny(pattern, "*?[") {
		return []string{pattern}
	}
	folder, err := os.Open(Join(dir, "."))
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0) // what cannot be read does not match
	return slices.DeleteFunc(names, func(name string) bool {
		return name[0] == '.' && pattern[0] != '.' || !pyregex.Fnmatch(pattern, name)
	})
}
