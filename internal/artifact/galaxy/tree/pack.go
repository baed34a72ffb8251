package tree

import (
	"archive/tar"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/py/pyregex"
)

// Pack writes a folder as a tar archive. The same content gives the same bytes on any machine.
func Pack(w io.Writer, dir string) error {
	out := tar.NewWriter(w)
	err := walk(dir, func(name string, _ fs.DirEntry) error {
		if name == InstallInfo {
			return nil
		}
		return addMember(out, dir, name)
	})
	return cmp.Or(err, out.Close())
}

func addMember(out *tar.Writer, dir, name string) error {
	path := filepath.Join(dir, name)
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Typeflag: tar.TypeDir, Mode: int64(plainMode(int64(info.Mode().Perm()))), Format: tar.FormatGNU}
	switch {
	case info.IsDir():
		return out.WriteHeader(header)
	case info.Mode()&fs.ModeSymlink != 0:
		header.Typeflag, header.Mode = tar.TypeSymlink, 0o777
		if header.Linkname, err = os.Readlink(path); err != nil {
			return err
		} else if _, inside := resolve(dir, name); !inside {
			return outside(name, header.Linkname)
		}
		return out.WriteHeader(header)
	}
	header.Typeflag, header.Size = tar.TypeReg, info.Size()
	if err := out.WriteHeader(header); err != nil {
		return err
	}
	return CopyFile(out, path)
}

// ErrDirectives is the cause for a galaxy.yml that chooses its files by `manifest`.
var ErrDirectives = errors.New("a galaxy.yml with `manifest` directives")

// Build writes the archive of the collection in a folder, with the files and the two lists that ansible-galaxy gives it.
// The same content gives the same bytes. skip hears of each link to a folder outside, which is left out.
func Build(w io.Writer, dir string, info Info, skip func(name string)) error {
	if info.fields.Has("manifest") {
		return ErrDirectives
	}
	files, err := chooseFiles(dir, info, skip)
	if err != nil {
		return err
	}
	filesText, err := document(value.NewDict().Set("files", describeFiles(files)))
	if err != nil {
		return err
	}
	self := describeFile(ListedFile{FilesName, "file", fmt.Sprintf("%x", sha256.Sum256(filesText))})
	manifestText, err := document(value.NewDict().Set("collection_info", info.published()).Set("file_manifest_file", self))
	if err != nil {
		return err
	}
	out := tar.NewWriter(w)
	if err := cmp.Or(addDocument(out, ManifestName, manifestText), addDocument(out, FilesName, filesText)); err != nil {
		return err
	}
	for _, f := range files[1:] {
		if err := addMember(out, dir, f.Name); err != nil {
			return err
		}
	}
	return out.Close()
}

func addDocument(out *tar.Writer, name string, text []byte) error {
	err := out.WriteHeader(&tar.Header{Name: name, Size: int64(len(text)), Mode: 0o644, Format: tar.FormatGNU})
	if err == nil {
		_, err = out.Write(text)
	}
	return err
}

func chooseFiles(dir string, info Info, skip func(string)) ([]ListedFile, error) {
	patterns := []string{ManifestName, FilesName, SourceName, "galaxy.yaml", "*.pyc", "*.retry", "tests/output", strings.Replace(info.Name, ".", "-", 1) + "-*.tar.gz"}
	for _, pattern := range info.list("build_ignore").Items() {
		patterns = append(patterns, value.Text(pattern))
	}
	files := []ListedFile{{Name: ".", Type: "dir"}}
	err := walk(dir, func(name string, entry fs.DirEntry) error {
		target, err := os.Stat(filepath.Join(dir, name))
		isDir := err == nil && target.IsDir()
		ignored := isDir && slices.Contains([]string{"CVS", ".bzr", ".hg", ".git", ".svn", ".tox"}, entry.Name()) ||
			slices.ContainsFunc(patterns, func(pattern string) bool { return pyregex.Fnmatch(pattern, name) })
		switch {
		case ignored && entry.IsDir():
			return fs.SkipDir
		case ignored:
		case entry.IsDir():
			files = append(files, ListedFile{Name: name, Type: "dir"})
		case isDir:
			if _, inside := resolve(dir, name); inside {
				files = append(files, ListedFile{Name: name, Type: "dir"})
			} else {
				skip(name)
			}
		case err != nil:
			files = append(files, ListedFile{Name: name, Type: "file"}) // a link to nothing has no checksum
		default:
			sum, err := FileSum(filepath.Join(dir, name))
			files = append(files, ListedFile{name, "file", sum})
			return err
		}
		return nil
	})
	return files, err
}

func document(fields *value.Dict) ([]byte, error) {
	text, err := value.JSON(fields.Set("format", value.Int(1)), value.JSONOptions{Indent: 1, Lines: true, ASCII: true})
	return []byte(text), err
}

func describeFiles(files []ListedFile) *value.List {
	list := value.NewList()
	for _, f := range files {
		list.Append(describeFile(f))
	}
	return list
}

func describeFile(f ListedFile) *value.Dict {
	algorithm, sum := value.None, value.None
	if f.Sum != "" {
		algorithm, sum = value.String("sha256"), value.String(f.Sum)
	}
	return value.NewDict().Set("name", value.String(f.Name)).Set("ftype", value.String(f.Type)).
		Set("chksum_type", algorithm).Set("chksum_sha256", sum).Set("format", value.Int(1))
}

// list returns a field that may be written as one item.
func (i Info) list(key string) *value.List {
	if v, _ := i.fields.Get(key); value.IsNone(v) {
		return value.NewList()
	} else if i.fields.List(key) == nil {
		return value.NewList(v)
	}
	return i.fields.List(key)
}

// published returns the collection_info of a MANIFEST.json.
func (i Info) published() *value.Dict {
	out := value.NewDict()
	for key := range strings.FieldsSeq("namespace name version authors readme tags description license license_file dependencies repository documentation homepage issues") {
		v, given := i.fields.Get(key)
		switch {
		case key == "version":
			v = value.String(i.Version)
		case key == "authors" || key == "tags" || key == "license":
			v = i.list(key)
		case key == "dependencies" && !given:
			v = value.NewDict()
		case !given || key == "license_file" && !value.Truthy(v):
			v = value.None
		}
		out.Set(key, v)
	}
	return out
}
