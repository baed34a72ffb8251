package artifacts

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"muster/internal/artifact/cmdline"
	"muster/internal/artifact/workload"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/images"
	"muster/internal/run/action"
	"muster/internal/run/action/pymodule"
	"muster/internal/template/jinja"
	"muster/internal/template/templatefile"
)

// Workload is what the Compose files or the manifests of a command name.
type Workload struct {
	Images []WorkloadImage
	// Built holds the images that Compose builds, by service.
	Built map[string]string
	// Opaque is that of workload.Objects.
	Opaque []string

	objects *workload.Objects
}

// WorkloadImage is one to pull. Its Obstacle says why the registry is asked even if muster has loaded it.
type WorkloadImage struct {
	Pull
	// Invalid is the fault in its name, if any.
	Invalid   error
	Buildable bool
}

// ReadWorkload reads the files of a command that composes or applies. start is the folder in which its script started.
func ReadWorkload(m cmdline.Mention, start string, host workload.Files) (w Workload, err error) {
	dir := cmdline.Within(start, m.Dir)
	var named []workload.Image
	if m.Verb == cmdline.Compose {
		var c workload.Composition
		c, err = workload.Compose(scriptFiles{host, m.Project.Streams, start}, *m.Project, dir, m.Env)
		named, w.Built = c.Images, c.Built
	} else {
		w.objects = &workload.Objects{}
		for _, source := range m.Manifests.Sources {
			for _, name := range sourcePaths(source.Name, dir, m.Manifests.Podman) {
				err = cmp.Or(err, w.objects.Add(scriptFiles{host, m.Manifests.Streams, start}, name, m.Manifests.Recursive))
			}
		}
		for _, name := range m.Manifests.Images {
			w.objects.AddImage(name, m.Manifests.Policy)
		}
		named, w.Opaque = w.objects.Images, w.objects.Opaque
	}
	for _, image := range named {
		if m.Platform, m.IfAbsent = image.Platform, !image.Always; !images.IsLocalName(image.Name) {
			pull, invalid := CommandPull(m, image.Name)
			pull.Obstacle = cmp.Or(m.Obstacle, imageObstacle(m, pull, w))
			w.Images = append(w.Images, WorkloadImage{pull, invalid, image.Buildable})
		}
	}
	return w, err
}

func sourcePaths(source, dir string, podman bool) (paths []string) {
	names := []string{source}
	if !podman && !strings.Contains(source, "://") {
		names = strings.Split(source, ",")
	}
	for _, name := range names {
		if name == "/dev/stdin" {
			name = workload.Stdin
		} else if name != workload.Stdin && !strings.Contains(name, "://") {
			name = cmdline.Within(dir, name)
		}
		paths = append(paths, name)
	}
	return paths
}

// ForCluster reports whether kubelets pull the images of a command.
func ForCluster(m cmdline.Mention) bool { return m.Verb == cmdline.Apply && !m.Manifests.Podman }

func imageObstacle(m cmdline.Mention, p Pull, w Workload) string {
	switch {
	case ForCluster(m) && p.Always:
		return "its imagePullPolicy, which is Always, as it is by default for the tag latest"
	case m.Verb != cmdline.Compose:
	case p.Reference.Digest != "" && p.Place.Runtime == images.Docker:
		return "its digest, which Docker gives only to an image from the registry itself"
	case p.Always && !m.Project.OnlyPulls && (!m.Project.Overridable || len(w.Built) > 0 && m.Project.Policy == ""):
		return "its pull_policy, which this command cannot be made to pass over"
	}
	return ""
}

// scriptFiles are those of a host, with what a script has made of them by the time of a command.
type scriptFiles struct {
	host workload.Files
	cmdline.Streams
	start string
}

func (f scriptFiles) Read(name string) ([]byte, error) {
	content, made := f.Stdin, name == workload.Stdin
	for written, input := range f.Written {
		if cmdline.Within(f.start, written) == name {
			content, made = input, true
		}
	}
	switch {
	case hasHole(name):
		return nil, fmt.Errorf("the path of a file %w", workload.ErrUnknown)
	case strings.HasPrefix(name, "/dev/null/"):
		return nil, fs.ErrNotExist
	case !made && !strings.HasPrefix(name, "/dev/"):
		return f.host.Read(name)
	case content.Path != "":
		return scriptFiles{host: f.host}.Read(cmdline.Within(f.start, content.Path))
	case content.URL != "":
		return scriptFiles{host: f.host}.Read(content.URL)
	case content.Text != "":
		return []byte(content.Text), nil
	case name == workload.Stdin:
		name = "its input"
	}
	return nil, fmt.Errorf("%s %w", name, workload.ErrUnknown)
}

func (f scriptFiles) List(dir string, recursive bool) ([]string, error) {
	if hasHole(dir) {
		return nil, fmt.Errorf("the path of a folder %w", workload.ErrUnknown)
	}
	names, err := f.host.List(dir, recursive)
	var made []string
	for written := range maps.Keys(f.Written) {
		made = append(made, cmdline.Within(f.start, written))
	}
	return WithFilesIn(dir, recursive, made, names, err)
}

// WithFilesIn adds to the answer of a workload.Files.List those of some paths that are in its folder.
func WithFilesIn(dir string, recursive bool, paths, names []string, err error) ([]string, error) {
	prefix := strings.TrimPrefix(strings.TrimSuffix(path.Clean(dir), "/")+"/", "./")
	for _, file := range paths {
		name, inside := strings.CutPrefix(file, prefix)
		if !inside || path.IsAbs(name) || !recursive && strings.Contains(name, "/") {
			continue
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, err
}

// ObjectsMention returns the command that would do the work of a k8s task, with the controller's files as its input.
func ObjectsMention(t *action.Task, a pymodule.ObjectArgs, eval *jinja.Evaluator) (cmdline.Mention, error) {
	manifests := &cmdline.Manifests{}
	m := cmdline.Mention{Verb: cmdline.Apply, Reference: "the module", Manifests: manifests}
	documents := []string{a.Inline()}
	for _, options := range a.Templates() {
		text, err := renderObjects(t, options, eval)
		if err != nil {
			return m, err
		}
		documents = append(documents, text)
	}
	if target, _ := t.Target(); a.Src != "" && target.IsLocal() && !isRemote(a.Src) && !hasHole(a.Src) { // the task reports a bad target
		text, err := ControllerFile(t, a.Src)
		if err != nil {
			return m, err
		}
		documents = append(documents, string(text))
	} else if a.Src != "" {
		manifests.Sources = []cmdline.Source{{Name: a.Src}}
	}
	manifests.Sources, manifests.Stdin.Text = append(manifests.Sources, cmdline.Source{Name: workload.Stdin}), strings.Join(documents, "\n---\n")+"\n"
	return m, nil
}

// ControllerFile reads a document that a task would find among its files.
func ControllerFile(t *action.Task, name string) ([]byte, error) {
	found, err := t.FindFile("files", name)
	if err != nil {
		return nil, err
	}
	t.Uses(found)
	content, err := t.Files.Open(found)
	if err != nil {
		return nil, err
	}
	return readDocument(content, name)
}

func readDocument(content io.ReadCloser, name string) ([]byte, error) {
	defer content.Close()
	text, err := io.ReadAll(io.LimitReader(content, maxDocument+1))
	if len(text) > maxDocument {
		return nil, fmt.Errorf("%s has more than %d MiB", name, maxDocument>>20)
	}
	return text, err
}

func renderObjects(t *action.Task, options *value.Dict, eval *jinja.Evaluator) (string, error) {
	name := options.Text("src")
	if hasHole(name) {
		return module.Hole, nil
	}
	found, err := t.FindFile("templates", name)
	if err != nil {
		return "", err
	}
	file := templatefile.File{Name: name, Path: found, SearchPath: t.SearchPath, Managed: t.Config.AnsibleManaged, Loader: t.Files, Profile: t.Profile}
	text, err := file.Render(eval, jinja.FileOptions{
		VariableStart: options.Text("variable_start_string"), VariableEnd: options.Text("variable_end_string"),
		BlockStart: options.Text("block_start_string"), BlockEnd: options.Text("block_end_string"),
		TrimBlocks: !options.Has("trim_blocks") || options.Flag("trim_blocks"), LstripBlocks: options.Flag("lstrip_blocks"), Unknown: module.Hole,
	})
	if _, unknown := jinja.AsUnknown(err); unknown {
		return module.Hole, nil
	}
	return text.S, err
}
