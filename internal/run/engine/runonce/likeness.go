package runonce

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/staging"
)

// likeness is a variant in digests. Two hosts of one batch are compared by their variables, but those of an earlier play have moved on.
type likeness struct {
	// Work is what the task does, and Anonymous the same without its host's names.
	Work      string `json:"work"`
	Anonymous string `json:"anonymous"`
	Places    string `json:"places"`
	// Inputs stands for the variants of earlier tasks whose files it reads.
	Inputs string `json:"inputs"`
	// Parts has, for each part of the task, as much as follows from the platform.
	Parts map[string]string `json:"parts"`
}

// candidate is a variant, as the memory sees it.
type candidate struct {
	*variant
	likeness
	rule rule
	// follows says in what the task follows from its host, itself or by the files that it reads.
	follows value.Marks
	// earlier is the run that is for the variant, if there is one.
	earlier *run
}

func (t *Turn) describe(v *variant, rule rule, named map[string]bool) *candidate {
	p, c := t.pass, t.comparison
	k := &candidate{variant: v, rule: rule, follows: (v.marks | c.request.Marks) & (value.Platform | value.Identity)}
	blank := t.anonymiser(v)
	var work, places, inputs []string
	k.Parts = map[string]string{}
	for _, part := range v.parts {
		if part.name == filesPart {
			continue
		}
		if part.name != conditionPart {
			work = append(work, part.name, part.text)
		}
		traced := []string{k.Parts[part.name], v.side.platform(part.marks & value.Platform), fmt.Sprint(staging.CPUsIn(blank(part.text)))}
		for _, read := range part.read {
			if read.value != nil && (named[read.name] || p.varied[read.name]) {
				traced = append(traced, value.Repr(read.value))
			}
		}
		k.Parts[part.name] = p.digest(traced...)
	}
	for _, item := range v.items {
		places = append(places, item.delegate, item.Dest)
	}
	for _, input := range t.inputs(v) {
		if k.follows |= input.Marks & value.Platform; input.Harmless {
			inputs = append(inputs, input.Like.Anonymous, input.Like.Inputs)
		}
	}
	k.Work, k.Places, k.Inputs = p.digest(work...), p.digest(places...), p.digest(inputs...)
	for i, text := range work {
		work[i] = blank(text)
	}
	// A host may be named after its architecture.
	k.Anonymous = p.digest(append(work, v.side.platform(v.marks&value.CPU))...)
	// Only what the tasks before it have made is removed for each variant.
	if c.kind() == staging.Remove && !t.asked && !t.removesOnly(v, p.got[v.hosts[0]]) {
		k.rule = never
	}
	return k
}

// anonymiser blanks out the addresses of a variant's host and the names of all, if the task has read any.
func (t *Turn) anonymiser(v *variant) func(string) string {
	if !v.marks.Has(value.Identity) {
		return func(text string) string { return text }
	}
	names := v.side.identities(pureEvaluator(t.comparison.ctx, t.comparison.env, v.side.scope))
	for _, h := range t.pass.Hosts {
		names = append(names, h.Name)
	}
	for i, name := range names {
		names[i] = regexp.QuoteMeta(strings.ToValidUTF8(name, ""))
	}
	words := regexp.MustCompile(`\b(` + strings.Join(names, "|") + `)\b`)
	words.Longest()
	return func(text string) string { return words.ReplaceAllString(text, "\x00") }
}

// isLike reports whether the variant would have shared a run in one batch.
func (t *Turn) isLike(k *candidate, r *run) bool {
	sameWork := (k.Work == r.Like.Work || k.Anonymous == r.Like.Anonymous) && k.Inputs == r.Like.Inputs
	switch k.rule {
	case forOtherPaths:
		return k.Places == r.Like.Places
	case forPlatform:
		draws := slices.ContainsFunc(k.parts, func(p part) bool { return p.drawn && k.Parts[p.name] != r.Like.Parts[p.name] })
		return draws || sameWork && k.wanted || k.Inputs == r.Like.Inputs && maps.Equal(k.Parts, r.Like.Parts)
	case forAnyDifference, forOtherFiles:
		// Two versions of a repository cannot share a place.
		if t.comparison.kind() == staging.Checkout && !t.asked && t.comparison.isDelegated() && k.Places == r.Like.Places {
			return true
		}
		return sameWork && (k.wanted || !k.conditionMarks().Has(value.CPU) || executor.StagingHost(k.hosts[0]).CPU == r.Host.CPU)
	}
	return true
}

func (k *candidate) conditionMarks() (marks value.Marks) {
	for _, p := range k.parts {
		if p.name == conditionPart {
			marks |= p.marks
		}
	}
	return marks
}

// keptArguments returns those of a set_fact, with the first run's values for the names that do not follow from the platform.
func (t *Turn) keptArguments(k *candidate, first *run) *value.Dict {
	step := t.comparison.step
	parts := t.pass.unpack(first).parts
	if t.asked || step.Action.Traits.Purpose != action.SetsVariables || step.Task.Loop != nil || len(parts) != 1 {
		return nil
	}
	args := step.Task.Args.Copy()
	for name, v := range parts[0].Facts().Fields() {
		if args.Has(name) && k.Parts[name] == first.Like.Parts[name] {
			args.Set(name, v)
		}
	}
	return args
}
