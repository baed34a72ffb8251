package artifacts

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"muster/internal/artifact"
	"muster/internal/artifact/cmdline"
	"muster/internal/artifact/store"
	"muster/internal/artifact/workload"
	"muster/internal/base/value"
	"muster/internal/host/module/download"
	"muster/internal/host/module/hook"
	"muster/internal/py/shellwords"
	"muster/internal/run/action"
	"muster/internal/run/action/pymodule"
)

// liveFiles are a host's files as they are, and what the lock file has for a URL.
type liveFiles struct {
	ctx context.Context
	HostFiles
	// fetch brings a URL into the store, or returns false if it is left to the host.
	fetch func(address string) (store.Entry, bool, error)
}

var errLeftToHost = errors.New("the host fetches it itself")

func (f liveFiles) Read(name string) ([]byte, error) {
	if !strings.Contains(name, "://") {
		return f.HostFiles.Read(f.ctx, name)
	}
	entry, served, err := f.fetch(name)
	if !served || err != nil {
		return nil, cmp.Or(err, errLeftToHost)
	}
	return ReadStored(f.Task.Artifacts, entry)
}

func (f liveFiles) List(dir string, recursive bool) ([]string, error) {
	return f.HostFiles.List(f.ctx, dir, recursive)
}

// ReadStored returns a document that has been fetched.
func ReadStored(fetcher *artifact.Fetcher, entry store.Entry) ([]byte, error) {
	content, err := openStored(fetcher, entry)
	if err != nil {
		return nil, err
	}
	return readDocument(content, "a download")
}

// openStored opens a file for the controller's own use.
func openStored(fetcher *artifact.Fetcher, entry store.Entry) (io.ReadCloser, error) {
	kept, err := fetcher.Store()
	if err != nil {
		return nil, err
	}
	content, _, err := kept.Open(entry.Digest)
	if err != nil {
		return nil, &artifact.Error{Ref: entry.Ref, Err: err}
	}
	return content, nil
}

// SourceDownloads returns the manifests that a command gives by their URL, as if curl were to fetch them.
func SourceDownloads(m cmdline.Mention) (downloads []cmdline.Mention) {
	if m.Verb != cmdline.Apply {
		return nil
	}
	for _, source := range m.Manifests.Sources {
		if download.IsHTTP(source.Name) {
			one := cmdline.Mention{Verb: cmdline.Download, Reference: source.Name, Call: m.Call, Transfer: cmdline.Transfer{Saved: true, Decompress: true}}
			one.Holder, one.Written, one.Offline = source.Holder, source.Name, nil
			downloads = append(downloads, one)
		}
	}
	return downloads
}

// loaded is a workload whose images are in place.
type loaded struct {
	Workload
	// served holds the names that the runtime now has, and changed says that any of them is new there.
	served  []string
	changed bool
	// asks says that the command has to reach a registry all the same.
	asks bool
}

// loadWorkload reads a command's files, and loads their images. It returns nil if the command is left to itself.
func (c *Cluster) loadWorkload(ctx context.Context, t *action.Task, m cmdline.Mention, start string, files workload.Files) (*loaded, error) {
	w, err := ReadWorkload(m, start, files)
	if _, unfetched := errors.AsType[*artifact.Error](err); unfetched {
		return nil, err
	} else if err != nil {
		// The command itself reports a file that is absent.
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errLeftToHost) && t.Pins.Newer() {
			t.Warnf("The lock file does not serve the images of %s: %v.", m.Reference, err)
		}
		return nil, nil
	}
	l := &loaded{Workload: w}
	w.Images = slices.DeleteFunc(w.Images, func(image WorkloadImage) bool { return hasHole(image.Name) })
	if ForCluster(m) {
		return l, c.load(ctx, t, w.Images)
	}
	for _, image := range w.Images {
		outcome, served, err := bring(ctx, t, image.Pull, image.Invalid)
		switch {
		case err != nil && (!image.Buildable || isListed(ctx, t, image.Pull)):
			return nil, err
		case err != nil:
			// Compose builds it, or passes over it.
		case served && image.Obstacle == "":
			l.served, l.changed = append(l.served, image.Name), l.changed || outcome.changed
		default:
			l.asks = l.asks || image.Always || m.Verb == cmdline.Compose && m.Project.OnlyPulls
		}
	}
	return l, nil
}

func isListed(ctx context.Context, t *action.Task, p Pull) bool {
	request, err := (&puller{Pull: p, t: t}).request(ctx)
	return err == nil && t.Artifacts.Locks(request.Ref())
}

// overrides reports whether Compose has to be told not to ask for the images that it now has.
func (l *loaded) overrides() bool {
	return !l.asks && slices.ContainsFunc(l.Images, func(image WorkloadImage) bool { return image.Always })
}

func readsStdin(m cmdline.Mention) bool {
	if m.Verb == cmdline.Compose {
		return slices.Contains(m.Project.Files, workload.Stdin)
	}
	return slices.ContainsFunc(m.Manifests.Sources, func(s cmdline.Source) bool { return s.Name == workload.Stdin || s.Name == "/dev/stdin" })
}

// workload serves a command that applies Compose files or manifests.
func (h *hooks) workload(ctx context.Context, t *action.Task, call hook.Call, m cmdline.Mention) (answer hook.Answer, err error) {
	if t.Async == nil && readsStdin(m) {
		if call.Stdin == "" {
			return hook.Answer{NeedsStdin: true}, nil
		} else if m.Verb == cmdline.Compose {
			m.Project.Stdin.Path = call.Stdin
		} else {
			m.Manifests.Stdin.Path = call.Stdin
		}
	}
	var named []cmdline.Mention
	for _, read := range h.site(call) {
		named = append(append(named, SourceDownloads(read)...), cmdline.Mention{Call: read.Call})
	}
	files := liveFiles{ctx, HostFiles{t, m.Through}, func(address string) (store.Entry, bool, error) {
		entry, _, served, err := h.fetch(ctx, cmdline.Mention{Reference: address, Transfer: cmdline.Transfer{Saved: true, Decompress: true}}, named)
		return entry, served, err
	}}
	l, err := h.cluster.loadWorkload(ctx, t, m, call.Dir, files)
	switch {
	case err != nil:
	case ForCluster(m):
		return h.downloads(ctx, call, SourceDownloads(m), named)
	case l == nil:
	case m.Verb == cmdline.Apply:
		// podman asks the registry for a newer image unless the manifest says otherwise.
		answer.Document, err = l.objects.Settled(l.served)
		for i, source := range m.Manifests.Sources {
			m.Holder, m.Written = source.Holder, source.Name
			edit := m.With(hook.Staged)
			edit.New = edit.New[:1-min(i, 1)]
			answer.Edits = append(answer.Edits, edit)
		}
	case m.Project.OnlyPulls && !l.asks:
		answer.Instead = &hook.Outcome{}
	case l.overrides() && (m.Project.Policy != "" || !isFirstCompose(ctx, t, m)):
		answer.Edits = m.Offline
	}
	return answer, err
}

// isFirstCompose picks out docker-compose 1, which has neither pull_policy nor --pull.
func isFirstCompose(ctx context.Context, t *action.Task, m cmdline.Mention) bool {
	if m.Program != "docker-compose" {
		return false
	}
	version, _ := HostFiles{t, m.Through}.run(ctx, shellwords.Quote(m.Executable)+" version --short", "/") // the command reports one that does not run
	return strings.HasPrefix(string(version), "1.")
}

// moduleWorkload loads the images of a Python module's task, and changes its arguments so that it asks no registry.
// The func that it returns amends the result.
func (c *Cluster) moduleWorkload(ctx context.Context, t *action.Task, s *stage) (amend func(*value.Dict), err error) {
	amend = func(*value.Dict) {}
	m, found := first[cmdline.Mention](t)
	if objects, applies := first[pymodule.ObjectArgs](t); applies {
		m, err = objectsAtRun(t, objects)
		found = err == nil // the module reports it in its own words
	}
	if m.Env = t.Env; !found || CommandObstacle(m, false) != "" {
		return amend, nil
	}
	files := liveFiles{ctx, HostFiles{Task: t}, func(address string) (store.Entry, bool, error) {
		entry, _, served, err := fetchNamed(ctx, t, download.File{Request: download.Get(address, true), Lenient: true})
		return entry, served, err
	}}
	l, err := c.loadWorkload(ctx, t, m, "", files)
	switch {
	case l == nil || err != nil:
	case ForCluster(m):
		if src := t.Args.Text("src"); download.IsHTTP(src) {
			var text []byte
			text, err = files.Read(src)
			t.Args.Delete("src")
			t.Args.Set("resource_definition", value.Mark(value.String(string(text)), value.Unsafe))
		}
	case m.Verb == cmdline.Apply:
		err = s.settle(ctx, t, l)
	case m.Project.OnlyPulls && !l.asks:
		t.Args.Set("policy", value.String("missing"))
		amend = func(result *value.Dict) { markChanged(result, l.changed) }
	case l.overrides() && m.Project.Overridable:
		t.Args.Set("pull", value.String("missing"))
	}
	return amend, err
}

// objectsAtRun renders a k8s task's templates without their effects, which the module will have, if that tells the images.
func objectsAtRun(t *action.Task, a pymodule.ObjectArgs) (cmdline.Mention, error) {
	pure := t.Eval.With(value.NewDict())
	pure.PureOnly = true
	m, err := ObjectsMention(t, a, pure)
	if err != nil || a.Templates() == nil || a.Src != "" {
		return m, err
	}
	if w, err := ReadWorkload(m, "", nil); err == nil && !slices.ContainsFunc(w.Images, func(image WorkloadImage) bool { return hasHole(image.Name) }) {
		return m, nil
	}
	return ObjectsMention(t, a, t.Eval)
}

// settle gives podman_play a manifest that uses the images at hand.
func (s *stage) settle(ctx context.Context, t *action.Task, l *loaded) error {
	text, err := l.objects.Settled(l.served)
	if err != nil {
		return err
	}
	if written := t.Args.Text("kube_file"); written != "" {
		text, err = s.put(ctx, t, written, strings.NewReader(text))
		t.Args.Set("kube_file", value.String(text))
	} else {
		t.Args.Set("kube_file_content", value.Mark(value.String(text), value.Unsafe))
	}
	return err
}
