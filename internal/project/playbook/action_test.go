package playbook_test

import (
	"testing"

	"muster/internal/base/value"
)

func TestActionsAndArguments(t *testing.T) {
	for _, tc := range []struct{ task, module, args, keywords string }{
		{`ping: `, "ansible.builtin.ping", "{}", ""},
		{`ansible.legacy.ping: {data: 1}`, "ansible.builtin.ping", "{'data': 1}", ""},
		{`file: path=/a mode=0644`, "ansible.builtin.file", "{'path': '/a', 'mode': '0644'}", ""},
		{`debug: 'msg="a b" verbosity={{ n + 1 }}'`, "ansible.builtin.debug", "{'msg': 'a b', 'verbosity': '{{ n + 1 }}'}", ""},
		{`command: make CC=gcc chdir=/src`, "ansible.builtin.command", "{'chdir': '/src', '_raw_params': 'make CC=gcc'}", ""},
		{`file: path=/own, args: {path: /weaker, state: touch}`, "ansible.builtin.file", "{'path': '/own', 'state': 'touch'}", ""},
		{`action: file path=/a`, "ansible.builtin.file", "{'path': '/a'}", ""},
		{`action: {module: file mode=0600, path: /a}`, "ansible.builtin.file", "{'path': '/a', 'mode': '0600'}", ""},
		{`local_action: shell a=1 env`, "ansible.builtin.shell", "{'_raw_params': 'a=1 env'}", "delegate_to: localhost"},
		{`action: "{{ manager }} name=git"`, "", "{'name': 'git'}", ""},
		{`meta: flush_handlers`, "ansible.builtin.meta", "{'_raw_params': 'flush_handlers'}", ""},
	} {
		t.Run(tc.task, func(t *testing.T) {
			task := probe(t, current(t, onePlay+"  tasks: [{name: probe, "+tc.task+"}]"))
			equal(t, []string{task.Resolved.Name, value.Repr(task.Args), inherited(task)}, []string{tc.module, tc.args, tc.keywords})
		})
	}
}

func TestAModuleInLibraryShadowsOnlyTheShortName(t *testing.T) {
	for name, local := range map[string]bool{"ping": true, "ansible.legacy.ping": true, "ansible.builtin.ping": false} {
		t.Run(name, func(t *testing.T) {
			task := probe(t, current(t, onePlay+"  tasks: [{name: probe, "+name+": }]\n-- library/ping.py --\n#!/usr/bin/python"))
			equal(t, task.Resolved.Local, local)
		})
	}
}

func TestLoops(t *testing.T) {
	for keywords, want := range map[string][]string{
		"loop: [1]":            {"", "[1]", "None"},
		"with_dict: '{{ d }}'": {"dict", "{{ d }}", "None"},
		"loop_control: {loop_var: user}, with_items: [a]": {"items", "['a']", "user"},
	} {
		t.Run(keywords, func(t *testing.T) {
			loop := probe(t, current(t, onePlay+"  tasks: [{name: probe, ping: , "+keywords+"}]")).Loop
			equal(t, []string{loop.With, value.Text(loop.Items), value.Text(loop.Var)}, want)
		})
	}
}

func TestModuleDefaults(t *testing.T) {
	const collection = `
-- collections/ansible_collections/acme/tools/meta/runtime.yml --
action_groups: {files: [ansible.builtin.file]}`
	for _, tc := range []struct{ name, play, task, want string }{
		{"a short and a full name are one module", "{ansible.builtin.file: {mode: play}}", "{}", "[{'mode': 'play'}]"},
		{"another module's do not apply", "{copy: {mode: play}}", "{}", "[]"},
		{"an inner entry replaces the outer one whole", "{file: {mode: play, owner: play}}", "{file: {mode: task}}", "[{'mode': 'task'}]"},
		{"an empty entry clears", "{file: {mode: play}}", "{file: {}}", "[{}]"},
		{"an inner entry for another module leaves it", "{file: {mode: play}}", "{copy: {mode: task}}", "[{'mode': 'play'}]"},
		{"a group's are weaker than the module's", "{file: {mode: own}}", "{group/acme.tools.files: {mode: group}}", "[{'mode': 'group'}, {'mode': 'own'}]"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			task := probe(t, current(t, onePlay+"  module_defaults: "+tc.play+"\n  tasks: [{name: probe, file: , module_defaults: "+tc.task+"}]"+collection))
			equal(t, reprs(task.DefaultsFor(task.Resolved.Name)), tc.want)
		})
	}
}
