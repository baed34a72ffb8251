// Package yumrepo keeps the files that tell dnf and yum of their repositories.
package yumrepo

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/fileops"
	"muster/internal/py/configparser"
	"muster/internal/py/pypath"
)

type repositoryArgs struct {
	Name        string             `arg:"name,required"`
	Description string             `arg:"description"`
	File        module.Opt[string] `arg:"file"`
	Folder      module.Path        `arg:"reposdir" default:"/etc/yum.repos.d"`
	State       string             `arg:"state" default:"present" oneof:"present,absent"`
	settings
	fileops.Attrs
}

func (repositoryArgs) Rules() module.Rules {
	return module.Rules{If: []module.RequiredIf{
		{Option: "state", Is: "present", Needs: []string{"baseurl", "mirrorlist", "metalink"}, Any: true},
		{Option: "state", Is: "present", Needs: []string{"description"}},
	}}
}

type report struct {
	Repo  string `key:"repo"`
	State string `key:"state"`
	// Diff is there without --diff too.
	Diff         module.Diff   `key:"diff"`
	Deprecations []deprecation `key:"deprecations,omitempty"`
}

// Artifacts gives dnf's survey the repository's ID, and the options by which it is found.
func (a repositoryArgs) Artifacts() []module.Artifact {
	if a.State == "absent" {
		return nil
	}
	options := map[string]string{
		"name": a.Name, "baseurl": strings.Join(a.BaseURL, " "), "metalink": a.Metalink, "mirrorlist": a.MirrorList, "username": a.Username, "password": a.Password,
		"gpgkey": strings.Join(a.GPGKey, " "), "enabled": strconv.FormatBool(a.Enabled.Or(true)), "sslverify": strconv.FormatBool(a.SSLVerify.Or(true)), "module_hotfixes": strconv.FormatBool(a.ModuleHotfixes),
	}
	maps.DeleteFunc(options, func(_, content string) bool { return content == "" })
	text, _ := json.Marshal(options) // it holds only text
	return []module.Artifact{depot.NewSource{Manager: "dnf", Text: a.Name + "\n" + string(text)}}
}

func (a repositoryArgs) Makes() []module.Thing { return module.NewRepository(a.State) }

// Repository adds, replaces or removes one section of a .repo file.
func Repository() *module.Module {
	return fileops.Define("ansible.builtin.yum_repository", plan).LooksAhead().OnlyWritesFiles()
}

func plan(ctx context.Context, o *fileops.Ops, a repositoryArgs) (module.Plan, error) {
	if !fileops.IsDir(o.Locate(a.Folder)) {
		return module.Plan{}, module.Failf("Repo directory '%s' does not exist.", a.Folder)
	}
	path := pypath.Join(o.Locate(a.Folder), a.File.Or(a.Name)+".repo")
	file, err := read(o, path)
	if err != nil {
		return module.Plan{}, err
	}
	r := report{Repo: a.Name, State: a.State, Diff: module.Diff{BeforeHeader: path, AfterHeader: path, Before: sortedText(file)}}
	file.Sections.Delete(a.Name)
	if a.State == "present" {
		if err := checkName(a.Name); err != nil {
			return module.Plan{}, err
		}
		section := sectionOf(o.Params())
		file.Sections.Set(a.Name, section)
		r.Deprecations = deprecationsIn(section)
	}
	r.Diff.After = sortedText(file)
	return fileops.Rehearse(ctx, func(ctx context.Context) (module.Result, error) {
		result := module.Result{Changed: r.Diff.Before != r.Diff.After, Data: r}
		if result.Changed && !o.Dry {
			if err := save(ctx, o, path, file, a.Attrs); err != nil {
				return result, err
			}
		}
		if !fileops.IsFile(path) {
			return result, nil
		}
		differed, err := o.SetAttrs(ctx, path, a.Attrs, nil)
		result.Changed = result.Changed || differed
		return result, err
	})
}

// checkName refuses what cannot be read back as the name of a section.
func checkName(name string) error {
	if name == "" || name == configparser.Default || strings.ContainsAny(name, "\r\n") {
		return module.Failf("Invalid section name: %s", value.Repr(value.String(name))).
			Because("`name` is the repository's ID: one line, which is neither empty nor DEFAULT.")
	}
	return nil
}

func read(o *fileops.Ops, path string) (configparser.File, error) {
	var text []byte
	if fileops.IsFile(path) {
		var err error
		if text, err = o.ReadFile(path); err != nil {
			return configparser.File{}, cannotHandle(path, err)
		}
	}
	return configparser.Parse(path, string(text))
}

// sortedText shows what a file says, whatever its order and layout.
func sortedText(file configparser.File) string {
	var text strings.Builder
	for _, name := range slices.Sorted(slices.Values(file.Sections.Names())) {
		fmt.Fprintf(&text, "[%s]\n", name)
		options := file.Options(name)
		for _, option := range slices.Sorted(slices.Values(options.Names())) {
			fmt.Fprintf(&text, "%s = %s\n", option, options.Text(option))
		}
		text.WriteString("\n")
	}
	return text.String()
}

func save(ctx context.Context, o *fileops.Ops, path string, file configparser.File, attrs fileops.Attrs) error {
	if file.Sections.Len() == 0 {
		if err := os.Remove(path); err != nil {
			return module.Failf("Cannot remove empty repo file %s.", path).Set("details", fileops.OSError(err))
		}
		return nil
	}
	// A password is never in a file that lacks its mode. But the attributes of a link are not those of its target.
	if fileops.StateOf(path) == fileops.Link {
		attrs = fileops.Attrs{}
	}
	// Ansible always writes in place, and so can write a file that is mounted or is in a read-only folder.
	attrs.UnsafeWrites = module.Some(true)
	return o.WriteFile(ctx, path, file.String(), attrs)
}

func cannotHandle(path string, err error) error {
	return module.Failf("Problems handling file %s.", value.Repr(value.String(path))).Set("details", fileops.OSError(err)).Because(fileops.OSError(err))
}
