package engine

import (
	"context"
	"strings"

	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/py/pyregex"
	"muster/internal/run/engine/executor"
)

// selection is which tasks the command line lets run: by tags, by --start-at-task and by --step.
type selection struct {
	env  *executor.Env
	tags playbook.TagFilter
	// startAt is cleared once the task has been found, and step once the user has said to continue.
	startAt string
	step    bool
}

// firstTask finds where --start-at-task starts; nil is the play's start. It reports false for a play that lies wholly before that.
func (s *selection) firstTask(ctx context.Context, play *vars.Play) (*playbook.Task, bool, error) {
	if s.startAt == "" {
		return nil, true, nil
	}
	matches := func(name string) bool { return name == s.startAt || name != "" && pyregex.Fnmatch(s.startAt, name) }
	if matches(play.Gather.Name.S) {
		s.startAt = ""
		return nil, true, nil
	}
	for t := range playbook.Tasks(withoutRescue(play.Steps())) {
		if !matches(t.Name.S) && !matches(writtenName(t)) {
			continue
		}
		tags, err := s.env.Tags(ctx, play, t)
		if err != nil || s.tags.Selects(tags) {
			s.startAt = ""
			return t, true, err
		}
	}
	return nil, false, nil
}

func withoutRescue(steps []playbook.Step) (rest []playbook.Step) {
	for _, s := range steps {
		if block, ok := s.(*playbook.Block); ok {
			rest = append(append(rest, withoutRescue(block.Body)...), withoutRescue(block.Always)...)
		} else {
			rest = append(rest, s)
		}
	}
	return rest
}

// stepAllows asks whether to run a task, under --step.
func (s *selection) stepAllows(ctx context.Context, title string) (bool, error) {
	if !s.step {
		return true, nil
	}
	reply, err := s.env.Terminal.ReadLine(ctx, "Perform task: TASK: "+title+" (N)o/(y)es/(c)ontinue: ")
	switch strings.ToLower(strings.TrimSpace(reply)) {
	case "c", "continue":
		s.step = false
		return true, err
	case "y", "yes":
		return true, err
	}
	return false, err
}
