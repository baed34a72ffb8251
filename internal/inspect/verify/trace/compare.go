package trace

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/value"
)

// The parts of a result that are compared.
const (
	OfStatus   = "status"
	OfItems    = "items"
	OfDelegate = "delegate_to"
	OfArgs     = "args"
	OfDiff     = "diff"
)

// NotReached is the status of a task that only the other engine came to.
const NotReached = "not reached"

// Mismatch is the smallest part of a result in which the engines differ.
type Mismatch struct {
	// Item counts from 1, and is 0 outside a loop.
	Item int
	Of   string
	// Path leads into the arguments or the diff, as in .mode or .users[2].name. Key is the last name in it.
	Path, Key string
	// A value is nil where it is absent.
	Ansible, Muster value.Value
	// Line counts from 1 if the values are one line of longer texts.
	Line                    int
	AnsibleText, MusterText string
}

// Task returns the task that the pair is about.
func (p Pair) Task() Task {
	if p.Muster != nil {
		return p.Muster.Task
	}
	return p.Ansible.Task
}

// Mismatches is empty when the engines agree.
func (p Pair) Mismatches() []Mismatch {
	var found mismatches
	switch {
	case p.Ansible == nil || p.Muster == nil:
		found.texts(Mismatch{Of: OfStatus}, p.Ansible.Status(), p.Muster.Status())
	case len(p.Ansible.Items) != len(p.Muster.Items) && p.Ansible.Loop && p.Muster.Loop:
		found.values(Mismatch{Of: OfItems}, value.Int(len(p.Ansible.Items)), value.Int(len(p.Muster.Items)))
	case p.Ansible.Loop != p.Muster.Loop:
		found.texts(Mismatch{Of: OfStatus}, p.Ansible.Status(), p.Muster.Status())
		if len(found) == 0 && p.Muster.Status() != Skipped && p.Muster.Status() != Failed {
			found.values(Mismatch{Of: OfItems}, value.Int(len(p.Ansible.Items)), value.Int(len(p.Muster.Items)))
		}
	default:
		for i, item := range p.Ansible.Items {
			number := 0
			if p.Muster.Loop {
				number = i + 1
			}
			found.items(number, item, p.Muster.Items[i], p.Muster)
		}
	}
	return found
}

// Status is that of the whole task.
func (r *Result) Status() string {
	if r == nil {
		return NotReached
	}
	for _, status := range []string{Failed, Unreachable, Changed, OK} {
		if slices.ContainsFunc(r.Items, func(item Item) bool { return item.Status == status }) {
			return status
		}
	}
	return Skipped
}

// Msg returns the message of an item's failure or, for item 0, of the first.
func (r *Result) Msg(item int) string {
	if r == nil {
		return ""
	}
	for i, one := range r.Items {
		if i+1 == item || item == 0 && one.Msg != "" {
			return one.Msg
		}
	}
	return ""
}

type mismatches []Mismatch

func (m *mismatches) items(number int, ansible, muster Item, about *Result) {
	if about.OnInventory && ansible.Status == OK && muster.Status == Changed {
		ansible.Status = Changed
	}
	m.texts(Mismatch{Item: number, Of: OfStatus}, ansible.Status, muster.Status)
	if ansible.Args.Present() && muster.Args.Present() {
		m.texts(Mismatch{Item: number, Of: OfDelegate}, ansible.Delegate, muster.Delegate)
		if ansible.Args != muster.Args {
			m.values(Mismatch{Item: number, Of: OfArgs}, without(ansible.Args, about.Unrendered), without(muster.Args, about.Unrendered))
		}
	}
	if ansible.Status == muster.Status && ansible.Diff != muster.Diff {
		m.values(Mismatch{Item: number, Of: OfDiff}, ansible.Diff.value(), muster.Diff.value())
	}
}

func without(args Data, names []string) value.Value {
	v := args.value()
	if dict, ok := v.(*value.Dict); ok {
		for _, name := range names {
			dict.Delete(name)
		}
	}
	return v
}

func (m *mismatches) texts(at Mismatch, ansible, muster string) {
	m.values(at, value.String(ansible), value.String(muster))
}

func (m *mismatches) values(at Mismatch, ansible, muster value.Value) {
	at.Ansible, at.Muster = ansible, muster
	switch a := ansible.(type) {
	case *value.Dict:
		if b, ok := muster.(*value.Dict); ok {
			m.dicts(at, a, b)
			return
		}
	case *value.List:
		if b, ok := muster.(*value.List); ok && a.Len() == b.Len() {
			for i, item := range a.Items() {
				inner := at
				inner.Path += fmt.Sprintf("[%d]", i)
				m.values(inner, item, b.At(i))
			}
			return
		}
	case value.Str:
		if b, ok := muster.(value.Str); ok && strings.Contains(a.S+b.S, "\n") {
			m.lines(at, a.S, b.S)
			return
		}
	}
	// Python's 1 equals both 1.0 and true, but a module writes them differently.
	if Keep(ansible) != Keep(muster) {
		*m = append(*m, at)
	}
}

func (m *mismatches) dicts(at Mismatch, ansible, muster *value.Dict) {
	for _, name := range ansible.Copy().Update(muster).Names() {
		inner := at
		inner.Path, inner.Key = at.Path+"."+name, name
		a, _ := ansible.Get(name)
		b, _ := muster.Get(name)
		m.values(inner, a, b)
	}
}

// lines finds each line that differs, so that a time stamp in a file does not hide the rest.
// If the texts differ in length too, the later lines cannot be paired, and only the first counts.
func (m *mismatches) lines(at Mismatch, ansibleText, musterText string) {
	ansible, muster := slices.Collect(strings.Lines(ansibleText)), slices.Collect(strings.Lines(musterText))
	lineOf := func(lines []string, i int) value.Value {
		if i >= len(lines) {
			return nil
		}
		return value.String(lines[i])
	}
	at.AnsibleText, at.MusterText = ansibleText, musterText
	for i := range max(len(ansible), len(muster)) {
		if i < len(ansible) && i < len(muster) && ansible[i] == muster[i] {
			continue
		}
		at.Line, at.Ansible, at.Muster = i+1, lineOf(ansible, i), lineOf(muster, i)
		if *m = append(*m, at); len(ansible) != len(muster) {
			// The length is a mismatch of its own, which holds even if that line varies.
			m.values(Mismatch{Item: at.Item, Of: at.Of, Path: at.Path + ", number of lines"}, value.Int(len(ansible)), value.Int(len(muster)))
			return
		}
	}
}
