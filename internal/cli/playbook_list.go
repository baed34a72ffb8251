package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/record/report"
	"muster/internal/run/engine"
)

// listPlaybooks serves --syntax-check, --list-hosts, --list-tasks and --list-tags.
func (w *workspace) listPlaybooks(ctx context.Context, e *engine.Engine, f *playbookFlags, names []string) error {
	if f.listTags && len(e.Tags.Only)+len(e.Tags.Skip) == 0 {
		e.Tags.Only = []string{"all", "never"}
	}
	var out strings.Builder
	for _, name := range names {
		book, err := e.Loader.Load(name)
		if err != nil {
			return playbookError(err)
		}
		fmt.Fprintf(&out, "\nplaybook: %s\n", name)
		for i, play := range book.Plays {
			if err := listPlay(ctx, &out, e, f, i+1, play); err != nil {
				return playbookError(err)
			}
		}
	}
	return w.print(report.Inert(out.String()))
}

func listPlay(ctx context.Context, out *strings.Builder, e *engine.Engine, f *playbookFlags, number int, definition *playbook.Play) error {
	e.Vars.SetPlaybookDir(definition.Dir)
	play := vars.NewPlay(definition)
	play.Prompted = value.NewDict()
	for _, prompt := range play.Prompts {
		play.Prompted.Set(prompt.Text("name"), value.String(prompt.Text("default")))
	}
	settings, err := e.Settings(ctx, play)
	if err != nil || f.syntaxCheck {
		return err
	}
	tags, err := e.TagsOf(ctx, play, &playbook.Task{Context: play.Context})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\n  play #%d (%s): %s\tTAGS: [%s]\n", number, strings.Join(settings.Patterns, ","), settings.Name, strings.Join(tags, ","))
	if f.listHosts {
		hosts, err := e.Select(settings)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "    pattern: %s\n    hosts (%d):\n", value.Repr(value.Strings(settings.Patterns)), len(hosts))
		for _, host := range hosts {
			fmt.Fprintf(out, "      %s\n", host)
		}
	}
	if f.listTasks {
		out.WriteString("    tasks:\n")
	}
	if !f.listTasks && !f.listTags {
		return nil
	}
	for task := range playbook.Tasks(withoutRecovery(play.Steps())) {
		own, err := e.TagsOf(ctx, play, task)
		if err != nil {
			return err
		}
		if !e.Tags.Selects(own) {
			continue
		}
		if tags = append(tags, own...); f.listTasks {
			title := task.Action.S
			if task.Name.S != "" {
				title = task.Title(task.Name.S)
			}
			fmt.Fprintf(out, "      %s\tTAGS: [%s]\n", title, strings.Join(own, ", "))
		}
	}
	if slices.Sort(tags); f.listTags {
		fmt.Fprintf(out, "      TASK TAGS: [%s]\n", strings.Join(slices.Compact(tags), ", "))
	}
	return nil
}

// withoutRecovery drops rescue and always sections, which Ansible does not list.
func withoutRecovery(steps []playbook.Step) []playbook.Step {
	steps = slices.Clone(steps)
	for i, step := range steps {
		if block, ok := step.(*playbook.Block); ok {
			steps[i] = &playbook.Block{Body: withoutRecovery(block.Body)}
		}
	}
	return steps
}
