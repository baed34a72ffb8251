package event

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"muster/internal/base/diag"
)

// These tests run in bubbles, where a deadlock fails at once and no wait takes real time.

// busySink does something while it handles PlaybookStarted, and lists what it is given.
type busySink struct {
	meanwhile func()
	got       []string
}

func (s *busySink) Handle(_ time.Time, e Event) {
	if _, starts := e.(PlaybookStarted); starts {
		s.meanwhile()
	}
	name := strings.TrimPrefix(fmt.Sprintf("%T", e), "event.")
	if m, ok := e.(Message); ok {
		name = m.Text
	}
	s.got = append(s.got, name)
}

func (s *busySink) Flush() { s.got = append(s.got, "Flush") }

func TestASinkMayUseTheBus(t *testing.T) {
	for name, call := range map[string]func(use func()){
		"itself": func(use func()) { use() },
		"through a goroutine that it waits for": func(use func()) {
			done := make(chan struct{})
			go func() { defer close(done); use() }()
			<-done
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				sink := &busySink{}
				bus := NewBus(sink)
				sink.meanwhile = func() {
					call(func() {
						bus.AddSecret("hunter2")
						bus.Emit(Message{Text: "says hunter2"})
						bus.Warn(diag.Warning{Msg: "one"})
						bus.WarnOfData(diag.Warning{Msg: "two"})
						bus.Emit(Error{errors.New("three")})
						bus.Emit(Label{Name: "prod"})
						bus.Flush()
						if labels := bus.Notes().Labels; len(labels) != 1 || bus.RunID(t.Context()) != 0 || bus.Mask("hunter2") != Mask {
							t.Errorf("the sink sees the labels %v", labels)
						}
					})
				}
				bus.Emit(PlaybookStarted{})
				bus.Emit(RunEnded{})
				if want := []string{"PlaybookStarted", "says ********", "Warning", "Warning", "Error", "Label", "Flush", "RunEnded"}; !slices.Equal(sink.got, want) {
					t.Errorf("got %q, want %q", sink.got, want)
				}
			})
		})
	}
}

func TestASinkMaySayMoreThanTheBusHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := &busySink{}
		bus := NewBus(sink)
		sink.meanwhile = func() {
			for range 10 {
				bus.Emit(Message{Text: strings.Repeat(" ", mostPostponed/2)})
			}
		}
		if bus.Emit(PlaybookStarted{}); len(sink.got) != 11 {
			t.Errorf("got %d events", len(sink.got))
		}
	})
}

func TestAStalledSinkHoldsTheRunAndFloodsOfMessages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resume := make(chan struct{})
		sink := &busySink{meanwhile: func() { <-resume }}
		bus := NewBus(sink)
		go bus.Emit(PlaybookStarted{})
		synctest.Wait()
		var emitted atomic.Int32
		go func() { bus.Emit(NoHostsMatched{}); emitted.Add(1) }()
		go func() {
			for range 10 {
				bus.Emit(Message{Text: strings.Repeat(" ", mostPostponed/4)})
				emitted.Add(1)
			}
		}()
		if synctest.Wait(); emitted.Load() != 3 {
			t.Errorf("%d calls returned, want only the three messages that there is room for", emitted.Load())
		}
		close(resume)
		if synctest.Wait(); len(sink.got) != 12 {
			t.Errorf("got %d events", len(sink.got))
		}
	})
}

func TestAPostponedWarningStaysUnderItsNoLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink, warnings := &busySink{}, &warningSink{}
		bus := NewBus(sink, warnings)
		sink.meanwhile = func() {
			defer bus.Hush()()
			bus.WarnOfData(diag.Warning{Msg: "zebrafish"})
		}
		if bus.Emit(PlaybookStarted{}); warnings.last != censoredWarning {
			t.Errorf("got %q", warnings.last)
		}
	})
}

type warningSink struct{ last string }

func (s *warningSink) Handle(_ time.Time, e Event) {
	if w, ok := e.(Warning); ok {
		s.last = w.Msg
	}
}

func TestTheBusOutlivesASinkThatPanics(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := &busySink{meanwhile: func() { panic("broken") }}
		bus := NewBus(sink)
		func() {
			defer func() { bus.Emit(Error{diag.Panic(recover())}) }()
			bus.Emit(PlaybookStarted{})
		}()
		if bus.Emit(RunEnded{}); !slices.Equal(sink.got, []string{"Error", "RunEnded"}) {
			t.Errorf("got %q", sink.got)
		}
	})
}
