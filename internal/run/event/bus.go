package event

import (
	"sync"
	"sync/atomic"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// Bus redacts events and passes them to its sinks. It may be used from any goroutine, and by a sink as Emit describes.
type Bus struct {
	known *knowledge

	// mu is never held while a sink runs.
	mu          sync.Mutex
	sinks       []Sink
	notes       Notes
	showSecrets atomic.Bool

	// delivery takes events to the sinks one at a time, and guards the fields below it.
	delivery *serial
	warned   map[warningKey]bool
	held     map[hostTask][]Output
	// facts are, by host, all that Facts events have given.
	facts map[string]*value.Dict
}

// Screen is a sink that a person watches, and that may therefore be shown more than is kept.
type Screen interface {
	// Show is called in place of Handle for an event that has two forms. Nothing of shown may be stored.
	Show(at time.Time, kept, shown Event)
}

type warningKey struct {
	msg, path string
	line      int32
}

// NewBus returns a bus that feeds the sinks in the order given.
func NewBus(sinks ...Sink) *Bus {
	return &Bus{
		known: newKnowledge(), delivery: newSerial(), sinks: sinks, notes: Notes{Records: map[string]Record{}},
		warned: map[warningKey]bool{}, held: map[hostTask][]Output{}, facts: map[string]*value.Dict{},
	}
}

// Muted returns a bus whose events go nowhere, and whose secrets are b's.
func (b *Bus) Muted() *Bus {
	muted := NewBus()
	muted.known = b.known
	return muted
}

// Attach adds a sink, which receives the events emitted from now on.
func (b *Bus) Attach(sink Sink) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sinks = append(b.sinks, sink)
}

// ShowSecrets has screens shown what Ansible would print: all but the results of no_log tasks.
func (b *Bus) ShowSecrets() { b.showSecrets.Store(true) }

// Mask returns text without secrets and credentials, for what is written elsewhere than to a sink.
func (b *Bus) Mask(text string) string {
	b.known.mu.Lock()
	defer b.known.mu.Unlock()
	return redactor{knowledge: b.known}.text(text)
}

// MaskCommand returns a command line as the history keeps it.
func (b *Bus) MaskCommand(args []string) []string {
	b.known.mu.Lock()
	defer b.known.mu.Unlock()
	return redactor{knowledge: b.known}.command(args)
}

// MaskWritten is Mask for a file that the user wrote, whose plain words stay even if one of them is also a password.
func (b *Bus) MaskWritten(text string) string {
	b.known.mu.Lock()
	defer b.known.mu.Unlock()
	return redactor{knowledge: b.known}.written(text)
}

// MaskValue is Mask for data, which also goes by its marks.
func (b *Bus) MaskValue(v value.Value) value.Value {
	b.known.mu.Lock()
	defer b.known.mu.Unlock()
	v, _ = redactor{knowledge: b.known}.value(v)
	return v
}

// MaskResult returns a result as the sinks would get it.
func (b *Bus) MaskResult(r ItemResult) ItemResult {
	b.known.mu.Lock()
	defer b.known.mu.Unlock()
	return redactor{knowledge: b.known}.event(r).(ItemResult)
}

// Hides reports whether MaskValue would change v.
func (b *Bus) Hides(v value.Value) bool {
	b.known.mu.Lock()
	defer b.known.mu.Unlock()
	_, changed := redactor{knowledge: b.known}.value(v)
	return changed
}

// Warn emits a warning. It is a diag.Warner.
func (b *Bus) Warn(w diag.Warning) { b.Emit(Warning{w}) }

// Emit sends an event to every sink. Events from one goroutine arrive in the order that it emitted them.
//
// An event that tells how the run is going, such as a task's start or a result, waits until every sink has taken it.
// That is how a slow sink slows the run, and why a sink must not emit one.
// The others, such as warnings and messages, may come from anywhere, even from a sink or from a plugin that
// a sink is waiting for. If the bus is busy, Emit returns at once, and they follow the event in progress.
func (b *Bus) Emit(e Event) {
	b.note(e)
	switch e.(type) {
	case Warning, Message, Error, SourceRead, Record, Label, RunNamed:
		b.delivery.post(sizeOf(e), func() { b.dispatch(e) })
	default:
		b.delivery.do(func() { b.dispatch(e) })
	}
}

func (b *Bus) dispatch(e Event) {
	b.known.noteNoLog(e)
	switch e := e.(type) {
	case Warning:
		b.warn(e.Warning, false, nil)
		return
	case Output:
		b.stream(e)
		return
	case Facts:
		b.sendFacts(e)
		return
	case Result:
		b.release(e)
		b.moduleWarnings(e)
	case ItemResult:
		b.release(e.Result)
		b.moduleWarnings(e.Result)
	case Retry:
		b.release(e.Result)
	}
	b.send(e)
}

// Flush makes sinks that buffer write what they hold. Call it before prompting.
func (b *Bus) Flush() {
	b.delivery.postAndWait(func() {
		for _, sink := range b.attached() {
			if buffered, ok := sink.(interface{ Flush() }); ok {
				buffered.Flush()
			}
		}
	})
}

func (b *Bus) attached() []Sink {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.sinks
}

func (b *Bus) send(e Event) {
	if len(b.attached()) > 0 {
		b.deliver(b.known.forms(e, b.showSecrets.Load()))
	}
}

// deliver takes a nil shown for an event that has one form.
func (b *Bus) deliver(kept, shown Event) {
	now := time.Now()
	for _, sink := range b.attached() {
		if screen, ok := sink.(Screen); ok && shown != nil {
			screen.Show(now, kept, shown)
		} else {
			sink.Handle(now, kept)
		}
	}
}

func (b *Bus) sendFacts(e Facts) {
	masked, _ := b.known.forms(e, false)
	if e = masked.(Facts); b.facts[e.Host] != nil {
		e.Facts = b.facts[e.Host].Copy().Update(e.Facts)
	}
	b.facts[e.Host] = e.Facts
	b.deliver(e, nil)
}

// warn takes, for a warning that quotes data, the plain values to search it for.
func (b *Bus) warn(w diag.Warning, noLog bool, echoed *secrets) {
	key := warningKey{w.Msg, w.Pos.Path(), w.Pos.Line}
	if noLog && !b.showSecrets.Load() {
		key.msg = censoredWarning
	}
	if b.warned[key] {
		return
	}
	b.warned[key] = true
	kept, shown := b.known.forms(Warning{w}, b.showSecrets.Load())
	hidden := kept.(Warning)
	if noLog {
		hidden.Msg, hidden.Help = censoredWarning, ""
	} else if echoed != nil {
		hidden.Msg = b.known.without(echoed, hidden.Msg)
	}
	b.deliver(hidden, shown)
}

// moduleWarnings emits the warnings and deprecations that a result carries.
func (b *Bus) moduleWarnings(r Result) {
	for _, key := range [...]string{"warnings", "deprecations"} {
		for _, item := range r.Data.List(key).Items() {
			w := diag.Warning{Msg: value.Text(item), Deprecated: key == "deprecations", FromModule: true}
			if details, ok := item.(*value.Dict); ok && details.Has("msg") {
				w.Msg = details.Text("msg")
			}
			b.warn(w, r.NoLog || r.Task.NoLog, b.known.givenTo(r.Task))
		}
	}
}
