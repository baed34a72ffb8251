package jinja_test

import (
	"os"
	"strings"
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

type dictScope struct{ *value.Dict }

func (s dictScope) Lookup(name string) (value.Value, value.Marks, bool) {
	v, ok := s.Get(name)
	return v, 0, ok
}

func TestAnsiblePluginsByFullName(t *testing.T) {
	data, err := os.ReadFile("testdata/rendering.json")
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := value.ParseJSON(string(data))
	if err != nil {
		t.Fatal(err)
	}
	setting, cfg := parsed.(*value.Dict), config.Default()
	env := &jinja.Env{
		Profile: compat.Current(),
		Plugins: plugins.New(plugins.Options{Loader: &datafile.Loader{}, Config: cfg, Content: content.New(cfg, nil, t.TempDir())}),
	}
	for _, item := range setting.List("cases").Items() {
		if c := item.(*value.Dict); strings.Contains(c.Text("src"), "ansible.") {
			got, err := env.Evaluator(t.Context(), dictScope{setting.Dict("vars")}).RenderFile(&diag.Source{Text: c.Text("src")}, jinja.FileOptions{})
			if err != nil || got.S != c.Text("want") {
				t.Errorf("%s: got %q (%v), want %q", c.Text("src"), got.S, err, c.Text("want"))
			}
		}
	}
}
