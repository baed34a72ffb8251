package vars_test

import (
	"testing"

	"muster/internal/base/value"
	"muster/internal/project/inventory"
	"muster/internal/project/vars"
)

const twoHosts = `
-- inventory --
[web]
solo port=1
[db]
other.example.test port=2 url="to {{ port }}"
-- extra.yml --
extra: given`

func TestHostvars(t *testing.T) {
	const other = "hostvars['other.example.test']"
	for _, tc := range []struct{ name, project, want string }{
		{"a template is rendered for the host that has it", play("solo") + "  tasks: [" + show("{{ "+other+".url }}") + "]", "to 2"},
		{"play vars and role defaults are not in it, and extra vars are", play("solo") + "  vars: {a: play}\n  roles: [app]\n  tasks: [" +
			show("{{ hostvars.solo.a is defined }} {{ hostvars.solo.d is defined }} {{ hostvars.solo.extra }}") + "]\n-- roles/app/defaults/main.yml --\nd: 1",
			"False False given"},
		{"facts and set_fact are in it, for their host alone", play("other.example.test") + "  tasks: [facts: {f: found}, set_fact: {port: set}]" +
			play("solo") + "  tasks: [" + show("{{ "+other+".f }} {{ "+other+".url }} {{ f is defined }} {{ port }}") + "]", "found to set False 1"},
		{"each host has its own names", play("solo") + "  tasks: [" +
			show("{{ "+other+".inventory_hostname_short }} {{ "+other+".group_names[0] }} {{ group_names[0] }}") + "]", "other db web"},
		{"it lists the inventory, and knows localhost besides", play("solo") + "  tasks: [" +
			show("{{ hostvars | join(',') }} {{ hostvars.localhost.ansible_connection }} {{ hostvars.nosuch is defined }}") + "]",
			"solo,other.example.test local False"},
		{"group_vars follow the folder of each play", play("solo") + "  tasks: [" + show("{{ near | default('-') }}") + "]\n- import_playbook: sub/plays.yml" +
			"\n-- sub/group_vars/web.yml --\nnear: sub\n-- sub/plays.yml --" + play("solo") + "  tasks: [" + show("{{ hostvars.solo.near }}") + "]", "- | sub"},
	} {
		t.Run(tc.name, func(t *testing.T) { checkShown(t, open(t, tc.project+twoHosts), tc.want) })
	}
}

func TestDelegateIsFoundByNameThenByAddress(t *testing.T) {
	store := open(t, play("all")+`
-- inventory --
first ansible_host=192.0.2.1
second ansible_host=192.0.2.1
third ansible_host=second`).Vars
	for name, want := range map[string]string{"second": "second", "192.0.2.1": "first", "192.0.2.9": "192.0.2.9"} {
		if got := store.Delegate(name); got != store.Host(want) {
			t.Errorf("%s leads to %s, not %s", name, got.Name, want)
		}
	}
}

// seenBy returns a variable of a host outside any play, or "-".
func seenBy(t *testing.T, store *vars.Store, host, name string) string {
	v, _, found := must(store.Scope(t.Context(), nil, nil, store.Host(host))).Lookup(name)
	if !found {
		return "-"
	}
	return value.Text(v)
}

func TestAChangeToTheInventoryIsSeenAtOnce(t *testing.T) {
	store := open(t, play("all")+twoHosts).Vars
	before := seenBy(t, store, "solo", "ansible_host") + " " + store.Delegate("192.0.2.1").Name
	err := store.ChangeInventory(func(inv *inventory.Inventory) error {
		host := inv.Host("solo")
		host.Vars = host.Vars.Copy().Set("ansible_host", value.String("192.0.2.1"))
		return nil
	})
	after := seenBy(t, store, "solo", "ansible_host") + " " + store.Delegate("192.0.2.1").Name
	if err != nil || before != "- 192.0.2.1" || after != "192.0.2.1 solo" {
		t.Errorf("before: %s; after: %s; %v", before, after, err)
	}
}
