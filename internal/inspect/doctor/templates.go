package doctor

import (
	"io/fs"
	"path/filepath"
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/content"
	"muster/internal/project/playbook"
	"muster/internal/project/plugins"
	"muster/internal/run/action"
	"muster/internal/template/jinja"
	"muster/internal/template/jinja/builtin"
)

// taskTemplates looks at every template that a task could render.
func (x *examination) taskTemplates(play *playbook.Play, t *playbook.Task) {
	x.variables(slices.Concat(t.Vars, t.Params))
	if role := t.Role; role != nil {
		x.variables(slices.Concat(role.Defaults, role.Vars, role.Params))
		x.templateFolder(filepath.Join(role.Path, "templates"))
	}
	args, conditions := t.Args.Copy(), slices.Concat(t.When, t.ChangedWhen, t.FailedWhen, t.Until)
	for _, expression := range t.Projections.All() {
		conditions = append(conditions, expression)
	}
	rendered := append([]value.Value{args, t.ArgsTemplate}, t.Environment...)
	for keyword := range playbook.Keywords {
		if setting := t.Setting(keyword); setting != nil {
			rendered = append(rendered, setting.Value)
		}
	}
	if loop := t.Loop; loop != nil {
		rendered, conditions = append(rendered, loop.Items, loop.Label), append(conditions, loop.BreakWhen...)
		if loop.With != "" {
			x.plugin(jinja.Reference{Kind: jinja.LookupName, Name: loop.With, Pos: value.PosOf(loop.Items).Or(t.Pos)})
		}
	}
	if t.Resolved.Name == "ansible.builtin.set_fact" {
		x.definitions = append(x.definitions, t.Args)
	}
	switch chosen := x.Services.Actions[t.Resolved.Name]; {
	case chosen.Traits.RendersSource:
		x.sourceFile(play, t, chosen.Traits, x.templateFile)
	case chosen.Traits.Purpose == action.LoadsVariables:
		x.sourceFile(play, t, chosen.Traits, x.varsFile)
	case chosen.Traits.Purpose != action.Prints:
		// debug renders these itself. Those of assert are conditions, and any others are no templates at all.
		for _, option := range chosen.Unrendered {
			if raw, _ := args.Delete(option); chosen.Traits.Purpose == action.Checks {
				conditions = append(conditions, raw)
			}
		}
	}
	x.templates(value.NewList(rendered...), Unsupported)
	x.eachString(value.NewList(conditions...), Unsupported, jinja.ExpressionReferences)
}

// sourceFile looks at the controller's file that a task reads, unless its name is a template.
func (x *examination) sourceFile(play *playbook.Play, t *playbook.Task, traits action.Traits, look func(path string)) {
	source := traits.Files(t.Args).Source
	given, _ := t.Args.Get(source.Option)
	if name, _ := literal(given); name != "" {
		if path, err := content.FindFile(t.SearchPath(play.Dir), source.Folder, name); err == nil {
			look(path)
		}
	}
}

func (x *examination) varsFile(path string) {
	if data, err := x.Services.Files.Load(path); err == nil && x.once(path) {
		if vars, ok := data.(*value.Dict); ok {
			x.definitions = append(x.definitions, vars)
		}
		x.templates(data, Unchecked)
	}
}

func (x *examination) templateFolder(root string) {
	if !x.once(root) {
		return
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			x.templateFile(path)
		}
		return nil
	})
}

func (x *examination) templateFile(path string) {
	if source, err := x.Services.Files.Source(path); err == nil && x.once(path) {
		references, err := jinja.FileReferences(source, jinja.FileOptions{})
		x.references(references, err, Unchecked)
	}
}

// templates looks at the templates in a value. broken is the status of one that does not parse,
// which matters only if it is ever rendered.
func (x *examination) templates(v value.Value, broken Status) {
	x.eachString(v, broken, jinja.References)
}

func (x *examination) eachString(v value.Value, broken Status, read func(value.Str) ([]jinja.Reference, error)) {
	value.MapStrings(v, func(text value.Str) value.Str {
		if text.Marks.Has(value.Trusted) && text.S != "" && x.once(text) {
			references, err := read(text)
			x.references(references, diag.At(text.Pos(), err), broken)
		}
		return text
	})
}

func (x *examination) references(references []jinja.Reference, err error, broken Status) {
	if err != nil {
		x.add(broken, "template", err.Error(), "", diag.PosOf(err))
	}
	for _, reference := range references {
		if reference.Kind != jinja.VariableName && reference.Kind != jinja.TemplateName {
			x.plugin(reference)
		}
	}
}

func (x *examination) plugin(r jinja.Reference) {
	kind := string(r.Kind)
	status, err := x.statusOf(r.Kind, r.Name, r.Pos)
	if status == Unsupported && r.Kind == jinja.FilterName {
		if asTest, _ := x.statusOf(jinja.TestName, r.Name, r.Pos); asTest != Unsupported {
			x.add(Removed, "syntax", "The test '"+r.Name+"' as a filter", "Use 'is "+r.Name+"' instead.", r.Pos)
			x.report.CanRun = x.report.CanRun && x.Services.Profile.TestsAsFilters
			return
		}
	}
	note := ""
	if err != nil {
		note = describe(err)
	} else if status == Unsupported {
		note = notInstalled(kind)
	}
	x.add(status, kind, r.Name, note, r.Pos)
}

func (x *examination) statusOf(kind jinja.Kind, name string, pos diag.Pos) (Status, error) {
	origin, err := x.Plugins.OriginOf(content.Kind(kind), name)
	ownedByJinja := kind == jinja.FilterName && builtin.HasFilter(name) || kind == jinja.TestName && builtin.HasTest(name)
	if err == nil && origin == plugins.Native {
		return Native, nil
	}
	if x.pythonFault != nil && !ownedByJinja {
		x.pythonWorks(pos)
		return Bridged, nil
	}
	var found bool
	switch kind {
	case jinja.FilterName:
		_, found, err = x.Plugins.Filter(name)
	case jinja.TestName:
		_, found, err = x.Plugins.Test(name)
	default:
		if _, found, err = x.Plugins.Lookup(name); found {
			err = x.load(content.Lookups, name, pos)
		}
	}
	switch {
	case found && err == nil, err != nil && x.Services.Content.Core() != nil && !x.pythonWorks(pos):
		return Bridged, nil
	case ownedByJinja:
		return Native, nil
	}
	return Unsupported, err
}
