package solve

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"muster/internal/project/requirements"
)

type release struct {
	version string
	needs   []Demand
}

func (r *release) Version() string                         { return r.version }
func (r *release) Needs(context.Context) ([]Demand, error) { return r.needs, nil }

// index has each collection's releases, newest first.
type index map[string][]*release

func (ix index) offers(_ context.Context, demands []Demand) iter.Seq2[*release, error] {
	return func(yield func(*release, error) bool) {
		for _, r := range ix[demands[0].Name] {
			if !slices.ContainsFunc(demands, func(d Demand) bool { return !d.Range.Allows(r.version) }) && !yield(r, nil) {
				return
			}
		}
	}
}

// demands reads words such as "a:>=2".
func demands(text string) (list []Demand) {
	for word := range strings.FieldsSeq(text) {
		name, versions, _ := strings.Cut(word, ":")
		allowed, _ := requirements.ParseRange(versions)
		list = append(list, Demand{Collection: requirements.Collection{Name: name, Range: allowed}})
	}
	return list
}

func (ix index) add(name string, major int, needs string) {
	ix[name] = append(ix[name], &release{fmt.Sprint(major, ".0.0"), demands(needs)})
}

func TestACollectionsNewestWinsOverItsDependencys(t *testing.T) {
	ix := index{}
	ix.add("base", 2, "")
	ix.add("base", 1, "")
	ix.add("web", 2, "base:1")
	ix.add("web", 1, "base")
	choices, err := Solve(t.Context(), ix.offers, demands("base web"))
	if err != nil || choices[0].Candidate.version != "1.0.0" || choices[1].Candidate.version != "2.0.0" {
		t.Errorf("got %v, %v", choices, err)
	}
}

func TestAConflictDoesNotTryEveryMixOfTheOthers(t *testing.T) {
	ix, wanted := index{}, ""
	for i := range 30 {
		for major := 50; major > 0; major-- {
			ix.add(fmt.Sprint("other", i), major, "")
		}
		wanted += fmt.Sprint(" other", i)
	}
	ix.add("last", 1, "absent")
	if _, err := Solve(t.Context(), ix.offers, demands(wanted+" last")); err == nil || !strings.Contains(err.Error(), "absent:* (dependency of last:1.0.0, direct request)") {
		t.Errorf("got %v", err)
	}
}

// meets reports whether the chosen releases meet the demands, and all that follow from them.
func meets(chosen map[string]*release, open []Demand) bool {
	for seen := map[string]bool{}; len(open) > 0; open = open[1:] {
		r := chosen[open[0].Name]
		if r == nil || !open[0].Range.Allows(r.version) {
			return false
		} else if !seen[open[0].Name] {
			seen[open[0].Name], open = true, append(slices.Clip(open), r.needs...)
		}
	}
	return true
}

func TestItFindsAnAnswerJustWhenThereIsOne(t *testing.T) {
	const names, majors, mixes = "abcde", 3, 3 * 3 * 3 * 3 * 3
	for seed := range uint64(1000) {
		random, ix := rand.New(rand.NewPCG(seed, 0)), index{}
		some := func(count int) (text string) {
			for range count {
				text += fmt.Sprintf(" %c:%s%d", names[random.IntN(len(names))], []string{">=", "<=", "==", "!="}[random.IntN(4)], 1+random.IntN(majors))
			}
			return text
		}
		for _, name := range names {
			for major := majors; major > 0; major-- {
				ix.add(string(name), major, some(random.IntN(3)))
			}
		}
		wanted, possible, chosen := demands(some(3)), false, map[string]*release{}
		for mix := range mixes {
			for _, name := range names {
				chosen[string(name)], mix = ix[string(name)][mix%majors], mix/majors
			}
			possible = possible || meets(chosen, wanted)
		}
		choices, err := Solve(t.Context(), ix.offers, wanted)
		clear(chosen)
		for _, c := range choices {
			chosen[c.Name] = c.Candidate
		}
		if possible != (err == nil) || possible && !meets(chosen, wanted) {
			t.Fatalf("seed %d: possible is %t, but got %v, %v", seed, possible, choices, err)
		}
	}
}
