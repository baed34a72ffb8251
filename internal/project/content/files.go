package content

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/project/config"
)

// NotFoundError reports a file that is nowhere on the search path.
type NotFoundError struct {
	Name     string
	Searched []string
}

func (e *NotFoundError) Error() string {
	msg := "Could not find or access '" + e.Name + "'"
	if len(e.Searched) > 0 {
		msg += "\nSearched in:\n\t" + strings.Join(e.Searched, "\n\t")
	}
	return msg + " on the Ansible Controller.\nIf you are using a module and expect the file to exist on the remote, see the remote_src option"
}

func (*NotFoundError) Unwrap() error { return fs.ErrNotExist }

// FindFile looks for name under subdir (files, templates, vars) of each folder of searchPath, then in the folder itself.
// The search path should end with the playbook's folder. A trailing slash on a relative name is kept.
func FindFile(searchPath []string, subdir, name string) (string, error) {
	if strings.HasPrefix(name, "~") || filepath.IsAbs(name) {
		if path := expand(name); exists(path) {
			return path, nil
		}
		return "", &NotFoundError{Name: name}
	}
	var searched []string
	for _, dir := range searchPath {
		dir = absolute(dir)
		bases := []string{filepath.Join(dir, subdir), dir}
		// A task file one folder below a role's tasks/ also sees the role's own files.
		if parent := filepath.Dir(dir); filepath.Base(parent) == "tasks" && hasMain(dir) {
			bases = append([]string{filepath.Join(filepath.Dir(parent), subdir), parent}, bases...)
		}
		for _, base := range bases {
			// Not joined: ".." must go through links, as the kernel takes it.
			path := strings.TrimSuffix(base, "/") + "/" + name
			if exists(path) {
				return path, nil
			}
			searched = append(searched, path)
		}
	}
	return "", &NotFoundError{Name: name, Searched: searched}
}

func hasMain(dir string) bool {
	return exists(filepath.Join(dir, "main.yml")) || exists(filepath.Join(dir, "main.yaml")) || exists(filepath.Join(dir, "main"))
}

func expand(path string) string { return absolute(config.ExpandPath(path)) }

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
