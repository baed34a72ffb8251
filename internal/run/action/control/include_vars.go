package control

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileuse"
	"muster/internal/project/playbook"
	"muster/internal/py/pyregex"
	"muster/internal/run/action"
)

type includeVarsArgs struct {
	File          string   `arg:"file"`
	FreeForm      string   `arg:"_raw_params"`
	Name          string   `arg:"name"`
	HashBehaviour string   `arg:"hash_behaviour" oneof:"replace,merge"`
	Dir           string   `arg:"dir"`
	Depth         int      `arg:"depth"`
	FilesMatching string   `arg:"files_matching"`
	IgnoreFiles   []string `arg:"ignore_files"`
	Extensions    []string `arg:"extensions" default:"yaml,yml,json"`
	IgnoreUnknown bool     `arg:"ignore_unknown_extensions"`
}

// maxFolderDepth ends a walk through links that lead back to their own folder.
const maxFolderDepth = 40

func (a includeVarsArgs) Files() fileuse.Use {
	source := fileuse.Source{Path: a.File, Option: "file", Folder: "vars"}
	if a.FreeForm != "" {
		source.Path, source.Option = a.FreeForm, "_raw_params"
	}
	return fileuse.Use{Kind: fileuse.Variables, Source: source}
}

// IncludeVars reads variables from a file, or from all those in a folder.
func IncludeVars() action.Action {
	traits := harmless(action.LoadsVariables)
	traits.Args, traits.FreeForm = reflect.TypeFor[includeVarsArgs](), true
	return action.Action{Traits: traits, Run: includeVars, Local: true}
}

func includeVars(_ context.Context, t *action.Task) (*value.Dict, error) {
	a, err := bindIncludeVars(t)
	if err != nil {
		return nil, err
	}
	paths, err := a.files(t)
	loaded, read, secret := value.NewDict(), value.NewList(), false
	for _, path := range paths {
		if err != nil {
			break
		}
		data, loadErr := t.Files.Load(path)
		if loadErr != nil {
			return nil, loadErr
		}
		vars, ok := data.(*value.Dict)
		if !ok && !value.IsNone(data) {
			err = fmt.Errorf("%s must be stored as a dictionary/hash", quotedPath(t, path))
			break
		}
		loaded.Update(vars)
		read.Append(value.String(path))
		secret = secret || vars != nil && vars.Pos.IsValid() && vars.Pos.Src.Secret
	}
	if a.Name != "" {
		loaded = value.NewDict().Set(a.Name, loaded)
	}
	if err != nil {
		failure := module.Failf("%w", err).Set("message", err.Error()).Set("ansible_included_var_files", read).Set("ansible_facts", value.NewDict())
		return nil, diag.At(t.Args.Pos, failure)
	}
	if a.HashBehaviour == "merge" && t.Config.HashBehaviour != "merge" {
		loaded = mergedWithExisting(t.Eval.Scope(), loaded)
	}
	playbook.WarnIfReserved(t.Bus.Warn, t.Profile, loaded)
	return value.NewDict().Set("ansible_included_var_files", read).Set("ansible_facts", loaded).Set("_ansible_no_log", value.Bool(secret)), nil
}

func quotedPath(t *action.Task, path string) string {
	if t.Profile.OlderTaskWording {
		return path
	}
	return value.Repr(value.String(path))
}

func bindIncludeVars(t *action.Task) (a includeVarsArgs, err error) {
	forFile := []string{"file", "_raw_params"}
	forFolder := []string{"dir", "depth", "files_matching", "ignore_files", "extensions", "ignore_unknown_extensions"}
	for _, name := range t.Args.Names() {
		if known := slices.Concat(forFile, forFolder, []string{"name", "hash_behaviour"}); !slices.Contains(known, name) {
			return a, &diag.Error{Pos: t.Args.KeyPos(name), Err: fmt.Errorf("%s is not a valid option in include_vars", name), Help: diag.DidYouMean(name, known)}
		}
	}
	if slices.ContainsFunc(forFile, t.Args.Has) && slices.ContainsFunc(forFolder, t.Args.Has) {
		return a, diag.Errorf(t.Args.Pos, "You are mixing file only and dir only arguments, these are incompatible")
	}
	if v, _ := t.Args.Get("ignore_files"); v != nil && v.TypeName() == "str" {
		t.Args.Set("ignore_files", value.Strings(strings.Fields(value.Text(v))))
	}
	return a, t.Bind(&a)
}

func mergedWithExisting(scope value.Scope, loaded *value.Dict) *value.Dict {
	existing := value.NewDict()
	for _, name := range loaded.Names() {
		if v, _, ok := scope.Lookup(name); ok {
			existing.Set(name, v)
		}
	}
	return value.Merge(existing, loaded)
}

func (a includeVarsArgs) files(t *action.Task) ([]string, error) {
	if a.Dir == "" {
		name := cmp.Or(a.File, strings.TrimRight(a.FreeForm, "\n"))
		if name == "" {
			return nil, fmt.Errorf("Could not find file on the Ansible Controller: include_vars was given neither a file nor a dir")
		}
		path, err := t.FindFile("vars", name)
		return []string{path}, err
	}
	root := a.root(t)
	if info, err := os.Stat(root); err != nil {
		return nil, fmt.Errorf("%s directory does not exist", root)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory", root)
	}
	byFolder := map[string][]string{}
	collect(root, cmp.Or(a.Depth, maxFolderDepth), byFolder)
	var paths []string
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		for _, name := range byFolder[folder] {
			wanted, err := a.wants(name)
			if err != nil {
				return nil, fmt.Errorf("%s %w", quotedPath(t, filepath.Join(folder, name)), err)
			}
			if wanted {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
	}
	return paths, nil
}

func (a includeVarsArgs) root(t *action.Task) string {
	first, _, _ := strings.Cut(a.Dir, "/")
	switch {
	case filepath.IsAbs(a.Dir):
		return a.Dir
	case t.RolePath == "":
		return filepath.Join(filepath.Dir(t.Event.Pos.Path()), a.Dir)
	case first == "vars":
		return filepath.Join(t.RolePath, a.Dir)
	}
	return filepath.Join(t.RolePath, "vars", a.Dir)
}

// collect lists the files of each folder down to a depth, following links.
func collect(folder string, depth int, byFolder map[string][]string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			byFolder[folder] = append(byFolder[folder], entry.Name())
		} else if err == nil && depth > 1 {
			collect(path, depth-1, byFolder)
		}
	}
}

func (a includeVarsArgs) wants(name string) (bool, error) {
	if matches, err := search(a.FilesMatching, name); !matches {
		return false, err
	}
	for _, ending := range a.IgnoreFiles {
		if ignored, err := search(ending+"$", name); ignored || err != nil {
			return false, err
		}
	}
	known := slices.Contains(a.Extensions, strings.TrimPrefix(filepath.Ext(name), "."))
	if !known && !a.IgnoreUnknown {
		return false, fmt.Errorf("does not have a valid extension: %s", strings.Join(a.Extensions, ", "))
	}
	return known, nil
}

func search(pattern, text string) (bool, error) {
	compiled, err := pyregex.Compile(pattern, 0)
	if err != nil {
		return false, fmt.Errorf("cannot be matched: Invalid regular expression: %w", err)
	}
	match, err := compiled.Search(text)
	return match != nil, err
}
