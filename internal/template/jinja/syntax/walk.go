package syntax

// Walk visits each node and then its children, in the order in which they are evaluated. It skips nil nodes.
func Walk(visit func(Node), nodes ...Node) {
	for _, node := range nodes {
		if node != nil {
			visit(node)
			Walk(visit, children(node)...)
		}
	}
}

func join(first []Node, rest ...[]Node) []Node {
	all := append([]Node(nil), first...)
	for _, nodes := range rest {
		all = append(all, nodes...)
	}
	return all
}

func (a Args) after(first Node) []Node {
	return join([]Node{first}, a.Positional, a.Named, []Node{a.Star, a.DoubleStar})
}

// children leaves out the targets of assignments.
func children(node Node) []Node {
	switch n := node.(type) {
	case *List:
		return n.Items
	case *Dict:
		return join(n.Keys, n.Values)
	case *Attr:
		return []Node{n.Of}
	case *Item:
		return []Node{n.Of, n.Key}
	case *Slice:
		return []Node{n.Of, n.Start, n.Stop, n.Step}
	case *Unary:
		return []Node{n.Of}
	case *Binary:
		return []Node{n.Left, n.Right}
	case *Concat:
		return n.Parts
	case *Compare:
		return n.Operands
	case *Choice:
		return []Node{n.Test, n.Then, n.Else}
	case *Call:
		return n.Args.after(n.Func)
	case *Filter:
		return n.Args.after(n.Of)
	case *Test:
		return n.Args.after(n.Of)
	case *Captured:
		return n.Body
	case *Print:
		return []Node{n.Value}
	case *Do:
		return []Node{n.Value}
	case *If:
		return join([]Node{n.Test}, n.Then, n.Else)
	case *For:
		return join([]Node{n.Over, n.Test}, n.Body, n.Else)
	case *Set:
		return []Node{n.Value}
	case *With:
		return join(n.Values, n.Body)
	case *Autoescape:
		return join([]Node{n.On}, n.Body)
	case *Macro:
		return join(n.Defaults, n.Body)
	case *CallBlock:
		return []Node{n.Call, n.Caller}
	case *Include:
		return []Node{n.Template}
	case *Import:
		return []Node{n.Template}
	case *Extends:
		return []Node{n.Template}
	case *Block:
		return n.Body
	}
	return nil
}
