package complete

import (
	"context"
	"path/filepath"
	"strings"

	"muster/internal/base/compat"
	"muster/internal/base/value"
	"muster/internal/project/config"
	"muster/internal/project/content"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/keyword"
	"muster/internal/template/jinja"
)

// Tags offers the playbooks' tags for the last part of a list with commas. It follows the includes that name their target outright.
func Tags(ctx context.Context, c *config.Config, line Line) []Candidate {
	var tags []string
	add := func(raw []value.Value) {
		for _, tag := range keyword.Texts(value.NewList(raw...)) {
			if !jinja.IsTemplate(tag) {
				tags = append(tags, tag)
			}
		}
	}
	eachPlay(ctx, c, line, func(loader *playbook.Loader, play *playbook.Play) {
		add(play.Tags)
		followed := map[string]bool{}
		for pending := play.Steps(); len(pending) > 0 && ctx.Err() == nil; {
			steps := pending
			pending = nil
			for t := range playbook.Tasks(steps) {
				add(t.Tags)
				target := t.Pos.String()
				if t.Kind == playbook.ActionTask || t.Kind == playbook.MetaTask || followed[target] || jinja.IsTemplate(value.Repr(t.Args)) {
					continue
				}
				followed[target] = true
				args := t.Args.Copy()
				args.Delete("apply")
				included, _ := loader.Include(play, t, args, nil)
				pending = append(pending, included.Steps...)
			}
		}
	})
	return after(line.Word[:strings.LastIndex(line.Word, ",")+1], tags)
}

// Tasks offers the names that --start-at-task finds, in the order of the run.
func Tasks(ctx context.Context, c *config.Config, line Line) (found []Candidate) {
	eachPlay(ctx, c, line, func(_ *playbook.Loader, play *playbook.Play) {
		for t := range playbook.Tasks(play.Steps()) {
			if t.Name.S == "" || t.Implicit {
				continue
			}
			// The form with the role's name in front is offered once that has been begun.
			if name := t.Name.S; strings.HasPrefix(name, line.Word) {
				found = append(found, Candidate{Word: name})
			} else {
				found = append(found, Candidate{Word: t.Title(name)})
			}
		}
	})
	return found
}

// eachPlay loads what it can of the line's playbooks, in the profile that refuses least.
func eachPlay(ctx context.Context, c *config.Config, line Line, visit func(*playbook.Loader, *playbook.Play)) {
	core, _ := content.DetectCore(c.Process.Get, config.CacheDir())
	profile, files, inv := compat.MostLenient(), newFiles(c), readInventory(ctx, c, line)
	for _, name := range line.Playbooks {
		if name = c.Expand(name); isStream(name) {
			continue
		}
		dir := filepath.Dir(c.Absolute(name))
		// Without plugins, a template has no lookup to run.
		store := vars.NewStore(vars.Options{
			Inventory: inv, Config: c, Jinja: &jinja.Env{Profile: profile, Warn: ignore}, Files: files, Warn: ignore,
			Extra: value.NewDict(), Run: value.NewDict(),
		}, dir)
		loader := &playbook.Loader{
			Files: files, Content: content.New(c, core, dir), Config: c, Profile: profile, Warn: ignore, OnProblem: func(error) {},
			Render: func(play *playbook.Play, task *playbook.Task, raw value.Value) (value.Value, error) {
				return store.RenderStatic(ctx, play, task, raw)
			},
		}
		if book, _ := loader.Load(name); book != nil {
			for _, play := range book.Plays {
				visit(loader, play)
			}
		}
	}
}
