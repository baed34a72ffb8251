package bridge

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/diskcache"
	"muster/internal/base/value"
	"muster/internal/host/forkserver"
	"muster/internal/project/content"
)

// payload is a module that is ready to be sent. Those of Python modules are cached on disk.
type payload struct {
	Style style
	// Shebang holds the words of the module's first line.
	Shebang []string
	// ID and Zip are the files for the host. A module of the jsonArgs style has its Source instead.
	ID     string
	Zip    []byte
	Source string `json:"-"`

	Python *forkserver.Entry
	// Pythons are the interpreters that the core would look for.
	Pythons []string
	// Collections are those that the files came from, and Sources a hash of all that could change them.
	Collections []string
	Sources     string
}

func (b *Bridge) payloadOf(ctx context.Context, found content.Action) (*payload, error) {
	// A role included later may bring module_utils of its own.
	key := strings.Join(append(b.options.Content.AdjacentDirs(content.ModuleUtils), found.ModulePath), "\n")
	return b.payloads.get(key, func() (*payload, error) {
		source, err := os.ReadFile(found.ModulePath)
		if err != nil {
			return nil, err
		}
		p := &payload{Style: styleOf(source), Shebang: shebangOf(source)}
		switch {
		case p.Style == pythonStyle:
			return b.pythonPayload(ctx, found, source, p)
		case p.Style == powerShellStyle:
			return nil, fmt.Errorf("%s is a PowerShell module, and muster does not manage Windows hosts", found.Name)
		case p.Style != binaryStyle && len(p.Shebang) == 0:
			return nil, fmt.Errorf("module (%s) is missing interpreter line", shortName(found.Name))
		case p.Style == jsonArgsStyle:
			p.Source = string(source)
			return p, nil
		}
		return p, p.pack(map[string]string{filepath.Base(found.ModulePath): string(source)})
	})
}

func (b *Bridge) pythonPayload(ctx context.Context, found content.Action, source []byte, p *payload) (*payload, error) {
	if err := b.needCore("the Python module " + shortName(found.Name)); err != nil {
		return nil, err
	}
	if err := b.vouch(ctx); err != nil {
		return nil, err
	}
	core := b.options.Content.Core()
	family := core.Version + " " + diskcache.Stamp(filepath.Join(core.Dir, "release.py"))
	entry := diskcache.At(b.cacheDir, "payload-v1", family, found.ModulePath, string(source))
	if known := (&payload{}); entry.Load(known) && known.Sources == b.sourcesOf(known.Collections) {
		return known, nil
	}
	result, err := b.newCall(nil).run(ctx, b.computations, "payload", map[string]string{"path": found.ModulePath})
	if err != nil {
		return nil, err
	}
	built, files := result.(*value.Dict), map[string]string{}
	for name, text := range built.Dict("files").Fields() {
		files[name] = value.Text(text)
		if parts := strings.Split(name, "/"); parts[0] == "ansible_collections" && len(parts) > 3 {
			p.Collections = append(p.Collections, parts[1]+"."+parts[2])
		}
	}
	if err := p.pack(files); err != nil {
		return nil, err
	}
	if built.Flag("overrides") {
		family = p.ID
	}
	slices.Sort(p.Collections)
	p.Collections, p.Pythons = slices.Compact(p.Collections), texts(built.List("pythons"))
	p.Sources = b.sourcesOf(p.Collections)
	p.Python = &forkserver.Entry{Name: built.Text("name"), Profile: built.Text("profile"), Preload: texts(built.List("preload")), Family: family}
	entry.Store(p)
	return p, nil
}

func (p *payload) pack(files map[string]string) error {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		if header.SetMode(0o600); p.Style == binaryStyle {
			header.SetMode(0o700)
		}
		file, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := file.Write([]byte(files[name])); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	sum := sha256.Sum256(packed.Bytes())
	p.Zip, p.ID = packed.Bytes(), fmt.Sprintf("%x", sum[:16])
	return nil
}

// sourcesOf hashes every folder of module_utils that a module could import from, so that a new file counts as a change too.
func (b *Bridge) sourcesOf(collections []string) string {
	finder := b.options.Content
	paths := append(finder.Dirs(content.ModuleUtils), filepath.Join(finder.Core().Dir, "module_utils"))
	finder.NoteCollections(collections)
	for _, collection := range collections {
		dir, _ := finder.CollectionDir(collection)
		paths = append(paths, filepath.Join(dir, "plugins", "module_utils"), filepath.Join(dir, "meta"))
	}
	var sums []string
	for _, path := range paths {
		sum, _ := b.fingerprints.get(path, func() (string, error) { return hashFolder(path), nil })
		sums = append(sums, sum)
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(sums, " "))))
}

func hashFolder(dir string) string {
	hash, files := sha256.New(), os.DirFS(dir)
	_ = fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.Name() == "__pycache__":
			return fs.SkipDir
		case !entry.IsDir():
			data, _ := fs.ReadFile(files, path)
			fmt.Fprintf(hash, "%q %d\n", path, len(data))
			hash.Write(data)
		}
		return nil
	})
	return fmt.Sprintf("%x", hash.Sum(nil))
}
