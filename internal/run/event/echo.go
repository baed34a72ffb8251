package event

import (
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/value"
)

// A vault's value such as "zebrafish" or "prod" is too plain to be searched for in all text. But where a task was given it,
// it is no chance that the task's command line, output or failure has it, so those are searched.

// plain returns a text as it is searched for in such places.
func plain(text string) (one secret, ok bool) {
	text = strings.TrimSpace(text)
	return secret{text: text, bounded: true, wordy: true}, len(text) >= minSecret && len(text) < 2*minWord && !credential.Keyword(text)
}

// Give is AddMarked for what a task works on. The task's own results and output are also searched for the plain values in it.
func (b *Bus) Give(task *Task, v value.Value) {
	b.AddMarked(v)
	walk(nil, v, func(_, leaf value.Value) {
		s, _ := leaf.(value.Str)
		if !s.Marks.Has(value.Withheld | value.Echoed) {
			return
		}
		k := b.known
		k.mu.Lock()
		defer k.mu.Unlock()
		for _, span := range s.SecretSpans() {
			if span.Marks.Has(value.Withheld) {
				k.give(task, s.S[span.Start:span.End])
			}
		}
		if s.Marks.Has(value.Echoed) {
			for _, span := range k.used.find(nil, s.S, search{}) {
				k.give(task, s.S[span.Start:span.End])
			}
		}
	})
}

// GiveUsed is Give for a task whose templates failed after they had read a vault's value, and so may quote any that is in use.
func (b *Bus) GiveUsed(task *Task) {
	k := b.known
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, one := range k.used.all[k.usedGiven[task.ID]:] {
		k.give(task, one.text)
	}
	k.usedGiven[task.ID] = len(k.used.all)
}

// Echoes returns a task's result with marks on the texts that repeat a plain value it was given, for the tasks that read them later.
func (b *Bus) Echoes(task *Task, data *value.Dict) *value.Dict {
	k := b.known
	k.mu.Lock()
	defer k.mu.Unlock()
	given := k.given[task.ID]
	if given == nil || data == nil {
		return data
	}
	return value.MapStrings(data, func(s value.Str) value.Str {
		if !s.Marks.Has(value.Secret|value.Trusted) && len(given.find(nil, s.S, search{})) > 0 {
			s.Marks |= value.Echoed
		}
		return s
	}).(*value.Dict)
}

func (k *knowledge) give(task *Task, text string) {
	one, ok := plain(text)
	if !ok || k.secrets.is(one.text) {
		return
	}
	if k.given[task.ID] == nil {
		k.given[task.ID] = &secrets{}
	}
	k.given[task.ID].add(one)
}

// of returns the redactor for what a task has returned.
func (r redactor) of(task *Task) redactor {
	r.echoed = r.given[task.ID]
	return r
}

func (k *knowledge) givenTo(task *Task) *secrets {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.given[task.ID]
}

// without masks the given plain values in text.
func (k *knowledge) without(values *secrets, text string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return credential.MaskSpans(text, values.find(nil, text, search{}))
}
