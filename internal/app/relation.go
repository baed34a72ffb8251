package app

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"muster/internal/app/spec"
	"muster/internal/base/diag"
)

// ErrRelated refuses a change that would take away what a related application uses.
var ErrRelated = errors.New("is related")

// ErrOtherSideGone refuses a change that a related application could not be told of.
var ErrOtherSideGone = errors.New("it has no unit on the model's hosts")

// End is one side of a relation. In a request the endpoint may be "", for the only one that fits.
type End struct {
	Application string `json:"application"`
	Endpoint    string `json:"endpoint"`
}

// ParseEnd reads APPLICATION or APPLICATION:ENDPOINT.
func ParseEnd(text string) (End, error) {
	application, endpoint, named := strings.Cut(text, ":")
	if named && endpoint == "" {
		return End{}, diag.Errorf(diag.Pos{}, "%q names no endpoint after the colon", text).WithHelp("Write APPLICATION or APPLICATION:ENDPOINT.")
	}
	return End{application, endpoint}, spec.CheckName(application)
}

func (e End) String() string { return strings.TrimSuffix(e.Application+":"+e.Endpoint, ":") }

// covers reports whether an endpoint is the one that is asked for.
func (e End) covers(endpoint string) bool { return e.Endpoint == "" || e.Endpoint == endpoint }

// Relation is a relation as one of its two applications records it.
type Relation struct {
	Endpoint  string `json:"endpoint"`
	Interface string `json:"interface"`
	// Provides is false on the side that requires.
	Provides bool `json:"provides"`
	With     End  `json:"with"`
}

// mirrored returns the relation as the other side records it. own names the application that records r.
func (r Relation) mirrored(own string) Relation {
	return Relation{Endpoint: r.With.Endpoint, Interface: r.Interface, Provides: !r.Provides, With: End{own, r.Endpoint}}
}

func (r Relation) pair(own string) string { return fmt.Sprintf("%s %s", End{own, r.Endpoint}, r.With) }

func compareRelations(a, b Relation) int {
	return cmp.Or(cmp.Compare(a.Endpoint, b.Endpoint), cmp.Compare(a.With.String(), b.With.String()))
}

// Match returns the one relation that two ends can have, as a records it.
func Match(a, b End, ofA, ofB *spec.Manifest) (Relation, error) {
	if err := cmp.Or(checkApart(a, b), a.existsIn(ofA), b.existsIn(ofB)); err != nil {
		return Relation{}, err
	}
	var fits []Relation
	for _, name := range ofA.EndpointNames() {
		own, provides, _ := ofA.Endpoint(name)
		for _, otherName := range ofB.EndpointNames() {
			other, otherProvides, _ := ofB.Endpoint(otherName)
			if a.covers(name) && b.covers(otherName) && own.Interface == other.Interface && provides != otherProvides {
				fits = append(fits, Relation{name, own.Interface, provides, End{b.Application, otherName}})
			}
		}
	}
	switch len(fits) {
	case 0:
		return Relation{}, diag.Errorf(diag.Pos{}, "%s and %s cannot be related: %s, and %s", a, b, a.describe(ofA), b.describe(ofB)).
			WithHelp("One side must provide the interface that the other requires.")
	case 1:
		return fits[0], nil
	}
	return Relation{}, ambiguous(a, b, fits)
}

func checkApart(a, b End) error {
	if a.Application == b.Application {
		return diag.Errorf(diag.Pos{}, "%s cannot be related to itself", a.Application).WithHelp("Its steps see the other units in app.peers.")
	}
	return nil
}

func ambiguous(a, b End, fits []Relation) error {
	pairs := make([]string, len(fits))
	for i, r := range fits {
		pairs[i] = "'" + r.pair(a.Application) + "'"
	}
	return diag.Errorf(diag.Pos{}, "%s and %s fit in %d ways", a, b, len(fits)).WithHelp("Name the endpoints: %s.", strings.Join(pairs, " or "))
}

func (e End) existsIn(m *spec.Manifest) error {
	if _, _, found := m.Endpoint(e.Endpoint); found || e.Endpoint == "" {
		return nil
	}
	return diag.Errorf(diag.Pos{}, "%s has no endpoint %q", e.Application, e.Endpoint).WithHelp("%s.", End{Application: e.Application}.describe(m))
}

// describe lists the endpoints that an end may mean.
func (e End) describe(m *spec.Manifest) string {
	var parts []string
	for _, name := range m.EndpointNames() {
		if endpoint, provides, _ := m.Endpoint(name); e.covers(name) {
			parts = append(parts, fmt.Sprintf("%s %s %s", End{e.Application, name}, Verb(provides), endpoint.Interface))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), e.Application+" has no endpoints")
}

// Verb names an endpoint's side as app.yaml does.
func Verb(provides bool) string {
	if provides {
		return "provides"
	}
	return "requires"
}
