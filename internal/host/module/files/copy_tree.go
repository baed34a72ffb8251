package files

import (
	"context"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
)

// tree is a directory from the controller, compared with the destination.
type tree struct {
	*copier
	files []placement
	// others are the links, and the directories that hold no copied file.
	others []*Item
	nested bool
	wanted []byte
	// diff is that of the only file. A tree with more has none.
	diff *value.List
}

func (c *copier) planTree(ctx context.Context, manifest *Manifest) (module.Plan, error) {
	items := manifest.Items
	if !strings.HasSuffix(c.dest, "/") {
		c.dest += "/"
	}
	t := &tree{copier: c, wanted: make([]byte, len(items))}
	t.nested = slices.ContainsFunc(items, func(item Item) bool { return item.Dir })
	// A directory on the way to a file is made with it, and one that is there already is left as it is.
	onTheWay := map[string]bool{}
	for i := range items {
		if !items[i].IsFile() {
			continue
		}
		p, err := c.place(ctx, &items[i], c.dest, c.Follow && !t.nested)
		if err != nil {
			return module.Plan{}, err
		}
		if t.files = append(t.files, p); p.stale {
			t.wanted[i] = 1
		}
		for dir := pypath.Dir(string(p.item.Path)); dir != "" && !p.kept && !onTheWay[dir]; dir = pypath.Dir(dir) {
			onTheWay[dir] = true
		}
	}
	for i := range items {
		if !items[i].IsFile() && !onTheWay[string(items[i].Path)] {
			t.others = append(t.others, &items[i])
		}
	}
	if t.diff = value.NewList(); c.o.Diff && len(t.files) == 1 && t.files[0].stale {
		t.diff.Append(c.before(t.files[0].path, manifest.DiffLimit))
	}
	return fileops.Rehearse(ctx, t.converge)
}

func (t *tree) converge(ctx context.Context) (module.Result, error) {
	if wanted := t.o.Output(CopyWanted); !t.o.Dry && wanted != nil {
		if _, err := wanted.Write(t.wanted); err != nil {
			return module.Result{}, err
		}
	}
	source := feed{o: t.o}
	defer source.close()
	result := module.Result{Data: t.summary()}
	for _, p := range t.files {
		if p.kept {
			continue
		}
		copied, err := t.convergeFile(ctx, p, &source)
		if err != nil {
			return result, err
		}
		if result.Changed = result.Changed || copied.Changed; len(t.files) == 1 {
			result.Data = copied.Data
		}
	}
	for _, item := range t.others {
		made, err := t.convergeOther(ctx, item)
		if err != nil {
			return result, err
		}
		result.Changed = result.Changed || made.Changed
	}
	return result, nil
}

func (t *tree) convergeFile(ctx context.Context, p placement, source *feed) (module.Result, error) {
	if !p.stale {
		return t.adjust(ctx, p)
	}
	if t.o.Dry {
		return module.Result{Changed: true, Data: copyResult{Diff: t.diff}}, nil
	}
	data, err := t.receive(ctx, p, source)
	data.Diff = t.diff
	return module.Result{Changed: true, Data: data}, err
}

func (t *tree) convergeOther(ctx context.Context, item *Item) (module.Result, error) {
	path := pypath.Join(t.dest, string(item.Path))
	if err := t.reach(path); err != nil {
		return module.Result{}, err
	}
	if item.Dir {
		return t.directory(path).directory(ctx)
	}
	if dir := pypath.Dir(path); !fileops.Exists(dir) {
		if err := t.directory(dir).makeDirs(ctx, dir, nil); err != nil {
			return module.Result{}, err
		}
	}
	link := entry{o: t.o, path: path, src: string(item.Link), attrs: t.Attrs, force: true, follow: !t.nested}
	if t.preservesMode() {
		link.attrs.Mode = nil
	}
	return link.symlink(ctx)
}
