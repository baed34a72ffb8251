package generated

import "fmt"

// The tasks in this file reach the hosts. They work on few files, so that one often sees what another has done.
// `own` is a host's folder, and `shared` is one that all hosts see.

func (g *generator) hostKinds() []stepKind {
	return []stepKind{{true, 6, g.ensure}, {true, 6, g.ensure}, {true, 6, g.read}, {true, 6, g.read}, {true, 6, g.read}, {true, 3, g.effect}}
}

// file returns a path. Only one host may write to a shared one, or the result would depend on which is quicker.
func (g *generator) file() (path string, shared bool) {
	if shared = !g.free && g.chance(35); shared {
		return "{{ shared }}/" + pick(g, "a", "b"), true
	}
	return "{{ own }}/" + pick(g, "a", "b", "c"), false
}

func (g *generator) onHost(s scope, t entry, onlyOne bool) entry {
	switch {
	case onlyOne:
		t.add(`when: "inventory_hostname == '%s'"`, pick(g, g.hosts...))
	case g.chance(20):
		t.add("when: %s", pick(g, "found.stat.exists | default(false)", "not found.stat.exists | default(false)", "made.changed | default(false)"))
	}
	if len(s.topics) > 0 && g.chance(30) {
		t.add("notify: %s", pick(g, s.topics...))
	}
	if g.chance(5) {
		t.add("check_mode: true")
	}
	g.inheritable(&t, s)
	return t
}

func (g *generator) ensure(s scope) entry {
	path, shared := g.file()
	text := pick(g, "one", "one", "two", "{{ v | default('-') }}", "{{ found.stat.size | default(0) }}")
	g.files["templates/text.j2"] = "{{ inventory_hostname }} {{ w | default('-') }} {{ hostvars.h2.v | default('-') if in_step else '' }}\n"
	t := g.task(pick(g,
		fmt.Sprintf(`copy: {dest: "%s", content: "%s\n"}`, path, text),
		fmt.Sprintf(`copy: {dest: "%s", content: "%s\n", force: false}`, path, text),
		fmt.Sprintf(`lineinfile: {path: "%s", line: "%s", create: true}`, path, text),
		fmt.Sprintf(`lineinfile: {path: "%s", line: "%s", state: absent}`, path, text),
		fmt.Sprintf(`template: {src: text.j2, dest: "%s"}`, path),
		fmt.Sprintf(`file: {path: "%s", state: absent}`, path),
		fmt.Sprintf(`command: {cmd: "touch %s", creates: "%[1]s"}`, path),
	))
	if g.chance(20) {
		t.fields[1] = fmt.Sprintf(`lineinfile: {path: "%s", regexp: "^x", line: "x{{ each }}", create: true}`, path)
		t.add("loop: %s", pick(g, "[1, 1]", "[1, 2, 1]", "[2, 2, 1]"))
		t.add("loop_control: {loop_var: each}")
	}
	if g.chance(30) {
		t.add("register: made")
	}
	return g.onHost(s, t, shared)
}

// read shows its result in its own status too, since no probe may follow.
func (g *generator) read(s scope) entry {
	path, _ := g.file()
	t := g.task(fmt.Sprintf(`stat: {path: "%s"}`, path), "register: found", "changed_when: found.stat.size | default(1) is even")
	switch {
	case g.chance(25):
		t.fields = append(t.fields[:1], fmt.Sprintf(`slurp: {src: "%s"}`, path), "register: text", fmt.Sprint("ignore_errors: ", g.chance(85)))
	case g.chance(10):
		t.fields = append(t.fields, "until: found.stat.exists", "retries: 1", "delay: 0", "ignore_errors: true")
	}
	return g.onHost(s, t, false)
}

// effect changes a file without saying so.
func (g *generator) effect(s scope) entry {
	path, shared := g.file()
	return g.onHost(s, g.task(pick(g,
		[]string{fmt.Sprintf(`shell: "echo more >>%s"`, path), "changed_when: false"},
		[]string{fmt.Sprintf(`raw: "echo raw >>%s"`, path), "changed_when: false"},
		[]string{`debug: {msg: "{{ lookup('pipe', 'echo piped >>' ~ target) }}"}`, fmt.Sprintf(`vars: {target: "%s"}`, path)},
	)...), shared)
}
