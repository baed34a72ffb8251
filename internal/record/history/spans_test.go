package history

import (
	"slices"
	"testing"
	"time"

	"muster/internal/run/event"
	"muster/internal/run/event/eventtest"
)

func TestSpansCountTimeOnce(t *testing.T) {
	var s spans
	for _, span := range [][2]int64{{50, 60}, {10, 20}, {15, 25}, {30, 31}, {5000, 5010}, {28, 52}, {12, 13}} {
		s = s.with(span[0], span[1])
	}
	if want := (spans{{10, 25}, {28, 60}, {5000, 5010}}); !slices.Equal(s, want) || s.total() != 57 || s.before(30).total() != 17 {
		t.Errorf("the spans are %v", s)
	}
	if got := s.drawn(10); !slices.Equal(got, spans{{0, 50}, {4990, 5000}}) {
		t.Errorf("they are drawn as %v", got)
	}
}

func TestATasksDurationLeavesOutOtherTasksAndWaiting(t *testing.T) {
	store := recorded(t, func(sinks ...event.Sink) {
		run, start := eventtest.Start(sinks...), time.Now()
		finish := func(task *event.Task, host string, from, waited, to time.Duration) {
			result := run.Result(host, event.OK, `{}`)
			result.Task, result.Started, result.Waited, result.Duration = task, start.Add(from*time.Second), waited*time.Second, (to-from)*time.Second
			run.Emit(result)
		}
		run.Begin("Slow", "command", 4)
		slow := run.Task
		run.Begin("Quick", "command", 9)
		finish(slow, "a", 0, 0, 5)
		finish(run.Task, "a", 5, 20, 26)
		finish(slow, "b", 20, 0, 25)
		finish(run.Task, "b", 25, 0, 26)
		run.End(0)
	})
	if tasks := must(store.SlowestTasks(1, 2)); tasks[0].Name != "Slow" || tasks[0].Duration != 10 || len(tasks[0].Spans) != 2 || tasks[1].Duration != 1 {
		t.Errorf("the slowest tasks are %+v", tasks)
	}
}
