package galaxy

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/artifact/galaxy/tree"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/requirements"
	"muster/internal/py/yaml/emit"
)

// ErrNoPath says that none of the folders to list exists.
var ErrNoPath = errors.New("None of the provided paths were usable.")

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// ListRoles shows the installed roles, or the first that has a name.
func (c *Client) ListRoles(name string) error {
	show := func(root, name string) {
		version, _ := roleVersion(filepath.Join(root, name))
		c.say("- %s, %s", name, cmp.Or(version, "(unknown version)"))
	}
	var warnings []string
	outcome := ErrNoPath
	for _, root := range c.Config.RolesPath {
		if !isDir(root) {
			warnings = append(warnings, "- the configured path "+root+" does not exist.")
			continue
		}
		if outcome = nil; name != "" && isDir(filepath.Join(root, name)) {
			c.say("# %s", root)
			show(root, name)
			return nil
		} else if name != "" {
			warnings = append(warnings, "- the role "+name+" was not found")
			continue
		}
		c.say("# %s", root)
		for _, name := range foldersIn(root) {
			if meta, err := requirements.Load(requirements.RoleMeta(filepath.Join(root, name))); err == nil && value.Truthy(meta) {
				show(root, name)
			}
		}
	}
	for _, text := range warnings {
		c.Warn.Report(diag.Warning{Msg: text})
	}
	return outcome
}

func foldersIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // what cannot be read shows nothing
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && isDir(filepath.Join(dir, name)) {
			names = append(names, name)
		}
	}
	return names
}

type listed struct{ root, name, version string }

func (c *Client) collectionsIn(root, only string) (found []listed) {
	for _, namespace := range foldersIn(root) {
		for _, name := range foldersIn(filepath.Join(root, namespace)) {
			if only != "" && only != namespace+"."+name {
				continue
			}
			dir := filepath.Join(root, namespace, name)
			info, err := tree.ReadInfo(dir)
			if errors.Is(err, fs.ErrNotExist) {
				err = errors.New("it has neither MANIFEST.json nor galaxy.yml")
			}
			if err != nil {
				c.Warn.Warnf(diag.Pos{}, "The version of the collection at '%s' is not known: %v.", dir, err)
				info = tree.Info{Name: namespace + "." + name, Version: requirements.AnyVersion}
			}
			found = append(found, listed{root, info.Name, info.Version})
		}
	}
	return found
}

// ListCollections shows every installed copy of all collections or of one, in the format human, json or yaml.
// given are the paths of the command line, whose absence is worth a warning.
func (c *Client) ListCollections(only, format string, given []string) error {
	paths := c.Config.CollectionsPath
	if c.Core != nil && c.Config.CollectionsScanSysPath {
		paths = slices.Concat(paths, slices.DeleteFunc(slices.Clone(c.Core.SitePath), func(dir string) bool { return !isDir(collectionsDir(dir)) }))
	}
	var roots []string
	for _, path := range paths {
		roots = append(roots, collectionsDir(path))
	}
	slices.Sort(roots)
	var found []listed
	for _, root := range slices.Compact(roots) {
		found = append(found, c.collectionsIn(root, only)...)
	}
	for _, path := range given {
		if !isDir(path) && (only == "" || found == nil) {
			c.Warn.Warnf(diag.Pos{}, "- the configured path %s does not exist.", path)
		}
	}
	if !slices.ContainsFunc(paths, isDir) {
		return ErrNoPath
	} else if format == "human" {
		c.showTable(found)
		return nil
	}
	document := value.NewDict()
	for _, l := range found {
		if !document.Has(l.root) {
			document.Set(l.root, value.NewDict())
		}
		document.Dict(l.root).Set(l.name, value.NewDict().Set("version", value.String(l.version)))
	}
	text, err := value.JSON(document, value.JSONOptions{ASCII: true})
	if format == "yaml" {
		text, err = emit.Dump(document, emit.Options{ASCII: true})
	}
	c.Say(strings.TrimSuffix(text, "\n"))
	return err
}

func (c *Client) showTable(found []listed) {
	var names, versions int
	for _, l := range found {
		names, versions = max(names, len("Collection"), len(l.name)), max(versions, len("Version"), len(l.version))
	}
	for i, l := range found {
		if i == 0 || found[i-1].root != l.root {
			c.say("\n# %s\n%-*s %-*s\n%s %s", l.root, names, "Collection", versions, "Version", strings.Repeat("-", names), strings.Repeat("-", versions))
		}
		c.say("%-*s %-*s", names, l.name, versions, l.version)
	}
}
