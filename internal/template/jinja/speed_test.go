package jinja

import (
	"fmt"
	"sync"
	"testing"

	"muster/internal/base/compat"
	"muster/internal/base/value"
)

func TestEvaluatesOnlyWhatItNeeds(t *testing.T) {
	vars := trusted(t, `{"once": "{{ 1 | counted }}", "twice": "{{ once }}{{ once }}", "fresh": "{{ lookup('impure', 1) }}", "alias": "{{ big }}"}`)
	big := value.NewList()
	for i := range 10_000 {
		big.Append(written(fmt.Sprintf("{{ %d | counted }}", i)))
	}
	vars.Set("big", big).Set("again", written("{{ fresh }}"))
	for text, want := range map[string]int{
		"{{ big | length }}": 0, "{{ big[1:] | list | length }}": 0, "{{ alias is defined }}": 0, "{{ big[5000:][:3] }}": 3, "{{ alias | last }}": 1,
		"{{ big[::5000] }}": 2, "{% for x in big %}{% break %}{% endfor %}": 1, "{{ [once, twice, twice] }}": 1,
		"{{ [fresh, fresh] }}": 1, "{{ [fresh, again] }}": 2,
	} {
		for _, profile := range profiles() {
			plugins := &fakePlugins{}
			ev := evaluator(&Env{Profile: profile, Plugins: plugins}, vars)
			resolve(t, ev, text)
			if resolve(t, ev, text); plugins.calls != 2*want {
				t.Errorf("%s %s: %d calls in two evaluations, want %d in each", profile.Name, text, plugins.calls, want)
			}
		}
	}
}

// unlisted is a scope that must not be searched for near names.
type unlisted struct{ variables }

func (*unlisted) Names() []string { panic("near names were worked out") }

func TestForgivenNamesNeedNoSuggestions(t *testing.T) {
	scope := &unlisted{variables{Dict: trusted(t, `{"lost": "a{{ nope | upper }}", "deep": "{% for x in [1] %}{{ lost }}{% endfor %}"}`)}}
	for _, profile := range profiles() {
		ev := (&Env{Profile: profile}).Evaluator(t.Context(), scope)
		if got := value.Text(resolve(t, ev, "{{ nope.a is defined }} {{ deep | default('x') }}")); got != "False x" {
			t.Errorf("%s: got %s", profile.Name, got)
		}
	}
}

func TestEvaluatorsShareAnEnvAndVariables(t *testing.T) {
	env, vars := &Env{Profile: compat.Current()}, trusted(t, `{"d": {"l": [1]}}`)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			v, err := evaluator(env, vars).Resolve(written("{% do d.l.append(2) %}{% do d.update(k=d.l | length) %}{{ d }}"))
			if got := value.Text(v); err != nil || got != "{'l': [1, 2], 'k': 2}" {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
	group.Wait()
}

func BenchmarkRender(b *testing.B) {
	template := written("{{ url }}/{{ site.name | upper }}?debug={{ nope | default(false) }}")
	for _, count := range []int{10, 1000} {
		vars := trusted(b, `{"host": "example.org", "url": "https://{{ host }}", "site": {"name": "shop"}}`)
		for i := vars.Len(); i < count; i++ {
			vars.Set(fmt.Sprint("unused", i), written("{{ url }}"))
		}
		env, scope := &Env{Profile: compat.Current()}, &variables{Dict: vars}
		b.Run(fmt.Sprint(count, "_variables"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := env.Evaluator(b.Context(), scope).Resolve(template); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
