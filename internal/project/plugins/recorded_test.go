package plugins_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/config"
	"muster/internal/project/content"
	"muster/internal/project/datafile"
	"muster/internal/project/plugins"
	"muster/internal/template/jinja"
)

type scope struct{ *value.Dict }

func (s scope) Lookup(name string) (value.Value, value.Marks, bool) {
	v, ok := s.Get(name)
	return v, 0, ok
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// evaluator has the variables of testdata/vars.json, and dir as the playbook's folder.
func evaluator(ctx context.Context, profile *compat.Profile, dir string, external plugins.External) *jinja.Evaluator {
	loader, cfg := &datafile.Loader{}, config.Default()
	dir = must(filepath.Abs(dir))
	finder := content.New(cfg, nil, dir)
	registry := plugins.New(plugins.Options{Loader: loader, Config: cfg, Content: finder, External: external})
	vars := must(loader.LoadVars("testdata/vars.json")).Copy().Set("playbook_dir", value.String(dir))
	env := &jinja.Env{Profile: profile, Plugins: registry}
	return env.Evaluator(ctx, scope{vars})
}

func written(text string) value.Str { return value.Written(text, diag.Pos{}) }

// evaluate returns the expression's value as JSON.
func evaluate(ev *jinja.Evaluator, expression string) (string, error) {
	v, err := ev.Resolve(written("{{ [" + expression + "] }}"))
	if err != nil {
		return "", err
	}
	return value.JSON(v.(*value.List).At(0), value.JSONOptions{})
}

type answer struct {
	Value json.RawMessage
	Error string
}

// The answers are written by testdata/record.py.
func TestAgreesWithAnsible(t *testing.T) {
	t.Setenv("SITE_WORD", "word")
	for _, name := range []string{"filters", "collections", "lookups", "methods"} {
		var cases []struct {
			Expression       string
			Current, Classic *answer
		}
		if err := json.Unmarshal(must(os.ReadFile("testdata/"+name+".json")), &cases); err != nil {
			t.Fatal(err)
		}
		current := evaluator(t.Context(), compat.Current(), "testdata/site", nil)
		classic := evaluator(t.Context(), compat.Classic(), "testdata/site", nil)
		for _, c := range cases {
			if c.Classic == nil {
				c.Classic = c.Current
			}
			check(t, "current", current, c.Expression, c.Current)
			check(t, "classic", classic, c.Expression, c.Classic)
		}
	}
}

func check(t *testing.T, profile string, ev *jinja.Evaluator, expression string, want *answer) {
	t.Helper()
	got, err := evaluate(ev, expression)
	if (err != nil) != (want.Error != "") || got != string(want.Value) {
		t.Errorf("%s: %s\n got %s %v\nwant %s %s", profile, expression, got, err, want.Value, want.Error)
	}
}
