package jinja

import (
	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/template/jinja/builtin"
	"muster/internal/template/jinja/syntax"
)

// Kind is what a Reference names.
type Kind string

// The kinds of Reference. A TemplateName is the file of an include, import or extends.
const (
	VariableName Kind = "variable"
	FilterName   Kind = "filter"
	TestName     Kind = "test"
	LookupName   Kind = "lookup"
	TemplateName Kind = "template"
)

// Reference is the first mention of a name. Names that are computed when the template runs are not found.
type Reference struct {
	Kind Kind
	Name string
	Pos  diag.Pos
}

// Check reports a syntax error in a playbook string.
func Check(src value.Str) error {
	_, err := References(src)
	return err
}

// References lists what a playbook string names.
func References(s value.Str) ([]Reference, error) {
	if !IsTemplate(s.S) {
		return nil, nil
	}
	return sourceReferences(stringSource(s))
}

// FileReferences lists what a template file names.
func FileReferences(file *diag.Source, o FileOptions) ([]Reference, error) {
	return sourceReferences(o.source(file))
}

// ExpressionReferences lists what a condition or another expression without braces names.
func ExpressionReferences(s value.Str) ([]Reference, error) {
	tree, err := parseExpression(s, false)
	if err != nil && IsTemplate(s.S) {
		return References(s)
	}
	return collect(origin{start: s.Pos()}, tree), err
}

func sourceReferences(src source, err error) ([]Reference, error) {
	if err != nil {
		return nil, err
	}
	tree, err := src.parse()
	if err != nil {
		return nil, err
	}
	return collect(src.origin, tree.Body...), nil
}

type collector struct {
	origin
	found []Reference
	// known holds what has been listed, and the names that the template binds itself.
	known map[Reference]bool
}

func collect(o origin, nodes ...syntax.Node) []Reference {
	c := &collector{origin: o, known: map[Reference]bool{}}
	c.bind("omit", "lookup", "query", "q", "now", "undef", "lipsum", "self", "super")
	syntax.Walk(c.visit, nodes...)
	return c.found
}

func (c *collector) add(kind Kind, name string, node syntax.Node) {
	if key := (Reference{Kind: kind, Name: name}); !c.known[key] {
		c.known[key] = true
		c.found = append(c.found, Reference{kind, name, c.at(node.Position())})
	}
}

// addLiteral adds the name that is given by nodes[i], if that is a string.
func (c *collector) addLiteral(kind Kind, i int, nodes ...syntax.Node) {
	if i >= len(nodes) {
		return
	}
	if literal, ok := nodes[i].(*syntax.Const); ok {
		if name, ok := value.AsString(literal.Value); ok {
			c.add(kind, name, literal)
		}
	}
}

func (c *collector) bind(names ...string) {
	for _, name := range names {
		c.known[Reference{Kind: VariableName, Name: name}] = true
	}
}

// assign binds the targets after it has listed the variables in the values, which may have the same names.
func (c *collector) assign(values []syntax.Node, targets ...syntax.Node) {
	for _, node := range values {
		syntax.Walk(func(node syntax.Node) {
			if _, isSet := node.(*syntax.Set); !isSet {
				c.visit(node)
			}
		}, node)
	}
	syntax.Walk(func(node syntax.Node) {
		if name, ok := node.(*syntax.Name); ok {
			c.bind(name.Name)
		}
	}, targets...)
}

func (c *collector) visit(node syntax.Node) {
	switch n := node.(type) {
	case *syntax.Name:
		if builtin.Global(n.Name) == nil {
			c.add(VariableName, n.Name, n)
		}
	case *syntax.Filter:
		c.visitFilter(n)
	case *syntax.Test:
		c.add(TestName, n.Name, n)
	case *syntax.Call:
		if isLookup(n) {
			c.addLiteral(LookupName, 0, n.Args.Positional...)
		}
	case *syntax.Set:
		c.assign([]syntax.Node{n.Value}, n.Target)
	case *syntax.With:
		c.assign(n.Values, n.Targets...)
	case *syntax.For:
		c.assign([]syntax.Node{n.Over}, n.Target)
		c.bind("loop")
	case *syntax.Macro:
		c.bind(n.Name, "varargs", "kwargs", "caller")
		c.bind(n.Params...)
	case *syntax.Import:
		c.addLiteral(TemplateName, 0, n.Template)
		c.bind(n.As)
		c.bind(n.Aliases...)
	case *syntax.Include:
		c.addLiteral(TemplateName, 0, n.Template)
	case *syntax.Extends:
		c.addLiteral(TemplateName, 0, n.Template)
	}
}

func (c *collector) visitFilter(n *syntax.Filter) {
	c.add(FilterName, n.Name, n)
	switch fqcn.Short(n.Name) {
	case "map":
		c.addLiteral(FilterName, 0, n.Args.Positional...)
	case "select", "reject":
		c.addLiteral(TestName, 0, n.Args.Positional...)
	case "selectattr", "rejectattr":
		c.addLiteral(TestName, 1, n.Args.Positional...)
	}
}
