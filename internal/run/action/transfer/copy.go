package transfer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/files"
	"muster/internal/project/datafile"
	"muster/internal/py/pypath"
	"muster/internal/run/action"
)

type copyArgs struct {
	Src         string      `arg:"src"`
	Content     value.Value `arg:"content"`
	Dest        string      `arg:"dest"`
	RemoteSrc   bool        `arg:"remote_src"`
	LocalFollow bool        `arg:"local_follow" default:"true"`
	Decrypt     bool        `arg:"decrypt" default:"true"`
}

// Copy is the action of ansible.builtin.copy.
func Copy() action.Action {
	cache := new(sources)
	return action.Action{Traits: action.Like(files.Copy()), OneCall: true, OnlyCalls: true, Run: func(ctx context.Context, t *action.Task) (*value.Dict, error) {
		return keepingSecrets(t, func() (*value.Dict, error) { return runCopy(ctx, t, cache) })
	}}
}

func runCopy(ctx context.Context, t *action.Task, cache *sources) (*value.Dict, error) {
	var a copyArgs
	if err := module.BindKnown(t.Args, &a); err != nil {
		return nil, err
	}
	if err := a.check(t.Args); err != nil {
		return nil, err
	}
	if a.Content != nil {
		return copyContent(ctx, t, a.Content)
	}
	if a.RemoteSrc {
		return t.RunModule(ctx, action.Call{Module: copyModule, Args: t.Args})
	}
	path, err := t.FindFile("files", a.Src)
	if err != nil {
		return nil, t.Caught(err)
	}
	info, err := fileops.Stat(path)
	if err != nil {
		return nil, err
	}
	if t.Ahead && (info.IsDir() || info.Size > datafile.MaxQuietSize) {
		return nil, action.ErrNotAhead
	}
	if info.IsDir() {
		return copyTree(ctx, t, cache, path, a)
	}
	if !info.IsRegular() {
		return nil, fmt.Errorf("could not find src=%s, it is not a regular file", path)
	}
	content, err := cache.load(ctx, t, path, &info, a.Decrypt)
	if err != nil {
		return nil, err
	}
	content.note(t)
	return send(ctx, t, content, files.Manifest{Items: []files.Item{content.item(pypath.Base(path), info.Perm())}})
}

func (a copyArgs) check(args *value.Dict) error {
	for _, internal := range []string{"_original_basename", "_diff_peek"} {
		if v, _ := args.Get(internal); !value.IsNone(v) {
			return action.Refusef("Invalid parameter specified: %q", internal)
		}
	}
	switch {
	case a.Src == "" && a.Content == nil:
		return module.Failf("src (or content) is required")
	case a.Dest == "":
		return module.Failf("dest is required")
	case a.Src != "" && a.Content != nil:
		return module.Failf("src and content are mutually exclusive")
	case a.Content != nil && strings.HasSuffix(a.Dest, "/"):
		return module.Failf("can not use content with a dir as dest")
	}
	return nil
}

func copyContent(ctx context.Context, t *action.Task, content value.Value) (_ *value.Dict, err error) {
	text := value.Text(content)
	switch content.(type) {
	case *value.Dict, *value.List:
		if text, err = value.JSON(content, value.JSONOptions{ASCII: true}); err != nil {
			return nil, fmt.Errorf("content cannot be written as JSON: %w", err)
		}
	}
	literal, err := textSource(ctx, "content", []byte(text))
	if err != nil {
		return nil, err
	}
	return send(ctx, t, literal, files.Manifest{Items: []files.Item{literal.item("content", 0o600)}, Literal: true})
}

// copyModule is named so that a copy module in library/ takes its place.
const copyModule = "ansible.legacy.copy"

// send has the host make one file equal to content, with the task's other options.
func send(ctx context.Context, t *action.Task, content *source, manifest files.Manifest) (*value.Dict, error) {
	if t.ForcePython {
		if result, err := sendThroughPython(ctx, t, content); result != nil || err != nil {
			return result, err
		}
	}
	manifest.DiffLimit = int64(t.Config.MaxDiffSize)
	result, err := callCopy(ctx, t, content.name, manifest, content.input(), nil)
	if err != nil {
		return nil, err
	}
	header := content.name
	if manifest.Literal {
		header = t.Args.Text("dest")
	}
	err = complete(ctx, t, result, content, header, manifest.DiffLimit)
	if result.Flag("failed") && !result.Has("checksum") {
		result.Set("checksum", value.String(content.sha1))
	}
	return result, err
}

// complete adds what only the controller knows to the result for one file.
func complete(ctx context.Context, t *action.Task, result *value.Dict, content *source, header string, diffLimit int64) error {
	err := addMD5(result, content)
	for _, half := range result.List("diff").Items() {
		if diff, ok := half.(*value.Dict); ok {
			err = errors.Join(err, addAfter(ctx, diff, content, header, diffLimit))
			if t.NoLog {
				hideSides(diff)
			}
		}
	}
	return err
}

func callCopy(ctx context.Context, t *action.Task, src string, manifest files.Manifest, content module.Input,
	outputs map[string]io.Writer) (*value.Dict, error) {
	listing, err := json.Marshal(manifest)
	if err != nil {
		return nil, err
	}
	t.Args.Delete("content")
	t.Args.Set("src", value.String(src))
	return t.RunModule(ctx, action.Call{
		Module: copyModule, Args: t.Args, Outputs: outputs,
		Inputs: map[string]module.Input{files.CopyManifest: {Data: listing, Summary: true}, files.CopyContent: content},
	})
}

// addMD5 completes the result of a file that was written.
func addMD5(result *value.Dict, content *source) error {
	if !result.Has("checksum") || !result.Has("src") {
		return nil
	}
	md5, err := content.md5()
	result.Set("md5sum", value.String(md5))
	return err
}

// hideSides keeps the files' text out of a no_log task's result, which a later task may print.
func hideSides(diff *value.Dict) {
	if diff.Has("before") {
		diff.Set("before", value.String(""))
	}
	if diff.Has("after") {
		diff.Set("after", value.String(" [[ Diff output has been hidden because 'no_log: true' was specified for this result ]]\n"))
	}
}

// addAfter adds the controller's half of a diff.
func addAfter(ctx context.Context, diff *value.Dict, content *source, header string, limit int64) error {
	if limit > 0 && content.size > limit {
		diff.Set("src_larger", value.Int(limit))
		return nil
	}
	var text bytes.Buffer
	if _, err := content.writeTo(ctx, &text); err != nil {
		return err
	}
	if bytes.IndexByte(text.Bytes(), 0) >= 0 {
		diff.Set("src_binary", value.Int(1))
	} else {
		diff.Set("after_header", value.String(header)).Set("after", value.String(text.String()))
	}
	return nil
}
