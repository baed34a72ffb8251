package playbook_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/base/compat"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/test/testenv/sample"
)

// onePlay starts a play. What follows it starts on line 2.
const onePlay = "- hosts: all\n"

func current(t *testing.T, text string) *sample.Project {
	t.Helper()
	return sample.New(t, text, compat.Current())
}

// named finds a task among steps.
func named(t *testing.T, steps []playbook.Step, name string) *playbook.Task {
	t.Helper()
	for task := range playbook.Tasks(steps) {
		if task.Name.S == name {
			return task
		}
	}
	t.Fatalf("no task is named %s", name)
	return nil
}

// probe returns the task named `probe` in the first play, after following the dynamic includes that lead to it.
func probe(t *testing.T, p *sample.Project) *playbook.Task {
	t.Helper()
	play := p.Plays()[0]
	return named(t, withIncludes(t, p, play, play.Steps()), "probe")
}

// withIncludes returns the tasks in steps, each dynamic include followed by what it adds.
func withIncludes(t *testing.T, p *sample.Project, play *playbook.Play, steps []playbook.Step) (all []playbook.Step) {
	t.Helper()
	for task := range playbook.Tasks(steps) {
		if all = append(all, task); task.Kind == playbook.IncludeTasks || task.Kind == playbook.IncludeRole {
			included, err := p.Loader.Include(play, task, task.Args, nil)
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, withIncludes(t, p, play, included.Steps)...)
		}
	}
	return all
}

func reprs(values []value.Value) string { return value.Repr(value.NewList(values...)) }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
