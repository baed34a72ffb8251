package transfer

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/files"
	"muster/internal/project/datafile"
	"muster/internal/py/pypath"
	"muster/internal/run/action"
)

// tree is a directory on the controller, listed for a host.
type tree struct {
	load   func(path string, info *fileops.Info) (*source, error)
	follow bool
	items  []files.Item
	// contents has the source of each item that is a file.
	contents []*source
}

// copyTree copies a directory, or what it holds when src ends in a slash, in one call and one stream.
func copyTree(ctx context.Context, t *action.Task, cache *sources, dir string, a copyArgs) (*value.Dict, error) {
	listed := &tree{follow: a.LocalFollow, load: func(path string, info *fileops.Info) (*source, error) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		return cache.load(ctx, t, path, info, a.Decrypt)
	}}
	dir = strings.TrimRight(dir, "/")
	if strings.HasSuffix(a.Src, "/") {
		dir += "/"
	}
	if err := listed.walk(dir, pypath.Base(dir), nil); err != nil {
		return nil, err
	}
	listed.note(t, dir)
	wanted := &wishes{size: len(listed.items), complete: make(chan struct{})}
	streaming, stop := context.WithCancel(ctx)
	defer stop()
	content := streamed(func() (io.ReadCloser, error) {
		reader, writer := io.Pipe()
		go func() { writer.CloseWithError(listed.stream(streaming, writer, wanted)) }()
		return reader, nil
	})
	manifest := files.Manifest{Items: listed.items, Tree: true, DiffLimit: int64(t.Config.MaxDiffSize)}
	result, err := callCopy(ctx, t, dir, manifest, content, map[string]io.Writer{files.CopyWanted: wanted})
	i := slices.IndexFunc(listed.contents, func(s *source) bool { return s != nil })
	if err != nil || i < 0 {
		return result, err
	}
	// Only the result for a tree with one file has anything to complete.
	only := listed.contents[i]
	err = complete(ctx, t, result, only, only.name, manifest.DiffLimit)
	if result.List("diff").Len() > 0 && isVaulted(only.name) {
		markAfter(result, wholly)
	}
	return result, err
}

// note tells the history of the folder as a whole and, unless they are many, of its files.
func (t *tree) note(task *action.Task, dir string) {
	const mostNamed = 100
	if task.Inputs == nil {
		return
	}
	shape, sum := fileops.NewHash("sha1"), fileops.NewHash("sha1")
	for i, item := range t.items {
		fmt.Fprintf(shape, "%q %q\n", item.Path, item.Link)
		content := t.contents[i]
		if content != nil && (content.decrypted || len(t.items) <= mostNamed) {
			content.note(task)
		}
		if content != nil && !content.decrypted {
			fmt.Fprintln(sum, i, content.sha1)
		}
	}
	task.UsesSummed(datafile.Input{Name: strings.TrimSuffix(dir, "/") + "/", Shape: fileops.Hex(shape), Sum: fileops.Hex(sum)})
}

func (t *tree) add(item files.Item, content *source) {
	t.items, t.contents = append(t.items, item), append(t.contents, content)
}

// walk lists dir under the given name. parents are the real paths of the directories it is in.
func (t *tree) walk(dir, name string, parents []string) error {
	dirs, plain, err := fileops.ReadDir(dir)
	if err != nil {
		return err
	}
	parents = append(parents, fileops.Realpath(dir))
	for _, child := range slices.Concat(plain, dirs) {
		if err := t.visit(pypath.Join(dir, child.Name()), pypath.Join(name, child.Name()), child.Type(), parents); err != nil {
			return err
		}
	}
	return nil
}

func (t *tree) visit(path, name string, kind os.FileMode, parents []string) error {
	info, err := fileops.Stat(path)
	if kind == os.ModeSymlink && (!t.follow || err != nil || leadsBack(path, parents)) {
		target, err := os.Readlink(path)
		t.add(files.Item{Path: []byte(name), Link: []byte(target)}, nil)
		return err
	}
	switch {
	case err != nil:
		return err
	case info.IsDir():
		t.add(files.Item{Path: []byte(name), Dir: true}, nil)
		return t.walk(path, name, parents)
	case !info.IsRegular():
		return module.Failf("could not find src=%s, it is not a regular file", path)
	}
	content, err := t.load(path, &info)
	if err == nil {
		t.add(content.item(name, info.Perm()), content)
	}
	return err
}

// leadsBack reports whether following a link would come to it again.
func leadsBack(link string, parents []string) bool {
	target := strings.TrimSuffix(fileops.Realpath(link), "/") + "/"
	return slices.ContainsFunc(parents, func(parent string) bool { return strings.HasPrefix(parent+"/", target) })
}

// stream writes the files that the host asked for, end to end.
func (t *tree) stream(ctx context.Context, w io.Writer, wanted *wishes) error {
	select {
	case <-wanted.complete:
	case <-ctx.Done():
		return ctx.Err()
	}
	buffered := bufio.NewWriterSize(w, 64<<10)
	for i, content := range t.contents {
		if content == nil || wanted.flags[i] == 0 {
			continue
		}
		if content.data != nil {
			if _, err := buffered.Write(content.data); err != nil {
				return err
			}
		} else if size, err := content.writeTo(ctx, buffered); err != nil {
			return err
		} else if size != content.size {
			return fmt.Errorf("%s changed while it was being copied", content.name)
		}
	}
	return buffered.Flush()
}

// wishes collects the host's answer, which has one byte for each item.
type wishes struct {
	size     int
	flags    []byte
	complete chan struct{}
}

func (w *wishes) Write(flags []byte) (int, error) {
	if len(flags) == 0 {
		return 0, nil
	}
	if len(w.flags)+len(flags) > w.size {
		return 0, fmt.Errorf("the host asked for more than the %d items it was offered", w.size)
	}
	if w.flags = append(w.flags, flags...); len(w.flags) == w.size {
		close(w.complete)
	}
	return len(flags), nil
}
