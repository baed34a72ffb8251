package inventory

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/config"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func writeFile(tb testing.TB, text string) string {
	path := filepath.Join(tb.TempDir(), "hosts")
	must(tb, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func loadText(tb testing.TB, text string, options Options) (inv *Inventory, warnings string) {
	options.Warn = func(w diag.Warning) { warnings += w.String() + "\n" }
	inv, err := Load(tb.Context(), []string{writeFile(tb, text)}, options)
	must(tb, err)
	return inv, warnings
}

func TestProblemsHaveLineAndCause(t *testing.T) {
	for text, want := range map[string][2]string{
		"[a]\n[a:vars]\nskip=disk,memory #,image":  {":3", "looks like a comment"},
		"h\n[a:vars]\nx=1":                         {":2", "undefined group 'a'"},
		"[a:children]\nb":                          {":2", "includes undefined group 'b'"},
		"[a:children]\nb\n[b:children]\na":         {":4", "recursive dependency loop"},
		"[a:kids]":                                 {":1", "unknown type"},
		"\n[a b]":                                  {":2", "Invalid section entry"},
		"h x=a b":                                  {":1", "needs quotes"},
		"h[1:99999999999]":                         {":1", "more than 100000 hosts"},
		"h[1:999][1:999][1:999]":                   {":1", "more than 100000 hosts"},
		"h[01:100]":                                {":1", "equal-length"},
		"h[1:2:0]":                                 {":1", "step"},
		"a:\n  hosts:\n    - h":                    {":2:3", "no dash"},
		"a:\n  hosts:\n    1234:":                  {":3:5", "Host pattern 1234 must be a string"},
		"a:\n  vars: {ansible_group_priority: up}": {":2:10", "whole number"},
	} {
		if _, got := loadText(t, text, Options{}); !strings.Contains(got, "hosts"+want[0]+"\n") || !strings.Contains(got, want[1]) {
			t.Errorf("%q: got %s, want %q", text, got, want)
		}
	}
}

func TestTextThatIsNoCommentGivesNoWarning(t *testing.T) {
	if _, got := loadText(t, "[all:vars]\na=1 # dropped\nb='x # y'\nc=x#y\nd={{ e | split(' #') }}\nf=echo 'a ; b'", Options{}); got != "" {
		t.Error(got)
	}
}

func TestChangesOutlastAReload(t *testing.T) {
	inv, _ := loadText(t, "a\nb", Options{})
	a, before := inv.Host("a"), inv.Version()
	extra, _ := inv.AddHost("extra")
	if !inv.SetHostVar(extra, "x", value.Int(1)) || inv.SetHostVar(extra, "x", value.Int(1)) ||
		!inv.AddToGroup("new", a) || inv.AddToGroup("new", a) || inv.Version() == before {
		t.Error("changes are misreported")
	}
	_, err := inv.AddChild("outer", "new")
	must(t, err)
	must(t, os.WriteFile(inv.Sources()[0], []byte("a\nc"), 0o600))
	must(t, inv.Reload(t.Context()))
	const want = "{'all': ['extra', 'c', 'a'], 'ungrouped': ['c', 'extra'], 'new': ['a'], 'outer': ['a']}"
	if got := value.Repr(inv.GroupsValue()); got != want || inv.Host("a") != a || inv.Host("extra").Vars.Text("x") != "1" {
		t.Errorf("got %s", got)
	}
}

func TestAnAddedHostFindsVariablesWrittenDuringTheRun(t *testing.T) {
	inv, _ := loadText(t, "a", Options{})
	dir := filepath.Join(filepath.Dir(inv.Sources()[0]), "host_vars")
	must(t, os.Mkdir(dir, 0o700))
	_, err := inv.Layers(inv.Host("a"), "")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "late.yml"), []byte("x: 1"), 0o600))
	late, _ := inv.AddHost("late")
	if layers, err := inv.Layers(late, ""); inv.Flatten(layers).Text("x") != "1" {
		t.Errorf("got %v, %v", layers, err)
	}
}

type fakePlugins struct{}

func (fakePlugins) ParseInventory(_ context.Context, plugin, _ string, _ *Inventory) (*value.Dict, error) {
	return value.NewDict().Set("cloud", value.Strings([]string{plugin})), nil
}

func (fakePlugins) Vars(_ string, host *Host, _ []*Group) (*value.Dict, error) {
	if host == nil {
		return nil, nil
	}
	return value.NewDict().Set("name", value.String(host.Name)), nil
}

func TestExternalPlugins(t *testing.T) {
	cfg := config.Default()
	cfg.InventoryEnabled = []string{"acme.cloud.vms"}
	inv, _ := loadText(t, "", Options{Config: cfg, Plugins: fakePlugins{}, VarsPlugins: fakePlugins{}})
	layers, err := inv.Layers(inv.Group("cloud").Hosts[0], "")
	if got := inv.Flatten(layers).Text("name"); got != "acme.cloud.vms" {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzINIIgnoresLineEnds(f *testing.F) {
	sample, err := os.ReadFile("testdata/hosts")
	must(f, err)
	f.Add(string(sample))
	f.Add("[::1]:22 a='[1, {\"b\": (2,)}]'\n[all:vars]\nc = 0x1f # d")
	cfg := config.Default()
	cfg.InventoryEnabled = []string{"ini"}
	f.Fuzz(func(t *testing.T, text string) {
		inv, warnings := loadText(t, text, Options{Config: cfg})
		dos, _ := loadText(t, strings.ReplaceAll(text, "\n", "\r\n")+"\r\n", Options{Config: cfg})
		if got, want := value.Repr(dos.GroupsValue()), value.Repr(inv.GroupsValue()); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
		if all := inv.Group(All).Members(); warnings == "" && len(all) != len(inv.Hosts()) {
			t.Fatalf("`all` is %q", Names(all))
		}
	})
}

func BenchmarkTenThousandHosts(b *testing.B) {
	for b.Loop() {
		inv, _ := loadText(b, "h[1:10000] rack=1", Options{})
		for i, host := range slices.Clone(inv.Hosts()) {
			inv.AddToGroup(fmt.Sprint("g", i%100), host)
			_, err := inv.Layers(host, "testdata")
			must(b, err)
		}
		inv.GroupsValue()
	}
}
