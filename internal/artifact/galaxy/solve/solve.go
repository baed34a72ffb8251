// Package solve chooses a version of each collection, so that every requirement and dependency is met.
package solve

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/project/requirements"
)

// Candidate is a version of a collection, from some place.
type Candidate interface {
	comparable
	Version() string
	// Needs returns its dependencies. It is called often.
	Needs(context.Context) ([]Demand, error)
}

// Demand is a requirement whose collection is known by name.
type Demand struct {
	requirements.Collection
	// By is the collection that depends on it, or "" when the user asked.
	By string
}

// Source yields the candidates that meet all the demands on one collection, best first.
type Source[C Candidate] func(ctx context.Context, demands []Demand) iter.Seq2[C, error]

// Choice is what a collection is to be.
type Choice[C Candidate] struct {
	Name      string
	Candidate C
}

// Conflict says that no version of a collection meets all that is asked of it.
type Conflict struct {
	Name string
	// Chains has a line for each demand, from the collection back to the user's requirement.
	Chains []string
	Pos    diag.Pos
}

func (c *Conflict) Error() string {
	return fmt.Sprintf("Failed to resolve the requested dependencies map. No version of %s satisfies:\n* %s", c.Name, strings.Join(c.Chains, "\n* "))
}

const maxSteps = 200_000

var errStartOver = errors.New("the order has changed")

type solver[C Candidate] struct {
	source  Source[C]
	demands []Demand
	chosen  map[string]C
	// rank postpones the collections that turned out to be others' dependencies, and met lists each such pair.
	rank     map[string]int
	met      map[[2]string]bool
	conflict *Conflict
	steps    int
}

// Solve returns the choices in the order that they were first asked for. The newest version of a collection
// wins over the newest of its dependencies, as it does in ansible-galaxy.
func Solve[C Candidate](ctx context.Context, source Source[C], wanted []Demand) (choices []Choice[C], err error) {
	s := &solver[C]{source: source, rank: map[string]int{}, met: map[[2]string]bool{}}
	var blamed map[string]bool
	for err = errStartOver; errors.Is(err, errStartOver); {
		s.demands, s.chosen, s.conflict = slices.Clone(wanted), map[string]C{}, nil
		blamed, err = s.extend(ctx)
	}
	if err != nil {
		return nil, err
	} else if blamed != nil {
		return nil, s.conflict
	}
	for _, d := range s.demands {
		if candidate, waiting := s.chosen[d.Name]; waiting {
			choices = append(choices, Choice[C]{d.Name, candidate})
			delete(s.chosen, d.Name)
		}
	}
	return choices, nil
}

func (s *solver[C]) next() (name string) {
	for _, d := range s.demands {
		if _, done := s.chosen[d.Name]; !done && (name == "" || s.rank[d.Name] < s.rank[name]) {
			name = d.Name
		}
	}
	return name
}

func (s *solver[C]) on(name string) []Demand {
	return slices.DeleteFunc(slices.Clone(s.demands), func(d Demand) bool { return d.Name != name })
}

// extend makes the remaining choices. If it cannot, it returns the earlier ones that are to blame, so that
// the search goes straight back to those, and does not try every mix of collections that have no part in it.
func (s *solver[C]) extend(ctx context.Context) (blamed map[string]bool, err error) {
	name := s.next()
	if name == "" {
		return nil, nil
	}
	blamed = map[string]bool{}
	demands, offered := s.on(name), false
	for candidate, err := range s.source(ctx, demands) {
		if err != nil {
			return nil, err
		}
		offered = true
		others, err := s.try(ctx, name, candidate)
		if err != nil || !others[name] {
			return others, err
		}
		maps.Copy(blamed, others)
	}
	if !offered {
		s.note(name)
	}
	for _, d := range demands {
		blamed[d.By] = true
	}
	delete(blamed, name)
	return blamed, nil
}

// try goes on from one choice, and takes it back if that fails.
func (s *solver[C]) try(ctx context.Context, name string, candidate C) (blamed map[string]bool, err error) {
	if s.steps++; s.steps > maxSteps {
		return nil, diag.Errorf(diag.Pos{}, "The dependencies of %s were not resolved in %d steps.", name, maxSteps).WithHelp("Narrow the versions that are asked for.")
	}
	needs, err := candidate.Needs(ctx)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	before := len(s.demands)
	s.chosen[name] = candidate
	for _, need := range needs {
		need.By = name
		s.demands = append(s.demands, need)
	}
	if blamed, err = s.clash(name, needs); blamed == nil && err == nil {
		blamed, err = s.extend(ctx)
	}
	if blamed != nil {
		s.demands = s.demands[:before]
		delete(s.chosen, name)
	}
	return blamed, err
}

// clash looks for a need that an earlier choice does not meet.
func (s *solver[C]) clash(name string, needs []Demand) (blamed map[string]bool, err error) {
	for _, need := range needs {
		if earlier, done := s.chosen[need.Name]; !done || need.Range.Allows(earlier.Version()) {
			continue
		}
		if pair := [2]string{name, need.Name}; !s.met[pair] {
			s.met[pair] = true
			s.rank[need.Name] = len(s.met)
			return nil, errStartOver
		}
		s.note(need.Name)
		return map[string]bool{name: true, need.Name: true}, nil
	}
	return nil, nil
}

// note keeps the first conflict, which is the one among the best versions.
func (s *solver[C]) note(name string) {
	if s.conflict != nil {
		return
	}
	s.conflict = &Conflict{Name: name}
	for _, d := range s.on(name) {
		line := fmt.Sprintf("%s:%s (", name, d.Range)
		for d.By != "" {
			line += fmt.Sprintf("dependency of %s:%s, ", d.By, s.chosen[d.By].Version())
			d = s.on(d.By)[0]
		}
		if line += "direct request"; d.Pos.IsValid() {
			line += " at " + d.Pos.FileLine()
		}
		s.conflict.Chains, s.conflict.Pos = append(s.conflict.Chains, line+")"), s.conflict.Pos.Or(d.Pos)
	}
}
