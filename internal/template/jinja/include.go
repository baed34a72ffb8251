package jinja

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/template/jinja/syntax"
)

// loaded is a file that a template names.
type loaded struct {
	tree *syntax.Template
	origin
}

// open loads the template that an expression names, or the first that exists of a list of them.
func (f *frame) open(node syntax.Node) (*loaded, error) {
	v, err := f.operand(node)
	if err != nil {
		return nil, err
	}
	names, ok := v.(*value.List)
	if !ok {
		names = value.NewList(v)
	}
	err = fmt.Errorf("cannot load the template %s: %w", value.Repr(v), fs.ErrNotExist)
	for i := 0; i < names.Len() && f.load != nil && errors.Is(err, fs.ErrNotExist); i++ {
		if isUnknown(names.At(i)) {
			return nil, py.Need(names.At(i))
		}
		name, ok := value.AsString(names.At(i))
		if !ok {
			continue
		}
		file, problem := f.load(name)
		if err = problem; err != nil {
			continue
		}
		options := f.options
		options.PlainBackslashes = false
		src := fileSource(file, options)
		tree, err := f.env.parse(&src)
		return &loaded{tree, src.origin}, err
	}
	return nil, err
}

// enter returns the top frame of another file, which sees this frame's names only with context.
func (f *frame) enter(other *loaded, withContext bool) *frame {
	top := &frame{file: &file{renderer: f.renderer, origin: other.origin, isolated: f.isolated || !withContext}}
	if withContext {
		top.outer = f
	}
	return top
}

func (f *frame) runFile(other *loaded, out *output) error {
	if err := f.descend(f.at(syntax.Pos{Line: 1})); err != nil {
		return err
	}
	defer f.ascend()
	if other.start.Src.Secret {
		f.secret = value.Secret
	}
	return f.runTemplate(other.tree, out)
}

func (f *frame) runInclude(n *syntax.Include, out *output) error {
	other, err := f.open(n.Template)
	if n.IgnoreMissing && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return f.enter(other, n.WithContext).runFile(other, out)
}

// module is an imported file.
type module struct{ top *frame }

func (module) TypeName() string { return "TemplateModule" }

func (m module) Attr(name string) (value.Value, bool) {
	if strings.HasPrefix(name, "_") {
		return nil, false
	}
	return m.top.names.get(name)
}

func (f *frame) runImport(n *syntax.Import) error {
	other, err := f.open(n.Template)
	if err != nil {
		return err
	}
	imported := module{f.enter(other, n.WithContext)}
	if err := imported.top.runFile(other, &output{muted: true}); err != nil {
		return err
	}
	if n.As != "" {
		f.names.set(n.As, imported)
	}
	for i, name := range n.Names {
		v, ok := imported.Attr(name)
		if !ok {
			v = &value.Undefined{Err: Undefined("the template '%s' does not export the requested name '%s'", other.start.Path(), name)}
		}
		f.names.set(n.Aliases[i], v)
	}
	return nil
}

// family is a template with those that it extends. It is also the `self` variable.
type family struct {
	// blocks lists the versions of each block, the youngest first.
	blocks map[string][]block
	// top is the top frame of the oldest template so far, which sees the names of the younger ones.
	top    *frame
	parent *loaded
}

type block struct {
	node *syntax.Block
	file *file
}

func (f *frame) joinFamily() *family {
	if f.family == nil {
		f.family = &family{blocks: map[string][]block{}, top: f}
	}
	return f.family
}

// runTemplate runs a template in its top frame, and then the one that it extends.
func (f *frame) runTemplate(tree *syntax.Template, out *output) error {
	for name, node := range tree.Blocks {
		blocks := f.joinFamily().blocks
		blocks[name] = append(blocks[name], block{node, f.file})
	}
	muted := out.muted
	if err := f.runAll(tree.Body, out); err != nil || f.family == nil || f.family.parent == nil {
		return err
	}
	parent := f.family.parent
	top := f.enter(parent, true)
	top.family, f.family.top, f.family.parent, out.muted = f.family, top, nil, muted
	return top.runFile(parent, out)
}

func (f *frame) runExtends(n *syntax.Extends, out *output) (err error) {
	if f.joinFamily().parent != nil {
		return errors.New("extended multiple times")
	}
	f.family.parent, err = f.open(n.Template)
	out.muted = true
	return err
}

func (f *frame) runBlock(n *syntax.Block, out *output) error {
	if out.muted {
		return nil
	}
	versions, outer := f.family.blocks[n.Name], f.family.top
	if versions[0].node.Required {
		return fmt.Errorf("Required block '%s' not found", n.Name)
	}
	if n.Scoped {
		outer = f
	}
	return runVersion(versions, outer, out)
}

// runVersion runs the first of a block's versions, for which super() is the next.
func runVersion(versions []block, outer *frame, out *output) error {
	f := &frame{file: versions[0].file, outer: outer}
	if err := f.descend(f.at(versions[0].node.Pos)); err != nil {
		return err
	}
	defer f.ascend()
	if len(versions) > 1 {
		f.names.set("super", blockFunction(versions[1:], outer))
	}
	return f.runAll(versions[0].node.Body, out)
}

func blockFunction(versions []block, outer *frame) value.Value {
	return py.Function(versions[0].node.Name, func(args Args) (value.Value, error) {
		var out output
		if err := errors.Join(args.Bind(), runVersion(versions, outer, &out)); err != nil {
			return nil, err
		}
		return outer.result(&out)
	})
}

func (*family) TypeName() string { return "TemplateReference" }

func (fam *family) Attr(name string) (value.Value, bool) {
	if fam.blocks[name] == nil {
		return nil, false
	}
	return blockFunction(fam.blocks[name], fam.top), true
}
