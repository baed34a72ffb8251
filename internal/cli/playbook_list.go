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
	"muster/internal/session"
)

// listPlaybooks serves --syntax-check, --list-hosts, --list-tasks and --list-tags.
func (a *app) listPlaybooks(ctx context.Context, run *session.Run, f *playbookFlags, names []string) error {
	var out strings.Builder
	for _, name := range names {
		book, err := run.Loader.Load(name)
		if err != nil {
			return session.PlaybookError(err)
		}
		fmt.Fprintf(&out, "\nplaybook: %s\n", name)
		for i, play := range book.Plays {
			if err := listPlay(ctx, &out, run, f, i+1, play); err != nil {
				return session.PlaybookError(err)
			}
		}
	}
	return a.Print(report.Inert(out.String()))
}

func listPlay(ctx context.Context, out *strings.Builder, run *session.Run, f *playbookFlags, number int, definition *playbook.Play) error {
	run.Vars.SetPlaybookDir(definition.Dir)
	play := vars.NewPlay(definition)
	play.Prompted = value.NewDict()
	for _, prompt := range play.Prompts {
		play.Prompted.Set(prompt.Text("name"), value.String(prompt.Text("default")))
	}
	settings, err := run.Engine.Settings(ctx, play)
	if err != nil || f.syntaxCheck {
		return err
	}
	tags, err := run.Engine.TagsOf(ctx, play, &playbook.Task{Context: play.Context})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\n  play #%d (%s): %s\tTAGS: [%s]\n", number, strings.Join(settings.Patterns, ","), settings.Name, strings.Join(tags, ","))
	if f.listHosts {
		hosts, err := run.Engine.Select(settings)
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
	wanted := run.Tags
	if f.listTags && len(wanted.Only)+len(wanted.Skip) == 0 {
		wanted.Only = []string{"all", "never"}
	}
	for task := range playbook.Tasks(withoutRecovery(play.Steps())) {
		own, err := run.Engine.TagsOf(ctx, play, task)
		if err != nil {
			return err
		}
		if !wanted.Selects(own) {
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
