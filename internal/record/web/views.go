package web

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"muster/internal/record/history"
)

const listSize = 50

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
	Here    address          `json:"-"`
	// MidTask lists the hosts that the filters match, and that have no result to list.
	MidTask []history.MidTask `json:"-"`
}

func (v resultsView) heading() heading { return runHeading(v.Run, "Results") }

func (s *server) results(r *request) (_ view, err error) {
	v := resultsView{Here: r.here(), Host: r.text("host"), Status: r.choice("status", history.ResultStatuses())}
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
	if v.Status == "" {
		attachments, err := s.store.Attachments(v.Run.ID)
		if err != nil {
			return nil, err
		}
		v.MidTask = slices.DeleteFunc(attachments.MidTask, func(m history.MidTask) bool {
			return filter.Task != 0 && m.Task != filter.Task || v.Host != "" && m.Host != v.Host
		})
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

func (v resultView) heading() heading {
	return runHeading(v.Run, v.Result.TaskName+" on "+v.Result.Host)
}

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

func (hostsView) heading() heading { return heading{Title: "Hosts", Section: "hosts", Live: true} }

func (s *server) hosts(r *request) (_ view, err error) {
	v := hostsView{Search: r.text("q")}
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
	// AsOf is the run up to which the facts were looked for, or 0 for all.
	AsOf int64   `json:"-"`
	Here address `json:"-"`
}

func (v hostView) heading() heading { return heading{Title: v.Name, Section: "hosts", Live: true} }

func (s *server) host(r *request) (_ view, err error) {
	v := hostView{Here: r.here(), Name: r.text("name"), AsOf: int64(r.number("run"))}
	v.Runs, v.Pager, err = paged(r, "offset", listSize/2, func(page history.Page) ([]history.Visit, error) {
		return s.store.Visits(v.Name, page)
	})
	if err != nil {
		return nil, err
	}
	v.Facts, err = s.store.Facts(v.Name, cmp.Or(v.AsOf, math.MaxInt64))
	return v, err
}

type compareView struct{ history.Comparison }

func (v compareView) heading() heading {
	live := v.A.Status == history.Running || v.B.Status == history.Running
	return heading{Title: fmt.Sprintf("Run %d and run %d", v.A.ID, v.B.ID), Section: "runs", Live: live}
}

// compare goes from a to b, or from the older of two ticked runs to the newer.
func (s *server) compare(r *request) (view, error) {
	a, b := r.query.Get("a"), r.query.Get("b")
	if ticked := r.query["run"]; len(ticked) == 2 {
		// Of two numbers, the shorter is the smaller.
		slices.SortFunc(ticked, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
		a, b = ticked[0], ticked[1]
	}
	if a == "" || b == "" {
		return nil, fmt.Errorf("%w: choose two runs to compare", errBadRequest)
	}
	comparison, err := s.store.Compare(a, b)
	return compareView{comparison}, err
}
