package engine

import (
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/vars"
)

// prospect is what a rehearsal knows about a host beyond its variables. The coordinator and the host's own
// execution use it, never at the same time.
type prospect struct {
	// branches are the includes and rescue sections that the host is in but may never enter, outermost first.
	branches []*branch
	// guesses hold what unknown variables would be if the doubtful tasks that set them all ran, and if none did.
	guesses [2]*value.Dict
	// mayJoin holds the groups that a doubtful task adds the host to.
	mayJoin map[string]value.Unknown

	mayHaveEnded *value.Unknown
	endedIn      *batch

	// blind says that something unseen may have defined variables, so an undefined one proves nothing.
	blind       bool
	unreachable bool
}

const (
	ifRun = iota
	ifSkipped
)

// branch is a run of steps that may not happen. Within it variables take their new values, and when it ends
// those that have changed become unknown.
type branch struct {
	cause value.Unknown
	// pos and name identify an include.
	pos    diag.Pos
	name   string
	before map[string]earlier
}

// earlier is a variable before it was set. Its raw value is nil when it was undefined.
type earlier struct {
	raw, finished value.Value
	// included says that include_vars set it, which ranks below set_fact.
	included bool
}

func (e earlier) equals(v value.Value) bool {
	return e.raw != nil && (value.Equal(e.raw, v) || e.finished != nil && value.Equal(e.finished, v))
}

func (r *Rehearsal) of(h *host) *prospect {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.prospect[h] == nil {
		r.prospect[h] = &prospect{guesses: [2]*value.Dict{value.NewDict(), value.NewDict()}, mayJoin: map[string]value.Unknown{}}
	}
	return r.prospect[h]
}

func (p *prospect) isWithin(pos diag.Pos, name string) bool {
	return slices.ContainsFunc(p.branches, func(b *branch) bool { return b.pos.String() == pos.String() && b.name == name })
}

// willSet is called before a variable changes.
func (p *prospect) willSet(name string, included bool, read func(name string) earlier) {
	var was *earlier
	for _, b := range p.branches {
		if _, noted := b.before[name]; noted {
			continue
		}
		if was == nil {
			was = new(read(name))
			was.included = included
		}
		b.before[name] = *was
	}
}

// blur returns what a variable is after a task that may or may not have set it to v, and notes both guesses.
func (p *prospect) blur(name string, was earlier, v value.Value, cause value.Unknown) value.Value {
	if was.equals(v) {
		return v
	}
	if _, unknown := was.raw.(value.Unknown); !unknown {
		p.guesses[ifSkipped].Delete(name)
		if was.raw != nil {
			p.guesses[ifSkipped].Set(name, was.raw)
		}
	}
	if unknown, ok := v.(value.Unknown); ok {
		return unknown
	}
	p.guesses[ifRun].Set(name, v)
	return cause
}

// guessing returns the scopes in which unknown variables have their guessed values.
func (p *prospect) guessing(scope value.Scope) []value.Scope {
	return []value.Scope{guessScope{scope, p.guesses[ifRun]}, guessScope{scope, p.guesses[ifSkipped]}}
}

type guessScope struct {
	value.Scope
	guesses *value.Dict
}

func (g guessScope) Lookup(name string) (value.Value, value.Marks, bool) {
	v, marks, found := g.Scope.Lookup(name)
	if _, unknown := v.(value.Unknown); unknown {
		if guess, ok := g.guesses.Get(name); ok {
			return guess, marks, true
		}
	}
	return v, marks, found
}

// reader returns a function that reads the variables of a scope as they are now.
func (b *batch) reader(scope value.Scope) func(name string) earlier {
	return func(name string) (was earlier) {
		was.raw, _, _ = scope.Lookup(name)
		if _, isText := was.raw.(value.Str); isText {
			was.finished, _, _ = b.Jinja.Evaluator(b.ctx, scope).Variable(name)
		}
		return was
	}
}

func (r *round) variableOn(h *host) func(name string) earlier {
	return func(name string) earlier {
		// A fault in vars_files has been reported for the task; the other layers still count.
		scope, _ := r.Vars.Scope(r.ctx, r.play, r.task, h.vars)
		return r.reader(scope)(name)
	}
}

// possibly calls walk, with a branch open for each host that has a doubt.
func (w *walker) possibly(doubts map[*host]*value.Unknown, pos diag.Pos, name string, walk func() error) error {
	for h, doubt := range doubts {
		if p := w.rehearsal.of(h); doubt != nil {
			p.branches = append(p.branches, &branch{cause: *doubt, pos: pos, name: name, before: map[string]earlier{}})
			defer w.leaveBranch(h, p)
		}
	}
	return walk()
}

func (w *walker) leaveBranch(h *host, p *prospect) {
	left := p.branches[len(p.branches)-1]
	p.branches = p.branches[:len(p.branches)-1]
	scope, _ := w.Vars.Scope(w.ctx, nil, nil, h.vars)
	for name, was := range left.before {
		if now, _, found := scope.Lookup(name); found {
			store(h.vars, name, p.blur(name, was, now, left.cause), was.included)
		}
	}
}

func store(h *vars.Host, name string, v value.Value, included bool) {
	if included {
		h.Include(value.NewDict().Set(name, v))
	} else {
		h.Set(name, v)
	}
}

// rehearseLoop makes a loop neither wait nor stop short. When its list is unknown, the items that it would have
// by a guess at the variables come before the one unknown item that stands for the rest.
func (l *loop) rehearseLoop() {
	l.control.pause = 0
	if l.items.Len() != 1 {
		return
	}
	unknown, ok := l.items.At(0).(value.Unknown)
	if !ok {
		return
	}
	l.loopAwaits = &unknown
	for _, scope := range l.rehearsal.of(l.host).guessing(l.scope) {
		guessed, err := loopItems(l.Jinja.Evaluator(l.ctx, scope), l.task)
		if err != nil || guessed.Len() == 0 {
			continue
		}
		if _, unknown := guessed.At(0).(value.Unknown); !unknown {
			l.items = value.NewList(append(slices.Clone(guessed.Items()), l.items.At(0))...)
			return
		}
	}
}
