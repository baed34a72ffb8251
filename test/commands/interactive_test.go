package commands

import (
	"testing"

	"muster/test/testenv"
)

func debugged(t *testing.T, task, commands string) result {
	t.Helper()
	p := newProject(t, map[string]string{"inventory": oneHost, "site.yml": tasks(task + "\n  - debug: {msg: went on}")})
	return p.runWith(commands, "playbook", "-i", "inventory", "site.yml")
}

func TestDebugger(t *testing.T) {
	const task = `  - {name: Try, command: "{{ program }}", vars: {program: "false"}, debugger: on_failed}`
	debugged(t, task, "p result._result['rc']\np host\nc\n").exits(2).says("[solo] TASK: Try (debug)> ", "1\n", "solo\n").omits("went on")
	debugged(t, task, "task.args['_raw_params'] = 'true'\nr\n").exits(0).says("went on", "failed=0")
	debugged(t, task, "task_vars['program'] = 'true'\nu\nr\n").exits(0).says("went on")
	debugged(t, task, "p nope\ndel task.args['nope']\nq\n").exits(99).says("***", "undefined", "***there is no key 'nope'")
	debugged(t, task, "").exits(99)
	debugged(t, "  - {ping: , debugger: on_failed}", "").exits(0).omits("(debug)>")
	debugged(t, "  - {ping: , debugger: sometimes}", "").exits(4).says("not a valid value for debugger", "site.yml:4")
}

// typeAt runs the playbook on a terminal. The dialogue is what to wait for and what to type then, in turn.
func (p *project) typeAt(dialogue ...string) result {
	p.t.Helper()
	cmd := p.command("playbook", "-i", "inventory", "site.yml")
	seen := testenv.TypeAt(p.t, cmd, dialogue...)
	return result{p.t, cmd.ProcessState.ExitCode(), seen}
}

func TestPauseOnATerminal(t *testing.T) {
	paused := func(args string) *project {
		return newProject(t, map[string]string{"inventory": oneHost, "site.yml": tasks(`
  - {pause: ` + args + `, register: answer}
  - debug: {msg: "got {{ answer.user_input | length }} letters"}`)})
	}
	paused("{prompt: Name}").typeAt("Name:", "Ada\n").exits(0).says("Ada", "got 3 letters")
	paused("{prompt: Word, echo: false}").typeAt("hidden):", "sesame\n").exits(0).says("got 6 letters").omits("sesame")
	paused("{minutes: 2}").typeAt("abort)", "\x03", "to abort", "c").exits(0).says("got 0 letters")
	paused("{prompt: Name}").typeAt("Name:", "\x03", "to abort", "a").exits(2).says("user requested abort!").omits("letters")
}
