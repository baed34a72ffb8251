package listing

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/project/inventory"
)

// maxGraphSize stops a drawing in which groups with several parents are repeated without end.
const maxGraphSize = 256 << 20

// Graph draws a group and all below it.
func (l *Lister) Graph(group *inventory.Group, withVars bool) (string, error) {
	g := graph{Lister: l, withVars: withVars}
	err := g.group(group, 0)
	return g.out.String(), err
}

type graph struct {
	*Lister
	withVars bool
	out      strings.Builder
}

func (g *graph) line(text string, depth int) {
	if depth > 0 {
		g.out.WriteString(strings.Repeat("  |", depth) + "--")
	}
	g.out.WriteString(text + "\n")
}

func (g *graph) group(group *inventory.Group, depth int) error {
	if g.line("@"+group.Name+":", depth); g.out.Len() > maxGraphSize {
		return fmt.Errorf("the graph is larger than %d MiB; use --list", maxGraphSize>>20)
	}
	for _, child := range group.Children {
		if err := g.group(child, depth+1); err != nil {
			return err
		}
	}
	for i := 0; i < len(group.Hosts) && group.Name != inventory.All; i++ {
		g.line(group.Hosts[i].Name, depth+1)
		if err := g.vars(depth+2, func() (*value.Dict, error) { return g.hostVars(group.Hosts[i]) }); err != nil {
			return err
		}
	}
	return g.vars(depth+1, func() (*value.Dict, error) { return g.groupVars(group) })
}

func (g *graph) vars(depth int, load func() (*value.Dict, error)) error {
	if !g.withVars {
		return nil
	}
	vars, err := load()
	if err != nil {
		return err
	}
	keys := vars.Keys()
	slices.SortFunc(keys, func(a, b value.Value) int { return strings.Compare(value.Text(a), value.Text(b)) })
	for _, key := range keys {
		v, _ := vars.GetKey(key)
		if v, err = g.decrypted(v); err != nil {
			return err
		}
		g.line("{"+value.Text(key)+" = "+value.Text(v)+"}", depth)
	}
	return nil
}
