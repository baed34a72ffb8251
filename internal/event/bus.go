package event

import (
	"sync"
	"time"

	"muster/internal/diag"
	"muster/internal/value"
)

// Bus redacts events and passes them to its sinks. It may be used from any goroutine.
type Bus struct {
	// parent keeps the secrets of a muted bus.
	parent   *Bus
	mu       sync.Mutex
	sinks    []Sink
	redactor redactor
	notes    Notes
	warned   map[warningKey]bool
	held     map[hostTask][]Output
}

type warningKey struct {
	msg, path string
	line      int32
}

type hostTask struct {
	task int
	host string
}

// NewBus returns a bus that feeds the sinks in the order given.
func NewBus(sinks ...Sink) *Bus {
	return &Bus{sinks: sinks, notes: Notes{Records: map[string]Record{}}, warned: map[warningKey]bool{}, held: map[hostTask][]Output{}}
}

// Muted returns a bus whose events go nowhere, and whose secrets go to b.
func (b *Bus) Muted() *Bus {
	muted := NewBus()
	muted.parent = b
	return muted
}

// Attach adds a sink, which receives the events emitted from now on.
func (b *Bus) Attach(sink Sink) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sinks = append(b.sinks, sink)
}

// AddSecret masks text in every later event.
func (b *Bus) AddSecret(text string) {
	if b.parent != nil {
		b.parent.AddSecret(text)
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.redactor.add(text)
}

// AddSecrets masks every string and long number of v in every later event; v is typically the content of a vault file.
func (b *Bus) AddSecrets(v value.Value) {
	switch v := v.(type) {
	case value.Str:
		b.AddSecret(v.S)
	case value.Int, value.BigInt:
		if digits := value.Text(v); len(digits) >= minSecretDigits {
			b.AddSecret(digits)
		}
	case *value.List:
		for _, item := range v.Items() {
			b.AddSecrets(item)
		}
	case *value.Dict:
		for _, item := range v.All() {
			b.AddSecrets(item)
		}
	}
}

// AddMarked masks in every later event the strings of v that are marked secret, since a host returns them unmarked.
func (b *Bus) AddMarked(v value.Value) {
	switch v := v.(type) {
	case value.Str:
		if v.Marks.Has(value.Secret) {
			b.AddSecret(v.S)
		}
	case *value.List:
		for _, item := range v.Items() {
			b.AddMarked(item)
		}
	case *value.Dict:
		for _, item := range v.All() {
			b.AddMarked(item)
		}
	}
}

// Mask returns text without the secrets that the bus knows, for what is written elsewhere than to a sink.
func (b *Bus) Mask(text string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.redactor.secrets.mask(text)
}

// Warn emits a warning. It is a diag.Warner.
func (b *Bus) Warn(w diag.Warning) { b.Emit(Warning{w}) }

// Emit returns once every sink has taken the event.
func (b *Bus) Emit(e Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.notes.take(e)
	switch e := e.(type) {
	case Warning:
		b.warn(e.Warning)
		return
	case Output:
		b.stream(e)
		return
	case Result:
		b.release(e)
		b.moduleWarnings(e.Data)
	case ItemResult:
		b.release(e.Result)
		b.moduleWarnings(e.Data)
	case Retry:
		b.release(e.Result)
	}
	b.send(b.redactor.event(e))
}

// Flush makes sinks that buffer write what they hold. Call it before prompting.
func (b *Bus) Flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, sink := range b.sinks {
		if buffered, ok := sink.(interface{ Flush() }); ok {
			buffered.Flush()
		}
	}
}

func (b *Bus) send(e Event) {
	now := time.Now()
	for _, sink := range b.sinks {
		sink.Handle(now, e)
	}
}

func (b *Bus) warn(w diag.Warning) {
	key := warningKey{w.Msg, w.Pos.Path(), w.Pos.Line}
	if !b.warned[key] {
		b.warned[key] = true
		b.send(b.redactor.event(Warning{w}))
	}
}

// moduleWarnings emits the warnings and deprecations that a result carries.
func (b *Bus) moduleWarnings(data *value.Dict) {
	for _, key := range [...]string{"warnings", "deprecations"} {
		for _, item := range data.List(key).Items() {
			w := diag.Warning{Msg: value.Text(item), Deprecated: key == "deprecations", FromModule: true}
			if details, ok := item.(*value.Dict); ok && details.Has("msg") {
				w.Msg = details.Text("msg")
			}
			b.warn(w)
		}
	}
}

// stream passes output on, holding back an ending that the next piece could complete into a secret.
func (b *Bus) stream(out Output) {
	if out.Task.NoLog {
		return
	}
	key := hostTask{out.Task.ID, out.Host}
	var others []Output
	for _, held := range b.held[key] {
		if held.Stream == out.Stream {
			out.Data = held.Data + out.Data
		} else {
			others = append(others, held)
		}
	}
	safe, rest := out, out
	cut := b.redactor.secrets.safePrefix(out.Data)
	safe.Data, rest.Data = out.Data[:cut], out.Data[cut:]
	if rest.Data != "" {
		others = append(others, rest)
	}
	b.held[key] = others
	if safe.Data != "" {
		b.send(b.redactor.event(safe))
	}
}

// release sends what stream held back for a command that has now ended.
func (b *Bus) release(r Result) {
	key := hostTask{r.Task.ID, r.Host}
	for _, held := range b.held[key] {
		b.send(b.redactor.event(held))
	}
	delete(b.held, key)
}
