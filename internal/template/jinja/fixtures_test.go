package jinja

import (
	"context"
	"io/fs"
	"os"
	"testing"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/value"
)

var playbook = diag.Pos{Src: &diag.Source{Path: "site.yml"}, Line: 7, Col: 3}

func written(text string) value.Str { return value.Written(text, playbook) }

// variables is a scope in which some names have marks as a whole.
type variables struct {
	*value.Dict
	marks map[string]value.Marks
}

func (v *variables) Lookup(name string) (value.Value, value.Marks, bool) {
	raw, ok := v.Get(name)
	return raw, v.marks[name], ok
}

// trusted reads JSON as if the user had written it.
func trusted(t testing.TB, text string) *value.Dict {
	t.Helper()
	data, err := value.ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	return value.MapStrings(data, func(s value.Str) value.Str { return written(s.S) }).(*value.Dict)
}

func readTestdata(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func loadFrom(files *value.Dict) func(string) (*diag.Source, error) {
	return func(name string) (*diag.Source, error) {
		if !files.Has(name) {
			return nil, fs.ErrNotExist
		}
		return &diag.Source{Path: name, Text: files.Text(name)}, nil
	}
}

func profiles() []*compat.Profile { return []*compat.Profile{compat.Current(), compat.Classic()} }

func evaluator(env *Env, vars *value.Dict) *Evaluator {
	return env.Evaluator(context.Background(), &variables{Dict: vars})
}

// fakePlugins has filters and lookups that count their calls.
type fakePlugins struct{ calls int }

func (p *fakePlugins) Filter(name string) (Filter, bool, error) {
	return func(_ *Call, in value.Value, _ Args) (value.Value, error) {
		p.calls++
		return in, nil
	}, name == "counted", nil
}

func (p *fakePlugins) Test(name string) (Test, bool, error) {
	return func(_ *Call, in value.Value, _ Args) (bool, error) { return !in.(*value.Dict).Flag("failed"), nil }, name == "succeeded", nil
}

func (p *fakePlugins) Lookup(name string) (Lookup, bool, error) {
	run := func(_ *Call, terms []value.Value, _ *value.Dict) ([]value.Value, error) {
		if p.calls++; name == "failing" {
			return nil, fs.ErrPermission
		}
		return terms, nil
	}
	return Lookup{Run: run, Pure: name == "pure"}, name != "nosuch", nil
}
