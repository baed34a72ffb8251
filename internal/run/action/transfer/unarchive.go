package transfer

import (
	"context"
	"io"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/archive"
	"muster/internal/run/action"
	"muster/internal/run/action/artifacts"
)

type unarchiveArgs struct {
	Src       module.Opt[string] `arg:"src"`
	Dest      module.Opt[string] `arg:"dest"`
	RemoteSrc module.Opt[bool]   `arg:"remote_src"`
	Copy      module.Opt[bool]   `arg:"copy"`
	Creates   string             `arg:"creates"`
	Decrypt   bool               `arg:"decrypt" default:"true"`
}

// Unarchive is the action of ansible.builtin.unarchive.
func Unarchive() action.Action {
	return action.Action{Traits: action.Like(archive.Unarchive()), Run: action.Catching(runUnarchive)}
}

func runUnarchive(ctx context.Context, t *action.Task) (*value.Dict, error) {
	var a unarchiveArgs
	if err := module.BindKnown(t.Args, &a); err != nil {
		return nil, err
	}
	if a.Copy.Set && a.RemoteSrc.Set {
		return nil, action.Refusef("parameters are mutually exclusive: ('copy', 'remote_src')")
	}
	if !a.Src.Set || !a.Dest.Set {
		return nil, action.Refusef("src (or content) and dest are required")
	}
	remote := a.RemoteSrc.Or(!a.Copy.Or(true))
	t.Args.Delete("copy")
	// Even with nothing to send, a case for Python has to go through Ansible's action, which is what honours `creates`.
	inputs := map[string]module.Input{archive.FromAction: {}}
	call := action.Call{Module: "ansible.legacy.unarchive", Args: t.Args.Set("remote_src", value.Bool(remote)), Inputs: inputs}
	if remote {
		if err := artifacts.SupplyArchive(ctx, t, inputs); err != nil {
			return nil, err
		}
		return unpack(ctx, t, call)
	}
	path, missing := t.FindFile("files", a.Src.Value)
	if missing == nil {
		t.Uses(path)
		inputs[archive.Content] = streamed(opener(t, path, a.Decrypt))
		return unpack(ctx, t, call)
	}
	if a.Creates != "" {
		// The archive is not needed if the host has what it creates.
		inputs[archive.Content] = streamed(func() (io.ReadCloser, error) { return nil, missing })
		if result, err := unpack(ctx, t, call); err != nil || result.Flag("skipped") {
			return result, err
		}
	}
	return nil, missing
}

// unpack calls the module, which also makes the two checks with which Ansible's action gives up.
func unpack(ctx context.Context, t *action.Task, call action.Call) (*value.Dict, error) {
	result, err := t.RunModule(ctx, call)
	if msg := result.Text("msg"); strings.HasPrefix(msg, "skipped, since ") || strings.HasSuffix(msg, "must be an existing dir") {
		result.Set(action.Final, value.Bool(true))
	}
	return result, err
}
