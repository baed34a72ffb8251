// Package jmespath evaluates JMESPath queries as the Python library behind json_query does.
package jmespath

import "muster/internal/base/value"

const (
	maxTokens = 10000

	// Tokens that bind less tightly than this end a projection.
	projectionStop = 10
	starPower      = 20
)

// Search applies a query to data.
func Search(query string, data value.Value) (result value.Value, err error) {
	tokens, err := tokenize(query)
	if err != nil {
		return nil, err
	} else if len(tokens) > maxTokens {
		return nil, syntaxError(0, "more than %d tokens", maxTokens)
	}
	p := &parser{tokens: tokens}
	root := p.expression(0)
	if p.expect(end); p.err != nil {
		return nil, p.err
	}
	result, err = root(data)
	if _, ok := result.(reference); ok {
		return nil, syntaxError(0, "an expression reference outside a function")
	}
	return result, err
}

// After its first error a parser sees only the end of the expression, so that every loop stops.
type parser struct {
	tokens []token
	err    error
}

func power(kind string) int {
	switch kind {
	case "|":
		return 1
	case "||":
		return 2
	case "&&":
		return 3
	case "==", "!=", "<", "<=", ">", ">=":
		return 5
	case "[]":
		return 9
	case "*":
		return starPower
	case "[?":
		return 21
	case ".":
		return 40
	case "!":
		return 45
	case "{":
		return 50
	case "[":
		return 55
	case "(":
		return 60
	}
	return 0
}

func (p *parser) peek() string { return p.tokens[0].kind }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != end {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) accept(kind string) bool {
	if p.peek() != kind {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(kind string) {
	if !p.accept(kind) {
		p.unexpected(p.next())
	}
}

func (p *parser) unexpected(t token) node {
	if p.err == nil {
		p.err, p.tokens = syntaxError(t.column, "unexpected %s", t.kind), []token{{kind: end}}
	}
	return identity
}

func (p *parser) expression(atLeast int) node {
	left := p.prefix(p.next())
	for power(p.peek()) > atLeast {
		left = p.infix(left, p.next())
	}
	return left
}

func (p *parser) prefix(t token) node {
	switch t.kind {
	case literal:
		return constant(t.value)
	case name, quotedName:
		if t.kind == name && p.accept("(") {
			return p.call(t.text)
		}
		return field(t.text)
	case "@":
		return identity
	case "*":
		return project(dictValues, p.projected(starPower))
	case "[]", "[?":
		return p.infix(identity, t)
	case "[":
		if p.peek() == number || p.peek() == ":" || p.peek() == "*" && p.tokens[1].kind == "]" {
			return p.infix(identity, t)
		}
		return selectList(p.list("]"))
	case "{":
		return p.dict()
	case "(":
		defer p.expect(")")
		return p.expression(0)
	case "!":
		return pipe(p.expression(power("!")), negate)
	case "&":
		return constant(reference{p.expression(0)})
	}
	return p.unexpected(t)
}

func (p *parser) infix(left node, t token) node {
	switch t.kind {
	case ".":
		if p.accept("*") {
			return project(pipe(left, dictValues), p.projected(power(".")))
		}
		return pipe(left, p.afterDot(power(".")))
	case "|":
		return pipe(left, p.expression(power("|")))
	case "||", "&&":
		return shortCircuit(left, p.expression(power(t.kind)), t.kind == "||")
	case "==", "!=", "<", "<=", ">", ">=":
		return comparison(t.kind, left, p.expression(power(t.kind)))
	case "[]":
		return project(pipe(left, flatten), p.projected(power("[]")))
	case "[?":
		condition := p.expression(0)
		p.expect("]")
		return project(pipe(left, keep(condition)), p.projected(power("[?")))
	case "[":
		return p.bracket(left)
	}
	return p.unexpected(t)
}

func (p *parser) bracket(left node) node {
	if p.accept("*") {
		p.expect("]")
		return project(left, p.projected(starPower))
	}
	var bounds [3]value.Value
	colons := 0
	for {
		if p.peek() == number {
			bounds[colons] = p.next().value
		}
		if colons == 2 || !p.accept(":") {
			break
		}
		colons++
	}
	if colons == 0 && bounds[0] == nil {
		return p.unexpected(p.next())
	}
	if p.expect("]"); colons == 0 {
		return pipe(left, index(int(bounds[0].(value.Int))))
	}
	return project(pipe(left, slice(bounds)), p.projected(starPower))
}

// projected parses what a projection applies to each item.
func (p *parser) projected(atLeast int) node {
	switch {
	case power(p.peek()) < projectionStop:
		return identity
	case p.peek() == "[" || p.peek() == "[?":
		return p.expression(atLeast)
	}
	p.expect(".")
	return p.afterDot(atLeast)
}

func (p *parser) afterDot(atLeast int) node {
	switch {
	case p.peek() == name || p.peek() == quotedName || p.peek() == "*":
		return p.expression(atLeast)
	case p.accept("["):
		return selectList(p.list("]"))
	}
	p.expect("{")
	return p.dict()
}

func (p *parser) list(closing string) []node {
	items := []node{p.expression(0)}
	for p.accept(",") {
		items = append(items, p.expression(0))
	}
	p.expect(closing)
	return items
}

func (p *parser) dict() node {
	var keys []string
	var values []node
	for more := true; more; more = p.accept(",") {
		key := p.next()
		if key.kind != name && key.kind != quotedName {
			return p.unexpected(key)
		}
		p.expect(":")
		keys, values = append(keys, key.text), append(values, p.expression(0))
	}
	p.expect("}")
	return selectDict(keys, values)
}

func (p *parser) call(function string) node {
	if p.accept(")") {
		return call(function, nil)
	}
	return call(function, p.list(")"))
}
