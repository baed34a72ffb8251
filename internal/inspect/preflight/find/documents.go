package find

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/artifact/web"
	"muster/internal/artifact/workload"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/inspect/preflight"
	"muster/internal/run/action/artifacts"
	"muster/internal/run/action/transfer"
	"muster/internal/template/jinja"
)

// document is what an earlier task leaves at a path, as far as a Compose file or a manifest may be there.
// With none of text, source, copyOf and url, that is not known.
type document struct {
	path string
	text *string
	// source is a file or a folder on the controller, and copyOf one on the host.
	source, copyOf, url string
	isFolder, isRemoved bool
	// name is set when path may be a folder, in which the file gets that name.
	name string
	// ifAbsent says that a file which is there stays.
	ifAbsent bool
	// condition decides whether the task runs.
	condition *value.Unknown
}

func writesDocuments(action string) bool {
	name, builtin := strings.CutPrefix(action, fqcn.Builtin+".")
	return builtin && slices.Contains([]string{"assemble", "blockinfile", "copy", "file", "get_url", "lineinfile", "replace", "template", "uri"}, name)
}

func (s *search) leaves(d document) {
	if d.path == "" || strings.Contains(d.path, module.Hole) {
		return
	}
	if strings.HasSuffix(d.path, "/") {
		d.path, d.name = d.path+d.name, ""
	}
	d.path, d.condition = path.Clean(d.path), s.condition
	s.finder.mu.Lock()
	defer s.finder.mu.Unlock()
	s.finder.documents[s.acting()] = append(s.finder.documents[s.acting()], d)
}

// noteDocument follows a task that writes a file.
func (s *search) noteDocument() {
	args := s.task.Args
	known := func(names ...string) (text string) {
		for _, name := range names {
			v, _ := args.Get(name)
			given, _ := value.AsString(v)
			text = cmp.Or(text, given)
		}
		return text
	}
	action, src := fqcn.Short(s.task.Action.Name), known("src")
	d := document{path: known("dest", "path", "name"), name: path.Base(src)}
	d.ifAbsent = (action == "copy" || action == "template") && args.Has("force") && !args.Flag("force")
	switch content, _ := args.Get("content"); {
	case action == "file":
		if d.name, d.isFolder, d.isRemoved = "", known("state") == "directory", known("state") == "absent"; known("state") == "link" {
			d.copyOf = src
		} else if !d.isFolder && !d.isRemoved {
			return
		}
	case action == "get_url" || action == "uri":
		d.url, d.name = known("url"), path.Base(known("url"))
	case action == "template":
		d.text = s.sketch(src, d.path)
	case action != "copy":
		d.name = ""
	case content != nil:
		d.text, d.name = s.literal(content), ""
	case args.Flag("remote_src"):
		d.copyOf = src
	case src != "":
		d.source, _ = s.task.FindFile("files", src) // one that is not there yet is not known
		if info, err := os.Stat(d.source); err == nil && info.IsDir() {
			if !strings.HasSuffix(src, "/") {
				d.path = path.Join(d.path, d.name)
			}
			d.name, d.isFolder = "", true
		}
	}
	s.leaves(d)
}

func (s *search) literal(content value.Value) *string {
	if _, unknown := value.FindUnknown(content); unknown {
		written, _ := s.visit.Written.Args.Get("content")
		content = s.withHoles(written, content)
	}
	text, isText := value.AsString(content)
	if !isText {
		text, _ = value.JSON(content, value.JSONOptions{}) // what is not JSON names no image
	}
	return &text
}

// sketch renders a template that may bear on an image, or use the url lookup. It returns nil for any other.
func (s *search) sketch(src, dest string) *string {
	found, err := s.task.FindFile("templates", src)
	if err != nil {
		return nil
	}
	source, err := s.task.Files.Source(found)
	if err != nil {
		return nil
	}
	has := func(text string, parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
	}
	if !has(source.Text, "image", "include") && !has(path.Base(src)+path.Base(dest), ".yml", ".yaml", ".json", "env") && !s.finder.lookups.Used() {
		return nil
	}
	text, err := transfer.SketchTemplate(s.task, module.Hole)
	if _, unknown := jinja.AsUnknown(err); err != nil || unknown {
		return nil
	}
	return new(value.Text(text))
}

// futureFiles are a host's files as a task will find them: what earlier tasks leave, and else what is there now.
type futureFiles struct {
	s    *search
	left []document
	// condition is that of the first document read which has one.
	condition **value.Unknown
}

func (s *search) futureFiles() futureFiles {
	s.finder.mu.Lock()
	defer s.finder.mu.Unlock()
	return futureFiles{s, slices.Clip(s.finder.documents[s.acting()]), new(*value.Unknown)}
}

func (f futureFiles) before(i int) futureFiles {
	f.left = f.left[:i]
	return f
}

func (f futureFiles) host() artifacts.HostFiles {
	return artifacts.HostFiles{Task: f.s.task, Through: f.s.through}
}

// pathOf returns where the file of the ith document is.
func (f futureFiles) pathOf(i int) string {
	d := f.left[i]
	if d.name != "" && path.Ext(d.path) != path.Ext(d.name) && !slices.Contains([]string{".yml", ".yaml", ".json", ".env"}, path.Ext(d.path)) {
		isFolder := slices.ContainsFunc(f.left[:i], func(other document) bool {
			return other.isFolder && other.path == d.path || path.Dir(other.path) == d.path
		})
		if _, err := f.host().List(f.s.ctx, d.path, false); isFolder || err == nil {
			return path.Join(d.path, d.name)
		}
	}
	return d.path
}

func (f futureFiles) Read(name string) ([]byte, error) {
	if strings.Contains(name, "://") {
		return f.s.fetch(name)
	}
	for i, d := range slices.Backward(f.left) {
		rest, inside := strings.CutPrefix(name, d.path+"/")
		switch {
		case name != d.path && !inside:
			continue
		case d.isRemoved && d.condition == nil || d.isFolder && !inside:
			return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
		case d.isFolder && d.source != "":
			if info, err := os.Stat(filepath.Join(d.source, rest)); err != nil || info.IsDir() {
				continue
			}
			d.source = filepath.Join(d.source, rest)
		case d.copyOf != "" && inside && rest != d.name:
			d.copyOf = path.Join(d.copyOf, rest)
		case d.isFolder || d.isRemoved || f.pathOf(i) != name:
			continue
		}
		if d.ifAbsent {
			if content, err := f.before(i).Read(name); err == nil {
				return content, nil
			}
		}
		*f.condition = cmp.Or(*f.condition, d.condition)
		return f.before(i).content(d, name)
	}
	return f.host().Read(f.s.ctx, name)
}

func (f futureFiles) content(d document, name string) ([]byte, error) {
	switch {
	case d.text != nil:
		return []byte(*d.text), nil
	case d.source != "":
		return artifacts.ControllerFile(f.s.task, d.source)
	case d.copyOf != "":
		return f.Read(path.Clean(d.copyOf))
	case web.IsWeb(d.url):
		return f.s.fetch(d.url)
	}
	return nil, fmt.Errorf("%s %w", name, workload.ErrUnknown)
}

func (f futureFiles) List(dir string, recursive bool) ([]string, error) {
	names, err := f.host().List(f.s.ctx, dir, recursive)
	for i, d := range f.left {
		if !strings.HasPrefix(d.path, dir) && !strings.HasPrefix(dir, d.path) && dir != "." {
			continue
		}
		var paths []string
		switch {
		case d.isRemoved:
			names = slices.DeleteFunc(names, func(name string) bool {
				return d.condition == nil && strings.HasPrefix(path.Join(dir, name)+"/", d.path+"/")
			})
		case !d.isFolder:
			paths = []string{f.pathOf(i)}
		case d.source != "":
			_ = fs.WalkDir(os.DirFS(d.source), ".", func(name string, entry fs.DirEntry, err error) error { // the task reports what cannot be read
				if err == nil && !entry.IsDir() {
					paths = append(paths, path.Join(d.path, name))
				}
				return nil
			})
		}
		names, err = artifacts.WithFilesIn(dir, recursive, paths, names, err)
	}
	return names, err
}

// fetch returns what a download of this task or of an earlier one gives.
func (s *search) fetch(address string) ([]byte, error) {
	s.finder.mu.Lock()
	wants := slices.Concat(s.finder.wants[s.task.Host], s.wants)
	s.finder.mu.Unlock()
	at := slices.IndexFunc(wants, func(w *preflight.Want) bool { return w.File != nil && w.Reference == web.Reference(address) })
	if at < 0 || wants[at].Outcome.Verdict != "" {
		return nil, fmt.Errorf("a download %w", workload.ErrUnknown)
	}
	w := wants[at]
	use := w.Use
	use.Host, use.OnlyLooks = "", w.Unlockable
	entry, err := s.task.Artifacts.File(s.ctx, use, w.File.FileRequest)
	if err != nil {
		// The want says why, and knows whether its address may be shown.
		return nil, errors.New("a download cannot be read before the run")
	}
	return artifacts.ReadStored(s.task.Artifacts, entry)
}
