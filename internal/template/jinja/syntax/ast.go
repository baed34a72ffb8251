// Package syntax parses Jinja templates and expressions. Trees are never changed, so goroutines share them.
package syntax

import "muster/internal/base/value"

// Pos is a place in a template. Lines and columns count from 1.
type Pos struct{ Line, Col int32 }

// Position makes every node that embeds a Pos a Node.
func (p Pos) Position() Pos { return p }

// Error is a syntax error.
type Error struct {
	Pos
	Msg string
}

func (e *Error) Error() string { return e.Msg }

// Node is an expression or a statement.
type Node interface{ Position() Pos }

// Template is a parsed template.
type Template struct {
	Body   []Node
	Blocks map[string]*Block
}

// Expressions.
type (
	Const struct {
		Pos
		Value value.Value
	}
	Name struct {
		Pos
		Name string
	}
	List struct {
		Pos
		Items []Node
		Tuple bool
	}
	Dict struct {
		Pos
		Keys, Values []Node
	}
	// Attr is Of.Name; Key holds Name as a value.
	Attr struct {
		Pos
		Of   Node
		Name string
		Key  value.Value
	}
	Item struct {
		Pos
		Of, Key Node
	}
	// Slice has nil for each bound that is left out.
	Slice struct {
		Pos
		Of, Start, Stop, Step Node
	}
	// Unary is "-", "+" or "not".
	Unary struct {
		Pos
		Op string
		Of Node
	}
	// Binary is arithmetic, "and" or "or".
	Binary struct {
		Pos
		Op          string
		Left, Right Node
	}
	Concat struct {
		Pos
		Parts []Node
	}
	// Compare is a chain such as a < b <= c, with one more operand than operators.
	Compare struct {
		Pos
		Ops      []string
		Operands []Node
	}
	// Choice is `Then if Test else Else`; Else may be nil.
	Choice struct {
		Pos
		Test, Then, Else Node
	}
	Call struct {
		Pos
		Func Node
		Args Args
	}
	// Filter has a Captured at the start of its chain when it applies to a block.
	Filter struct {
		Pos
		Of   Node
		Name string
		Args Args
	}
	Test struct {
		Pos
		Of   Node
		Name string
		Args Args
	}
	// Captured is the output of a block, as a value.
	Captured struct {
		Pos
		Body []Node
	}
)

// Args are the arguments of a call: f(Positional..., Names=Named..., *Star, **DoubleStar).
type Args struct {
	Positional       []Node
	Names            []string
	Named            []Node
	Star, DoubleStar Node
}

// Statements. A target is a Name, a List of targets, or an Attr of a namespace.
type (
	Text struct {
		Pos
		Value value.Value
	}
	Print struct {
		Pos
		Value Node
	}
	Do struct {
		Pos
		Value Node
	}
	If struct {
		Pos
		Test       Node
		Then, Else []Node
	}
	For struct {
		Pos
		Target, Over, Test Node
		Body, Else         []Node
		Recursive          bool
		// Counted says that the loop has a `loop` variable. What it includes or imports cannot ask for one.
		Counted bool
	}
	// Jump is break or continue.
	Jump struct {
		Pos
		Break bool
	}
	Set struct {
		Pos
		Target, Value Node
	}
	With struct {
		Pos
		Targets, Values []Node
		Body            []Node
	}
	Autoescape struct {
		Pos
		On   Node
		Body []Node
	}
	// Macro has nil in Defaults for each required parameter. The flags tell which special names its body uses.
	Macro struct {
		Pos
		Name                    string
		Params                  []string
		Defaults                []Node
		Body                    []Node
		Varargs, Kwargs, Caller bool
	}
	CallBlock struct {
		Pos
		Call   *Call
		Caller *Macro
	}
	Include struct {
		Pos
		Template                   Node
		IgnoreMissing, WithContext bool
	}
	// Import binds the module to As, or else each of its Names to the matching alias.
	Import struct {
		Pos
		Template       Node
		As             string
		Names, Aliases []string
		WithContext    bool
	}
	Extends struct {
		Pos
		Template Node
	}
	Block struct {
		Pos
		Name             string
		Body             []Node
		Scoped, Required bool
	}
)
