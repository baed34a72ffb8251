package event

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// Notes are what a playbook can learn about its own run, and has attached to it.
type Notes struct {
	RunStarted
	Started time.Time
	Name    string
	Labels  []string
	Records map[string]Record
}

// Apply returns labels with this one added or removed. It leaves its argument as it is.
func (l Label) Apply(labels []string) []string {
	labels = slices.DeleteFunc(append([]string{}, labels...), func(name string) bool { return name == l.Name })
	if l.Remove {
		return labels
	}
	return append(labels, l.Name)
}

func (b *Bus) note(e Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch n := &b.notes; e := e.(type) {
	case RunStarted:
		n.RunStarted, n.Started = e, time.Now()
	case RunNamed:
		n.Name = e.Name
	case Label:
		n.Labels = e.Apply(n.Labels)
	case Record:
		n.Records[e.Key] = e
	}
}

// Notes returns the run's notes so far, which are not redacted.
func (b *Bus) Notes() Notes {
	b.mu.Lock()
	defer b.mu.Unlock()
	notes := b.notes
	notes.Records = maps.Clone(notes.Records)
	return notes
}

// RunID returns the number that the first sink with numbers gave the run, or zero.
func (b *Bus) RunID(ctx context.Context) int64 {
	// The sink is to know of all that was emitted before.
	b.delivery.postAndWait(func() {})
	for _, sink := range b.attached() {
		if numbering, ok := sink.(interface{ ID(context.Context) int64 }); ok {
			return numbering.ID(ctx)
		}
	}
	return 0
}

// NoteVariables names and labels the run as a play's ara_playbook_name and ara_playbook_labels ask.
func (b *Bus) NoteVariables(get func(name string) (value.Value, bool, error)) {
	read := func(name string) value.Value {
		v, _, err := get(name)
		if err != nil {
			b.Warn(diag.Warning{Pos: diag.PosOf(err), Msg: name + " is not recorded: " + err.Error()})
			return nil
		}
		return v
	}
	if name := read("ara_playbook_name"); !value.IsNone(name) {
		b.Emit(RunNamed{value.Text(name)})
	}
	labels := read("ara_playbook_labels")
	list, isList := labels.(*value.List)
	if !isList && !value.IsNone(labels) {
		list = value.Strings(strings.Split(value.Text(labels), ","))
	}
	for _, label := range list.Items() {
		if name := strings.TrimSpace(value.Text(label)); name != "" {
			b.Emit(Label{Name: name})
		}
	}
}
