package artifacts

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"muster/internal/artifact/cmdline"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/store"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/command"
	"muster/internal/host/module/hook"
	"muster/internal/run/action"
)

// CommandObstacle returns why a lock file cannot serve a mention in a task's command, or "".
func CommandObstacle(m cmdline.Mention, async bool) string {
	switch {
	case m.Obstacle != "":
		return m.Obstacle
	case async && (hasHole(m.Reference+m.Platform+m.Login+strings.Join(m.Headers, "")) || m.Verb == cmdline.Interpret):
		return "async, under which the whole request has to be known when the job starts"
	case m.Verb == cmdline.Download, m.Verb == cmdline.Clone && m.User == "":
		return ""
	case async && m.Verb != cmdline.Pull && hasHole(m.Dir+strings.Join(m.Words, "")):
		return "async, under which its files have to be known when the job starts"
	}
	return runtimeObstacle(m)
}

// Holds reports whether the pins answer for a reference that a lock file of version 1 may have had no line for.
func Holds(pins lockfile.Pins, ref store.Ref) bool {
	if pins.Lock == nil {
		return false
	}
	_, listed := pins.Lock.Find(ref)
	return listed || pins.Newer()
}

// hooks serves the programs of one command, as the hooks in front of them call. See package hook.
type hooks struct {
	t       *action.Task
	cluster *Cluster
	chdir   string
	// repositories is nil unless a `git clone` is served.
	repositories *Repositories
	// places are where the hooks go, and sites holds what was read at each: more than one mention in a loop.
	places []hook.Place
	sites  [][]cmdline.Mention

	// mu lets one call at a time use the task, and none once it is over.
	mu   sync.Mutex
	over bool
	// refusal is the first thing that the lock has denied a command which was not expected to fail.
	refusal error
	// bodies holds the func that opens each file, by its ID.
	bodies sync.Map
	files  int
	// asked holds the references, as commands write them, that a hook has called for.
	asked map[string]bool
}

func needsHook(m cmdline.Mention) bool {
	if m.Verb == cmdline.Download {
		// A word that is not known may be the option that saves it.
		return m.Saved || slices.ContainsFunc(m.Words, func(word string) bool { return word == module.Hole })
	}
	return slices.Contains([]cmdline.Verb{cmdline.Pull, cmdline.Compose, cmdline.Apply, cmdline.Interpret, cmdline.Clone}, m.Verb)
}

func (c *Cluster) serveCommand(ctx context.Context, t *action.Task, line command.Line, plain action.Action) (*value.Dict, error) {
	h := &hooks{cluster: c, chdir: string(line.Unless.Dir), asked: map[string]bool{}}
	for _, m := range cmdline.Of(line, t.Env) {
		if !needsHook(m) || CommandObstacle(m, t.Async != nil) != "" {
			continue
		}
		if !slices.Contains(h.places, m.Place) {
			h.places, h.sites = append(h.places, m.Place), append(h.sites, nil)
		}
		site := slices.Index(h.places, m.Place)
		h.sites[site] = append(h.sites[site], m)
	}
	if h.places == nil || t.Check {
		return plain.Run(ctx, t)
	}
	t.LeaveBatch()
	keepNative(t)
	h.t = new(*t)
	if err := h.expectClones(); err != nil {
		return nil, err
	}
	result, err := h.run(ctx, t, line, plain)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.over = true; err != nil {
		return nil, err
	}
	if t.Pins.Adds {
		h.recordSkipped(ctx, result)
	}
	// A pipe into a shell succeeds on no input.
	if h.refusal != nil && t.Async == nil {
		result.Set("failed", value.Bool(true)).Set("msg", value.String(h.refusal.Error()))
	}
	return result, nil
}

func (h *hooks) run(ctx context.Context, t *action.Task, line command.Line, plain action.Action) (*value.Dict, error) {
	plan, inputs := hook.Plan{Places: h.places}, map[string]module.Input{}
	if t.Async != nil {
		plan.Prepared = h.prepare(ctx, inputs)
	} else {
		inputs[hook.AskInput] = module.Input{Ask: func(asking context.Context, question string) (io.ReadCloser, error) {
			// The task's context has its fork.
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(asking, cancel)()
			return h.ask(ctx, question)
		}}
		inputs[hook.BodiesInput] = module.Input{Ask: func(_ context.Context, id string) (io.ReadCloser, error) { return h.body(id) }}
	}
	if h.repositories != nil {
		maps.Copy(inputs, h.repositories.packInputs(t.Async != nil))
	}
	text, err := json.Marshal(plan)
	if err != nil {
		return nil, err
	}
	if inputs[hook.PlanInput] = (module.Input{Data: text}); t.Traits().RunsCommand {
		t.Supplied = inputs
		return plain.Run(ctx, t)
	}
	return h.runRaw(ctx, t, line, plain, inputs)
}

// runRaw has a module hold the hooks' desk open for the time that the connection's shell runs the line.
func (h *hooks) runRaw(ctx context.Context, t *action.Task, line command.Line, plain action.Action, inputs map[string]module.Input) (*value.Dict, error) {
	type ending struct {
		result *value.Dict
		err    error
	}
	ended, once := make(chan ending, 1), sync.Once{}
	inputs[hook.ReadyInput] = module.Input{Ask: func(_ context.Context, program string) (io.ReadCloser, error) {
		once.Do(func() {
			var e ending
			var hooked []string
			if hooked, e.err = hook.Insert([]string{line.Text}, h.places, program); e.err == nil {
				t.Args.Set("_raw_params", value.String(hooked[0]))
				e.result, e.err = plain.Run(ctx, t)
			}
			ended <- e
		})
		return io.NopCloser(strings.NewReader("")), nil
	}}
	_, err := callNative(ctx, h.t, hook.HoldName, value.NewDict(), inputs)
	once.Do(func() {
		ended <- ending{err: fmt.Errorf("a lock file serves raw only through muster's agent: %w", err)}
	})
	e := <-ended
	return e.result, e.err
}

// prepare answers, ahead of a background job, for each command as it was read.
func (h *hooks) prepare(ctx context.Context, inputs map[string]module.Input) (answers []hook.Answer) {
	for site, mentions := range h.sites {
		for i, m := range mentions {
			if i > 0 && slices.Equal(m.Words, mentions[i-1].Words) {
				continue
			}
			same := slices.DeleteFunc(slices.Clone(mentions), func(other cmdline.Mention) bool { return !slices.Equal(other.Words, m.Words) })
			answer := h.answer(ctx, hook.Call{Site: site, Words: m.Words, Dir: h.chdir, Env: slices.DeleteFunc(slices.Clone(m.Env), hasHole)}, same)
			if answer.Edits == nil && m.Written != "" {
				// This only tells the answer from those for the other turns of a loop.
				answer.Edits = []hook.Edit{m.With(m.Written)}
			}
			for _, file := range answer.Files {
				inputs[hook.BodyInput(file.ID)] = module.Input{Open: func(context.Context) (io.ReadCloser, error) { return h.body(fmt.Sprint(file.ID)) }}
			}
			answer.Site = site
			answers = append(answers, answer)
		}
	}
	return answers
}

func hasHole(text string) bool { return strings.Contains(text, module.Hole) }

func (h *hooks) ask(ctx context.Context, question string) (io.ReadCloser, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.over {
		return nil, errors.New("the task is over")
	}
	text, err := []byte(question), error(nil)
	if strings.HasPrefix(question, "/") {
		text, err = HostFiles{Task: h.t}.Read(ctx, question)
	}
	var call hook.Call
	if err := cmp.Or(err, json.Unmarshal(text, &call)); err != nil {
		return nil, err
	} else if call.Site < hook.Nested || call.Site >= len(h.sites) {
		return nil, fmt.Errorf("the command has no hook %d", call.Site)
	}
	site := h.site(call)[0]
	answer := hook.Answer{Nests: true}
	if site.Verb != cmdline.Interpret {
		// A host may say anything, but is served only the kind of thing that the task has at this place.
		answer = h.answer(ctx, call, slices.DeleteFunc(site.Heard(call.Words), func(m cmdline.Mention) bool { return m.Verb != site.Verb }))
	}
	text, err = json.Marshal(answer)
	return io.NopCloser(bytes.NewReader(text)), err
}

// site returns what was read at the place of a call.
func (h *hooks) site(call hook.Call) []cmdline.Mention {
	if call.Site == hook.Nested {
		return []cmdline.Mention{{Verb: cmdline.Download, Tolerated: true}}
	}
	return h.sites[call.Site]
}

// answer serves the mentions of one call, which have the same verb.
func (h *hooks) answer(ctx context.Context, call hook.Call, mentions []cmdline.Mention) (answer hook.Answer) {
	if len(mentions) == 0 || slices.ContainsFunc(mentions, func(m cmdline.Mention) bool { return CommandObstacle(m, false) != "" }) {
		return answer
	}
	for _, m := range mentions {
		h.asked[m.Reference] = true
	}
	var err error
	switch mentions[0].Verb {
	case cmdline.Download:
		answer, err = h.downloads(ctx, call, mentions, h.site(call))
	case cmdline.Clone:
		answer, err = h.clone(ctx, mentions[0])
	default:
		answer, err = h.images(ctx, call, mentions)
	}
	if err == nil {
		return answer
	}
	refused := errors.Is(err, lockfile.ErrNotListed) || origin.ProblemOf(err) == origin.Mismatch || origin.ProblemOf(err) == ""
	if refused && h.refusal == nil && !h.site(call)[0].Tolerated {
		h.refusal = err
	}
	return hook.Answer{Instead: &hook.Outcome{RC: failureStatus(mentions[0], refused), Stderr: "muster: " + err.Error() + "\n"}}
}

// failureStatus is the one with which the program would say that a server has refused it, or could not be reached.
func failureStatus(m cmdline.Mention, refused bool) int {
	statuses, known := map[string][2]int{"curl": {22, 7}, "wget": {8, 4}, "git": {128, 128}, "podman": {125, 125}, "buildah": {125, 125}}[m.Program]
	switch {
	case m.Program == "docker" && m.Starts:
		return 125
	case !known:
		return 1
	case refused:
		return statuses[0]
	}
	return statuses[1]
}

// recordSkipped adds to the lock file what `creates` or a condition has kept this host from asking for. Another may need it.
func (h *hooks) recordSkipped(ctx context.Context, result *value.Dict) {
	if result.Flag("failed") {
		return
	}
	for _, m := range slices.Concat(h.sites...) {
		switch {
		case hasHole(m.Reference+m.Platform) || h.asked[m.Reference]:
		case m.Verb == cmdline.Download && !h.t.Artifacts.Locks(CommandFile(m).Ref()):
			_, _, _, _ = h.fetch(ctx, m, []cmdline.Mention{m}) // the task has not needed it
		case m.Verb == cmdline.Clone:
			_, _ = h.clone(ctx, m) // likewise
		case m.Verb == cmdline.Pull:
			wanted, invalid := CommandPull(m, m.Reference)
			recordImage(ctx, h.t, wanted, invalid)
		}
	}
}
