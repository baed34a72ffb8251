package generated

import (
	"fmt"
	"slices"
	"strings"
)

// scope is where a task stands.
type scope struct {
	depth                 int
	role, handler, rescue bool
	// topics are what a task here can notify.
	topics []string
}

func (g *generator) steps(s scope, most int) []entry {
	steps := []entry{g.step(s)}
	for more := g.IntN(most); more > 0 && g.budget > 0; more-- {
		steps = append(steps, g.step(s))
	}
	return steps
}

type stepKind struct {
	allowed bool
	weight  int
	write   func(scope) entry
}

func (g *generator) step(s scope) entry {
	nests := s.depth < 3 && g.budget > 0
	kinds := []stepKind{
		{true, 5, g.probe},
		{g.failures, 5, g.failure},
		{g.unreachable, 2, g.loss},
		{len(s.topics) > 0, 5, g.change},
		{g.variables || g.delegation, 3, g.fact},
		{g.clearing || g.ending || g.handlers, 4, g.meta},
		{g.blocks && nests && !s.handler, 6, g.block},
		{g.includes && nests, 4, g.include},
		{g.includes && nests && !s.handler, 1, g.importTasks},
		{g.roles && nests && !s.handler, 3, g.includeRole},
	}
	if g.onHosts {
		kinds = slices.Concat(kinds, g.hostKinds(), g.hostKinds())
	}
	for {
		if kind := pick(g, kinds...); kind.allowed && g.IntN(6) < kind.weight {
			return kind.write(s)
		}
	}
}

func (g *generator) task(fields ...string) entry {
	g.budget--
	return entry{fields: append([]string{"name: " + g.name("t")}, fields...)}
}

// some is a condition that holds on some of the hosts.
func (g *generator) some() string {
	return fmt.Sprintf(`"inventory_hostname %s '%s'"`, pick(g, "==", "==", "==", "!="), pick(g, g.hosts...))
}

func has(e *entry, keyword string) bool {
	return slices.ContainsFunc(e.fields, func(field string) bool { return strings.HasPrefix(field, keyword+":") })
}

// inheritable adds keywords that tasks, blocks, imports and roles all take.
func (g *generator) inheritable(e *entry, s scope) {
	for _, keyword := range []struct {
		wanted     bool
		key, value string
	}{
		{g.chance(12), "when", g.some()},
		{g.failures && g.chance(6), "ignore_errors", "true"},
		{g.unreachable && g.chance(6), "ignore_unreachable", "true"},
		{g.fatal && g.chance(20), "any_errors_fatal", pick(g, "true", "true", "true", "false")},
		{g.once && g.chance(18), "run_once", "true"},
		{g.delegation && g.chance(25), "delegate_to", pick(g, "localhost", pick(g, g.hosts...))},
		{g.variables && g.chance(25), "vars", g.definition("own")},
		{g.tags && !s.handler && g.chance(20), "tags", pick(g, "[left_out]", "[never]", "[always]")},
	} {
		if keyword.wanted && !has(e, keyword.key) {
			e.add("%s: %s", keyword.key, keyword.value)
		}
	}
}

// probe shows what a host sees. It changes nothing, since Ansible lets one host's result reach the next host's turn or not by chance.
func (g *generator) probe(s scope) entry {
	shown := []string{"seen"}
	if !g.free {
		shown = append(shown, "hosts={{ ansible_play_hosts | join(',') }}", "batch={{ ansible_play_batch | join(',') }}")
	}
	if g.variables || g.delegation {
		shown = append(shown, "v={{ v | default('-') }}", "w={{ w | default('-') }}")
	}
	if g.delegation {
		shown = append(shown, "h2={{ hostvars.h2.v | default('-') }}")
	}
	if g.loops {
		shown = append(shown, "item={{ item | default('-') }}")
	}
	if g.failures {
		shown = append(shown, "result={{ result.failed | default('-') }}")
	}
	if g.onHosts {
		shown = append(shown, "found={{ found.stat.checksum | default('-') }}", "text={{ text.content | default('-') }}", "made={{ made.changed | default('-') }}")
	}
	if s.rescue {
		shown = append(shown, "after={{ ansible_failed_task.name | default('-') }}")
	}
	probe := g.task(`debug: {msg: "` + strings.Join(shown, " ") + `"}`)
	g.inheritable(&probe, s)
	return probe
}

func (g *generator) failure(s scope) entry {
	var t entry
	switch {
	case g.loops && g.chance(30):
		t = g.task("debug: {msg: item}", "loop: [h1, h3]", "loop_control: {loop_var: other}", "failed_when: other == inventory_hostname")
	case g.chance(15):
		t = g.task("fail: {}")
	case g.chance(10):
		t = g.task(`debug: {msg: "{{ missing }}"}`, "when: "+g.some())
	case g.chance(30):
		t = g.task("debug: {msg: failing}", "failed_when: "+g.some())
	default:
		t = g.task("fail: {}", "when: "+g.some())
	}
	if g.chance(20) {
		t.add("register: result")
	}
	if g.once && g.chance(20) {
		t.add("run_once: true")
	}
	g.inheritable(&t, s)
	return t
}

// loss makes hosts unreachable with an ssh that fails at once.
func (g *generator) loss(s scope) entry {
	g.files["refuse"] = "#!/bin/sh\nexit 255\n"
	t := g.task("raw: 'true'", "when: "+g.some(), "vars: {ansible_connection: ssh, ansible_ssh_executable: ./refuse}")
	g.inheritable(&t, s)
	return t
}

func (g *generator) change(s scope) entry {
	t := g.task("debug: {msg: changing}", "changed_when: "+pick(g, "true", "true", g.some()), "notify: "+pick(g, s.topics...))
	g.inheritable(&t, s)
	return t
}

func (g *generator) fact(s scope) entry {
	t := g.task("set_fact: " + g.definition("fact"))
	if g.chance(25) {
		// Two hosts may store it for one delegate, so all give the same value.
		file := g.name("vars") + ".yml"
		g.files[file] = g.definition("loaded") + "\n"
		t.fields[1] = "include_vars: " + file
	}
	if g.delegation && g.chance(50) {
		t.add("delegate_to: %s", pick(g, g.hosts...))
		t.add("delegate_facts: %t", g.chance(70))
	}
	g.inheritable(&t, s)
	return t
}

func (g *generator) meta(s scope) entry {
	actions := []string{"noop"}
	if g.handlers && !s.handler {
		actions = append(actions, "flush_handlers", "flush_handlers", "flush_handlers", "flush_handlers")
	}
	if g.clearing {
		actions = append(actions, "clear_host_errors", "clear_host_errors", "clear_host_errors", "clear_host_errors")
	}
	if g.ending {
		actions = append(actions, "end_host", "end_host")
		if !g.free {
			actions = append(actions, "end_play", "end_batch")
		}
		if s.role && !s.handler && g.endRole {
			actions = append(actions, "end_role", "end_role", "end_role")
		}
	}
	action := pick(g, actions...)
	t := g.task("meta: " + action)
	if action != "noop" && g.chance(20) || strings.HasPrefix(action, "end_") && g.chance(60) {
		t.add("when: %s", g.some())
	}
	return t
}

func (g *generator) block(s scope) entry {
	var block entry
	g.inheritable(&block, s)
	if len(s.topics) > 0 && g.chance(10) {
		block.add("notify: %s", pick(g, s.topics...))
	}
	s.depth++
	body := g.steps(s, 2)
	if g.failures && g.chance(40) {
		body = slices.Insert(body, g.IntN(len(body)+1), g.failure(s))
	}
	block.nest("block", body)
	if g.chance(55) {
		inner := s
		inner.rescue = true
		block.nest("rescue", g.steps(inner, 2))
	}
	if g.chance(50) {
		block.nest("always", g.steps(s, 2))
	}
	return block
}

func (g *generator) taskFile(s scope, name string) string {
	s.depth++
	g.files[name] = render(g.steps(s, 3), "")
	return name
}

func (g *generator) include(s scope) entry {
	base := g.name("i")
	file := g.taskFile(s, base+".yml")
	// Ansible renders the name again, without a host, when the file has an import.
	switch {
	case g.chance(15):
		file = fmt.Sprintf(`"{{ '%s' if inventory_hostname | default('') == '%s' else '%s' }}"`, g.taskFile(s, base+"b.yml"), pick(g, g.hosts...), file)
	case g.failures && g.chance(10):
		file = fmt.Sprintf(`"{{ 'missing.yml' if inventory_hostname | default('') == '%s' else '%s' }}"`, pick(g, g.hosts...), file)
	}
	return g.dynamic(s, "include_tasks", "file: "+file)
}

// dynamic writes an include, which takes fewer keywords than an import and hands others on with apply.
func (g *generator) dynamic(s scope, action, args string) entry {
	if !s.handler && g.chance(20) {
		var applied entry
		g.inheritable(&applied, s)
		args += ", apply: {" + strings.Join(applied.fields, ", ") + "}"
	}
	t := g.task(action + ": {" + args + "}")
	if g.loops && g.chance(50) {
		t.add("loop: %s", pick(g, "[a, b]", "[a, a]", `[a, "{{ inventory_hostname }}"]`, "[]"))
	}
	g.inheritable(&t, s)
	t.fields = slices.DeleteFunc(t.fields, func(field string) bool {
		key, _, _ := strings.Cut(field, ":")
		return key == "delegate_to" || key == "any_errors_fatal" || key == "ignore_unreachable"
	})
	return t
}

func (g *generator) importTasks(s scope) entry {
	t := g.task("import_tasks: " + g.taskFile(s, g.name("i")+".yml"))
	g.inheritable(&t, s)
	return t
}

func (g *generator) includeRole(s scope) entry {
	args := "name: " + g.role(s)
	if g.chance(20) {
		args += ", allow_duplicates: false"
	}
	if g.chance(35) {
		t := g.task("import_role: {" + args + "}")
		g.inheritable(&t, s)
		return t
	}
	if g.variables && g.chance(40) {
		args += ", public: true"
	}
	return g.dynamic(s, "include_role", args)
}
