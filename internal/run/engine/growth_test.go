package engine_test

import (
	"testing"
	"time"

	"muster/internal/run/engine"
	"muster/internal/run/engine/enginetest"
	"muster/internal/run/event"
	"muster/test/testenv"
)

// scale weighs what a run holds when it shows its first item, by when every host has done its loop.
type scale struct{ bytes int }

func (s *scale) Handle(_ time.Time, e event.Event) {
	if _, isItem := e.(event.ItemResult); isItem && s.bytes == 0 {
		s.bytes = testenv.LiveBytes()
	}
}

func TestLoopsKeepLittleOfEachItem(t *testing.T) {
	const hosts, items, mostBytes = 3, 250, 400
	for name, task := range map[string]string{
		"a list that grows":      `{set_fact: {l: "{{ l | default([]) + [dict(a=item)] }}"}, when: item is odd`,
		"a list, at its start":   `{set_fact: {l: "{{ [item] + l | default([]) }}"}, register: r`,
		"a mapping":              `{set_fact: {d: "{{ d | default({}) | combine({'k': {item: 1}}, recursive=true) }}"}`,
		"a text":                 `{set_fact: {s: "{{ s | default('') }}server {{ item }} weight=1;\n"}`,
		"skipped and registered": `{debug: , when: item == 7, register: r`,
		"all run":                `{debug: {msg: "{{ inventory_hostname }} {{ item }}"}, loop_control: {label: "n{{ item }}"}`,
	} {
		t.Run(name, func(t *testing.T) {
			p := enginetest.New(t, map[string]string{"site.yml": "- hosts: all\n  tasks:\n  - " + task + `, loop: "{{ range(250) | list }}"}`})
			var during scale
			p.Options.Services.Bus.Attach(&during)
			before := testenv.LiveBytes()
			if code, err := p.Run(engine.New(p.Options)); code != 0 || err != nil || during.bytes == 0 {
				t.Fatal(code, err)
			}
			if each := (during.bytes - before) / (hosts * items); each > mostBytes {
				t.Errorf("%d bytes are kept of each item", each)
			} else {
				t.Log(each)
			}
		})
	}
}
