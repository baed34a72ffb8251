package syntax

import "muster/internal/base/value"

const (
	// MaxNesting is how deeply brackets and blocks may nest.
	MaxNesting = 200
	// MaxChain is how many operators, filters and attributes may follow one another.
	MaxChain = 2000
)

// Parse reads a template. Its error is an *Error.
func Parse(src string, o Options) (t *Template, err error) {
	defer catch(&err)
	l := newLexer(src, o)
	l.lexTemplate()
	p := &parser{tokens: l.tokens}
	body, _ := p.body("")
	return &Template{Body: body, Blocks: p.blocks}, nil
}

// ParseExpression reads an expression that has no delimiters around it. Its error is an *Error.
func ParseExpression(src string, o Options) (expr Node, err error) {
	defer catch(&err)
	l := newLexer(src, o)
	l.lexTag(variableEnd, func() bool { return false })
	l.emit(endOfInput, "")
	p := &parser{tokens: l.tokens}
	expr = p.tuple(p.expression)
	if p.peek().kind != endOfInput {
		fail(p.peek().Pos, "chunk after expression")
	}
	return expr, nil
}

func catch(err *error) {
	switch problem := recover().(type) {
	case nil:
	case *Error:
		*err = problem
	default:
		panic(problem)
	}
}

type parser struct {
	// tokens always keeps its last one, the end of the input.
	tokens         []token
	blocks         map[string]*Block
	nesting, chain int
	inLoop         bool
}

func (p *parser) peek() *token { return &p.tokens[0] }

func (p *parser) second() *token { return &p.tokens[min(1, len(p.tokens)-1)] }

func (p *parser) next() *token {
	t := p.peek()
	if len(p.tokens) > 1 {
		p.tokens = p.tokens[1:]
	}
	return t
}

// is reports whether the token is one of the given operators or words.
func (t *token) is(texts ...string) bool {
	for _, text := range texts {
		if t.text == text && (t.kind == operator || t.kind == name) {
			return true
		}
	}
	return false
}

func (t *token) describe() string {
	switch t.kind {
	case endOfInput:
		return "end of template"
	case variableEnd:
		return "end of print statement"
	case blockEnd:
		return "end of statement block"
	case stringLiteral:
		return "string"
	case numberLiteral:
		if _, ok := t.number.(value.Float); ok {
			return "float"
		}
		return "integer"
	default:
		return t.text
	}
}

func (p *parser) accept(text string) bool {
	found := p.peek().is(text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expected(what string) {
	t := p.peek()
	if t.kind == endOfInput {
		fail(t.Pos, "unexpected end of template, expected '%s'.", what)
	}
	fail(t.Pos, "expected token '%s', got '%s'", what, t.describe())
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.expected(text)
	}
}

func (p *parser) expectEnd(k kind) {
	if p.peek().kind != k {
		p.expected((&token{kind: k}).describe())
	}
	p.next()
}

func (p *parser) name() string {
	if p.peek().kind != name {
		p.expected("name")
	}
	return p.next().text
}

// nest counts a level of recursion, until the function that it returns is called.
func (p *parser) nest() func() {
	if p.nesting++; p.nesting > MaxNesting {
		fail(p.peek().Pos, "brackets and blocks nest more than %d deep", MaxNesting)
	}
	chain := p.chain
	return func() { p.nesting, p.chain = p.nesting-1, chain }
}

// link takes the token that makes the tree one level deeper without recursion in the parser.
func (p *parser) link() *token {
	if p.chain++; p.chain > MaxChain {
		fail(p.peek().Pos, "more than %d operations follow one another", MaxChain)
	}
	return p.next()
}

// commas parses items up to the closing bracket.
func (p *parser) commas(closing string, item func()) {
	for !p.accept(closing) {
		if item(); !p.peek().is(closing) {
			p.expect(",")
		}
	}
}
