package doctor

import (
	"muster/internal/project/inventory"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
)

// reached returns the tasks of a play that the flags let a run come to, by --limit and --start-at-task. Tags are left to task.
func (x *examination) reached(play *vars.Play) (tasks []*playbook.Task) {
	first, starts, err := x.Engine.FirstTask(x.ctx, play)
	x.started = x.started || starts
	starts = (starts || err != nil) && !x.request.LoadOnly && !x.limitedAway(play)
	for t := range playbook.Tasks(play.Steps()) {
		if t == first {
			first = nil
		}
		if starts && first == nil {
			tasks = append(tasks, t)
		} else {
			x.leaveOut(t)
		}
	}
	return tasks
}

// limitedAway reports whether a play has hosts, and --limit keeps none. One without any may yet get some from add_host or group_by.
func (x *examination) limitedAway(play *vars.Play) (away bool) {
	settings, err := x.Engine.Settings(x.ctx, play)
	if err != nil {
		return false
	}
	x.Vars.ReadInventory(func(inv *inventory.Inventory) {
		matched, _ := inv.Match(settings.Patterns)
		kept, err := inv.Select(settings.Patterns, "")
		away = len(matched) > 0 && len(kept) == 0 && err == nil
	})
	return away
}

// tagsSelect reports whether the tags let a task run. Tags that cannot be rendered yet may.
func (x *examination) tagsSelect(t *playbook.Task) bool {
	if t.InHandlers {
		return true
	}
	tags, err := x.Engine.TagsOf(x.ctx, x.current, t)
	return err != nil || x.Tags.Selects(tags)
}

func (x *examination) leaveOut(t *playbook.Task) {
	if !t.Implicit {
		x.report.LeftOut++
	}
}
