// Package templatefile renders a template file with the variables and the include search that Ansible gives it.
// The template action and the template lookup share it.
package templatefile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/nss"
	"muster/internal/base/value"
	"muster/internal/host/module/fileops"
	"muster/internal/py"
	"muster/internal/template/jinja"
)

// Loader reads the user's files, decrypting those that are vaulted.
type Loader interface {
	Source(path string) (*diag.Source, error)
}

// File is a template that has been found.
type File struct {
	// Name is the template as the user wrote it, and Path where it is.
	Name, Path string
	// Dest is where the result goes, when that is known.
	Dest string
	// SearchPath lists the folders in which, and in whose templates/ folders, includes are found.
	// The template's own folder comes after them, unless OwnFolderFirst is set.
	SearchPath     []string
	OwnFolderFirst bool
	// Managed is the ansible_managed setting.
	Managed string
	// Vars, which may be nil, override all other variables.
	Vars    *value.Dict
	Loader  Loader
	Profile *compat.Profile

	noLog bool
}

// Render returns the file's text. It supplies options.Load.
func (f *File) Render(ev *jinja.Evaluator, options jinja.FileOptions) (value.Str, error) {
	ev, src, err := f.Open(ev)
	if err != nil {
		return value.Str{}, err
	}
	options.Load = f.Include
	return ev.RenderFile(src, options)
}

// Open returns the file's source, and an evaluator that has its variables.
func (f *File) Open(ev *jinja.Evaluator) (*jinja.Evaluator, *diag.Source, error) {
	f.noLog = ev.Context().Value(noLogKey{}) != nil
	src, err := f.read(f.Path)
	if err != nil {
		return nil, nil, err
	}
	info, err := os.Stat(f.Path)
	if err != nil {
		return nil, nil, err
	}
	if strings.Contains(src.Text, "template_run_date") {
		ev.Consulted(jinja.Moment)
	}
	host, _ := os.Hostname()
	vars := value.NewDict().
		Set("template_host", value.String(host)).
		Set("template_path", value.String(f.Name)).
		Set("template_fullpath", value.String(f.Path)).
		Set("template_destpath", value.None).
		Set("template_uid", owner(f.Path)).
		Set("template_mtime", py.Naive(info.ModTime())).
		Set("template_run_date", py.Naive(time.Now()))
	if f.Dest != "" {
		vars.Set("template_destpath", value.String(f.Dest))
	}
	if _, _, defined := ev.Scope().Lookup("ansible_managed"); !defined || f.Profile.ManagedSettingWins {
		vars.Set("ansible_managed", f.managed(info.ModTime()))
	}
	return ev.With(vars.Update(f.Vars)), src, nil
}

// managed turns the setting into a template, so that a file's name is never itself evaluated.
func (f *File) managed(modified time.Time) value.Str {
	text := strings.NewReplacer("{{", "{", "}}", "}",
		"{host}", "{{ template_host }}", "{uid}", "{{ template_uid }}", "{file}", "{{ template_path }}").Replace(f.Managed)
	return value.Written(py.Strftime(value.Time{T: modified, Zoned: true}, text), diag.Pos{})
}

func owner(path string) value.Value {
	info, _ := fileops.Stat(path)
	if account := nss.UserByID(int(info.Uid)); account != nil {
		return value.String(account[nss.Name])
	}
	return value.Int(info.Uid)
}

// Include finds the file that an include, import or extends names. As in Jinja2, the name cannot leave the search path.
func (f *File) Include(name string) (*diag.Source, error) {
	var folders []string
	if f.OwnFolderFirst {
		folders = append(folders, filepath.Dir(f.Path))
	}
	for _, dir := range append(slices.Clip(f.SearchPath), filepath.Dir(f.Path)) {
		folders = append(folders, filepath.Join(dir, "templates"), dir)
	}
	for _, folder := range folders {
		if path := filepath.Join(folder, name); !slices.Contains(strings.Split(name, "/"), "..") && fileops.IsFile(path) {
			return f.read(path)
		}
	}
	return nil, notFound{name, folders}
}

type notFound struct {
	name    string
	folders []string
}

func (e notFound) Error() string {
	return fmt.Sprintf("'%s' not found in search paths: '%s'", e.name, strings.Join(e.folders, "', '"))
}

func (notFound) Unwrap() error { return os.ErrNotExist }
