package keep

import (
	"slices"
	"time"

	"muster/internal/base/value"
	"muster/internal/record/report"
	"muster/internal/run/event"
)

type hostTask struct {
	task int
	host string
}

// progress is what the console has shown of a task on a host ahead of its result.
type progress struct {
	items   value.Packer
	streams []event.Stream
	failed  failedItems
}

func (s *Sieve) progress(task *event.Task, host string) *progress {
	key := hostTask{task.ID, host}
	if s.underWay[key] == nil {
		s.underWay[key] = &progress{}
	}
	return s.underWay[key]
}

func (s *Sieve) output(e event.Output) {
	if s.Console == nil {
		return
	}
	if p := s.progress(e.Task, e.Host); !slices.Contains(p.streams, e.Stream) {
		p.streams = append(p.streams, e.Stream)
	}
}

func (s *Sieve) item(e event.ItemResult) {
	p := s.progress(e.Task, e.Host)
	if s.Console != nil {
		showing := s.Console.Showing(e.Result, true)
		e.Data, _ = shown(e.Result, showing, p.streams)
		if !showing.Line {
			e.Label = nil
		} else if e.Label != nil && !e.Data.Has("item") {
			e.Data.Set("item", e.Label)
		}
		p.items.Add(e.Data)
	}
	if isFailure(e.Result) {
		p.failed.add(e)
	}
}

func (s *Sieve) result(at time.Time, r event.Result) {
	var before progress
	if key := (hostTask{r.Task.ID, r.Host}); s.underWay[key] != nil {
		before = *s.underWay[key]
		delete(s.underWay, key)
	}
	kept := Shown
	if s.Console == nil {
		kept = Full
	} else if !r.NoLog { // else the bus has censored it
		s.gathered(at, r)
		r.Data, kept = s.shownOf(r, before)
	}
	s.send(at, Result{r, kept, message(r, before.failed)})
}

// gathered passes on the platform's facts with those of earlier results, as the bus does for all facts.
func (s *Sieve) gathered(at time.Time, r event.Result) {
	if facts := platform(r); facts.Len() > 0 {
		s.platforms[r.Host] = s.platforms[r.Host].Copy().Update(facts)
		s.send(at, event.Facts{Host: r.Host, Facts: s.platforms[r.Host]})
	}
}

func (s *Sieve) shownOf(r event.Result, before progress) (*value.Dict, Amount) {
	data, kept := shown(r, s.Console.Showing(r, false), before.streams)
	if items := before.items.List(); r.Loop && !data.Has("results") && items.Len() > 0 {
		data, kept = data.Set("results", items), Shown
	}
	return data, kept
}

// shown returns a result's outcome, with what the console printed of it.
func shown(r event.Result, showing report.Showing, streamed []event.Stream) (*value.Dict, Amount) {
	data := showing.Data
	if data == nil {
		data = value.NewDictSize(2)
	}
	take := func(key string) {
		if v, ok := r.Data.Get(key); ok {
			data.Set(key, v)
		}
	}
	if showing.Streams {
		for _, stream := range streamed {
			take(string(stream))
		}
	}
	if showing.Diff != "" && !data.Has("diff") {
		data.Set("diff", value.NewDict().Set("prepared", value.String(showing.Diff)))
	}
	if r.Status == event.Failed {
		take("msg")
		take("failed_when_result")
		take("changed_when_result")
	}
	kept := Shown
	if data.Len() == 0 {
		kept = Outcome
	}
	data.Set("changed", value.Bool(r.Changed))
	if key := [...]string{event.OK: "", event.Failed: "failed", event.Skipped: "skipped", event.Unreachable: "unreachable"}[r.Status]; key != "" {
		data.Set(key, value.Bool(true))
	}
	return data, kept
}

// platform returns the gathered facts that say what kind of machine a host is. They come from the result,
// since among a host's facts any task can put anything under these names.
func platform(r event.Result) *value.Dict {
	if !report.GathersFacts(r) || r.DelegatedTo != "" && r.DelegatedTo != r.Host {
		return nil
	}
	gathered, facts := r.Data.Dict("ansible_facts"), value.NewDict()
	for _, name := range [...]string{
		"ansible_system", "ansible_architecture", "ansible_kernel", "ansible_os_family", "ansible_distribution",
		"ansible_distribution_version", "ansible_distribution_release", "ansible_pkg_mgr", "ansible_service_mgr",
		"ansible_virtualization_type", "ansible_processor_vcpus", "ansible_memtotal_mb",
	} {
		if v, ok := gathered.Get(name); ok {
			facts.Set(name, v)
		}
	}
	return facts
}
