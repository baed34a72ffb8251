package provider

import (
	"math/big"
	"reflect"
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"muster/internal/base/value"
)

func TestModelIDReadsBack(t *testing.T) {
	for want, m := range map[string]model{
		"prod": {name: "prod"},
		"prod?inventory=a b/c%26d%25%2B%3B.ini&inventory=h1,&limit=web:%26eu&constraints=arch=arm64 cores=2&default_base=debian@12": {
			"prod", "web:&eu", "arch=arm64 cores=2", "debian@12", []string{"a b/c&d%+;.ini", "h1,"}, "",
		},
	} {
		if got, err := parseModel(m.id()); m.id() != want || err != nil || !reflect.DeepEqual(got, m) {
			t.Errorf("%s read back as %v (%v)", m.id(), got, err)
		}
	}
	for _, id := range []string{"", "Prod", "prod?inventroy=x", "prod?limit=%"} {
		if _, err := parseModel(id); err == nil {
			t.Errorf("%q was accepted", id)
		}
	}
}

func TestVariablesStayData(t *testing.T) {
	const text = "{{ 1 }} \"é\U0001F600\n\x00\\"
	items := []tftypes.Value{
		tftypes.NewValue(tftypes.String, text), tftypes.NewValue(tftypes.String, "80"), tftypes.NewValue(tftypes.Number, big.NewFloat(80)),
		tftypes.NewValue(tftypes.Number, big.NewFloat(0.5)), tftypes.NewValue(tftypes.Bool, true), tftypes.NewValue(tftypes.String, nil),
	}
	var tuple tftypes.Tuple
	for _, item := range items {
		tuple.ElementTypes = append(tuple.ElementTypes, item.Type())
	}
	raw := tftypes.NewValue(tftypes.Map{ElementType: tuple}, map[string]tftypes.Value{"on": tftypes.NewValue(tuple, items)})
	if got, want := rawData(raw), value.From(map[string]any{"on": []any{text, "80", 80, 0.5, true, nil}}); value.Repr(got) != value.Repr(want) {
		t.Errorf("got %s", value.Repr(got))
	}
	if got := flowYAML(raw); got != `{"on": ["{{ 1 }} \"\u00e9\U0001f600\n\x00\\", "80", 80, 0.5, true, null]}` {
		t.Errorf("a stored fingerprint no longer holds for %s", got)
	}
}

func TestWatchedHoldsWholeRoles(t *testing.T) {
	got := watched("play/site.yml", []string{"h1,h2,", "hosts.ini"},
		[]string{"play/roles/web/tasks/main.yml", "play/roles/web/templates/a.j2", "play/tasks/more.yml", "play/group_vars/all.yml"})
	want := []string{
		"hosts.ini", "play/files", "play/filter_plugins", "play/group_vars", "play/host_vars", "play/library", "play/module_utils",
		"play/roles/web", "play/site.yml", "play/tasks/more.yml", "play/templates",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
