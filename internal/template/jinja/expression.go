package jinja

import (
	"fmt"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/template/jinja/syntax"
)

// eval returns the value of an expression, which may be undefined or unknown.
func (f *frame) eval(node syntax.Node) (value.Value, error) {
	v, err := f.evalNode(node)
	if err == nil {
		return v, nil
	}
	if pending, ok := err.(*py.Pending); ok { //nolint:errorlint // only an operand of this very node is meant
		return pending.Unknown, nil
	}
	return nil, locate(f.at(node.Position()), err)
}

func (f *frame) evalNode(node syntax.Node) (value.Value, error) {
	switch n := node.(type) {
	case *syntax.Const:
		if f.rendersLiterals {
			return f.embedded(n), nil
		}
		return n.Value, nil
	case *syntax.Name:
		return f.lookUp(n), nil
	case *syntax.Attr:
		return f.attr(n)
	case *syntax.Item:
		return f.subscript(n)
	case *syntax.Filter:
		return f.filter(n)
	case *syntax.Test:
		return f.test(n)
	case *syntax.Call:
		return f.invoke(n, nil)
	case *syntax.Compare:
		return f.compare(n)
	case *syntax.Binary:
		if n.Op == "and" || n.Op == "or" {
			return f.logic(n)
		}
		return f.arithmetic(n)
	case *syntax.Unary:
		return f.unary(n)
	case *syntax.Choice:
		return f.choice(n)
	case *syntax.Concat:
		return f.concat(n)
	case *syntax.Slice:
		return f.slice(n)
	case *syntax.List:
		items, err := f.evalAll(n.Items)
		list := value.NewList(items...)
		list.Tuple = n.Tuple
		return list, err
	case *syntax.Dict:
		return f.dict(n)
	case *syntax.Captured:
		v, err := f.inner().capture(n.Body)
		return f.settle(v, err)
	}
	panic(fmt.Sprintf("jinja: %T is not an expression", node))
}

// embedded renders a string literal that is itself a template, where Ansible allows one.
func (f *frame) embedded(n *syntax.Const) value.Value {
	if text, ok := value.AsString(n.Value); ok && IsTemplate(text) {
		return f.view(value.Written(text, f.at(n.Pos)), 0)
	}
	return n.Value
}

// operand evaluates an expression whose value is needed at once.
func (f *frame) operand(node syntax.Node) (value.Value, error) {
	v, err := f.eval(node)
	if err != nil {
		return nil, err
	}
	return f.needed(node, v)
}

func (f *frame) needed(node syntax.Node, v value.Value) (value.Value, error) {
	if isNoElse(v) {
		return value.String(""), nil
	}
	if undefined, ok := v.(*value.Undefined); ok {
		return nil, locate(f.at(node.Position()), undefined.Err)
	}
	return v, py.Need(v)
}

func (f *frame) operands(left, right syntax.Node) (a, b value.Value, err error) {
	if a, err = f.operand(left); err == nil {
		b, err = f.operand(right)
	}
	return a, b, err
}

func (f *frame) evalAll(nodes []syntax.Node) ([]value.Value, error) {
	values := make([]value.Value, len(nodes))
	for i, node := range nodes {
		var err error
		if values[i], err = f.eval(node); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (f *frame) attr(n *syntax.Attr) (value.Value, error) {
	owner, err := f.eval(n.Of)
	if err != nil {
		return nil, err
	}
	if v, ok := f.env.pythonAttr(owner, n.Name); ok {
		return v, nil
	}
	if unknown, ok := owner.(value.Unknown); ok && unknown.Part != nil {
		return f.partMethod(unknown, n.Name), nil
	}
	return f.item(owner, n.Key, f.at(n.Pos)), nil
}

func (f *frame) subscript(n *syntax.Item) (value.Value, error) {
	owner, err := f.eval(n.Of)
	if err != nil {
		return nil, err
	}
	key, err := f.eval(n.Key)
	if err != nil {
		return nil, err
	}
	return f.item(owner, key, f.at(n.Pos)), nil
}

func (f *frame) slice(n *syntax.Slice) (value.Value, error) {
	sequence, err := f.eval(n.Of)
	if err != nil || py.Need(sequence) != nil {
		return dropPart(sequence), err
	}
	bounds := [...]value.Value{value.None, value.None, value.None}
	for i, bound := range [...]syntax.Node{n.Start, n.Stop, n.Step} {
		if bound == nil {
			continue
		}
		if bounds[i], err = f.operand(bound); err != nil {
			return nil, err
		}
	}
	return py.Slice(sequence, bounds[0], bounds[1], bounds[2])
}

func (f *frame) dict(n *syntax.Dict) (value.Value, error) {
	keys, err := f.evalAll(n.Keys)
	if err != nil {
		return nil, err
	}
	items, err := f.evalAll(n.Values)
	if err != nil {
		return nil, err
	}
	return dictOf(keys, items)
}

func dictOf(keys, items []value.Value) (value.Value, error) {
	dict := value.NewDictSize(len(keys))
	for i, key := range keys {
		if err := py.Need(key); err != nil {
			return nil, err
		}
		if err := py.CheckKey(key); err != nil {
			return nil, err
		}
		dict.SetKey(key, items[i])
	}
	return dict, nil
}

func (f *frame) unary(n *syntax.Unary) (value.Value, error) {
	v, err := f.operand(n.Of)
	if err != nil {
		return nil, err
	}
	if n.Op == "not" {
		return value.Bool(!value.Truthy(v)), nil
	}
	return py.Unary(n.Op, v)
}

func (f *frame) arithmetic(n *syntax.Binary) (value.Value, error) {
	if n.Op == "+" {
		return f.sum(n)
	}
	a, b, err := f.operands(n.Left, n.Right)
	if err != nil {
		return nil, err
	}
	if _, formats := a.(value.Str); formats && n.Op == "%" {
		v, err := f.computed(a, Args{Pos: []value.Value{b}}, func() (value.Value, error) { return py.Binary(n.Op, a, b) })
		return f.secretWhereQuoted(v, a, b), err
	}
	return py.Binary(n.Op, a, b)
}

func (f *frame) sum(n *syntax.Binary) (value.Value, error) {
	a, err := f.operand(n.Left)
	if err != nil && !isUnknown(a) {
		return nil, err
	}
	b, err := f.operand(n.Right)
	switch {
	case isUnknown(b) || isUnknown(a) && err == nil:
		return f.partlyJoined(a, b), nil
	case isUnknown(a):
		return dropPart(a), nil
	case err != nil:
		return nil, err
	}
	return py.Binary(n.Op, a, b)
}

func (f *frame) logic(n *syntax.Binary) (value.Value, error) {
	decisive := value.Bool(n.Op == "or")
	left, err := f.operand(n.Left)
	if isUnknown(left) {
		// Whatever the left side turns out to be, the right one may settle the matter.
		if right, err := f.eval(n.Right); err == nil && right == value.Value(decisive) {
			return right, nil
		}
		if n.Op == "or" && hasPart(left) {
			return left, nil
		}
		return dropPart(left), nil
	}
	if err != nil || value.Truthy(left) == bool(decisive) {
		return left, err
	}
	return f.eval(n.Right)
}

func (f *frame) compare(n *syntax.Compare) (value.Value, error) {
	left, err := f.eval(n.Operands[0])
	if err != nil {
		return nil, err
	}
	// An empty list is searched without a look at what is sought.
	if _, undefined := left.(*value.Undefined); undefined && len(n.Ops) == 1 && (n.Ops[0] == "in" || n.Ops[0] == "not in") {
		right, _ := f.eval(n.Operands[1])
		if list, ok := right.(*value.List); ok && list.Len() == 0 {
			return value.Bool(n.Ops[0] == "not in"), nil
		}
	}
	if left, err = f.needed(n.Operands[0], left); err != nil {
		return f.unlessSettled(n, left, err)
	}
	for i, op := range n.Ops {
		right, err := f.operand(n.Operands[i+1])
		if err != nil {
			return f.unlessSettled(n, left, err)
		}
		holds, err := py.Compare(op, left, right)
		if obstacle := comparisonObstacle(op, left, right, holds); obstacle != nil {
			return nil, py.Need(obstacle)
		}
		if err != nil || !holds {
			return value.Bool(false), err
		}
		left = right
	}
	return value.Bool(true), nil
}

// comparisonObstacle returns an undefined or unknown element that the answer depended on.
func comparisonObstacle(op string, left, right value.Value, holds bool) value.Value {
	var found survey
	_, inDict := right.(*value.Dict)
	switch membership := op == "in" || op == "not in"; {
	case membership && (inDict || holds == (op == "in")):
	case membership && !isContainer(left):
		found.add(right, 1)
	case isContainer(left) && isContainer(right):
		found.add(left, value.MaxDepth)
		found.add(right, value.MaxDepth)
	}
	return found.obstacle
}

func (f *frame) choice(n *syntax.Choice) (value.Value, error) {
	test, err := f.operand(n.Test)
	switch {
	case err != nil:
		return nil, err
	case value.Truthy(test):
		return f.eval(n.Then)
	case n.Else == nil:
		return &value.Undefined{Err: errNoElse}, nil
	}
	return f.eval(n.Else)
}

func (f *frame) concat(n *syntax.Concat) (value.Value, error) {
	parts := make([]string, len(n.Parts))
	var marks value.Marks
	var secrets []value.Span
	length := 0
	for i, part := range n.Parts {
		v, err := f.operand(part)
		if err != nil {
			return nil, err
		}
		s, err := f.text(v)
		if err != nil {
			return nil, err
		}
		parts[i], marks = s.S, marks|s.Marks
		secrets, length = py.AppendSecrets(secrets, s, length), length+len(s.S)
	}
	joined, err := py.Join(parts, "")
	if s, ok := f.spread(joined, marks).(value.Str); ok && err == nil {
		return py.SecretIn(s, secrets), nil
	}
	return nil, err
}

// settle decides when a failed filter, test, call or block fails the template: at once, or where its value is used.
func (r *renderer) settle(v value.Value, err error) (value.Value, error) {
	if err == nil {
		return v, nil
	}
	if v = deferred(err); r.fatal != nil || r.env.Profile.EagerErrors && !isUnknown(v) {
		return nil, err
	}
	return v, nil
}

// failure gives the error of a plugin or function its context. One that a value passed on is left as it is.
func (r *run) failure(pos diag.Pos, context string, err error) error {
	if _, unknown := AsUnknown(err); unknown || IsUndefined(err) || diag.PosOf(err).IsValid() {
		return locate(pos, err)
	}
	return diag.Errorf(pos, "%s: %w", context, err)
}
