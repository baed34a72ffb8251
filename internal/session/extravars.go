package session

import (
	"fmt"
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/kvargs"
)

func (p *Project) readExtraVars() (*value.Dict, error) {
	vars := value.NewDict()
	for i, option := range p.options.ExtraVars {
		if option == "" {
			continue
		}
		// The option may hold a password, so errors name it by its number.
		src := &diag.Source{Path: fmt.Sprintf("<--extra-vars number %d>", i+1), Text: option}
		data, err := p.readExtraOption(src)
		if err != nil {
			return nil, err
		}
		dict, ok := data.(*value.Dict)
		if !ok {
			return nil, BadOptions("Invalid extra vars data supplied. %s could not be made into a dictionary", src.Path)
		}
		vars = p.overlay(vars, dict)
	}
	if given := p.options.Variables; given != nil {
		vars = p.overlay(vars, given)
	}
	if given := p.options.SecretVariables; given != nil {
		vars = p.overlay(vars, value.Mark(given, value.Secret).(*value.Dict))
	}
	return p.hideCredentials(vars), nil
}

// hideCredentials marks the credentials among variables that came from no file, and returns vars.
// Whoever gave one may ask `debug` for it, as for a generated one. The passwords of connections are never shown.
func (p *Project) hideCredentials(vars *value.Dict) *value.Dict {
	for key, v := range vars.Copy().All() {
		name, marks := value.Text(key), value.Generated
		if strings.HasPrefix(name, "ansible_") {
			marks = value.Secret
		}
		vars.SetKey(key, credential.MarkNamed(name, v, marks))
	}
	p.Bus.AddMarked(vars)
	return vars
}

func (p *Project) overlay(vars, more *value.Dict) *value.Dict {
	if p.Config.HashBehaviour == "merge" {
		return value.Merge(vars, more)
	}
	for key, v := range more.All() {
		vars.SetKey(key, v)
	}
	return vars
}

func (p *Project) readExtraOption(src *diag.Source) (data value.Value, err error) {
	switch option := src.Text; option[0] {
	case '@':
		data, err = p.Files.Load(p.Config.Process.Path(p.Config.Expand(option[1:])))
	case '/', '.':
		return nil, BadOptions("Please prepend extra_vars filename '%s' with '@'", option)
	case '[', '{':
		data, err = p.Files.Parse(src)
	default:
		pos := diag.Pos{Src: src}
		data, err = kvargs.Parse(value.Written(strings.TrimSpace(option), pos))
		err = diag.At(pos, err)
	}
	src.Text = "" // never quoted in an error, nor stored
	return data, Unparsable(err)
}
