package provider

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// watched returns what a playbook depends on: the files that a run read, the whole of each role among them,
// the folders in which Ansible looks beside a playbook, and the given paths.
// They are relative, so that a state holds for another checkout.
func watched(playbook string, given, read []string) []string {
	home, _ := filepath.Abs(filepath.Dir(playbook)) // without a working folder, no run has succeeded
	paths := append([]string{playbook}, read...)
	for _, name := range []string{"files", "templates", "group_vars", "host_vars", "library", "module_utils", "filter_plugins"} {
		paths = append(paths, filepath.Join(home, name))
	}
	for _, path := range read {
		if dir, name := filepath.Split(filepath.Dir(path)); name == "tasks" && filepath.Base(filepath.Dir(filepath.Clean(dir))) == "roles" {
			paths = append(paths, dir)
		}
	}
	// A list of hosts with commas is no file.
	paths = append(paths, slices.DeleteFunc(slices.Clone(given), func(path string) bool { return strings.Contains(path, ",") })...)
	paths = relative(paths)
	slices.Sort(paths)
	paths = slices.Compact(paths)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return slices.ContainsFunc(paths, func(dir string) bool { return strings.HasPrefix(path, dir+"/") })
	})
}

// relative returns paths as seen from the working folder.
func relative(paths []string) (all []string) {
	here, _ := os.Getwd()
	for _, path := range paths {
		if fromHere, err := filepath.Rel(here, path); err == nil {
			path = fromHere
		}
		all = append(all, filepath.Clean(path))
	}
	return all
}

// hashTrees calls hash for each path or, for a folder, all that is in it.
func hashTrees(sum io.Writer, paths []string, hash func(io.Writer, string) error) error {
	for _, root := range paths {
		if err := hashTree(sum, root, hash); err != nil {
			return err
		}
	}
	return nil
}

func hashTree(sum io.Writer, root string, hash func(io.Writer, string) error) error {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return hash(sum, root)
	}
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case entry.IsDir() && slices.Contains([]string{".git", ".terraform", "__pycache__"}, entry.Name()):
			return fs.SkipDir
		}
		return hash(sum, filepath.Join(root, name))
	})
}

func hashFile(sum io.Writer, path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	fmt.Fprintf(sum, "%q %d\n", path, info.Size())
	_, err = io.Copy(sum, file)
	return err
}
