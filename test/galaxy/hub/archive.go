package hub

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// Files are texts by their paths. One that starts with "#!" is executable, "-> TARGET" is a symbolic link,
// "=> TARGET" a hard link, and a path that ends in a slash a folder.
type Files map[string]string

// Archive returns a compressed tar file. As in those of ansible-galaxy, a collection's two lists come first.
func (f Files) Archive() []byte {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	out := tar.NewWriter(compressed)
	lists := []string{"MANIFEST.json", "FILES.json"}
	for _, name := range append(lists, slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(name string) bool { return slices.Contains(lists, name) })...) {
		text, has := f[name]
		header := &tar.Header{Name: name, Mode: 0o664, Size: int64(len(text))}
		switch {
		case !has:
			continue
		case strings.HasSuffix(name, "/"):
			header.Typeflag, header.Mode = tar.TypeDir, 0o775
		case strings.HasPrefix(text, "-> "):
			header.Typeflag, header.Linkname, header.Size = tar.TypeSymlink, text[3:], 0
		case strings.HasPrefix(text, "=> "):
			header.Typeflag, header.Linkname, header.Size = tar.TypeLink, text[3:], 0
		case strings.HasPrefix(text, "#!"):
			header.Mode = 0o775
		}
		must(out.WriteHeader(header))
		_, err := out.Write([]byte(text[:header.Size]))
		must(err)
	}
	must(out.Close())
	must(compressed.Close())
	return packed.Bytes()
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// Collection is a version of one, to publish.
type Collection struct {
	Name, Version string
	Dependencies  map[string]string
	Files         Files
}

func (c Collection) dependencies() map[string]string {
	all := map[string]string{}
	maps.Copy(all, c.Dependencies)
	return all
}

// Archive returns the built collection.
func (c Collection) Archive() []byte { return c.Built().Archive() }

// Built returns the collection's files with their folders, a README.md that says the version, and the two lists.
func (c Collection) Built() Files {
	all := Files{"README.md": c.Name + " " + c.Version + "\n"}
	for name, text := range c.Files {
		all[name] = text
		for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
			all[dir+"/"] = ""
		}
	}
	listed := []object{{"name": ".", "ftype": "dir"}}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		text := all[name]
		if strings.HasPrefix(text, "-> ") {
			text = all[path.Join(path.Dir(name), text[3:])]
		} else if strings.HasPrefix(text, "=> ") {
			text = all[text[3:]]
		}
		if dir, isDir := strings.CutSuffix(name, "/"); isDir {
			listed = append(listed, object{"name": dir, "ftype": "dir", "chksum_type": nil, "chksum_sha256": nil, "format": 1})
		} else {
			listed = append(listed, describe(name, text))
		}
	}
	namespace, name, _ := strings.Cut(c.Name, ".")
	all["FILES.json"] = encode(object{"files": listed, "format": 1})
	all["MANIFEST.json"] = encode(object{
		"collection_info":    object{"namespace": namespace, "name": name, "version": c.Version, "dependencies": c.dependencies(), "authors": []string{"lab"}, "readme": "README.md"},
		"file_manifest_file": describe("FILES.json", all["FILES.json"]), "format": 1,
	})
	return all
}

func describe(name, text string) object {
	return object{"name": name, "ftype": "file", "chksum_type": "sha256", "chksum_sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(text))), "format": 1}
}

func encode(document object) string {
	text, err := json.MarshalIndent(document, "", " ")
	must(err)
	return string(text)
}
