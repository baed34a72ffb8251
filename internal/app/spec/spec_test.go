package spec

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// outcome is a value's text, or its error's.
func outcome[T any](v T, err error, show func(T) string) string {
	if err != nil {
		return "error: " + diag.Render(err)
	}
	return show(v)
}

func checkAll(t *testing.T, cases map[string]string, run func(string) string) {
	t.Helper()
	for given, want := range cases {
		got := run(given)
		if part, fails := strings.CutPrefix(want, "error: "); got != want && !(fails && strings.HasPrefix(got, "error: ") && strings.Contains(got, part)) {
			t.Errorf("%q: got %q, want %q", given, got, want)
		}
	}
}

func TestChannels(t *testing.T) {
	checkAll(t, map[string]string{
		"": "latest/stable", "edge": "latest/edge", "2.1": "2.1/stable", "2.1/beta": "2.1/beta",
		"edge/fix-7": "latest/edge/fix-7", "2/edge/fix_7": "2/edge/fix_7",
		"2/risky": `error: "risky" is not a risk`, "a/edge/b/c": "error: too many parts", "edge/b/c": "error: too many parts",
		"/stable": "error: each part", "edge/": "error: each part", "Edge": "error: lower-case", "edge/stable": "error: name of a risk",
		"../edge": "error: each part", strings.Repeat("x", 64): "error: 1 to 63",
	}, func(text string) string {
		c, err := ParseChannel(text)
		return outcome(c, err, Channel.String)
	})
}

func TestConstraints(t *testing.T) {
	checkAll(t, map[string]string{
		"": "", " mem=1.5G,cores=2  arch=arm64": "arch=arm64 cores=2 mem=1536M", "memory=512": "mem=512M", "mem=1t": "mem=1048576M",
		"arch=x86_64": "error: not an architecture", "arch": "error: not an architecture", "cores=0": "error: from 1", "cores=two": "error: from 1",
		"mem=4GB": "error: M, G or T", "mem=-1": "error: positive", "mem=NaN": "error: positive", "mem=1e30": "error: positive", "mem=1GG": "error: positive",
		"group=web cores=2": "cores=2 group=web", "group": "error: name of a group", "group=a,group=b": "error: twice",
		"cpu=2": `error: none named "cpu"`, "cores=1 cores=2": "error: twice",
	}, func(text string) string {
		c, err := ParseConstraints(text)
		if again, _ := ParseConstraints(c.String()); again != c {
			t.Errorf("%q does not read back from %q", text, c)
		}
		return outcome(c, err, Constraints.String)
	})
}

func TestBases(t *testing.T) {
	for _, c := range []struct {
		distribution, version, base string
		supported                   bool
	}{
		{"Debian", "12.11", "debian@12", true}, {"Debian", "9", "debian@9", false}, {"Ubuntu", "24.04", "ubuntu@24.04", true},
		{"Ubuntu", "18.04", "ubuntu@18.04", false}, {"RedHat", "10.0", "rhel@10", true}, {"Alpine", "3.9.6", "alpine@3.9", false},
		{"Alpine", "3.20.1", "alpine@3.20", true}, {"Linux Mint", "22", "linux-mint@22", false}, {"Debian", "n/a", "debian@n/a", false},
	} {
		if base := BaseOf(c.distribution, c.version); base != c.base || SupportedBase(base) != c.supported {
			t.Errorf("%v: got %s, supported %v", c, base, SupportedBase(base))
		}
	}
}

const platforms = "bases: [debian@12]\narchitectures: [amd64]\n"

func TestManifestErrorsSayWhere(t *testing.T) {
	const head = "name: a\n" + platforms
	const endpoint = head + "provides: {a: {interface: x, data: "
	checkAll(t, map[string]string{
		head: "a", "": "error: bases must be a list", platforms: "error: has no name", "[]": "error: must be a mapping",
		"name: A\n" + platforms:                                               "error: not a name for an application\nOrigin: app.yaml:1",
		head + "base: x":                                                      "error: no key \"base\"\nOrigin: app.yaml:4",
		head + "name: b":                                                      "error: app.yaml:4",
		"format: 2\nnovelty: 1\n" + head:                                      "error: format version 2, and this muster reads up to version 1",
		"name: a\narchitectures: [amd64]\nbases:\n- focal":                    "error: not a base\nOrigin: app.yaml:4",
		"name: a\nbases: [a@1]\narchitectures: [386, 386]":                    "error: lists 386 twice",
		head + "config: {p: {type: integer}}":                                 "error: needs a type",
		head + "config: {p: 80}":                                              "error: p must be a mapping",
		head + "config: {on: {type: int}}":                                    "error: True is not a name",
		head + "config:\n p:\n  type: int\n  default: eighty":                 "error: not of type int\nOrigin: app.yaml:7",
		head + "config: {v: {type: string, default: 1.10}}":                   "error: Put quotes around it",
		head + "provides: {sql: }":                                            "error: sql needs an interface\nOrigin: app.yaml:4",
		head + "provides: [sql]":                                              "error: provides must be a mapping",
		head + "requires: {SQL: {interface: x}}":                              "error: not a name for an endpoint",
		head + "provides: {a: {interface: x}}\nrequires: {a: {interface: x}}": "error: in provides too\nOrigin: app.yaml:5",
		endpoint + "[1]}}":                                                    "error: data must be a mapping",
		endpoint + "{no: 1}}}":                                                "error: the key False of the data is not text",
		endpoint + "\n  {a: ['{{ x']}}}":                                      "error: app.yaml:5",
		endpoint + "{a: !unsafe '{{ x }}'}}}":                                 "error: raw",
		endpoint + "{a: " + strings.Repeat("x", MaxData) + "}}}":              "error: larger than 64 KiB",
		head + "actions: {backup: {parameters: {}}}":                          "error: Its keys are description, params, results",
		head + "actions: {backup: {results: {size: {}}}}":                     "error: size needs a type",
	}, func(text string) string {
		m, err := ParseManifest(&diag.Source{Path: ManifestFile, Text: text})
		return outcome(m, err, func(m *Manifest) string { return m.Name })
	})
}

func TestManifestFromWindows(t *testing.T) {
	text := "name: a\n" + platforms + "config:\n  p:\n    type: boolean\n    default: yes\n"
	clean, err := ParseManifest(&diag.Source{Text: text})
	saved, savedErr := ParseManifest(&diag.Source{Text: "\ufeff" + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\r\n")})
	if err != nil || savedErr != nil || !reflect.DeepEqual(clean, saved) {
		t.Errorf("got %v (%v), want %v (%v)", saved, savedErr, clean, err)
	}
}

func TestOptionValues(t *testing.T) {
	options := Options{
		"port": {Type: "int", Default: new("80")}, "tls": {Type: "boolean", Default: new("False")},
		"ratio": {Type: "float", Default: new("1")}, "pin": {Type: "int", Secret: true},
	}
	checkAll(t, map[string]string{
		"pin=1":         "{'pin': 1, 'port': 80, 'ratio': 1.0, 'tls': False}",
		"pin=1 tls=yes": "{'pin': 1, 'port': 80, 'ratio': 1.0, 'tls': True}",
		"":              "error: pin has no default", "pin=1 prot=1": "error: port", "pin=1 port=x": `error: "x" is not`,
		"pin=1 ratio=inf": "error: of type float", "pin=hush": "error: the secret that was given is not",
	}, func(text string) string {
		given := map[string]string{}
		for pair := range strings.FieldsSeq(text) {
			name, v, _ := strings.Cut(pair, "=")
			given[name] = v
		}
		values, err := options.Values(given, nil)
		return outcome(values, err, func(d *value.Dict) string { return value.Repr(d) })
	})
}

func TestFieldsThatARoleReads(t *testing.T) {
	const all = "[address leader peers]"
	checkAll(t, map[string]string{
		"{{ app.config.leader }} {{ app['name'] }} the app, and its peers": "[]", "ps | grep app | wc; {{ myapp.peers }}": "[]",
		"when: app.leader": "[leader]", "{{ app['peers'] }}{{ app.get(\"address\") }}": "[address peers]",
		"{{app}}": all, "{{ app | to_json }}": all, "{% set a = app %}": all, "{{ x | combine(app) }}": all, "{{ app[name] }}": all,
	}, func(text string) string {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "a.j2"), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		fields, err := fieldsRead(dir)
		return outcome(fields, err, func(fields []Field) string { return fmt.Sprint(fields) })
	})
}

func TestFolder(t *testing.T) {
	dir := t.TempDir()
	if err := Init(dir, "no"); err != nil {
		t.Fatal(err)
	}
	if f, err := OpenFolder(dir); err != nil || f.Name != "no" {
		t.Fatalf("a new application does not open: %v", err)
	}
	wantError := func(err error, part string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want %q", err, part)
		}
	}
	wantError(Init(dir, "other"), "exists already")
	for _, c := range []struct {
		spoil func() error
		want  string
	}{
		{func() error { return os.Mkdir(filepath.Join(dir, "files", "aarch64"), 0o777) }, "for no platform"},
		{func() error { return os.Remove(Refresh.file(dir)) }, "a step is missing"},
		{func() error { return os.Truncate(filepath.Join(dir, ManifestFile), 1<<30) }, "larger than 256 KiB"},
	} {
		if err := c.spoil(); err != nil {
			t.Fatal(err)
		}
		_, err := OpenFolder(dir)
		wantError(err, c.want)
	}
}
