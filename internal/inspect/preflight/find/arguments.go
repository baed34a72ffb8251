package find

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/template/jinja"
)

// takeArguments fills s.args with what is known of the task's arguments.
func (s *search) takeArguments() {
	s.args = value.NewDict()
	for name, v := range cmp.Or(s.task.Args, s.visit.Written.Args).Fields() {
		if s.task.Args == nil {
			v = s.renderOrUnknown(v)
		}
		if awaits, unknown := value.FindUnknown(v); unknown {
			s.takeUnknown(name, v, awaits)
		} else if !value.IsOmit(v) {
			s.args.Set(name, v)
		}
	}
}

func (s *search) takeUnknown(name string, v value.Value, awaits value.Unknown) {
	raw, _ := s.visit.Written.Args.Get(name)
	_, names := s.option(module.Names, name)
	switch option, decides := s.option(module.Decides, name); {
	case names:
		s.awaits = cmp.Or(s.awaits, &awaits)
		s.args.Set(name, s.withHoles(raw, v))
	case decides && option.Type == "path":
		s.pathAwaits = cmp.Or(s.pathAwaits, &awaits)
		s.args.Set(name, value.String(module.Hole))
	case decides:
		s.condition = cmp.Or(s.condition, &awaits)
		s.undecided = append(s.undecided, option)
	}
}

// option finds an option that has a part in fetching, by its name or an alias.
func (s *search) option(part module.FetchPart, name string) (module.Option, bool) {
	for _, option := range s.traits.OptionsThat(part) {
		if slices.Contains(option.Spellings(), name) {
			return option, true
		}
	}
	return module.Option{}, false
}

// artifacts returns what the module says that it fetches. An option whose value is not known has its default,
// unless the module would then fetch nothing and another value would make it.
func (s *search) artifacts() []module.Artifact {
	if named := s.traits.Artifacts(s.args); named != nil {
		return named
	}
	for _, option := range s.undecided {
		for _, candidate := range append(module.When(option.Type == "bool", "true", "false"), option.Choices...) {
			if named := s.traits.Artifacts(s.args.Copy().Set(option.Name, value.String(candidate))); named != nil {
				return named
			}
		}
	}
	return nil
}

// written returns an option as the task wrote it, under any of its spellings.
func (s *search) written(option module.Option) (raw value.Value) {
	for _, name := range option.Spellings() {
		if v, given := s.visit.Written.Args.Get(name); given {
			raw = v
		}
	}
	return raw
}

func (s *search) renderOrUnknown(raw value.Value) value.Value {
	if v, err := s.task.Eval.Resolve(raw); err == nil {
		return v
	}
	return s.itself()
}

// withHoles renders what it can of an argument whose value v is not wholly known.
func (s *search) withHoles(raw, v value.Value) value.Value {
	if list, isList := v.(*value.List); isList {
		written, _ := raw.(*value.List)
		filled := value.NewList()
		for i, item := range list.Items() {
			if _, unknown := value.FindUnknown(item); unknown && written.Len() == list.Len() {
				item = s.withHoles(written.At(i), item)
			} else if unknown {
				item = s.withHoles(nil, item)
			}
			filled.Append(item)
		}
		return filled
	}
	if dict, isDict := v.(*value.Dict); isDict {
		written, _ := raw.(*value.Dict)
		filled := value.NewDict()
		for key, item := range dict.Fields() {
			if _, unknown := value.FindUnknown(item); unknown {
				own, _ := written.Get(key)
				item = s.withHoles(own, item)
			}
			filled.Set(key, item)
		}
		return filled
	}
	text, _ := raw.(value.Str)
	if !jinja.IsTemplate(text.S) || strings.Contains(text.S, "{%") {
		return value.String(module.Hole)
	}
	var out strings.Builder
	for piece := range strings.SplitAfterSeq(text.S, "}}") {
		before, expression, found := strings.Cut(piece, "{{")
		if out.WriteString(before); found {
			out.WriteString(s.piece(text.Part("{{" + expression)))
		}
	}
	return value.String(out.String())
}

// piece renders one {{ }}.
func (s *search) piece(template value.Str) string {
	rendered := s.renderOrUnknown(template)
	if _, unknown := value.FindUnknown(rendered); unknown {
		return module.Hole
	}
	s.secrets = s.secrets.With(rendered)
	return value.Text(rendered)
}
