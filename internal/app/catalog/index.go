package catalog

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/internal/app/spec"
	"muster/internal/base/diag"
)

const indexVersion = 1

// Index is all that a catalog says: its applications, their revisions, and what each channel holds.
type Index struct {
	Version      int            `json:"version"`
	Applications []*Application `json:"applications"`
}

// Application is an entry of the index. Its name may change, and its ID never does.
type Application struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	FormerNames []string `json:"former_names,omitempty"`
	// Revisions are numbered from 1, in order.
	Revisions []Revision `json:"revisions"`
	// Channels holds the open ones.
	Channels map[string]int `json:"channels"`
}

// Revision is one publication.
type Revision struct {
	Number        int       `json:"number"`
	Digest        string    `json:"digest"`
	Published     time.Time `json:"published"`
	Bases         []string  `json:"bases"`
	Architectures []string  `json:"architectures"`
}

func (ix *Index) find(wanted func(*Application) bool) *Application {
	if i := slices.IndexFunc(ix.Applications, wanted); i >= 0 {
		return ix.Applications[i]
	}
	return nil
}

// WithID returns nil when there is no such application.
func (ix *Index) WithID(id string) *Application {
	return ix.find(func(a *Application) bool { return a.ID == id })
}

// WithName returns nil when there is no such application.
func (ix *Index) WithName(name string) *Application {
	return ix.find(func(a *Application) bool { return a.Name == name })
}

// Named is WithName for an application that has to exist.
func (ix *Index) Named(name string) (*Application, error) {
	if a := ix.WithName(name); a != nil {
		return a, nil
	}
	var names []string
	for _, a := range ix.Applications {
		names = append(names, a.Name)
	}
	return nil, diag.Errorf(diag.Pos{}, "the catalog has no application %q", name).
		WithHelp("%s", strings.TrimSpace(diag.DidYouMean(name, names)+" 'muster app info' lists those it has."))
}

// add makes a revision, unless the application has one with that digest. The first revision gives it its ID.
func (ix *Index) add(m *spec.Manifest, digest string) (*Application, Revision) {
	a := ix.WithName(m.Name)
	if a == nil {
		a = &Application{ID: strings.ToLower(rand.Text()), Name: m.Name}
		ix.Applications = append(ix.Applications, a)
	}
	if i := slices.IndexFunc(a.Revisions, func(r Revision) bool { return r.Digest == digest }); i >= 0 {
		return a, a.Revisions[i]
	}
	r := Revision{
		Number: len(a.Revisions) + 1, Digest: digest, Published: time.Now().UTC().Truncate(time.Second),
		Bases: m.Bases, Architectures: m.Architectures,
	}
	a.Revisions = append(a.Revisions, r)
	return a, r
}

func (a *Application) release(number int, channels []spec.Channel) {
	if a.Channels == nil {
		a.Channels = map[string]int{}
	}
	for _, c := range channels {
		a.Channels[c.String()] = number
	}
}

// Revision returns the revision with a number.
func (a *Application) Revision(number int) (Revision, error) {
	if number < 1 || number > len(a.Revisions) {
		return Revision{}, diag.Errorf(diag.Pos{}, "%s has no revision %d", a.Name, number).WithHelp("Its newest is %d.", len(a.Revisions))
	}
	return a.Revisions[number-1], nil
}

// Resolve returns what a channel offers: its own revision or, while it is closed, that of the channel it follows.
func (a *Application) Resolve(channel spec.Channel) (Revision, error) {
	for c, more := channel, true; more; c, more = c.Follows() {
		if number, open := a.Channels[c.String()]; open {
			return a.Revision(number)
		}
	}
	help := "No channel is open: use 'muster app release'."
	if len(a.Channels) > 0 {
		help = fmt.Sprintf("The open channels are %s.", strings.Join(slices.Sorted(maps.Keys(a.Channels)), ", "))
	}
	return Revision{}, diag.Errorf(diag.Pos{}, "%s has nothing in the channel %s", a.Name, channel).WithHelp("%s", help)
}

// ChannelMap returns every risk of each track that is in use, and the open branches, in the order people read them.
func (a *Application) ChannelMap() []spec.Channel {
	var all []spec.Channel
	for name := range a.Channels {
		if c, err := spec.ParseChannel(name); err == nil {
			all = append(all, c)
			for _, risk := range spec.Risks() {
				all = append(all, spec.Channel{Track: c.Track, Risk: risk})
			}
		}
	}
	key := func(c spec.Channel) []string {
		return []string{c.Track, fmt.Sprint(slices.Index(spec.Risks(), c.Risk)), c.Branch}
	}
	slices.SortFunc(all, func(x, y spec.Channel) int { return slices.Compare(key(x), key(y)) })
	return slices.Compact(all)
}
