package transfer

import (
	"context"
	"path"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/run/action"
)

// pythonCopyArgs are the options that decide whether a copy is a plain one.
type pythonCopyArgs struct {
	Dest  string `arg:"dest"`
	Force bool   `arg:"force" default:"true"`
	Raw   bool   `arg:"raw"`
}

// sendThroughPython serves --modules=python for the common case, one file to a path that is a regular file or nothing,
// by driving the Python modules from here. Otherwise it returns no result, having changed nothing,
// and the task goes to Ansible's own action, which is several times slower.
func sendThroughPython(ctx context.Context, t *action.Task, content *source) (*value.Dict, error) {
	var a pythonCopyArgs
	if module.BindKnown(t.Args, &a) != nil || t.Diff || !a.Force || a.Raw || t.Args.Text("mode") == "preserve" ||
		!path.IsAbs(a.Dest) || strings.HasSuffix(a.Dest, "/") {
		return nil, nil
	}
	probe := value.From(map[string]any{"path": a.Dest, "get_mime": false, "get_attributes": false}).(*value.Dict)
	probed, err := t.RunModule(ctx, action.Call{Module: "ansible.legacy.stat", Args: probe})
	found := probed.Dict("stat")
	if err != nil || found == nil || found.Flag("exists") && !found.Flag("isreg") {
		return nil, err
	}
	var result *value.Dict
	switch {
	case found.Text("checksum") == content.sha1:
		result, err = t.RunModule(ctx, action.Call{Module: "ansible.legacy.file", Args: attributeArgs(t.Args).Set("path", value.String(a.Dest))})
	case t.Check:
		return value.NewDict().Set("changed", value.Bool(true)), nil
	default:
		result, err = uploadAndCopy(ctx, t, content, path.Ext(a.Dest))
	}
	if err != nil {
		return nil, err
	}
	defaults := value.NewDict().Set("diff", value.NewList()).Set("dest", value.String(a.Dest)).Set("checksum", value.String(content.sha1))
	// The first module to run reports the interpreter that was discovered.
	if facts := probed.Dict("ansible_facts"); facts != nil {
		defaults.Set("ansible_facts", facts)
	}
	return defaults.Update(result), nil
}

func attributeArgs(args *value.Dict) *value.Dict {
	kept := value.NewDict().Set("state", value.String("file"))
	for name, v := range args.Fields() {
		if slices.Contains(strings.Fields("mode owner group seuser serole setype selevel attributes attr unsafe_writes"), name) {
			kept.Set(name, v)
		}
	}
	return kept
}

// uploadAndCopy keeps the extension, which some `validate` commands go by.
func uploadAndCopy(ctx context.Context, t *action.Task, content *source, extension string) (*value.Dict, error) {
	session, err := t.Session(ctx)
	if err != nil {
		return nil, err
	}
	dir, remove, err := session.TempDir(ctx)
	if err != nil {
		return nil, err
	}
	defer remove()
	data, err := content.open()
	if err != nil {
		return nil, err
	}
	defer data.Close()
	uploaded := path.Join(dir, ".source"+extension)
	if err := session.Put(ctx, uploaded, data); err != nil {
		return nil, err
	}
	args := value.NewDict().Set("checksum", value.String(content.sha1)).Update(t.Args)
	args.Set("src", value.String(uploaded)).Set("_original_basename", value.String(path.Base(content.name)))
	args.Delete("content")
	args.Delete("decrypt")
	return t.RunModule(ctx, action.Call{Module: copyModule, Args: args})
}
