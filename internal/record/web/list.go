package web

import (
	"errors"
	"slices"

	"muster/internal/record/history"
)

// runsView is the list of runs. The runs that are ticked for a comparison are in its address, as `run`.
type runsView struct {
	Runs   []history.Run     `json:"runs"`
	Pager  Pager             `json:"page"`
	Filter history.RunFilter `json:"-"`
	Ticked []history.Run     `json:"-"`
	Here   address           `json:"-"`
}

func (runsView) heading() heading { return heading{Title: "Runs", Section: "runs", Live: true} }

func (v runsView) Filtered() bool { return v.Filter != history.RunFilter{} }

func (v runsView) IsTicked(run history.Run) bool { return holds(v.Ticked, run) }

// TickedElsewhere are the ticked runs that this page of the list lacks.
func (v runsView) TickedElsewhere() []history.Run {
	return slices.DeleteFunc(slices.Clone(v.Ticked), func(run history.Run) bool { return holds(v.Runs, run) })
}

func holds(runs []history.Run, run history.Run) bool {
	return slices.ContainsFunc(runs, func(other history.Run) bool { return other.ID == run.ID })
}

func (s *server) runs(r *request) (_ view, err error) {
	v := runsView{Here: r.here(), Filter: history.RunFilter{
		Search: r.text("q"), Status: r.choice("status", history.RunStatuses()),
		Label: r.text("label"), Host: r.text("host"), Playbook: r.text("playbook"),
	}}
	if v.Ticked, err = s.ticked(r.query["run"]); err != nil {
		return nil, err
	}
	v.Runs, v.Pager, err = paged(r, "offset", listSize, func(page history.Page) ([]history.Run, error) {
		filter := v.Filter
		filter.Page = page
		return s.store.Runs(filter)
	})
	return v, err
}

// ticked leaves out runs that were pruned since they were ticked.
func (s *server) ticked(names []string) ([]history.Run, error) {
	var runs []history.Run
	for _, name := range names[:min(len(names), listSize)] {
		switch run, err := s.store.Run(name); {
		case errors.Is(err, history.ErrNotFound):
		case err != nil:
			return nil, err
		case !holds(runs, run):
			runs = append(runs, run)
		}
	}
	return runs, nil
}

// runBefore returns the number of the nearest earlier run with the same playbook and title, or 0.
func (s *server) runBefore(run history.Run) (int64, error) {
	for page := (history.Page{Limit: listSize}); ; page.Offset += page.Limit {
		runs, err := s.store.Runs(history.RunFilter{Playbook: run.Playbook, Page: page})
		for _, other := range runs {
			if other.ID < run.ID && other.Playbook == run.Playbook && other.Title() == run.Title() {
				return other.ID, nil
			}
		}
		if len(runs) < page.Limit {
			return 0, err
		}
	}
}
