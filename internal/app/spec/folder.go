package spec

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/diag"
)

// Step is one of the task files of an application's role.
type Step string

// The steps that every application has.
const (
	Install   Step = "install"
	Configure Step = "configure"
	Refresh   Step = "refresh"
	Remove    Step = "remove"
)

// The folders beside app.yaml.
const (
	RoleDir  = "role"
	filesDir = "files"
)

func (s Step) file(dir string) string { return filepath.Join(dir, RoleDir, "tasks", string(s)+".yml") }

// Folder is an application as its author keeps it.
type Folder struct {
	Dir string
	*Manifest
}

// OpenFolder reads app.yaml and checks that the rest of the folder agrees with it.
func OpenFolder(dir string) (*Folder, error) {
	manifest, err := LoadManifest(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{Dir: dir, Manifest: manifest}
	for _, path := range f.StepFiles() {
		if _, err := os.Stat(path); err != nil {
			return nil, diag.Errorf(diag.Pos{}, "a step is missing: %w", err).WithHelp("Each step and action has a task file. One that has nothing to do holds [].")
		}
	}
	if f.Reads, err = fieldsRead(filepath.Join(dir, RoleDir)); err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, RoleDir), err)
	}
	return f, f.checkFiles()
}

// StepFiles returns the paths of the task files of the four steps and the actions.
func (f *Folder) StepFiles() []string {
	files := []string{Install.file(f.Dir), Configure.file(f.Dir), Refresh.file(f.Dir), Remove.file(f.Dir)}
	for _, name := range f.Actions.Names() {
		files = append(files, ActionStep(name).file(f.Dir))
	}
	return files
}

func platformNames(base, arch string) []string { return []string{"all", base, arch, base + "-" + arch} }

// checkFiles refuses a folder of files that no platform would get, which is most often a misspelling.
func (f *Folder) checkFiles() error {
	entries, err := os.ReadDir(filepath.Join(f.Dir, filesDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var known []string
	for _, base := range f.Bases {
		for _, arch := range f.Architectures {
			known = append(known, platformNames(base, arch)...)
		}
	}
	for _, entry := range entries {
		if name := entry.Name(); !slices.Contains(known, name) && !strings.HasPrefix(name, ".") {
			return diag.Errorf(diag.Pos{}, "%s is for no platform that %s lists", filepath.Join(f.Dir, filesDir, name), ManifestFile).
				WithHelp("Name each folder in %s like one of %s.", filesDir, strings.Join(platformNames(f.Bases[0], f.Architectures[0]), ", "))
		}
	}
	return nil
}

// FileDirs returns the folders whose content a platform gets. A later one wins a path.
func (f *Folder) FileDirs(base, arch string) (dirs []string) {
	for _, name := range platformNames(base, arch) {
		dir := filepath.Join(f.Dir, filesDir, name)
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

const manifestSkeleton = `format: 1
name: "%s"
summary: Say in one line what this is.
bases: [debian@12]
architectures: [amd64, arm64]
config:
  greeting:
    type: string
    default: Hello
    description: An example, which the configure step shows.
`

// Init writes the smallest application into dir. It replaces no file.
func Init(dir, name string) error {
	if err := CheckName(name); err != nil {
		return err
	}
	files := [][2]string{
		{filepath.Join(dir, ManifestFile), fmt.Sprintf(manifestSkeleton, name)},
		{Install.file(dir), "# Runs on a new unit, before configure. The files for its platform are in {{ app.files }}.\n[]\n"},
		{Configure.file(dir), "# Runs after install and refresh, and when the config changes.\n" +
			"- name: Show the greeting\n  ansible.builtin.debug:\n    msg: \"{{ app.config.greeting }}\"\n"},
		{Refresh.file(dir), "# Runs when a unit moves to another revision, newer or older, before configure.\n[]\n"},
		{Remove.file(dir), "# Undoes install. It may find a unit that is only half installed.\n[]\n"},
	}
	for _, file := range files {
		if _, err := os.Lstat(file[0]); err == nil {
			return fmt.Errorf("%s exists already", file[0])
		}
	}
	for _, file := range files {
		if err := os.MkdirAll(filepath.Dir(file[0]), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(file[0], []byte(file[1]), 0o666); err != nil {
			return err
		}
	}
	return os.MkdirAll(filepath.Join(dir, filesDir, "all"), 0o777)
}
