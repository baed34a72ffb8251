package syntax

import (
	"slices"
	"strings"

	"muster/internal/base/value"
)

// body parses up to one of the end tags, and returns that tag's name with its closing delimiter still unread.
func (p *parser) body(opener string, ends ...string) (nodes []Node, end string) {
	defer p.nest()()
	start := p.peek().Pos
	for chain := p.chain; ; p.chain = chain {
		switch t := p.next(); t.kind {
		case text:
			nodes = append(nodes, &Text{t.Pos, value.String(t.text)})
		case variableStart:
			if p.peek().kind == variableEnd {
				fail(t.Pos, "Expected an expression, got 'end of print statement'")
			}
			nodes = append(nodes, &Print{t.Pos, p.tuple(p.expression)})
			p.expectEnd(variableEnd)
		case blockStart:
			if p.peek().is(ends...) {
				return nodes, p.next().text
			}
			nodes = append(nodes, p.statement(opener, ends))
			p.expectEnd(blockEnd)
		default:
			if opener != "" {
				fail(start, "Unexpected end of template.%s", awaited(opener, ends))
			}
			return nodes, ""
		}
	}
}

func awaited(opener string, ends []string) string {
	if opener == "" {
		return ""
	}
	return " Jinja was looking for the following tags: '" + strings.Join(ends, "' or '") +
		"'. The innermost block that needs to be closed is '" + opener + "'."
}

// section closes the current tag and parses the body that follows it.
func (p *parser) section(opener string, ends ...string) ([]Node, string) {
	p.accept(":")
	p.expectEnd(blockEnd)
	return p.body(opener, ends...)
}

// enclosed parses a section that runs to the opener's own end tag.
func (p *parser) enclosed(opener string) []Node {
	nodes, _ := p.section(opener, "end"+opener)
	return nodes
}

// detached parses a section that break and continue cannot leave.
func (p *parser) detached(opener string) []Node {
	defer func(inLoop bool) { p.inLoop = inLoop }(p.inLoop)
	p.inLoop = false
	return p.enclosed(opener)
}

func (p *parser) statement(opener string, ends []string) Node {
	t := p.next()
	if t.kind != name {
		fail(t.Pos, "tag name expected")
	}
	switch t.text {
	case "if":
		return p.ifTag(t.Pos)
	case "for":
		return p.forTag(t.Pos)
	case "break", "continue":
		if !p.inLoop {
			fail(t.Pos, "'%s' outside loop", t.text)
		}
		return &Jump{t.Pos, t.text == "break"}
	case "set":
		return p.setTag(t.Pos)
	case "do":
		return &Do{t.Pos, p.tuple(p.expression)}
	case "print":
		return &Print{t.Pos, p.expression()}
	case "with":
		return p.withTag(t.Pos)
	case "autoescape":
		return &Autoescape{t.Pos, p.expression(), p.enclosed("autoescape")}
	case "filter":
		captured := &Captured{Pos: t.Pos}
		return &Print{t.Pos, p.blockFilters("filter", captured, p.filter(captured))}
	case "macro":
		macro := &Macro{Pos: t.Pos, Name: p.name()}
		p.expect("(")
		p.parameters(macro)
		return p.macroBody("macro", macro)
	case "call":
		return p.callTag(t.Pos)
	case "include":
		return p.includeTag(t.Pos)
	case "import":
		node := &Import{Pos: t.Pos, Template: p.expression()}
		p.expect("as")
		node.As, node.WithContext = p.name(), p.context(false)
		return node
	case "from":
		return p.fromTag(t.Pos)
	case "extends":
		return &Extends{t.Pos, p.expression()}
	case "block":
		return p.blockTag(t.Pos)
	}
	fail(t.Pos, "Encountered unknown tag '%s'.%s", t.text, awaited(opener, ends))
	return nil
}

func (p *parser) ifTag(pos Pos) Node {
	node := &If{Pos: pos, Test: p.tuple(p.or)}
	var end string
	switch node.Then, end = p.section("if", "elif", "else", "endif"); end {
	case "elif":
		if p.chain++; p.chain > MaxChain {
			fail(pos, "an if has more than %d branches", MaxChain)
		}
		node.Else = []Node{p.ifTag(p.peek().Pos)}
	case "else":
		node.Else = p.enclosed("if")
	}
	return node
}

func (p *parser) target() Node {
	target := p.tuple(p.primary)
	Walk(func(part Node) {
		if list, ok := part.(*List); ok && list.Tuple {
			return
		}
		if _, ok := part.(*Name); !ok {
			fail(part.Position(), "can't assign to anything but a name")
		}
	}, target)
	return target
}

func (p *parser) forTag(pos Pos) Node {
	node := &For{Pos: pos, Target: p.target()}
	p.expect("in")
	node.Over = p.tuple(p.or)
	if p.accept("if") {
		node.Test = p.expression()
	}
	node.Recursive = p.accept("recursive")
	var end string
	inLoop := p.inLoop
	p.inLoop = true
	node.Body, end = p.section("for", "endfor", "else")
	if p.inLoop = inLoop; end == "else" {
		node.Else = p.enclosed("for")
	}
	node.Counted = node.Recursive || slices.ContainsFunc(node.Body, namesLoop)
	return node
}

// namesLoop reports whether a node mentions `loop`. What is in a block does not count, but a scoped block itself does.
func namesLoop(node Node) bool {
	switch n := node.(type) {
	case *Name:
		return n.Name == "loop"
	case *Block:
		return n.Scoped
	}
	return slices.ContainsFunc(children(node), namesLoop)
}

func (p *parser) setTag(pos Pos) Node {
	node := &Set{Pos: pos}
	if p.second().is(".") {
		namespace := &Name{p.peek().Pos, p.name()}
		p.next()
		node.Target = &Attr{Pos: namespace.Pos, Of: namespace, Name: p.name()}
	} else {
		node.Target = p.target()
	}
	if p.accept("=") {
		node.Value = p.tuple(p.expression)
	} else {
		captured := &Captured{Pos: pos}
		node.Value = p.blockFilters("set", captured, captured)
	}
	return node
}

// blockFilters parses the filters that follow expr, and then the body that they apply to.
func (p *parser) blockFilters(opener string, captured *Captured, expr Node) Node {
	for p.peek().is("|") {
		p.link()
		expr = p.filter(expr)
	}
	captured.Body = p.detached(opener)
	return expr
}

func (p *parser) withTag(pos Pos) Node {
	node := &With{Pos: pos}
	for p.peek().kind != blockEnd {
		if node.Targets != nil {
			p.expect(",")
		}
		node.Targets = append(node.Targets, p.target())
		p.expect("=")
		node.Values = append(node.Values, p.expression())
	}
	node.Body = p.enclosed("with")
	return node
}

func (p *parser) parameters(macro *Macro) {
	p.commas(")", func() {
		macro.Params = append(macro.Params, p.name())
		var fallback Node
		if p.accept("=") {
			fallback = p.expression()
		} else if count := len(macro.Defaults); count > 0 && macro.Defaults[count-1] != nil {
			fail(p.peek().Pos, "non-default argument follows default argument")
		}
		macro.Defaults = append(macro.Defaults, fallback)
	})
}

func (p *parser) macroBody(opener string, macro *Macro) *Macro {
	macro.Body = p.detached(opener)
	Walk(func(node Node) {
		if n, ok := node.(*Name); ok && !slices.Contains(macro.Params, n.Name) {
			macro.Varargs = macro.Varargs || n.Name == "varargs"
			macro.Kwargs = macro.Kwargs || n.Name == "kwargs"
			macro.Caller = macro.Caller || n.Name == "caller"
		}
	}, macro.Body...)
	return macro
}

func (p *parser) callTag(pos Pos) Node {
	caller := &Macro{Pos: pos, Name: "caller"}
	if p.accept("(") {
		p.parameters(caller)
	}
	call, ok := p.expression().(*Call)
	if !ok {
		fail(pos, "expected call")
	}
	return &CallBlock{pos, call, p.macroBody("call", caller)}
}

func (p *parser) atContext() bool { return p.peek().is("with", "without") && p.second().is("context") }

// context reads an optional `with context` or `without context`.
func (p *parser) context(fallback bool) bool {
	if !p.atContext() {
		return fallback
	}
	with := p.next().is("with")
	p.next()
	return with
}

func (p *parser) includeTag(pos Pos) Node {
	node := &Include{Pos: pos, Template: p.expression(), IgnoreMissing: p.accept("ignore")}
	if node.IgnoreMissing {
		p.expect("missing")
	}
	node.WithContext = p.context(true)
	return node
}

func (p *parser) fromTag(pos Pos) Node {
	node := &Import{Pos: pos, Template: p.expression()}
	p.expect("import")
	for more := true; more && !p.atContext(); more = p.accept(",") {
		imported := p.name()
		if strings.HasPrefix(imported, "_") {
			fail(pos, "names starting with an underline can not be imported")
		}
		alias := imported
		if p.accept("as") {
			alias = p.name()
		}
		node.Names, node.Aliases = append(node.Names, imported), append(node.Aliases, alias)
	}
	node.WithContext = p.context(false)
	return node
}

func (p *parser) blockTag(pos Pos) Node {
	node := &Block{Pos: pos, Name: p.name(), Scoped: p.accept("scoped"), Required: p.accept("required")}
	if p.blocks[node.Name] != nil {
		fail(pos, "block '%s' defined twice", node.Name)
	}
	if p.blocks == nil {
		p.blocks = map[string]*Block{}
	}
	p.blocks[node.Name] = node
	node.Body = p.detached("block")
	p.accept(node.Name)
	return node
}
