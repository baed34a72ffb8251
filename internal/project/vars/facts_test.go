package vars_test

import (
	"os"
	"testing"
	"time"

	"muster/internal/base/value"
	"muster/internal/project/vars"
)

func TestFacts(t *testing.T) {
	for _, tc := range []struct{ name, tasks, shown, files, want string }{
		{"ansible_facts drops the prefix", "facts: {ansible_kernel: k, plain: p}",
			"{{ ansible_kernel }} {{ ansible_facts.kernel }} {{ ansible_facts.plain }}", "", "k k p"},
		{"ansible_local keeps it", "facts: {ansible_local: {a: l}}", "{{ ansible_local.a }} {{ ansible_facts.ansible_local.a }}", "", "l l"},
		{"later facts add to earlier ones", "facts: {a: old, b: old}, facts: {b: new}", "{{ ansible_facts.a }} {{ ansible_facts.b }} {{ b }}", "", "old new new"},
		{"set_fact hides a fact, but not in ansible_facts", "set_fact: {a: set}, facts: {a: found}", "{{ a }} {{ ansible_facts.a }}", "", "set found"},
		{"without injection there is only ansible_facts", "facts: {ansible_kernel: k}", "{{ ansible_kernel is defined }} {{ ansible_facts.kernel }}",
			"\n-- ansible.cfg --\n[defaults]\ninject_facts_as_vars = false", "False k"},
		{"a fact cannot steer the connection", "facts: {ansible_user: x, ansible_become_user: x, ansible_ssh_extra_args: x, ansible_ruby_interpreter: x}",
			"{{ [ansible_become_user, ansible_ssh_extra_args, ansible_ruby_interpreter, ansible_user] | map('default', '-') | select('eq', 'x') | list }}", "", "[]"},
		{"a host's public key is only a fact", "facts: {ansible_ssh_host_key_rsa_public: key}", "{{ ansible_ssh_host_key_rsa_public }}", "", "key"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			checkShown(t, open(t, play("solo")+"  tasks: ["+tc.tasks+", "+show(tc.shown)+"]"+tc.files), tc.want)
		})
	}
}

func kernelFact(text string) *value.Dict {
	return value.NewDict().Set("ansible_kernel", value.String(text))
}

func TestAFactCannotRenameItsHost(t *testing.T) {
	store := open(t, play("solo")).Vars
	store.Host("solo").AddFacts(value.NewDict().Set("inventory_hostname", value.String("other")))
	if got := seenBy(t, store, "solo", "inventory_hostname"); got != "solo" {
		t.Errorf("the host is now %s", got)
	}
}

func TestCachedFactsReachALaterRun(t *testing.T) {
	for file, cache := range map[string]vars.JSONFile{"s1_solo": {}, "my-solo": {Plain: true, Prefix: "my-"}} {
		t.Run(file, func(t *testing.T) {
			cache.Dir, cache.Timeout = t.TempDir(), time.Hour
			newRun := func() *vars.Store {
				store := open(t, play("solo")).Vars
				store.Cache = cache
				return store
			}
			expect := func(when, want string) {
				t.Helper()
				if got := seenBy(t, newRun(), "solo", "ansible_kernel"); got != want {
					t.Errorf("%s: got %s, want %s", when, got, want)
				}
			}
			newRun().Host("solo").AddFacts(kernelFact("6.1"))
			newRun().Host("solo").AddFacts(value.NewDict().Set("other", value.Int(1)))
			expect("after two runs", "6.1")
			if kernel, _ := newRun().Host("solo").Facts().Get("ansible_kernel"); !kernel.(value.Str).Marks.Has(value.Unsafe) {
				t.Error("a cached fact is not marked as coming from a host")
			}

			newRun().Host("solo").ClearFacts()
			expect("after clear_facts", "-")

			newRun().Host("solo").AddFacts(kernelFact("6.2"))
			if err := os.Chtimes(cache.Dir+"/"+file, time.Time{}, time.Now().Add(-2*time.Hour)); err != nil {
				t.Fatal(err)
			}
			expect("after the timeout", "-")
		})
	}
}
