package cli

import (
	"fmt"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/config"
	"muster/internal/project/kvargs"
	"muster/internal/run/event"
)

func (w *workspace) readExtraVars() (*value.Dict, error) {
	vars := value.NewDict()
	for i, option := range w.flags.extraVars {
		if option == "" {
			continue
		}
		// The option may hold a password, so errors name it by its number.
		src := &diag.Source{Path: fmt.Sprintf("<--extra-vars number %d>", i+1), Text: option}
		data, err := w.readExtraOption(src)
		if err != nil {
			return nil, err
		}
		dict, ok := data.(*value.Dict)
		if !ok {
			return nil, optionsError("Invalid extra vars data supplied. %s could not be made into a dictionary", src.Path)
		}
		if w.config.HashBehaviour == "merge" {
			vars = value.Merge(vars, dict)
			continue
		}
		for key, v := range dict.All() {
			vars.SetKey(key, v)
		}
	}
	// Whoever gave a credential here may ask `debug` for it, as for a generated one. The passwords of connections are never shown.
	for key, v := range vars.Copy().All() {
		name, marks := value.Text(key), value.Generated
		if strings.HasPrefix(name, "ansible_") {
			marks = value.Secret
		}
		vars.SetKey(key, event.MarkCredentials(name, v, marks))
	}
	w.bus.AddMarked(vars)
	return vars, nil
}

func (w *workspace) readExtraOption(src *diag.Source) (data value.Value, err error) {
	switch option := src.Text; option[0] {
	case '@':
		data, err = w.loader.Load(config.ExpandPath(option[1:]))
	case '/', '.':
		return nil, optionsError("Please prepend extra_vars filename '%s' with '@'", option)
	case '[', '{':
		data, err = w.loader.Parse(src)
	default:
		pos := diag.Pos{Src: src}
		data, err = kvargs.Parse(value.Written(strings.TrimSpace(option), pos))
		err = diag.At(pos, err)
	}
	src.Text = "" // never quoted in an error, nor stored
	return data, loadError(err)
}
