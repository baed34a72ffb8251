package web

import (
	"fmt"
	"path/filepath"
	"strconv"

	"muster/internal/record/history"
	"muster/internal/record/report"
)

const listSize = 50

type runsView struct {
	Runs   []history.Run     `json:"runs"`
	Pager  Pager             `json:"page"`
	Filter history.RunFilter `json:"-"`
}

func (runsView) heading() heading { return heading{Title: "Runs", Section: "runs", Live: true} }

func (v runsView) Filtered() bool { return v.Filter != history.RunFilter{} }

func (s *server) runs(r *request) (_ view, err error) {
	v := runsView{Filter: history.RunFilter{
		Search: r.query.Get("q"), Status: r.choice("status", history.RunStatuses()),
		Label: r.query.Get("label"), Host: r.query.Get("host"), Playbook: r.query.Get("playbook"),
	}}
	v.Runs, v.Pager, err = paged(r, "offset", listSize, func(page history.Page) ([]history.Run, error) {
		filter := v.Filter
		filter.Page = page
		return s.store.Runs(filter)
	})
	return v, err
}

func runHeading(run history.Run, title string) heading {
	return heading{Title: fmt.Sprintf("%s · run %d", title, run.ID), Section: "runs", Live: run.Status == history.Running}
}

type resultsView struct {
	Run     history.Run      `json:"run"`
	Task    *history.Task    `json:"task,omitempty"`
	Host    string           `json:"-"`
	Status  string           `json:"-"`
	Results []history.Result `json:"results"`
	Pager   Pager            `json:"page"`
}

func (v resultsView) heading() heading { return runHeading(v.Run, "Results") }

func (s *server) results(r *request) (_ view, err error) {
	v := resultsView{Host: r.query.Get("host"), Status: r.choice("status", history.ResultStatuses())}
	if v.Run, err = s.store.Run(r.PathValue("run")); err != nil {
		return nil, err
	}
	filter := history.ResultFilter{Task: r.number("task"), Host: v.Host, Details: r.number("details") != 0}
	if v.Status != "" {
		filter.Statuses = []string{v.Status}
	}
	if filter.Task != 0 {
		task, err := s.store.Task(v.Run.ID, filter.Task)
		if err != nil {
			return nil, err
		}
		v.Task = &task
	}
	v.Results, v.Pager, err = paged(r, "offset", 2*listSize, func(page history.Page) ([]history.Result, error) {
		filter.Page = page
		return s.store.Results(v.Run.ID, filter)
	})
	return v, err
}

type resultView struct {
	Run     history.Run    `json:"run"`
	Task    history.Task   `json:"task"`
	Result  history.Result `json:"result"`
	Excerpt []codeLine     `json:"-"`
}

func (v resultView) heading() heading { return runHeading(v.Run, v.Task.Name+" on "+v.Result.Host) }

func (s *server) result(r *request) (_ view, err error) {
	var v resultView
	if v.Run, err = s.store.Run(r.PathValue("run")); err != nil {
		return nil, err
	}
	id, err := strconv.ParseInt(r.PathValue("result"), 10, 64)
	if err != nil {
		return nil, errNoPage
	}
	if v.Result, err = s.store.Result(v.Run.ID, id); err != nil {
		return nil, err
	}
	if v.Task, err = s.store.Task(v.Run.ID, v.Result.Task); err != nil {
		return nil, err
	}
	// Not every task has a file whose text was kept.
	if text, err := s.store.Source(v.Run.ID, v.Task.Path); err == nil {
		v.Excerpt = excerpt(highlightAt(text, v.Task.Line))
	}
	return v, nil
}

type sourceView struct {
	Run  history.Run `json:"run"`
	Path string      `json:"path"`
	Text string      `json:"text"`
	line int
}

func (v sourceView) heading() heading {
	return heading{Title: runHeading(v.Run, filepath.Base(v.Path)).Title, Section: "runs"}
}

func (v sourceView) Lines() []codeLine { return highlightAt(v.Text, v.line) }

func (s *server) source(r *request) (_ view, err error) {
	v := sourceView{Path: r.query.Get("path"), line: r.number("line")}
	if v.Run, err = s.store.Run(r.PathValue("run")); err != nil {
		return nil, err
	}
	v.Text, err = s.store.Source(v.Run.ID, v.Path)
	return v, err
}

type hostsView struct {
	Hosts  []history.Visit `json:"hosts"`
	Pager  Pager           `json:"page"`
	Search string          `json:"-"`
}

func (hostsView) heading() heading { return heading{Title: "Hosts", Section: "hosts"} }

func (s *server) hosts(r *request) (_ view, err error) {
	v := hostsView{Search: report.InertLine(r.query.Get("q"))}
	v.Hosts, v.Pager, err = paged(r, "offset", listSize, func(page history.Page) ([]history.Visit, error) {
		return s.store.LatestVisits(v.Search, page)
	})
	return v, err
}

type hostView struct {
	Name  string          `json:"name"`
	Runs  []history.Visit `json:"runs"`
	Pager Pager           `json:"page"`
	Facts *history.Facts  `json:"facts"`
}

func (v hostView) heading() heading { return heading{Title: v.Name, Section: "hosts"} }

func (s *server) host(r *request) (_ view, err error) {
	v := hostView{Name: r.query.Get("name")}
	v.Runs, v.Pager, err = paged(r, "offset", listSize/2, func(page history.Page) ([]history.Visit, error) {
		return s.store.Visits(v.Name, page)
	})
	if err != nil {
		return nil, err
	}
	upTo := int64(r.number("run"))
	if upTo == 0 {
		upTo = v.Runs[0].Run
	}
	v.Facts, err = s.store.Facts(v.Name, upTo)
	return v, err
}

type compareView struct{ history.Comparison }

func (v compareView) heading() heading {
	return heading{Title: fmt.Sprintf("Run %d and run %d", v.A.ID, v.B.ID), Section: "runs"}
}

// compare takes the runs newest first, which is the order of the boxes on the list of runs.
func (s *server) compare(r *request) (view, error) {
	a, b := r.query.Get("a"), r.query.Get("b")
	if ticked := r.query["run"]; len(ticked) == 2 {
		a, b = ticked[1], ticked[0]
	}
	if a == "" || b == "" {
		return nil, fmt.Errorf("%w: choose two runs to compare", errBadRequest)
	}
	comparison, err := s.store.Compare(a, b)
	return compareView{comparison}, err
}
