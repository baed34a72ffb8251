package event

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"muster/internal/base/credential"
	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// knowledge is what a run has learned to keep out of its events.
type knowledge struct {
	// hushed counts the no_log tasks at work, and sawNoLog says that there has been one.
	hushed   atomic.Int32
	sawNoLog atomic.Bool

	mu      sync.Mutex
	secrets secrets
	learned map[Lesson]bool
	lessons []Lesson
	// used are the plain values of vaults that templates have read, and given those that each task got, by its ID.
	used  secrets
	given map[int]*secrets
	// usedGiven is how many of used each task has got.
	usedGiven map[int]int
	// titles are the rendered names of tasks and plays, with their marks.
	titles     map[string]value.Str
	noLogLines map[string]map[int32]bool
	noLogStats map[string]bool
	// tasks are masked copies, dropped whenever a secret is learned.
	tasks    map[*Task]*Task
	quotable map[*diag.Source]*quotable
}

func newKnowledge() *knowledge {
	return &knowledge{
		learned: map[Lesson]bool{}, given: map[int]*secrets{}, usedGiven: map[int]int{},
		titles: map[string]value.Str{}, noLogLines: map[string]map[int32]bool{}, noLogStats: map[string]bool{},
		tasks: map[*Task]*Task{}, quotable: map[*diag.Source]*quotable{},
	}
}

func (k *knowledge) add(one secret) {
	if k.secrets.add(one) {
		clear(k.tasks)
	}
}

// audience is whom an event is redacted for.
type audience uint8

const (
	// kept is for all that stores an event or hands it to a program, and for most of the console.
	kept audience = iota
	// asked is for a screen, and the data that `debug` and `assert` print. It has generated passwords.
	asked
	// trusted is for a screen under --show-secrets. It lacks only what no_log hides.
	trusted
)

// redactor removes secrets from events. It copies only what it has to change. Its users hold mu.
type redactor struct {
	*knowledge
	audience audience
	// byLooks leaves the marked values that could not be secrets as they are.
	byLooks bool
	// echoed, if set, are plain values to search for too.
	echoed *secrets
}

// forms returns an event as it is kept, and as a screen shows it, or nil where that is the same.
func (k *knowledge) forms(e Event, showSecrets bool) (_, shown Event) {
	k.mu.Lock()
	defer k.mu.Unlock()
	masked := redactor{knowledge: k}.event(e)
	if showSecrets {
		return masked, redactor{knowledge: k, audience: trusted}.event(e)
	}
	screen := redactor{knowledge: k, audience: asked}
	switch form := masked.(type) {
	case Message:
		if text := e.(Message).Text; form.Prompt {
			form.Text = credential.MaskSpans(text, k.secrets.find(nil, text, search{skipShowable: true}))
			shown = form
		}
	case Result:
		if data := e.(Result).Data; form.ShowData && form.Data != data {
			if form.Data = screen.dict(data); !value.Equal(form.Data, masked.(Result).Data) {
				shown = form
			}
		}
	case ItemResult:
		if item := e.(ItemResult); form.ShowData && form.Data != item.Data {
			if form.Data, form.Label = screen.dict(item.Data), screen.label(item.Label, false); !value.Equal(form.Data, masked.(ItemResult).Data) {
				shown = form
			}
		}
	}
	return masked, shown
}

func (r redactor) event(e Event) Event {
	switch e := e.(type) {
	case RunStarted:
		e.Command = r.command(e.Command)
		return e
	case PlayStarted:
		return PlayStarted{r.play(e.Play)}
	case TaskStarted:
		return TaskStarted{r.task(e.Task)}
	case HostStarted:
		if e.Task = r.task(e.Task); e.Name != "" {
			e.Name = r.title(e.Name)
		}
		return e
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
		return Included{r.task(e.Task), r.text(e.Path), e.Hosts, r.label(e.Label, e.Task.NoLog)}
	case Notified:
		return Notified{r.title(e.Handler), e.Host}
	case Warning:
		e.Msg, e.Help, e.Pos = r.text(e.Msg), r.text(e.Help), r.quoted(e.Pos)
		return e
	case Error:
		return Error{r.err(e.Err)}
	case Message:
		e.Text = r.text(e.Text)
		return e
	case Output:
		return Output{r.task(e.Task), e.Host, e.Stream, r.of(e.Task).text(e.Data)}
	case SourceRead:
		return SourceRead{r.source(e.Source)}
	case Facts:
		return Facts{e.Host, r.dict(withoutCredentials(withoutEnvironment(e.Facts)))}
	case ArtifactUsed:
		e.Reference = r.text(e.Reference)
		return e
	case Transfer:
		e.Name = r.text(e.Name)
		return e
	case Record:
		e.Key = r.written(e.Key)
		e.Value, _ = r.value(e.Value)
		return e
	case Label:
		return Label{r.text(e.Name), e.Remove}
	case RunNamed:
		return RunNamed{r.text(e.Name)}
	case Drift:
		return r.drift(e)
	case Recap:
		e.Custom, e.Unmasked = r.stats(e.Custom), e.Custom
		return e
	}
	return e
}

// title masks the name of a play, or that of a task, which may follow its role's.
func (r redactor) title(name string) string {
	_, own, _ := strings.Cut(name, " : ")
	for _, text := range [...]string{name, own} {
		if rendered, ok := r.titles[text]; ok {
			return name[:len(name)-len(text)] + credential.MaskSpans(text, r.spans(rendered))
		}
	}
	return r.written(name)
}

func (r redactor) play(play *Play) *Play {
	if play == nil {
		return nil
	}
	masked := *play
	masked.Name, masked.Pos = r.title(play.Name), r.pos(play.Pos)
	return &masked
}

func (r redactor) task(task *Task) *Task {
	if r.audience == trusted {
		return task
	}
	if r.tasks[task] == nil {
		masked := *task
		masked.Name, masked.Pos, masked.Play = r.title(task.Name), r.pos(task.Pos), r.play(task.Play)
		masked.Written = r.written(task.Written)
		if masked.Args = nil; !task.NoLog {
			masked.Args = r.dict(task.Args)
		}
		r.tasks[task] = &masked
	}
	return r.tasks[task]
}

func (r redactor) err(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	// A panic does not know whose data it quotes.
	if bug, ok := errors.AsType[*diag.Bug](err); ok && bug.MayQuoteData && r.sawNoLog.Load() {
		text = strings.Replace(text, bug.Error(), (&diag.Bug{Cause: censoredLabel}).Error(), 1)
	}
	return &diag.Error{Err: errors.New(r.text(text)), Pos: r.quoted(diag.PosOf(err)), Help: r.text(diag.HelpOf(err))}
}

func (r redactor) result(res Result) Result {
	task := res.Task
	res.NoLog = res.NoLog || task.NoLog
	res.Task, res.Python = r.task(task), r.text(res.Python)
	if res.DelegatedTo != "" && res.DelegatedTo != res.Host {
		res.DelegatedTo, res.DelegatedAddress = r.address(res.DelegatedTo), r.address(res.DelegatedAddress)
	} else if res.DelegatedAddress != "" {
		res.DelegatedAddress = r.address(res.DelegatedAddress)
	}
	if res.NoLog {
		res.Data, res.ShowData, res.Err, res.Verdict.Condition = censor(res.Data), false, nil, ""
		if res.Python != "" {
			res.Python = censoredLabel
		}
		return res
	}
	if !res.ShowData {
		r = r.of(task)
	}
	res.Data, res.Err = r.dict(res.Data), r.err(res.Err)
	if res.Status == Failed || res.Status == Unreachable {
		failed := *res.Task
		failed.Pos = r.quoted(task.Pos)
		res.Task, res.Verdict.Condition = &failed, r.written(res.Verdict.Condition)
	}
	return res
}

// address masks a host's name or address, which has lost its marks, if it is a value of a vault, however plain.
func (r redactor) address(address string) string {
	vaulted := r.learned[Lesson{Text: address}] || r.learned[Lesson{Text: address, Password: true}] || r.learned[Lesson{Text: address, Used: true}]
	if vaulted && r.audience != trusted && address != "localhost" {
		return Mask
	}
	return r.text(address)
}

func (r redactor) label(label value.Value, noLog bool) value.Value {
	if label != nil && noLog {
		return value.String(censoredLabel)
	}
	label, _ = r.value(label)
	return label
}

// stats masks what set_stats gave. Programs read it, so a value from a vault stays unless it could be a secret.
func (r redactor) stats(custom *value.Dict) *value.Dict {
	r.byLooks = true
	out := custom.Copy()
	for owner := range custom.Fields() {
		own := r.dict(custom.Dict(owner)).Copy()
		for _, name := range own.Names() {
			if r.noLogStats[name] && r.audience != trusted {
				own.Set(name, value.String(Mask))
			}
		}
		out.Set(owner, own)
	}
	return out
}

// withoutCredentials masks the facts that are named like credentials, and the hashes that getent reads.
func withoutCredentials(facts *value.Dict) *value.Dict {
	mask := value.String(Mask)
	out := credential.ChangeNamed("", facts, func(value.Str) value.Str { return mask }).(*value.Dict)
	for _, name := range [...]string{"getent_shadow", "getent_gshadow"} {
		if out.Has(name) {
			out = out.Copy().Set(name, mask)
		}
	}
	return out
}

// Storable returns a result's data as a file may keep it: without the environment among its facts.
func Storable(data *value.Dict) *value.Dict {
	if facts := data.Dict("ansible_facts"); withoutEnvironment(facts) != facts {
		data = data.Copy().Set("ansible_facts", withoutEnvironment(facts))
	}
	if items, changed := data.List("results").Map(storableItem); changed {
		data = data.Copy().Set("results", items)
	}
	return data
}

func storableItem(item value.Value) (value.Value, bool) {
	if result, ok := item.(*value.Dict); ok {
		kept := Storable(result)
		return kept, kept != result
	}
	return item, false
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
