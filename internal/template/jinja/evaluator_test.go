package jinja

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/value"
)

func resolve(t *testing.T, ev *Evaluator, text string) value.Value {
	t.Helper()
	v, err := ev.Resolve(written(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func fromHost(text string) value.Str { return value.String(text).Marked(value.Unsafe) }

func TestOnlyTrustedTextIsEvaluated(t *testing.T) {
	vars := trusted(t, `{"alias": "{{ out }}", "keyed": {"{{ 6 * 7 }}": 1}, "raw": "{% raw %}{{ 6 * 7 }}{% endraw %}"}`)
	vars.Set("out", fromHost("{{ 6 * 7 }}")).Set("code", fromHost("6 * 7")).Set("listing", fromHost(`{"6 * 7": 1}`))
	vars.Set("parsed", written("{{ listing }}"))
	for _, profile := range profiles() {
		ev := evaluator(&Env{Profile: profile, Plugins: &fakePlugins{}}, vars)
		for _, text := range []string{"{{ out }}", "{{ alias }}", "{{ [out][0] | trim }}", "{{ raw }}", "{{ keyed | first }}", "{{ lookup('pure', out) }}"} {
			again, err := ev.Resolve(resolve(t, ev, text))
			if err != nil || value.Text(again) != "{{ 6 * 7 }}" {
				t.Errorf("%s %s: got %v, %v", profile.Name, text, again, err)
			}
		}
		for _, raw := range []value.Str{fromHost("true"), written("{{ code }} == 42"), written("{{ code ~ ' == 42' }}"), written("{{ parsed | first }} == 42")} {
			if v, err := ev.Condition(raw); err == nil {
				t.Errorf("%s: the condition %s gave %v", profile.Name, raw.S, v)
			}
			if v, err := ev.Expression(raw); err == nil {
				t.Errorf("%s: the expression %s gave %v", profile.Name, raw.S, v)
			}
		}
	}
}

func TestMarksSpread(t *testing.T) {
	vars := trusted(t, `{"login": {"user": "bo"}, "arch": "x86_64", "urls": {"x86_64": ["a"]}, "url": "{{ urls[arch] }}"}`)
	vars.Dict("login").Set("password", value.Vaulted{Ciphertext: "a b"})
	scope := &variables{vars, map[string]value.Marks{"arch": value.CPU}}
	decrypt := func(v value.Vaulted) (value.Str, error) { return written(v.Ciphertext), nil }
	for text, want := range map[string]value.Marks{
		"login.password":                          value.Secret,
		"login.user":                              0,
		"login.user if login.password else ''":    0,
		"'x' ~ login.password":                    value.Secret,
		"'x' + login.password[1:]":                value.Secret,
		"'x%(password)s' % login":                 value.Secret,
		"'x{}'.format(login)":                     value.Secret,
		"login.password.split()[1] | upper":       value.Secret,
		"login.values() | join":                   value.Secret,
		"login.values() | map('upper') | first":   0,
		"login.values() | map('upper') | last":    value.Secret,
		"'x' | replace('x', login.password)":      value.Secret,
		"login | string":                          value.Secret,
		"'amd64' if arch == 'x86_64' else 'arm'":  value.CPU,
		"url[0]":                                  value.CPU,
		"lookup('pure', 'x')":                     value.Unsafe,
		"lookup('pure', 'x', login.password)[:1]": value.Unsafe | value.Secret,
	} {
		for _, profile := range profiles() {
			ev := (&Env{Profile: profile, Decrypt: decrypt, Plugins: &fakePlugins{}}).Evaluator(t.Context(), scope)
			got := resolve(t, ev, "{{ "+text+" }}").(value.Str).Marks & value.Spreading
			if got != want || ev.Touched()&want != want {
				t.Errorf("%s %s: marks %b, touched %b, want %b", profile.Name, text, got, ev.Touched(), want)
			}
		}
	}
}

func TestUnknownSpreads(t *testing.T) {
	const unknown = "<unknown>"
	vars := trusted(t, `{"via": "a{{ u }}", "mixed": {"a": "x", "b": "{{ u }}"}}`).Set("u", value.Unknown{Task: "probe"})
	for text, want := range map[string]string{
		"{{ u.stdout[0] | upper }}": unknown, "{{ via }}": unknown, "{{ u + 1 }}": unknown, "{{ u is defined }}": unknown,
		"{{ u | default(1) }}": unknown, "{{ not u }}": unknown, "{{ 1 if u else 2 }}": unknown, "{{ u.split() }}": unknown,
		"{{ [u, 'a'] | join }}": unknown, "{{ [u, 1] | sort }}": unknown, "{{ 1 in [u] }}": unknown, "x{{ mixed }}": unknown,
		"{{ [u] | select('odd') }}": unknown, "{{ lookup('pure', [u]) }}": unknown, "{{ true and u }}": unknown,
		"{% if u %}a{% endif %}": unknown, "{% for x in u %}{% endfor %}": unknown, "{{ {u: 1} }}": unknown,
		"{% set l = [] %}{% do l.extend(u) %}{{ l }}":                                            unknown,
		"{% set l = [] %}{% macro m() %}{{ l.append(1) if u }}{% endmacro %}{% do m() %}{{ l }}": unknown,
		"{{ lookup('impure') }}": unknown, "{{ [1, 2] | random }}": unknown, "{{ now() }}": unknown,

		"{{ false and u }}": "False", "{{ u and false }}": "False", "{{ u or true }}": "True", "{{ mixed.a }}": "x",
		"{{ mixed }}": "{'a': 'x', 'b': <unknown>}", "{{ 1 in [u, 1] }}": "True", "{% set x = u.a %}ok": "ok", "{{ lookup('pure', 'a') }}": "a",
	} {
		for _, profile := range profiles() {
			plugins := &fakePlugins{}
			ev := evaluator(&Env{Profile: profile, Plugins: plugins}, vars)
			ev.PureOnly = true
			if got := value.Text(resolve(t, ev, text)); got != want || want == unknown && plugins.calls > 0 {
				t.Errorf("%s %s: got %s after %d lookups, want %s", profile.Name, text, got, plugins.calls, want)
			}
		}
	}
}

func TestOmit(t *testing.T) {
	args := trusted(t, `{"a": "{{ nope | default(omit) }}", "b": ["{{ omit }}", "x"], "c": "{{ {'k': omit, 'same': omit == omit} }}"}`)
	for _, profile := range profiles() {
		ev := evaluator(&Env{Profile: profile}, nil)
		got, err := ev.Resolve(args)
		if want := "{'b': ['x'], 'c': {'same': True}}"; err != nil || value.Text(got) != want {
			t.Errorf("%s: got %s, %v, want %s", profile.Name, value.Text(got), err, want)
		}
		if v := resolve(t, ev, "{{ omit }}"); !value.IsOmit(v) {
			t.Errorf("%s: got %v for a lone omit", profile.Name, v)
		}
	}
	ev := evaluator(&Env{Profile: compat.Classic()}, nil)
	item, _ := ev.ResolveLoop("", args)
	if v := resolve(t, ev.With(value.NewDict().Set("item", item)), "{{ item.a }}"); !value.IsOmit(v) {
		t.Errorf("a classic loop item lost its omit: %v", v)
	}
}

func TestLookups(t *testing.T) {
	var warnings []diag.Warning
	env := &Env{Profile: compat.Current(), Plugins: &fakePlugins{}, Warn: func(w diag.Warning) { warnings = append(warnings, w) }}
	for text, want := range map[string]string{
		"lookup('x', 'a', 'b')": "'a,b'", "lookup('x', 1, 'b')": "[1, 'b']", "lookup('x')": "[]", "q('x', 'a')": "['a']",
		"lookup('x', 'a', wantlist=true)": "['a']", "lookup('x', '{{ 1 + 1 }}/a')": "'2/a'", "lookup('x', nope) | default(1)": "1",
		"lookup('failing', errors='ignore')": "None", "query('failing', errors='warn')": "[]", "lookup('env', 'a', default=undef())": "'a'",
	} {
		if got := value.Repr(resolve(t, evaluator(env, nil), "{{ "+text+" }}")); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	if len(warnings) != 1 {
		t.Errorf("got warnings %v, want one", warnings)
	}
}

func TestTestsAsFilters(t *testing.T) {
	var warning diag.Warning
	vars := trusted(t, `{"result": {"failed": false}}`)
	env := &Env{Profile: compat.Classic(), Plugins: &fakePlugins{}, Warn: func(w diag.Warning) { warning = w }}
	if v, err := evaluator(env, vars).Condition(written("result|succeeded")); v != value.Bool(true) || warning.Pos != playbook {
		t.Errorf("got %v, %v and the warning %v", v, err, warning)
	}
	if _, err := evaluator(&Env{Profile: compat.Current(), Plugins: env.Plugins}, vars).Condition(written("result|succeeded")); err == nil {
		t.Error("the current profile took a test as a filter")
	}
}

func TestErrorsSayWhereAndWhy(t *testing.T) {
	vars := trusted(t, `{"http_port": 80, "site": {"name": "a"}, "ping": "{{ pong }}", "pong": "{{ ping }}", "far": "{{ peer.far }}", "tree": {"a": "{{ tree }}"}}`)
	vars.Set("peer", value.Scoped{Scope: &variables{Dict: vars}})
	files := value.NewDict().Set("inc.j2", value.String("\n {{ 1 / 0 }}"))
	for _, c := range []struct{ text, pos, message, help string }{
		{"a\n  {{ http_prot }}", "t.j2:2:6", "'http_prot' is undefined", "'http_port'"},
		{"#jinja2:trim_blocks:False\n{{ site.nmae }}", "t.j2:2:9", "object of type 'dict' has no attribute 'nmae'", "'name'"},
		{"\r\né{{ 1 + }}", "t.j2:2:9", "Syntax error in template: unexpected", ""},
		{"{{ 1 | frist }}", "t.j2:1:8", "No filter named 'frist'", "collection"},
		{"{{ 1 | first }}", "t.j2:1:8", "The filter plugin 'ansible.builtin.first' failed: 'int' object is not iterable", ""},
		{"{% include 'inc.j2' %}", "inc.j2:2:7", "division by zero", ""},
		{"{{ lookup('failing') }}", "t.j2:1:4", "The lookup plugin 'failing' failed", ""},
		{"#jinja2: trim: 1\n", "t.j2:1:1", "'trim'", "trim_blocks"},
		{"{{ ping }}", "site.yml:7:3", "Recursive loop detected", "itself"},
		{"{{ far }}", "site.yml:7:3", "Recursive loop detected", "itself"},
		{"{{ tree }}", "t.j2", "Recursive loop detected", "itself"},
		{"{{ " + strings.Repeat("(", 1000) + " }}", "t.j2:1:203", "nest more than", ""},
		{"{{ 1" + strings.Repeat("+1", 5000) + " }}", "t.j2:1:4005", "follow one another", ""},
		{"{{ range(10 ** 12) }}", "t.j2:1:4", "more than 10000000 items", ""},
		{"{{ 'x' * 10 ** 12 }}", "t.j2:1:8", "64 MiB", ""},
		{"{{ '%999999999999d' % 1 }}", "t.j2:1:21", "64 MiB", ""},
		{"{{ 9 ** (9 ** 9) }}", "t.j2:1:6", "65536 bits", ""},
		{"{% set l = [] %}{% do l.append(l) %}.{{ l }}", "t.j2:1:38", "Recursive loop detected", ""},
	} {
		ev := evaluator(&Env{Profile: compat.Current(), Plugins: &fakePlugins{}}, vars)
		_, err := ev.RenderFile(&diag.Source{Path: "t.j2", Text: c.text}, FileOptions{Load: loadFrom(files)})
		if err == nil || diag.PosOf(err).String() != c.pos || !strings.Contains(err.Error(), c.message) || !strings.Contains(diag.HelpOf(err), c.help) {
			t.Errorf("%.50s: got %v at %s with help %q", c.text, err, diag.PosOf(err), diag.HelpOf(err))
		}
	}
}

func TestCancellationStopsLoops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	ev := (&Env{Profile: compat.Current()}).Evaluator(ctx, &variables{})
	_, err := ev.Resolve(written("{% macro m() %}{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}{% endmacro %}{% set _ = m() %}"))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSavedFilesRenderLikeCleanOnes(t *testing.T) {
	const clean = "#jinja2:lstrip_blocks:True\n  {% if true %}\na\n  {% endif %}\n{{ 'b' }}\n"
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSuffix(clean, "\n")} {
		got, err := evaluator(&Env{Profile: compat.Current()}, nil).RenderFile(&diag.Source{Text: text}, FileOptions{TrimBlocks: true})
		if want := "a\nb" + strings.Repeat("\n", trailingNewlines(text)); err != nil || got.S != want {
			t.Errorf("%q: got %q, %v", text, got.S, err)
		}
	}
}

func TestReferences(t *testing.T) {
	found, err := FileReferences(&diag.Source{Path: "t.j2", Text: "{% set a = a | d(b) %}{% for x in range(2) if x is odd %}\n" +
		"{{ lookup('env', x) | map('trim') | selectattr('k', 'match', loop.index) }}{% endfor %}{% include 'inc.j2' %}"}, FileOptions{})
	var got []string
	for _, r := range found {
		got = append(got, fmt.Sprintf("%s %s %d", r.Kind, r.Name, r.Pos.Line))
	}
	want := "filter d 1, variable a 1, variable b 1, test odd 1, filter selectattr 2, test match 2, filter map 2, filter trim 2, lookup env 2, template inc.j2 2"
	if err != nil || strings.Join(got, ", ") != want {
		t.Errorf("got %v, %v", got, err)
	}
}
