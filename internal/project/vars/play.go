package vars

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync/atomic"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/content"
	"muster/internal/project/playbook"
	"muster/internal/template/jinja"
)

// HostSet names one of the lists of a play's hosts.
type HostSet uint8

// The lists of hosts: all that the play matches or only its current batch, and whether they are still running.
const (
	AllHosts HostSet = iota
	LiveHosts
	LiveBatch
	CurrentBatch
	FailedBatch
)

// Play is a play with what running it adds to its variables.
type Play struct {
	*playbook.Play
	// Title is the play's name, and Prompted the answers to vars_prompt.
	Title    value.Value
	Prompted *value.Dict
	// Hosts lists the names in a set, or returns nil while they are not known.
	Hosts func(HostSet) value.Value

	// fixedFiles holds the vars_files when no name among them is a template.
	fixedFiles atomic.Pointer[[]playbook.Layer]
}

// NewPlay returns the variables of a play that has not started.
func NewPlay(play *playbook.Play) *Play {
	return &Play{Play: play, Title: play.Name, Hosts: func(HostSet) value.Value { return nil }}
}

// RenderStatic renders a value with the variables that are known before any host is, as an import needs.
func (s *Store) RenderStatic(ctx context.Context, play *playbook.Play, task *playbook.Task, raw value.Value) (value.Value, error) {
	if text, ok := raw.(value.Str); ok && !jinja.IsTemplate(text.S) {
		return raw, nil
	}
	scope, err := s.Scope(ctx, NewPlay(play), task, nil)
	if err != nil {
		return nil, err
	}
	return s.Jinja.Evaluator(ctx, scope).Resolve(raw)
}

func (p *Play) vars() *value.Dict {
	if p.Play == nil {
		return nil
	}
	return p.PlayVars
}

func (s *Scope) readVarsFiles(ctx context.Context) error {
	if fixed := s.play.fixedFiles.Load(); fixed != nil {
		s.files = *fixed
		return nil
	}
	fixed := true
	for _, entry := range s.play.VarsFiles {
		fixed = fixed && !jinja.IsTemplate(value.Repr(entry))
		err := s.readFirstFile(ctx, entry)
		if jinja.IsUndefined(err) && (s.host == nil || s.task == nil || !s.host.Facts().Flag("module_setup")) {
			continue
		}
		if err != nil {
			return diag.At(value.PosOf(entry), err)
		}
	}
	if fixed {
		s.play.fixedFiles.Store(&s.files)
	}
	return nil
}

// readFirstFile reads a file, or the first that exists of a list. A name may use the variables of the files before it,
// and is rendered only if its turn comes.
func (s *Scope) readFirstFile(ctx context.Context, entry value.Value) error {
	weaker := *s
	weaker.namesFiles = true
	var tried []string
	for _, raw := range alternatives(entry) {
		rendered, err := s.store.Jinja.Evaluator(ctx, &weaker).Resolve(raw)
		if err != nil {
			return err
		}
		for _, choice := range alternatives(rendered) {
			name, ok := value.AsString(choice)
			if !ok {
				return diag.Errorf(value.PosOf(entry), "Invalid `vars_files` value of type '%s'.", choice.TypeName()).
					WithHelp("Give a file's name, or a list of names.")
			}
			path, err := content.FindFile([]string{s.play.Dir}, "vars", name)
			if err == nil {
				return s.readVarsFile(path)
			}
			if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			tried = append(tried, value.Repr(choice))
		}
	}
	if s.host != nil {
		s.store.Warn.Warnf(value.PosOf(entry), "The vars_files entry %s was not found, and is skipped as Ansible skips it.", strings.Join(tried, " or "))
	}
	return nil
}

func alternatives(v value.Value) []value.Value {
	if list, ok := v.(*value.List); ok {
		return list.Items()
	}
	return []value.Value{v}
}

func (s *Scope) readVarsFile(path string) error {
	data, err := s.store.Files.Load(path)
	if err != nil || value.IsNone(data) {
		return err
	}
	parts, isList := data.(*value.List)
	if !isList {
		parts = value.NewList(data)
	}
	for _, part := range parts.Items() {
		vars, ok := part.(*value.Dict)
		if !ok {
			return diag.Errorf(value.PosOf(part), "Invalid variable file contents in %s.", path).WithHelp("The file must hold a mapping of variables.")
		}
		s.files = append(s.files, playbook.Layer{Label: "vars_files", Vars: vars})
	}
	return nil
}
