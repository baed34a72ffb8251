package web

import (
	"fmt"

	"muster/internal/record/history"
)

// A page of a run shows a window on its grid, which keeps it quick at any size of run.
const (
	gridTasks = 200
	gridHosts = 24
	topCount  = 5
	// labelWidth is the characters that a host's name gets above its column.
	labelWidth = 24
)

type runView struct {
	Run history.Run `json:"run"`
	history.Attachments
	Tasks     []history.Task   `json:"tasks"`
	TaskPager Pager            `json:"task_page"`
	Hosts     []history.Host   `json:"hosts"`
	HostPager Pager            `json:"host_page"`
	Cells     []history.Cell   `json:"cells"`
	Slowest   []history.Task   `json:"slowest"`
	Failures  []history.Result `json:"failures"`
	Causes    []cause          `json:"-"`
	// Before is the run that this one is most likely to be compared with, or 0.
	Before int64 `json:"-"`
}

func (v runView) heading() heading { return runHeading(v.Run, v.Run.Title()) }

func (s *server) run(r *request) (_ view, err error) {
	var v runView
	if v.Run, err = s.store.Run(r.PathValue("run")); err != nil {
		return nil, err
	}
	if v.Attachments, err = s.store.Attachments(v.Run.ID); err != nil {
		return nil, err
	}
	if v.Tasks, v.TaskPager, err = paged(r, "tasks", gridTasks, func(page history.Page) ([]history.Task, error) {
		return s.store.Tasks(v.Run.ID, page)
	}); err != nil {
		return nil, err
	}
	if v.Hosts, v.HostPager, err = paged(r, "hosts", gridHosts, func(page history.Page) ([]history.Host, error) {
		return s.store.Hosts(v.Run.ID, page)
	}); err != nil {
		return nil, err
	}
	if v.Before, err = s.runBefore(v.Run); err != nil {
		return nil, err
	}
	err = v.complete(s.store, v.Hosts)
	return v, err
}

// complete reads the cells of the tasks on the given hosts, and the run's highlights.
func (v *runView) complete(store *history.Store, hosts []history.Host) (err error) {
	if v.Cells, err = store.Cells(v.Run.ID, v.Tasks, hosts); err != nil {
		return err
	}
	if v.Slowest, err = store.SlowestTasks(v.Run.ID, topCount); err != nil {
		return err
	}
	failures, err := store.Results(v.Run.ID, history.ResultFilter{
		Statuses: []string{"failed", "unreachable"}, Page: history.Page{Limit: failuresRead},
	})
	v.Failures = failures[:min(len(failures), topCount)]
	v.Causes = causesOf(failures)
	v.Causes = v.Causes[:min(len(v.Causes), causesShown)]
	return err
}

// Unfinished gives the status of each host that is in mid-task.
func (v runView) Unfinished() map[string]string {
	statuses := map[string]string{}
	for _, m := range v.MidTask {
		statuses[m.Host] = m.Status
	}
	return statuses
}

// Share returns a duration as a percentage of the slowest task's.
func (v runView) Share(d history.Duration) string {
	return percent(float64(d / max(v.Slowest[0].Duration, 1e-6)))
}

func percent(fraction float64) string { return fmt.Sprintf("%.2f%%", 100*fraction) }
