package transfer

import (
	"context"
	"reflect"
	"strings"

	"muster/internal/base/textfile"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/files"
	"muster/internal/host/module/fileuse"
	"muster/internal/py/pycodec"
	"muster/internal/py/pypath"
	"muster/internal/run/action"
	"muster/internal/template/jinja"
	"muster/internal/template/templatefile"
)

// rendering holds the options of template that copy lacks.
type rendering struct {
	Newline       string `arg:"newline_sequence" default:"\n"`
	BlockStart    string `arg:"block_start_string"`
	BlockEnd      string `arg:"block_end_string"`
	VariableStart string `arg:"variable_start_string"`
	VariableEnd   string `arg:"variable_end_string"`
	CommentStart  string `arg:"comment_start_string"`
	CommentEnd    string `arg:"comment_end_string"`
	TrimBlocks    bool   `arg:"trim_blocks" default:"true"`
	LstripBlocks  bool   `arg:"lstrip_blocks"`
	Encoding      string `arg:"output_encoding"`
}

type templateArgs struct {
	rendering
	Src   module.Opt[string] `arg:"src"`
	Dest  module.Opt[string] `arg:"dest"`
	State value.Value        `arg:"state"`
}

// templateFiles are the options of copy, with a source that is a template.
type templateFiles struct{ files.CopyArgs }

func (a templateFiles) Files() fileuse.Use {
	return a.Written().From(string(a.Src), "templates", false)
}

// Template is the action of ansible.builtin.template.
func Template() action.Action {
	traits := action.Like(files.Copy())
	traits.Args, traits.RendersSource = reflect.TypeFor[templateFiles](), true
	return action.Action{Traits: traits, Run: action.Catching(runTemplate), Render: RenderTemplate, OneCall: true, OnlyCalls: true}
}

func runTemplate(ctx context.Context, t *action.Task) (*value.Dict, error) {
	var a templateArgs
	if err := module.BindKnown(t.Args, &a); err != nil {
		return nil, err
	}
	if strings.Contains(a.Newline, `\`) {
		a.Newline = strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace(a.Newline)
	}
	switch {
	case a.State != nil:
		return nil, action.Refusef("'state' cannot be specified on a template")
	case !a.Src.Set || !a.Dest.Set:
		return nil, action.Refusef("src and dest are required")
	case a.Dest.Value == "":
		return nil, module.Failf("dest is required")
	case a.Newline != "\n" && a.Newline != "\r" && a.Newline != "\r\n":
		return nil, action.Refusef("newline_sequence needs to be one of: \n, \r or \r\n")
	}
	path, err := t.FindFile("templates", a.Src.Value)
	if err != nil {
		return nil, err
	}
	codec, err := pycodec.Named(a.Encoding)
	if err != nil {
		t.UsedPython = err.Error()
		return renderInPython(ctx, t, path)
	}
	info, err := fileops.Stat(path)
	if err != nil {
		return nil, err
	}
	text, err := a.render(t, path, "")
	if err != nil {
		return nil, err
	}
	if t.Rendered = text.S; text.Marks.Has(value.Secret) {
		t.Bus.Give(t.Event, text)
	}
	data, err := codec.Encode(text.S)
	if err != nil {
		return nil, err
	}
	content, err := textSource(ctx, path, data)
	if err != nil {
		return nil, err
	}
	dropOptions(t.Args, a.rendering)
	result, err := send(ctx, t, content, files.Manifest{Items: []files.Item{content.item(pypath.Base(path), info.Perm())}})
	markAfter(result, text)
	return result, err
}

// RenderTemplate returns the text that a template task would deploy.
func RenderTemplate(t *action.Task) (value.Value, error) { return SketchTemplate(t, "") }

// SketchTemplate is RenderTemplate with a text in the place of each value that is not known.
func SketchTemplate(t *action.Task, unknown string) (value.Value, error) {
	var a templateArgs
	if err := module.BindKnown(t.Args, &a); err != nil {
		return nil, err
	}
	path, err := t.FindFile("templates", a.Src.Value)
	if err != nil {
		return nil, err
	}
	return a.render(t, path, unknown)
}

// renderInPython checks the template first, since Ansible would deploy a UTF-16 one unrendered.
func renderInPython(ctx context.Context, t *action.Task, path string) (*value.Dict, error) {
	src, err := t.Files.Source(path)
	if err == nil {
		err = textfile.Check(src)
	}
	if err != nil {
		return nil, err
	}
	return t.Python.RunAction(ctx, t, t.Action)
}

func (a templateArgs) render(t *action.Task, path, unknown string) (value.Str, error) {
	file := templatefile.File{
		Name: a.Src.Value, Path: path, Dest: a.Dest.Value, SearchPath: t.SearchPath,
		Managed: t.Config.AnsibleManaged, Loader: t.Files, Profile: t.Profile,
	}
	return file.Render(t.Eval, jinja.FileOptions{
		VariableStart: a.VariableStart, VariableEnd: a.VariableEnd, BlockStart: a.BlockStart, BlockEnd: a.BlockEnd,
		CommentStart: a.CommentStart, CommentEnd: a.CommentEnd,
		Newline: a.Newline, TrimBlocks: a.TrimBlocks, LstripBlocks: a.LstripBlocks, Unknown: unknown,
	})
}
