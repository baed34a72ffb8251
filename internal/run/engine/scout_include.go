package engine

import (
	"sync"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/engine/executor"
)

// includeCache spares each host's forecast the loading of what another's has loaded.
type includeCache struct {
	mu     sync.Mutex
	loaded map[includeKey]*includedAhead
}

type includeKey struct {
	task    *playbook.Task
	roles   *playbook.Roles
	request string
	marks   value.Marks
}

// includedAhead has the blocks of an include, and the play with the roles that it has added.
type includedAhead struct {
	blocks []*step
	play   *playbook.Play
}

func (c *includeCache) get(key includeKey, load func() *includedAhead) *includedAhead {
	const most = 1024
	c.mu.Lock()
	known := c.loaded[key]
	c.mu.Unlock()
	if known != nil {
		return known
	}
	known = load()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.loaded == nil || len(c.loaded) >= most {
		c.loaded = map[includeKey]*includedAhead{}
	}
	c.loaded[key] = known
	return known
}

func (s *scout) include(t *playbook.Task, request *executor.Outcome, marks value.Marks) []*step {
	w := s.walker
	if w.ctx.Err() != nil {
		return nil
	}
	key := includeKey{t, w.batch.play.Roles(), value.Repr(request.Args) + value.Repr(request.LoopVars), marks}
	included := w.ahead.includes.get(key, func() *includedAhead {
		loaded, err := w.loader.Include(w.batch.play.Play, t, request.Args, request.LoopVars)
		if err != nil {
			return nil
		}
		return &includedAhead{blocks: (&outliner{walker: w}).file(&frame{marks: marks}, loaded.Steps), play: w.batch.play.Fork()}
	})
	if included == nil {
		s.Stop()
		return nil
	}
	w.batch.play = w.batch.play.Shadow(included.play)
	return included.blocks
}
