package web

import "muster/internal/record/history"

// MoreHosts reports whether the run has hosts that the grid lacks.
func (v runView) MoreHosts() bool { return v.Run.Totals.Hosts > len(v.GridHosts()) }

// GridHosts are the columns of the grid.
func (v runView) GridHosts() []history.Host { return v.Hosts[:min(len(v.Hosts), gridHosts)] }

type gridColumn struct{ Name, Label string }

// Columns are the headings of GridHosts.
func (v runView) Columns() []gridColumn {
	var names []string
	for _, host := range v.GridHosts() {
		names = append(names, host.Name)
	}
	columns := make([]gridColumn, len(names))
	for i, label := range shorten(names, labelWidth) {
		columns[i] = gridColumn{names[i], label}
	}
	return columns
}

type gridRow struct {
	history.Task
	OpensPlay bool
	Cells     []gridCell
	Bars      []bar
	Slow      bool
}

// bar places a span of a task on the timeline, in percentages.
type bar struct{ Offset, Width string }

type gridCell struct {
	history.Cell
	HostName string
}

// Rows are the rows of the grid.
func (v runView) Rows() []gridRow {
	cells := make(map[[2]int]history.Cell, len(v.Cells))
	for _, cell := range v.Cells {
		cells[[2]int{cell.Task, cell.Host}] = cell
	}
	rows := make([]gridRow, len(v.Tasks))
	for i, task := range v.Tasks {
		rows[i] = gridRow{
			Task: task, OpensPlay: i == 0 || task.Play != v.Tasks[i-1].Play,
			Bars: v.bars(task), Slow: v.fraction(task.Duration) >= 0.1,
		}
		for _, host := range v.GridHosts() {
			cell := cells[[2]int{task.ID, host.ID}]
			cell.Host = host.ID
			rows[i].Cells = append(rows[i].Cells, gridCell{cell, host.Name})
		}
	}
	return rows
}

func (v runView) bars(task history.Task) (bars []bar) {
	const thinnest = 0.005
	start, spans := history.Duration(task.Started.Sub(v.Run.Started.Time).Seconds()), task.Spans
	if len(spans) == 0 {
		spans = []history.Span{{}}
	}
	for _, span := range spans {
		width := max(v.fraction(span.Duration), thinnest)
		bars = append(bars, bar{percent(min(v.fraction(start+span.Offset), 1-width)), percent(width)})
	}
	return bars
}

func (v runView) fraction(d history.Duration) float64 {
	return min(1, float64(d/max(v.Run.Duration, 1e-6)))
}
