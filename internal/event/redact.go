package event

import (
	"errors"
	"slices"
	"strings"

	"muster/internal/diag"
	"muster/internal/value"
)

const (
	censored      = "the output has been hidden due to the fact that 'no_log: true' was specified for this result"
	censoredLabel = "(censored due to no_log)"
)

// redactor removes secrets from events. It copies only what it has to change.
type redactor struct {
	secrets secrets
	// Masked copies, dropped whenever a secret is learned.
	tasks   map[*Task]*Task
	sources map[*diag.Source]*diag.Source
}

func (r *redactor) add(secret string) {
	if r.secrets.add(secret) {
		r.tasks, r.sources = map[*Task]*Task{}, map[*diag.Source]*diag.Source{}
	}
}

func (r *redactor) event(e Event) Event {
	mask := r.secrets.mask
	switch e := e.(type) {
	case RunStarted:
		e.Command = r.command(e.Command)
		return e
	case PlayStarted:
		return PlayStarted{r.play(e.Play)}
	case TaskStarted:
		return TaskStarted{r.task(e.Task)}
	case HostStarted:
		return HostStarted{r.task(e.Task), e.Host}
	case Result:
		return r.result(e)
	case ItemResult:
		return ItemResult{r.result(e.Result), r.label(e.Label, e.NoLog || e.Task.NoLog)}
	case Retry:
		return Retry{r.result(e.Result), e.Left}
	case AsyncPoll:
		e.Task = r.task(e.Task)
		return e
	case Included:
		return Included{r.task(e.Task), mask(e.Path), e.Hosts, r.label(e.Label, e.Task.NoLog)}
	case Notified:
		return Notified{mask(e.Handler), e.Host}
	case Warning:
		e.Msg, e.Help, e.Pos = mask(e.Msg), mask(e.Help), r.pos(e.Pos)
		return e
	case Error:
		return Error{r.err(e.Err)}
	case Message:
		return Message{e.Verbosity, mask(e.Text)}
	case Output:
		return Output{r.task(e.Task), e.Host, e.Stream, mask(e.Data)}
	case SourceRead:
		if e.Source.Secret {
			return SourceRead{&diag.Source{Path: e.Source.Path, Secret: true}}
		}
		return SourceRead{r.pos(diag.Pos{Src: e.Source}).Src}
	case Facts:
		return Facts{e.Host, r.dict(withoutEnvironment(e.Facts))}
	case ArtifactUsed:
		e.Reference = mask(withoutPassword(e.Reference))
		return e
	case Transfer:
		e.Name = mask(withoutPassword(e.Name))
		return e
	case Record:
		e.Key = mask(e.Key)
		e.Value, _ = r.value(e.Value)
		return e
	case Label:
		return Label{mask(e.Name), e.Remove}
	case RunNamed:
		return RunNamed{mask(e.Name)}
	case Recap:
		e.Custom = r.dict(e.Custom)
		return e
	}
	return e
}

func (r *redactor) play(play *Play) *Play {
	if r.secrets.longest == 0 || play == nil {
		return play
	}
	masked := *play
	masked.Name, masked.Pos = r.secrets.mask(play.Name), r.pos(play.Pos)
	return &masked
}

func (r *redactor) task(task *Task) *Task {
	if r.secrets.longest == 0 {
		return task
	}
	if r.tasks[task] == nil {
		masked := *task
		masked.Name, masked.Pos, masked.Play = r.secrets.mask(task.Name), r.pos(task.Pos), r.play(task.Play)
		masked.Args = r.dict(task.Args)
		r.tasks[task] = &masked
	}
	return r.tasks[task]
}

// pos points into a masked copy of the file, since positions are shown with their source lines.
func (r *redactor) pos(pos diag.Pos) diag.Pos {
	if r.secrets.longest == 0 || pos.Src == nil || pos.Src.Secret {
		return pos
	}
	if r.sources[pos.Src] == nil {
		r.sources[pos.Src] = &diag.Source{Path: pos.Src.Path, Text: r.secrets.mask(pos.Src.Text)}
	}
	pos.Src = r.sources[pos.Src]
	return pos
}

func (r *redactor) err(err error) error {
	if r.secrets.longest == 0 || err == nil {
		return err
	}
	return &diag.Error{
		Err:  errors.New(r.secrets.mask(err.Error())),
		Pos:  r.pos(diag.PosOf(err)),
		Help: r.secrets.mask(diag.HelpOf(err)),
	}
}

func (r *redactor) result(res Result) Result {
	res.NoLog = res.NoLog || res.Task.NoLog
	res.Task, res.Python = r.task(res.Task), r.secrets.mask(res.Python)
	if res.NoLog {
		res.Data, res.ShowData, res.Err = censor(res.Data), false, nil
		return res
	}
	res.Data, res.Err = r.dict(res.Data), r.err(res.Err)
	return res
}

// censor keeps only the keys of a no_log result that say how it went.
func censor(data *value.Dict) *value.Dict {
	out := value.NewDict().Set("censored", value.String(censored))
	for _, key := range []string{"attempts", "changed", "retries"} {
		switch v, _ := data.Get(key); v.(type) {
		case value.Bool, value.Int:
			out.Set(key, v)
		}
	}
	return out
}

func (r *redactor) label(label value.Value, noLog bool) value.Value {
	if label != nil && noLog {
		return value.String(censoredLabel)
	}
	label, _ = r.value(label)
	return label
}

func (r *redactor) dict(d *value.Dict) *value.Dict {
	masked, _ := r.value(d)
	return masked.(*value.Dict)
}

func (r *redactor) value(v value.Value) (masked value.Value, changed bool) {
	switch v := v.(type) {
	case value.Str:
		if v.Marks.Has(value.Secret) && v.S != "" {
			return value.String(Mask), true
		}
		if text := r.secrets.mask(v.S); text != v.S {
			return v.Part(text), true
		}
	case value.Int, value.BigInt:
		if r.secrets.longest > 0 && r.secrets.mask(value.Text(v)) == Mask {
			return value.String(Mask), true
		}
	case *value.List:
		var items []value.Value
		for i, item := range v.Items() {
			if item, changed := r.value(item); changed {
				if items == nil {
					items = slices.Clone(v.Items())
				}
				items[i] = item
			}
		}
		if items != nil {
			return value.NewList(items...), true
		}
	case *value.Dict:
		return r.entries(v)
	}
	return v, false
}

func (r *redactor) entries(d *value.Dict) (value.Value, bool) {
	var out *value.Dict
	for key, item := range d.All() {
		// The keys of a vault file are names, so a key is masked only when it is a known secret.
		name, isText := value.AsString(key)
		maskedName := r.secrets.mask(name)
		item, changed := r.value(item)
		if !changed && maskedName == name {
			continue
		}
		if out == nil {
			out = d.Copy()
		}
		if isText && maskedName != name {
			out.DeleteKey(key)
			key = value.String(maskedName)
		}
		out.SetKey(key, item)
	}
	if out == nil {
		return d, false
	}
	return out, true
}

// Storable returns a result's data as a file may keep it: without the environment among its facts.
func Storable(data *value.Dict) *value.Dict {
	if facts := data.Dict("ansible_facts"); withoutEnvironment(facts) != facts {
		data = data.Copy().Set("ansible_facts", withoutEnvironment(facts))
	}
	if items := data.List("results"); items.Len() > 0 {
		kept := slices.Clone(items.Items())
		for i, item := range kept {
			if result, ok := item.(*value.Dict); ok {
				kept[i] = Storable(result)
			}
		}
		data = data.Copy().Set("results", value.NewList(kept...))
	}
	return data
}

// withoutEnvironment returns facts without the host's environment, where tokens tend to be.
func withoutEnvironment(facts *value.Dict) *value.Dict {
	for _, key := range []string{"env", "ansible_env"} {
		if facts.Has(key) {
			facts = facts.Copy()
			facts.Delete(key)
		}
	}
	return facts
}

// withoutPassword masks the credentials of a URL.
func withoutPassword(reference string) string {
	scheme, rest, isURL := strings.Cut(reference, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(authority, '@'); isURL && at >= 0 {
		return scheme + "://" + Mask + rest[at:]
	}
	return reference
}
