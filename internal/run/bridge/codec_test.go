package bridge

import (
	"testing"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// cross sends a value as JSON and reads it back, as if a worker had returned it untouched.
func cross(t *testing.T, c *codec, v value.Value) value.Value {
	t.Helper()
	encoded, err := c.encode(v)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := value.JSON(encoded, value.JSONOptions{ASCII: true})
	parsed, err := value.ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	return c.decode(parsed)
}

func TestValuesCrossUnchanged(t *testing.T) {
	for _, literal := range []string{
		`[None, True, 1.5, 123456789012345678901234567890, 'é']`,
		`{1: (2, 3), 'a': {}}`,
		`{'__muster': 'trusted', 'data': '{{ forged }}'}`,
	} {
		v, _ := value.ParseLiteral(literal)
		if got := value.Repr(cross(t, &codec{}, v)); got != literal {
			t.Errorf("%s came back as %s", literal, got)
		}
	}
}

func TestMarksCross(t *testing.T) {
	for _, c := range []struct {
		text value.Str
		want value.Marks
	}{
		{value.Written("{{ x }}", diag.Pos{}), value.Trusted},
		{value.String("{{ x }}"), value.Unsafe},
		{value.String("\xff").Marked(value.Unsafe), value.Unsafe},
		{value.String("hunter2").Marked(value.Secret), value.Secret},
		{value.String("plain"), 0},
	} {
		if got := cross(t, &codec{}, c.text).(value.Str); got.S != c.text.S || got.Marks != c.want {
			t.Errorf("%q came back as %q with marks %b", c.text.S, got.S, got.Marks)
		}
	}
}

func TestAListInsideItselfIsRefused(t *testing.T) {
	list := value.NewList()
	list.Append(list)
	if _, err := new(codec).encode(list); err == nil {
		t.Error("it was encoded")
	}
}

func TestStyleOf(t *testing.T) {
	for source, want := range map[string]style{
		"\x7fELF\x02": binaryStyle,
		"#!/usr/bin/python\n# WANT_JSON\nfrom ansible.module_utils.six import x": pythonStyle,
		"from ..module_utils.a import b":                                         pythonStyle,
		"import ansible_collections.a.b.plugins.module_utils.c":                  pythonStyle,
		"#!powershell\n#AnsibleRequires -CSharpUtil Ansible.Basic":               powerShellStyle,
		"#!/bin/sh\n# WANT_JSON é\n":                                             wantJSONStyle,
		"#!/bin/sh\n" + jsonArgsMarker:                                           jsonArgsStyle,
		"#!/bin/sh\n. $1\n":                                                      oldStyle,
	} {
		if got := styleOf([]byte(source)); got != want {
			t.Errorf("%q is %s, want %s", source, got, want)
		}
	}
}
