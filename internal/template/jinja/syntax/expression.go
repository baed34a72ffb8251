package syntax

import (
	"slices"
	"strings"

	"muster/internal/base/value"
)

// tuple parses one item, or several between commas.
func (p *parser) tuple(item func() Node) Node {
	first := item()
	if !p.peek().is(",") {
		return first
	}
	list := &List{Pos: first.Position(), Items: []Node{first}, Tuple: true}
	for p.accept(",") {
		if t := p.peek(); t.kind == variableEnd || t.kind == blockEnd || t.kind == endOfInput || t.is(")", "in", "recursive", "=") {
			break
		}
		list.Items = append(list.Items, item())
	}
	return list
}

func (p *parser) expression() Node {
	defer p.nest()()
	expr := p.or()
	for p.peek().is("if") {
		choice := &Choice{Pos: p.link().Pos, Then: expr, Test: p.or()}
		if p.accept("else") {
			choice.Else = p.expression()
		}
		expr = choice
	}
	return expr
}

func (p *parser) binary(operand func() Node, ops ...string) Node {
	left := operand()
	for p.peek().is(ops...) {
		op := p.link()
		left = &Binary{Pos: op.Pos, Op: op.text, Left: left, Right: operand()}
	}
	return left
}

func (p *parser) or() Node      { return p.binary(p.and, "or") }
func (p *parser) and() Node     { return p.binary(p.not, "and") }
func (p *parser) sum() Node     { return p.binary(p.concat, "+", "-") }
func (p *parser) product() Node { return p.binary(p.power, "*", "/", "//", "%") }
func (p *parser) power() Node   { return p.binary(p.filtered, "**") }

func (p *parser) not() Node {
	if p.peek().is("not") {
		return &Unary{Pos: p.link().Pos, Op: "not", Of: p.not()}
	}
	return p.comparison()
}

func (p *parser) comparison() Node {
	first := p.sum()
	var ops []string
	var rest []Node
	for {
		switch {
		case p.peek().is("==", "!=", "<", "<=", ">", ">=", "in"):
			ops = append(ops, p.next().text)
		case p.peek().is("not") && p.second().is("in"):
			ops = append(ops, p.next().text+" "+p.next().text)
		case ops == nil:
			return first
		default:
			return &Compare{Pos: first.Position(), Ops: ops, Operands: slices.Insert(rest, 0, first)}
		}
		rest = append(rest, p.sum())
	}
}

func (p *parser) concat() Node {
	first := p.product()
	if !p.peek().is("~") {
		return first
	}
	parts := []Node{first}
	for p.accept("~") {
		parts = append(parts, p.product())
	}
	return &Concat{Pos: first.Position(), Parts: parts}
}

func (p *parser) filtered() Node {
	expr := p.signed()
	for {
		switch t := p.peek(); {
		case t.is("|"):
			p.link()
			expr = p.filter(expr)
		case t.is("is"):
			expr = p.test(expr)
		case t.is("("):
			expr = p.call(expr)
		default:
			return expr
		}
	}
}

func (p *parser) signed() Node {
	if p.peek().is("-", "+") {
		sign := p.link()
		return &Unary{Pos: sign.Pos, Op: sign.text, Of: p.signed()}
	}
	return p.postfix(p.primary())
}

func (p *parser) primary() Node {
	t := p.next()
	switch {
	case t.is("true", "True", "false", "False"):
		return &Const{t.Pos, value.Bool(t.is("true", "True"))}
	case t.is("none", "None"):
		return &Const{t.Pos, value.None}
	case t.kind == name:
		return &Name{t.Pos, t.text}
	case t.kind == numberLiteral:
		return &Const{t.Pos, t.number}
	case t.kind == stringLiteral:
		parts := []string{t.text}
		for p.peek().kind == stringLiteral {
			parts = append(parts, p.next().text)
		}
		return &Const{t.Pos, value.String(strings.Join(parts, ""))}
	case t.is("("):
		if p.accept(")") {
			return &List{Pos: t.Pos, Tuple: true}
		}
		inner := p.tuple(p.expression)
		p.expect(")")
		return inner
	case t.is("["):
		list := &List{Pos: t.Pos}
		p.commas("]", func() { list.Items = append(list.Items, p.expression()) })
		return list
	case t.is("{"):
		dict := &Dict{Pos: t.Pos}
		p.commas("}", func() {
			dict.Keys = append(dict.Keys, p.expression())
			p.expect(":")
			dict.Values = append(dict.Values, p.expression())
		})
		return dict
	}
	fail(t.Pos, "unexpected '%s'", t.describe())
	return nil
}

func (p *parser) postfix(expr Node) Node {
	for {
		switch t := p.peek(); {
		case t.is("."):
			p.link()
			expr = p.attribute(expr)
		case t.is("["):
			expr = p.subscript(expr)
		case t.is("("):
			expr = p.call(expr)
		default:
			return expr
		}
	}
}

func (p *parser) attribute(of Node) Node {
	t := p.next()
	if t.kind == name {
		return &Attr{Pos: t.Pos, Of: of, Name: t.text, Key: value.String(t.text)}
	}
	if _, ok := t.number.(value.Int); !ok {
		fail(t.Pos, "expected name or number")
	}
	return &Item{Pos: t.Pos, Of: of, Key: &Const{t.Pos, t.number}}
}

func (p *parser) subscript(of Node) Node {
	pos := p.link().Pos
	if p.accept("]") {
		return &Item{Pos: pos, Of: of, Key: &List{Pos: pos, Tuple: true}}
	}
	bound := func() Node {
		if p.peek().is(":", "]") {
			return nil
		}
		return p.tuple(p.expression)
	}
	first := bound()
	if !p.accept(":") {
		p.expect("]")
		return &Item{Pos: pos, Of: of, Key: first}
	}
	slice := &Slice{Pos: pos, Of: of, Start: first, Stop: bound()}
	if p.accept(":") {
		slice.Step = bound()
	}
	p.expect("]")
	return slice
}

func (p *parser) call(callee Node) *Call {
	p.link()
	return &Call{Pos: callee.Position(), Func: callee, Args: p.arguments()}
}

// arguments parses what follows the opening bracket of a call.
func (p *parser) arguments() (args Args) {
	p.commas(")", func() {
		t, valid := p.peek(), args.DoubleStar == nil
		switch {
		case p.accept("**"):
			args.DoubleStar = p.expression()
		case p.accept("*"):
			valid = valid && args.Star == nil
			args.Star = p.expression()
		case t.kind == name && p.second().is("="):
			if slices.Contains(args.Names, t.text) {
				fail(t.Pos, "keyword argument repeated: %s", t.text)
			}
			args.Names = append(args.Names, p.name())
			p.next()
			args.Named = append(args.Named, p.expression())
		default:
			valid = valid && args.Star == nil && args.Names == nil
			args.Positional = append(args.Positional, p.expression())
		}
		if !valid {
			fail(t.Pos, "invalid syntax for function call expression")
		}
	})
	return args
}

func (p *parser) dottedName() string {
	parts := []string{p.name()}
	for p.accept(".") {
		parts = append(parts, p.name())
	}
	return strings.Join(parts, ".")
}

func (p *parser) filter(of Node) Node {
	filter := &Filter{Pos: p.peek().Pos, Of: of, Name: p.dottedName()}
	if p.accept("(") {
		filter.Args = p.arguments()
	}
	return filter
}

func (p *parser) test(of Node) Node {
	p.link()
	negated := p.accept("not")
	test := &Test{Pos: p.peek().Pos, Of: of, Name: p.dottedName()}
	switch t := p.peek(); {
	case p.accept("("):
		test.Args = p.arguments()
	case t.is("is"):
		fail(t.Pos, "You cannot chain multiple tests with is")
	case t.is("else", "or", "and"):
	case t.kind == name || t.kind == stringLiteral || t.kind == numberLiteral || t.is("[", "{"):
		test.Args.Positional = []Node{p.postfix(p.primary())}
	}
	if negated {
		return &Unary{Pos: test.Pos, Op: "not", Of: test}
	}
	return test
}
