package executor

import (
	"muster/internal/base/value"
	"muster/internal/run/event"
)

// summary works out the outcome of a whole loop, an item at a time.
type summary struct {
	log itemLog
	all Outcome
	// gathered has the lists that move from the items' results to the loop's.
	gathered *value.Dict

	ran, changed, unreachable, failed bool
	// heeded are the kinds of failure that some item has not ignored.
	heededFailure, heededUnreachable bool
	delegatesDiffer                  bool
}

func gatheredKeys() [2]string { return [...]string{"warnings", "deprecations"} }

func newSummary() *summary { return &summary{gathered: value.NewDict()} }

func (s *summary) add(item *Outcome) {
	all := &s.all
	if s.log.count == 0 {
		all.delegateName, all.delegateVia = item.delegateName, item.delegateVia
	}
	s.log.add(*item)
	for _, key := range gatheredKeys() {
		if more := item.Data.List(key); more.Len() > 0 {
			if !s.gathered.Has(key) {
				s.gathered.Set(key, value.NewList())
			}
			s.gathered.List(key).Append(more.Items()...)
		}
	}
	all.NoLog, all.showDiff = all.NoLog || item.NoLog, all.showDiff || item.showDiff
	all.itemJudged, all.itemFails = all.itemJudged || item.isJudged(), all.itemFails || item.failsAmongJudged()
	if item.python != "" {
		all.python = item.python
	}
	s.delegatesDiffer = s.delegatesDiffer || item.delegateName != all.delegateName
	s.heededFailure = s.heededFailure || item.Status == event.Failed && !item.Ignored
	s.heededUnreachable = s.heededUnreachable || item.Status == event.Unreachable && !item.Ignored
	s.ran, s.unreachable = s.ran || item.Status != event.Skipped, s.unreachable || item.Status == event.Unreachable
	s.changed, s.failed = s.changed || item.Changed(), s.failed || item.Data.Flag("failed")
}

// outcome is that of the loop, if it ends here.
func (s *summary) outcome() *Outcome {
	all := s.all
	all.Items, all.ignoreErrors, all.ignoreUnreachable = s.log.items(), !s.heededFailure, !s.heededUnreachable
	if s.delegatesDiffer {
		all.delegateName, all.delegateVia = "", ""
	}
	results := &all.Items.columns[dataColumn]
	if s.gathered.Len() > 0 {
		*results, _ = (*results).Map(func(item value.Value) (value.Value, bool) {
			data := withoutGathered(item.(*value.Dict))
			return data, data != item
		})
	}
	all.Data = value.NewDict().Set("results", *results).Update(s.gathered).Set("skipped", value.Bool(!s.ran))
	if s.changed {
		all.Data.Set("changed", value.Bool(true))
	}
	if s.unreachable {
		all.Data.Set("unreachable", value.Bool(true))
	}
	msg := "All items completed"
	if s.failed {
		all.Data.Set("failed", value.Bool(true))
		msg = "One or more items failed"
	} else if !s.ran {
		msg = "All items skipped"
	}
	all.Data.Set("msg", value.String(msg))
	return &all
}

func withoutGathered(data *value.Dict) *value.Dict {
	for _, key := range gatheredKeys() {
		if data.List(key).Len() > 0 {
			data = data.Copy()
			data.Delete(key)
		}
	}
	return data
}
