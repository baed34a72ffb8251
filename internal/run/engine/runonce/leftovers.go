package runonce

import (
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module/fileops"
	"muster/internal/project/content"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/staging"
)

// What a task has left on the controller may be gone when the next play needs it: a later task has cleared it away,
// or the command is another. The task then runs again. This file tells when, without repeating a migration for the sake of its log.

// file is a path that a task has made or looked at.
type file struct {
	Path string `json:"path"`
	Made bool   `json:"made,omitempty"`
	// Size and Sum are those of a regular file that was made.
	Size int64  `json:"size,omitempty"`
	Sum  string `json:"sum,omitempty"`
	// Remote says that the file is not the controller's, and Spare that a whole play has had no use for it.
	Remote bool `json:"remote,omitempty"`
	Spare  bool `json:"spare,omitempty"`

	// used says that a later task of its own play has named it.
	used bool
}

func (f *file) isNeeded() bool { return !f.Remote && !f.Spare }

// The bounds of the search for what one task has made.
const (
	maxSearched = 5000
	maxFiles    = 64
	// clockLag is how far a file's times may be behind the clock.
	clockLag = 11 * time.Millisecond
)

// choosesController reports whether the task leaves its host to act there.
func (c *comparison) choosesController() bool {
	if c.step.Action.Traits.WritesOnController {
		return true
	}
	return !c.step.Action.Local && (c.isDelegated() || c.step.Task.Setting(playbook.Connection) != nil) && c.actsOnController()
}

func (t *Turn) locate(name string) string { return staging.Locate(t.pass.dir, name) }

// named returns the paths that a variant reads, but for folders that say nothing.
func (t *Turn) named(v *variant) (paths []string) {
	for _, item := range v.items {
		names := slices.Concat(item.Reads, item.Lists)
		if source := item.Source; source.Path != "" {
			found, _ := content.FindFile(t.comparison.step.SearchPath, source.Folder, source.Path)
			names = append(names, cmp.Or(found, source.Path))
		}
		if item.Command != nil && item.Command.Dir != "" {
			names = append(names, item.Command.Dir)
		}
		for _, name := range names {
			if path := t.locate(name); !staging.IsBroad(path, t.pass.dir) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// inputs returns the earlier runs whose files a variant reads.
func (t *Turn) inputs(v *variant) []*run {
	paths := t.named(v)
	return slices.DeleteFunc(slices.Clone(t.pass.got[v.hosts[0]]), func(r *run) bool {
		return !slices.ContainsFunc(r.Files, func(f *file) bool {
			own := t.pass.moved(r, f)
			return f.Made && slices.ContainsFunc(paths, func(path string) bool { return staging.Within(path, own) || staging.Within(own, path) })
		})
	})
}

// moved returns the path that a run's file has in this play.
func (p *Pass) moved(r *run, f *file) string {
	if rest, ok := strings.CutPrefix(f.Path, fileops.Realpath(r.Dir)+"/"); ok && r.Dir != p.dir {
		return staging.Locate(p.dir, rest)
	}
	return f.Path
}

// removesOnly reports whether all that a variant removes was made by one of the runs, or holds what was.
func (t *Turn) removesOnly(v *variant, runs []*run) bool {
	return !slices.ContainsFunc(v.items, func(item renderedItem) bool {
		path := t.locate(item.Dest)
		return staging.IsBroad(path, t.pass.dir) || !slices.ContainsFunc(runs, func(r *run) bool {
			return slices.ContainsFunc(r.Files, func(f *file) bool { return f.Made && staging.Within(path, t.pass.moved(r, f)) })
		})
	})
}

// watchFiles comes just before the executions.
func (t *Turn) watchFiles() {
	if !t.controller {
		return
	}
	t.started, t.absent = time.Now().Add(-clockLag), map[string]bool{}
	for _, x := range t.Executions {
		for _, path := range t.named(t.candidates[x.Host].variant) {
			t.absent[path] = !exists(path)
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// filesOf returns what an execution has made, or has found if it only looks.
func (t *Turn) filesOf(x *executor.Execution, k *candidate) (files []*file) {
	kind := t.comparison.kind()
	looks := kind == staging.Look || kind == staging.Read
	add := func(path string) {
		known := slices.ContainsFunc(files, func(f *file) bool { return f.Path == path })
		if known || len(files) == maxFiles || staging.IsBroad(path, t.pass.dir) || t.controller && !exists(path) {
			return
		}
		f := &file{Path: path, Made: !looks, Remote: !t.controller, used: k.rule == forOtherFiles || kind == staging.Folder}
		if files = append(files, f); t.controller && !looks && k.rule != forOtherFiles {
			own, _ := x.Env.Ledger().Source(executor.StagingHost(x.Host), t.pass.dir, path)
			f.Sum, f.Size = sumOf(own, math.MaxInt64)
		}
	}
	if kind == staging.Remove || !t.controller && !kind.Fetches() {
		return nil
	}
	var outputs []string
	for _, part := range x.Outcome.Parts() {
		outputs = append(outputs, part.Data.Text("dest"), part.Data.Text("path"))
	}
	for _, item := range k.items {
		outputs = append(append(outputs, item.Dest), item.Outputs...)
	}
	var folders []string
	for _, name := range outputs {
		if path := t.locate(name); name != "" {
			add(path)
			folders = append(folders, path)
		}
	}
	for _, path := range t.named(k.variant) {
		if looks || t.absent[path] {
			add(path)
		}
		folders = append(folders, path)
	}
	if !t.controller || kind != staging.Opaque && kind != staging.Unpack {
		return files
	}
	// A program writes beside its input, in a folder that an earlier task has made for that.
	for _, input := range t.inputs(k.variant) {
		for _, f := range input.Files {
			folders = append(folders, t.pass.moved(input, f))
		}
	}
	for _, folder := range folders {
		if fileops.IsDir(folder) && !staging.IsBroad(folder, t.pass.dir) {
			t.search(folder, add)
		}
	}
	return files
}

// search finds the files below a folder that were written while the task ran, but for logs and caches.
func (t *Turn) search(folder string, found func(path string)) {
	searched := 0
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if searched++; err != nil || searched > maxSearched {
			return fs.SkipAll
		}
		if name := entry.Name(); entry.IsDir() && path != folder && (name[0] == '.' || name == "__pycache__") {
			return fs.SkipDir
		}
		if info, err := fileops.Lstat(path); err == nil && info.IsRegular() && info.Ctim.Nano() > t.started.UnixNano() && filepath.Ext(path) != ".log" {
			found(path)
		}
		return nil
	})
}

// sumOf reads the start of a file. It returns "" for anything but a regular one that can be read.
func sumOf(path string, most int64) (sum string, size int64) {
	if !fileops.IsFile(path) {
		return "", 0
	}
	content, err := os.Open(path)
	if err != nil {
		return "", 0
	}
	defer content.Close()
	hash := sha256.New()
	if size, err = io.Copy(hash, io.LimitReader(content, most)); err != nil {
		return "", 0
	}
	return fileops.Hex(hash), size
}

// isReplaced is false for a file that has only been added to, as a log is.
func (f *file) isReplaced(path string) bool {
	sum, _ := sumOf(path, f.Size)
	return f.Sum != "" && sum != f.Sum
}

// isGone reports whether a run has left something that a host needs, and cannot have.
func (p *Pass) isGone(r *run, h *vars.Host) bool {
	if r.earlier && (r.Passing || r.Trimmed && r.Harmless) {
		return true
	}
	return slices.ContainsFunc(r.Files, func(f *file) bool {
		path := p.moved(r, f)
		if f.Remote {
			return false
		}
		if !exists(path) || r.earlier && !r.adopted && f.isReplaced(path) {
			return !f.Spare
		}
		_, err := p.planner.env.Ledger().Source(executor.StagingHost(h), p.dir, path)
		return err != nil && r.Harmless
	})
}

// admit lets the ledger send a run's files to more hosts, if they suit those.
func (p *Pass) admit(r *run, step *executor.Step, hosts []*vars.Host) {
	ledger, t := p.planner.env.Ledger(), step.Task
	var paths []string
	for _, f := range r.Files {
		if f.Made && !f.Remote {
			paths = append(paths, p.moved(r, f))
		}
	}
	adopts := r.earlier && !r.adopted && !p.isGone(r, hosts[0])
	if r.adopted = r.adopted || adopts; adopts && paths != nil {
		task := staging.Task{Name: step.Event.Name, Written: t.Title(t.Name.S), Pos: t.Pos.String()}
		ledger.Adopt(task, r.Host, p.Hosts, paths, r.Marks.Has(value.CPU))
	}
	admitted := make([]staging.Host, len(hosts))
	for i, h := range hosts {
		admitted[i] = executor.StagingHost(h)
	}
	ledger.Admit(t.Pos.String(), r.Host.Name, admitted)
}

// Notice hears of a task that every host runs, and which may therefore need the files of a run_once task in every play.
func (p *Pass) Notice(ctx context.Context, request Request) error {
	if !slices.ContainsFunc(p.own, func(r *run) bool {
		return slices.ContainsFunc(r.Files, func(f *file) bool { return !f.Remote && !f.used })
	}) {
		return nil
	}
	request.Hosts = request.Hosts[:1]
	c, err := p.planner.compare(ctx, request)
	if err == nil && c.kind() != staging.Remove {
		p.noteNeeds(c.first(), request.Step.Task, nil)
	}
	return err
}

// noteNeeds marks the files that a task names in any way, by their own name or by their folder, but for those of one run.
func (p *Pass) noteNeeds(v *variant, t *playbook.Task, except *run) {
	text := v.work() + v.condition() + v.written + value.Repr(t.Args)
	for _, read := range v.read {
		if read.value != nil {
			text += value.Repr(read.value)
		}
	}
	for _, r := range p.own {
		for _, f := range r.Files {
			folder := filepath.Dir(f.Path)
			f.used = f.used || r != except && (namesWhole(text, filepath.Base(f.Path)) ||
				!staging.IsBroad(folder, p.dir) && (namesWhole(text, folder) && !strings.Contains(text, folder+"/") || strings.Contains(text, folder+"/\x00")))
		}
	}
}

// namesWhole reports whether text has a name other than as part of a longer one.
func namesWhole(text, name string) bool {
	isLetter := func(text string, i int) bool {
		return i >= 0 && i < len(text) && strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789_", rune(text[i]))
	}
	for from := 0; ; {
		i := strings.Index(text[from:], name)
		if i < 0 {
			return false
		}
		if from += i + 1; !isLetter(text, from-2) && !isLetter(text, from-1+len(name)) {
			return true
		}
	}
}

// Finish is for a batch whose hosts have all succeeded. What none of its tasks has needed, no later batch will.
func (p *Pass) Finish(ctx context.Context) {
	ran := ""
	for _, r := range p.own {
		for _, f := range r.Files {
			if !f.Remote && !f.used {
				f.Spare, ran = true, r.Host.Name
			}
		}
	}
	p.save(ctx, ran)
}
