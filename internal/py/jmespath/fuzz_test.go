package jmespath

import (
	"testing"

	"muster/internal/base/value"
)

// The answers to queries are checked against Ansible in package plugins.
func FuzzSearch(f *testing.F) {
	const document = `{"a": [{"b": 2, "c": ["x"]}, {"b": 1.5, "c": null}], "d": "text"}`
	for _, query := range []string{"a[?b > `1`].{k: c[0]} | [::-1]", "sort_by(a, &b)[].c[]", "*.[\"d\", 'x'] || !length(@)", "a[", "`"} {
		f.Add(query)
	}
	data, _ := value.ParseJSON(document)
	before := value.Repr(data)
	f.Fuzz(func(t *testing.T, query string) {
		if result, err := Search(query, data); err == nil && result == nil || value.Repr(data) != before {
			t.Errorf("%q gave no value, or changed the data", query)
		}
	})
}
