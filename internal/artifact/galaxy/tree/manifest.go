package tree

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/requirements"
)

// The files that describe a collection or a role.
const (
	ManifestName = "MANIFEST.json"
	FilesName    = "FILES.json"
	SourceName   = "galaxy.yml"
	InstallInfo  = "meta/.galaxy_install_info"
)

// Info is what a collection says about itself.
type Info struct {
	// Name is namespace.collection.
	Name, Version string
	// Dependencies maps names or places to versions.
	Dependencies *value.Dict
	// FilesSum is the checksum of FILES.json. It is empty for a collection that has not been built.
	FilesSum string

	fields *value.Dict
}

// ParseManifest reads a MANIFEST.json.
func ParseManifest(text []byte) (Info, error) {
	data, err := value.ParseJSON(string(text))
	if err != nil {
		return Info{}, fmt.Errorf("its %s is not valid: %w", ManifestName, err)
	}
	manifest, _ := data.(*value.Dict)
	info, err := infoOf(manifest.Dict("collection_info"), ManifestName)
	info.FilesSum = manifest.Dict("file_manifest_file").Text("chksum_sha256")
	return info, err
}

func infoOf(fields *value.Dict, file string) (Info, error) {
	info := Info{
		Name: fields.Text("namespace") + "." + fields.Text("name"), Version: cmp.Or(fields.Text("version"), requirements.AnyVersion),
		Dependencies: fields.Dict("dependencies"), fields: fields,
	}
	if !requirements.IsName(info.Name) {
		return info, fmt.Errorf("its %s names it %q, which is not of the form namespace.name", file, info.Name)
	}
	return info, nil
}

// Check refuses a collection that could not be told from its other versions.
func (i Info) Check() error {
	if i.Version == requirements.AnyVersion || requirements.IsVersion(i.Version) {
		return nil
	}
	return diag.Errorf(i.fields.KeyPos("version"), "the version of %s is %q, which is not one like 1.2.0", i.Name, i.Version)
}

// ReadInfo describes the collection in a folder. The error matches fs.ErrNotExist if nothing there does.
func ReadInfo(dir string) (Info, error) {
	if text, err := os.ReadFile(filepath.Join(dir, ManifestName)); !errors.Is(err, fs.ErrNotExist) {
		if err != nil {
			return Info{}, err
		}
		return ParseManifest(text)
	}
	data, err := requirements.Load(filepath.Join(dir, SourceName))
	if err != nil {
		return Info{}, err
	}
	fields, _ := data.(*value.Dict)
	for _, key := range []string{"namespace", "name", "version", "readme", "authors"} {
		if !fields.Has(key) {
			return Info{}, diag.Errorf(value.PosOf(data), "its %s lacks the key '%s'", SourceName, key)
		}
	}
	return infoOf(fields, SourceName)
}

// FileList is a FILES.json.
type FileList struct {
	Files []ListedFile `json:"files"`
}

// ListedFile has the Type "file" or "dir".
type ListedFile struct {
	Name string `json:"name"`
	Type string `json:"ftype"`
	Sum  string `json:"chksum_sha256"`
}

// ParseFiles reads a FILES.json, and refuses a name that leads outside.
func ParseFiles(text []byte) (list FileList, err error) {
	if err := json.Unmarshal(text, &list); err != nil {
		return list, fmt.Errorf("its %s is not valid: %w", FilesName, err)
	}
	for i, f := range list.Files {
		if !filepath.IsLocal(f.Name) {
			return list, outside(f.Name, "")
		}
		list.Files[i].Name = path.Clean(f.Name)
	}
	return list, nil
}
