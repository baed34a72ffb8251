package journal

import (
	"sync"
	"time"

	"muster/internal/base/value"
	"muster/internal/run/event"
)

const (
	// flushDelay is how long a record may wait whose loss would only repeat a task that changed nothing.
	flushDelay = 50 * time.Millisecond
	flushSize  = 256 << 10
)

// Writer appends to a journal, from any goroutine. The nil Writer keeps nothing.
type Writer struct {
	bus *event.Bus
	// onFault hears of the first write that fails, after which nothing is written.
	onFault func(error)
	files   fileDigests

	mu     sync.Mutex
	frames frames
	out    encoder
	timer  *time.Timer
	broken bool
	// pressing says that a waiting record must be in the file before any host is changed.
	pressing bool
	// steps, tasks and plays count those of the whole journal, and secrets is how many of the bus's it has.
	steps, tasks, plays, secrets int
}

// append adds a record. The caller holds the lock.
func (w *Writer) append(kind int) *encoder {
	if len(w.out.bytes) == 0 {
		if w.timer == nil {
			w.timer = time.AfterFunc(flushDelay, w.Flush)
		} else {
			w.timer.Reset(flushDelay)
		}
	}
	w.out.number(kind)
	return &w.out
}

// write has add append records, which reach the file together.
func (w *Writer) write(add func()) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if add(); len(w.out.bytes) >= flushSize {
		w.flush()
	}
}

// Flush hands the waiting records to the system, where they outlast the process.
func (w *Writer) Flush() { w.write(func() { w.flush() }) }

// BeforeChange comes before a host is asked to change anything. What was seen earlier could not be seen again afterwards.
func (w *Writer) BeforeChange() {
	w.write(func() {
		if w.pressing {
			w.flush()
		}
	})
}

func (w *Writer) flush() {
	if len(w.out.bytes) == 0 {
		return
	}
	// A result may repeat a secret that only a completed task knew to be one.
	for _, lesson := range w.bus.Lessons(w.secrets) {
		w.append(secretRecord).secret(lesson)
		w.secrets++
	}
	if !w.broken {
		if err := w.frames.write(w.out.bytes); err != nil {
			w.broken = true
			w.onFault(err)
		}
	}
	if w.out.bytes, w.pressing = w.out.bytes[:0], false; cap(w.out.bytes) > 2*flushSize {
		w.out.bytes = nil
	}
}

// close reports whether all has been written.
func (w *Writer) close() (whole bool) {
	w.write(func() {
		if w.flush(); w.timer != nil {
			w.timer.Stop()
		}
		whole, w.broken = !w.broken, true
	})
	return whole
}

func (w *Writer) abandon() {
	w.write(func() { w.out.bytes = nil })
	w.close()
}

// HasTasks reports whether any task has been recorded.
func (w *Writer) HasTasks() (has bool) {
	w.write(func() { has = w.tasks > 0 })
	return has
}

// Select records what the command line chose.
func (w *Writer) Select(s Selection) {
	w.write(func() {
		w.append(selectionRecord).selection(s)
		w.flush()
	})
}

// BeginPlay gives a play that has no Number the next.
func (w *Writer) BeginPlay(p *Play) {
	w.write(func() {
		if p.Number == 0 {
			w.plays++
			p.Number = w.plays
		}
		w.append(playRecord).play(p)
		w.pressing = true
	})
}

// Finish records that some hosts have come to the end of a play.
func (w *Writer) Finish(p *Play, hosts []string) {
	w.write(func() {
		w.append(finishedRecord).number(p.Number)
		w.out.texts(hosts)
	})
}

// CachedFacts records what the fact cache had for a host when the run first asked, which may be nil.
func (w *Writer) CachedFacts(host string, facts *value.Dict) {
	w.write(func() {
		w.append(factsRecord).text(host)
		w.out.packed(Pack(facts))
		w.pressing = true
	})
}

// UseFiles records the content that the controller's files have now.
func (w *Writer) UseFiles(paths []string) {
	if w == nil {
		return
	}
	for _, path := range paths {
		if digest, isNew := w.files.of(path); isNew {
			w.write(func() {
				w.append(fileRecord).text(path)
				w.out.word(uint64(digest))
			})
		}
	}
}

// Drop takes a task that the playbook no longer has out of the journal.
func (w *Writer) Drop(t *Task) { w.write(func() { w.drop(t) }) }

func (w *Writer) drop(t *Task) {
	w.append(dropRecord).text(t.Host)
	w.out.step(t.Step)
}
