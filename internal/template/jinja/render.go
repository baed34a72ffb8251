package jinja

import (
	"cmp"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/template/jinja/syntax"
)

// renderer is the state of one template or expression, and of the files that it includes.
type renderer struct {
	*Evaluator
	// variables holds the containers and results read so far, so that changes to them last.
	variables bindings
	call      Call
	entry     rendering
	load      func(name string) (*diag.Source, error)
	options   syntax.Options
	unknown   string

	// readsBack lets the classic profile turn the text of the result into data.
	readsBack bool
	// rendersLiterals treats the strings in a condition as templates.
	rendersLiterals bool
	autoescape      bool
	// awaits is an unknown value that decides what the template does, and so makes all of its result unknown.
	awaits value.Value
	// secret is set once a file from a vault has been included.
	secret value.Marks

	mainFile  file
	mainFrame frame
}

// file is one template in a renderer.
type file struct {
	*renderer
	origin
	// isolated hides the playbook's variables, from a file imported without context.
	isolated bool
	family   *family
}

// frame is a level of local names.
type frame struct {
	*file
	outer *frame
	names bindings
}

type binding struct {
	name  string
	value value.Value
}

type bindings []binding

func (b bindings) get(name string) (value.Value, bool) {
	for i := range b {
		if b[i].name == name {
			return b[i].value, true
		}
	}
	return nil, false
}

func (b *bindings) set(name string, v value.Value) {
	for i := range *b {
		if (*b)[i].name == name {
			(*b)[i].value = v
			return
		}
	}
	*b = append(*b, binding{name, v})
}

func (ev *Evaluator) newRenderer(o origin) *renderer {
	r := &renderer{Evaluator: ev, load: ev.env.Load, call: ev.newCall(o.start)}
	r.mainFile = file{renderer: r, origin: o}
	r.mainFrame.file = &r.mainFile
	return r
}

func (ev *Evaluator) newCall(pos diag.Pos) Call {
	return Call{Ctx: ev.ctx, Profile: ev.env.Profile, Warn: ev.env.Warn, Evaluator: ev, Pos: pos}
}

func (f *frame) inner() *frame { return &frame{file: f.file, outer: f} }

func (f *frame) local(name string) (value.Value, bool) {
	for ; f != nil; f = f.outer {
		if v, ok := f.names.get(name); ok {
			return v, true
		}
	}
	return nil, false
}

func (f *frame) lookUp(n *syntax.Name) value.Value {
	if v, ok := f.local(n.Name); ok {
		return v
	}
	if !f.isolated {
		if v, ok := f.variable(n.Name); ok {
			return v
		}
	}
	if v := f.global(n.Name); v != nil {
		return v
	}
	return (&missing{pos: f.at(n.Pos), name: n.Name, scope: f.scope}).undefined()
}

func (r *renderer) variable(name string) (value.Value, bool) {
	if v, ok := r.variables.get(name); ok {
		if s, ok := v.(value.Str); ok {
			r.note(s.Marks)
		}
		return v, true
	}
	impure := r.impure
	v, ok := r.Lazy(name)
	if impure != r.impure || isContainer(v) {
		r.variables = append(r.variables, binding{name, v})
	}
	return v, ok
}

// renderSource runs a whole template. The result has marks, and those that describe the choices made on the way.
func (r *renderer) renderSource(src *source, marks value.Marks) (value.Value, error) {
	tree, err := r.env.parse(src)
	if err != nil {
		return nil, err
	}
	start := src.at(syntax.Pos{Line: 1})
	if err := r.descend(start); err != nil {
		return nil, err
	}
	defer r.ascend()
	r.options = src.options
	earlier := r.watch()
	r.note(marks)
	v, err := r.renderTree(tree, src)
	read := r.watched(earlier)
	if err != nil {
		return nil, locate(start, err)
	}
	if s, ok := v.(value.Str); ok {
		if lost := trailingNewlines(src.text) - trailingNewlines(s.S); lost > 0 {
			newline := src.outerNewline
			if r.env.Profile.NewlineOptionEndsFile {
				newline = src.options.Newline
			}
			v = py.SecretIn(s.Part(s.S+strings.Repeat(cmp.Or(newline, "\n"), lost)), s.SecretSpans())
		}
	}
	r.note(r.secret)
	// A result depends on a platform or a host that only picked it, as in urls[ansible_architecture].
	choices := value.Platform | value.Identity
	if r.env.Profile.BracesInConditions {
		choices |= value.Unsafe
	}
	return r.spread(v, marks|r.secret|read&choices), nil
}

func (r *renderer) renderTree(tree *syntax.Template, src *source) (value.Value, error) {
	if r.env.Profile.RendersToText && r.readsBack {
		if v, ok := r.loneVariable(tree, src); ok {
			return v, nil
		}
	}
	out := output{final: len(tree.Body) == 1 && is[*syntax.Print](tree.Body[0])}
	if err := r.mainFrame.runTemplate(tree, &out); err != nil {
		return nil, err
	}
	return r.result(&out)
}

// loneVariable is the classic exception by which "{{ name }}" keeps a number, a boolean or None.
func (r *renderer) loneVariable(tree *syntax.Template, src *source) (value.Value, bool) {
	if len(tree.Body) != 1 || strings.ContainsAny(src.text, "(-%#") {
		return nil, false
	}
	printed, _ := tree.Body[0].(*syntax.Print)
	if printed == nil {
		return nil, false
	}
	name, _ := printed.Value.(*syntax.Name)
	if name == nil {
		return nil, false
	}
	raw, marks, ok := r.scope.Lookup(name.Name)
	r.note(marks)
	return raw, ok && (py.IsNumber(raw) || value.IsNone(raw))
}

// FileOptions say how a template file is read. An empty delimiter or Newline means the usual one.
type FileOptions struct {
	// Load finds a file for include, import and extends. Its error for a missing one matches fs.ErrNotExist.
	Load func(name string) (*diag.Source, error)

	VariableStart, VariableEnd string
	BlockStart, BlockEnd       string
	CommentStart, CommentEnd   string
	Newline                    string
	TrimBlocks, LstripBlocks   bool
	// ConvertData lets RenderValue read data back from the text, in the classic profile.
	ConvertData bool
	// Unknown, when set, is printed for a value that is not known, so that the rest of the file is.
	Unknown string
}

func (o FileOptions) source(file *diag.Source) (source, error) {
	src := fileSource(file, syntax.Options{
		VariableStart: o.VariableStart, VariableEnd: o.VariableEnd, BlockStart: o.BlockStart, BlockEnd: o.BlockEnd,
		CommentStart: o.CommentStart, CommentEnd: o.CommentEnd, Newline: o.Newline, TrimBlocks: o.TrimBlocks, LstripBlocks: o.LstripBlocks,
	})
	err := src.takeHeader()
	return src, err
}

// RenderFile renders a template file to text. If that needs an unknown value, AsUnknown finds it in the error.
func (ev *Evaluator) RenderFile(file *diag.Source, o FileOptions) (value.Str, error) {
	o.ConvertData = false
	v, err := ev.evaluation(func() (value.Value, error) {
		v, err := ev.renderFile(file, o)
		if err != nil || value.IsNone(v) || value.IsOmit(v) {
			return value.String(""), err
		}
		return ev.printed(v)
	})
	if err == nil {
		err = py.Need(v)
	}
	s, _ := v.(value.Str)
	return py.SecretIn(py.Derived(s, s.S), s.SecretSpans()), locate(diag.Pos{Src: file}, err)
}

// RenderValue renders a template file to a finished value, as the template lookup does.
func (ev *Evaluator) RenderValue(file *diag.Source, o FileOptions) (value.Value, error) {
	return ev.evaluation(func() (value.Value, error) {
		v, err := ev.renderFile(file, o)
		if err == nil {
			v, err = (&finisher{ev: ev, keepPlaceholders: true}).finish(v)
		}
		return v, locate(diag.Pos{Src: file}, err)
	})
}

func (ev *Evaluator) renderFile(file *diag.Source, o FileOptions) (value.Value, error) {
	src, err := o.source(file)
	if err != nil {
		return nil, err
	}
	var marks value.Marks
	if file.Secret {
		marks = value.Secret
	}
	if !ev.env.Profile.RendersFilesWithoutTags && src.start.Line == 0 && !src.options.HasTags(src.text) {
		ev.note(marks)
		return value.String(src.text).Marked(marks), nil
	}
	r := ev.newRenderer(src.origin)
	r.load, r.readsBack, r.unknown = o.Load, o.ConvertData, o.Unknown
	return r.renderSource(&src, marks)
}
