package transfer

import (
	"bytes"
	"context"
	"io"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/files"
	"muster/internal/py/pypath"
	"muster/internal/run/action"
)

type assembleArgs struct {
	files.Fragments
	Src       string `arg:"src"`
	Dest      string `arg:"dest"`
	RemoteSrc bool   `arg:"remote_src" default:"true"`
	Decrypt   bool   `arg:"decrypt" default:"true"`
}

// Assemble is the action of ansible.builtin.assemble.
func Assemble() action.Action {
	return action.Action{Traits: action.Like(files.Assemble()), Run: action.Catching(runAssemble)}
}

func runAssemble(ctx context.Context, t *action.Task) (*value.Dict, error) {
	var a assembleArgs
	if err := module.BindKnown(t.Args, &a); err != nil {
		return nil, err
	}
	if a.Src == "" || a.Dest == "" {
		return nil, action.Refusef("src and dest are required")
	}
	if a.RemoteSrc {
		return t.RunModule(ctx, action.Call{Args: t.Args})
	}
	dir, err := t.FindFile("files", a.Src)
	if err != nil {
		return nil, err
	}
	// Ansible's action, unlike its module, puts a newline after a delimiter that has one.
	var whole bytes.Buffer
	vaulted := false
	open := func(path string) (io.ReadCloser, error) {
		t.Uses(path)
		vaulted = vaulted || t.Diff && isVaulted(path)
		return opener(t, path, a.Decrypt)()
	}
	if err := a.Join(ctx, &whole, dir, open, true); err != nil {
		return nil, err
	}
	content, err := textSource(ctx, dir, whole.Bytes())
	if err != nil {
		return nil, err
	}
	t.Args.Delete("remote_src")
	dropOptions(t.Args, a.Fragments)
	result, err := send(ctx, t, content, files.Manifest{Items: []files.Item{content.item(pypath.Base(a.Dest), 0o600)}})
	if vaulted {
		markAfter(result, wholly)
	}
	// copy reports a list of diffs, and assemble the one.
	if diffs := result.List("diff"); diffs.Len() > 0 {
		result.Set("diff", diffs.At(0))
	}
	return result, err
}

// dropOptions takes the options of an argument struct out of args, leaving those meant for the module.
func dropOptions(args *value.Dict, typed any) {
	for _, option := range module.Options(typed) {
		args.Delete(option.Name)
	}
}
