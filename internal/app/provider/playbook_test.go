package provider

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/base/value"
)

// dynamicOf is the attribute that some JSON stands for.
func dynamicOf(t *testing.T, json string) types.Dynamic {
	t.Helper()
	data, err := value.ParseJSON(json)
	if err != nil {
		t.Fatal(err)
	}
	return types.DynamicValue(attributeOf(t.Context(), data))
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

// OpenTofu composes a key in the value and not in its type, and then refuses the pair.
func TestKeysOfStatsAreComposed(t *testing.T) {
	if got := dynamicOf(t, `{"e\u0301": 1}`); !got.Equal(dynamicOf(t, `{"\u00e9": 1}`)) {
		t.Errorf("got %+q", got)
	}
}

func barePlaybook() playbookState {
	none := listOf(nil)
	return playbookState{Playbook: types.StringValue("site.yml"), Inventory: none, Hosts: none, Tags: none, SkipTags: none, Watch: none}
}

func TestAPlaybookMustMatchAHost(t *testing.T) {
	const none = "No play matched a host"
	for name, c := range map[string]struct {
		patterns, inventory, hosts []string
		given, want                string
	}{
		"a limit":              {[]string{"all"}, []string{"a,"}, []string{"b"}, "null", "no hosts to target"},
		"a limit beside plays": {[]string{"a"}, []string{"a,b"}, []string{"b"}, "null", none},
		"a blank limit":        {[]string{"all"}, []string{"a,"}, []string{" ", ""}, "null", "is blank"},
		"patterns":             {[]string{"web", "db"}, []string{"a,"}, nil, "null", none},
		"an empty group":       {[]string{"ungrouped"}, nil, nil, `{"a": {"groups": ["web"]}}`, none},
		"an empty inventory":   {[]string{"all"}, []string{os.DevNull}, nil, "null", none},
		"a missing inventory":  {[]string{"all"}, []string{"absent"}, nil, "null", "Unable to parse"},
		"no hosts given":       {[]string{"all"}, nil, []string{"a"}, "{}", none},
		"one play of two":      {[]string{"web", "a"}, []string{"a,"}, nil, "null", ""},
		"localhost":            {[]string{"localhost"}, nil, nil, "{}", ""},
		"an empty list":        {[]string{"all"}, []string{"absent"}, []string{}, "null", ""},
	} {
		t.Run(name, func(t *testing.T) {
			workHere(t, "- {gather_facts: false, hosts: "+strings.Join(c.patterns, "}\n- {gather_facts: false, hosts: ")+"}")
			s := barePlaybook()
			s.Inventory, s.Hosts, s.InventoryHosts = listOf(c.inventory), listOf(c.hosts), dynamicOf(t, c.given)
			_, err := playbookResource{new(musterProvider)}.run(t.Context(), s, false)
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestAttributesThatRunAPlaybookAgain(t *testing.T) {
	work := func(variables, hosts string) string {
		s := barePlaybook()
		s.Variables, s.InventoryHosts = dynamicOf(t, variables), dynamicOf(t, hosts)
		return s.work(t.Context())
	}
	before := work("null", `{"a": {}}`)
	for name, runs := range map[string]bool{
		"ansible_user": false, "ansible_ssh_port": false, "ansible_ssh_common_args": false, "ansible_private_key_file": false, "ansible_sudo_pass": false,
		"ansible_host": true, "ansible_ssh_host": true, "ansible_connection": true, "ansible_become": true, "ansible_become_user": true, "user": true,
	} {
		variables := `{"` + name + `": "x"}`
		if (work(variables, `{"a": {}}`) != before) != runs || (work("null", `{"a": {"variables": `+variables+`}}`) != before) != runs {
			t.Errorf("%s runs it again: want %t", name, runs)
		}
	}
	for hosts, runs := range map[string]bool{`{"a": {"groups": []}}`: false, `{"a": {"groups": ["web"]}}`: true, `{"a": {}, "b": {}}`: true, "null": true} {
		if (work("{}", hosts) != before) != runs {
			t.Errorf("%s runs it again: want %t", hosts, runs)
		}
	}
}

func TestFilesThatRunAPlaybookAgain(t *testing.T) {
	for _, c := range []struct {
		path, text string
		runs       bool
	}{
		{"inv/hosts", "# a note\n[web]\na:2222 n=1 ansible_user=me\n[web:vars]\nansible_timeout=3", false},
		{"inv/hosts", "[web]\na n=2", true},
		{"inv/hosts", "[web]\na n=1 ansible_host=b", true},
		{"inv/hosts", "[db]\na n=1", true},
		{"inv/hosts", "[web]\na n=1\n[prod:children]\nweb", true},
		{"inv/hosts", "[web]\na n=1\nb", true},
		{"inv/hosts", "[", true},
		{"inv/host_vars/a.yml", "ansible_port: 2222", false},
		{"inv/host_vars/a.yml", "port: 2222", true},
		{"group_vars/later.yml", "ansible_password: x\ntext: '{{ 1 }}'", false},
		{"group_vars/later.yml", "text: !unsafe '{{ 1 }}'", true},
		{"group_vars/later.yml", "text: [", true},
		{"group_vars/named.yml", "ansible_port: 2222", true},
		{"files/group_vars/all.yml", "ansible_port: 2222", true},
	} {
		t.Run(c.path, func(t *testing.T) {
			workHere(t, "- {hosts: all, gather_facts: false, tasks: [{group_by: {key: later}}]}")
			writeFile(t, "inv/hosts", "[web]\na n=1")
			writeFile(t, "group_vars/later.yml", "text: '{{ 1 }}'")
			r, s := playbookResource{new(musterProvider)}, barePlaybook()
			s.Inventory, s.Watch = listOf([]string{"inv/hosts"}), listOf([]string{"group_vars/named.yml"})
			if problems := r.runAndRecord(t.Context(), &s); problems.HasError() {
				t.Fatal(problems)
			}
			writeFile(t, c.path, c.text)
			holds, err := stillHolds(t.Context(), s, s.SensitiveVariables, func() *reading { return r.load(t.Context(), s) })
			if holds == c.runs || err != nil {
				t.Errorf("%q runs it again: want %t (%v)", c.text, c.runs, err)
			}
		})
	}
}
