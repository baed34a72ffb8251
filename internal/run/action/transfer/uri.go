package transfer

import (
	"context"
	"maps"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/network"
	"muster/internal/run/action"
)

type uriArgs struct {
	Src        string      `arg:"src"`
	RemoteSrc  bool        `arg:"remote_src"`
	Body       value.Value `arg:"body"`
	BodyFormat string      `arg:"body_format"`
}

// URI is the action of ansible.builtin.uri, which offers the host the files that a request uploads.
func URI() action.Action {
	return action.Action{Traits: action.Like(network.URI()), Run: runURI, Async: true}
}

func runURI(ctx context.Context, t *action.Task) (*value.Dict, error) {
	if t.Check {
		return action.Skip("This action (" + t.CalledAs + ") does not support check mode."), nil
	}
	var a uriArgs
	if err := module.BindKnown(t.Args, &a); err != nil {
		return nil, err
	}
	inputs := map[string]module.Input{}
	maps.Copy(inputs, t.Supplied)
	for _, name := range a.uploads() {
		path, err := t.FindFile("files", name)
		if err != nil {
			return nil, t.Caught(err)
		}
		t.Uses(path)
		inputs[network.UploadInput(name)] = streamed(opener(t, path, false))
	}
	return t.RunModule(ctx, action.Call{Args: t.Args, Inputs: inputs, Async: t.Async})
}

func (a uriArgs) uploads() (names []string) {
	if a.RemoteSrc {
		return nil
	}
	if a.Src != "" {
		return []string{a.Src}
	}
	if fields, ok := a.Body.(*value.Dict); ok && a.BodyFormat == "form-multipart" {
		for _, field := range fields.All() {
			if part, ok := field.(*value.Dict); ok && part.Flag("filename") && !part.Flag("content") {
				names = append(names, part.Text("filename"))
			}
		}
	}
	return names
}
