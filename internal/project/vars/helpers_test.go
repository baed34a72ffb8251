package vars_test

import (
	"regexp"
	"strings"
	"testing"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/test/testenv/sample"
)

// factsModule gives its arguments back as facts.
const factsModule = `
-- library/facts.py --
#!/usr/bin/python3
# WANT_JSON
import json, sys
given = json.load(open(sys.argv[1]))
print(json.dumps({"ansible_facts": {k: v for k, v in given.items() if not k.startswith("_")}}))`

// play starts a play on one host.
func play(host string) string { return "\n- hosts: " + host + "\n  gather_facts: false\n" }

// show is a task that prints a template.
func show(template string) string { return `{debug: {msg: "<` + template + `>"}}` }

func open(t *testing.T, text string) *sample.Project {
	t.Helper()
	return sample.New(t, text+factsModule, compat.Current())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(diag.Render(err))
	}
	return v
}

// checkShown compares what a project's `show` tasks print.
func checkShown(t *testing.T, p *sample.Project, want string) {
	t.Helper()
	var printed strings.Builder
	for _, loaded := range p.Plays() {
		p.Vars.SetPlaybookDir(loaded.Dir)
		carryOut(t, p, vars.NewPlay(loaded), loaded.Steps(), &printed)
	}
	shown := func(output string) string {
		var all []string
		for _, message := range regexp.MustCompile(`"msg": "<(.*)>"`).FindAllStringSubmatch(output, -1) {
			all = append(all, message[1])
		}
		return strings.Join(all, " | ")
	}
	if got := shown(printed.String()); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	if output, asked := p.Ansible(); asked && shown(output) != want {
		t.Errorf("Ansible shows %s:\n%s", shown(output), output)
	}
}

// carryOut stands in for the engine, for the few tasks that define or show variables.
func carryOut(t *testing.T, p *sample.Project, play *vars.Play, steps []playbook.Step, printed *strings.Builder) {
	host := p.Vars.Host(value.Text(play.Play.Hosts))
	for task := range playbook.Tasks(steps) {
		scope := must(p.Vars.Scope(t.Context(), play, task, host))
		args := must(p.Vars.Jinja.Evaluator(t.Context(), scope).Resolve(task.Args)).(*value.Dict)
		switch task.Action.S {
		case "debug":
			printed.WriteString(`"msg": "` + args.Text("msg") + "\"\n")
		case "set_fact":
			host.SetAll(args)
		case "facts":
			host.AddFacts(args)
		case "include_vars":
			host.Include(must(p.Vars.Files.Load(play.Dir + "/" + args.Text("file"))).(*value.Dict))
		case "include_tasks", "include_role":
			carryOut(t, p, play, must(p.Loader.Include(play.Play, task, args, nil)).Steps, printed)
		default:
			t.Fatalf("cannot carry out %s", task.Action.S)
		}
	}
}
