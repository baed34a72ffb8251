package reference

import (
	"bufio"
	"errors"
	"io"
	"os"

	"muster/internal/base/value"
	"muster/internal/inspect/verify/trace"
)

// reader takes the lines that watch.py sends.
type reader struct {
	Outcome
	job    Job
	places trace.Places
	// ready says that all is in place to watch the tasks.
	ready bool
}

// readAll reads on after a bad line, since Ansible would wait for ever at a full pipe.
func (r *reader) readAll(pipe io.Reader) (fault error) {
	for lines := bufio.NewReader(pipe); ; {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) || errors.Is(err, os.ErrDeadlineExceeded) {
			return fault
		} else if err != nil {
			return err
		}
		parsed, err := value.ParseJSON(line)
		if report, ok := parsed.(*value.Dict); ok {
			r.take(report)
		} else if fault == nil {
			fault = err
		}
	}
}

func (r *reader) take(report *value.Dict) {
	switch {
	case report.Has("ready"):
		r.ready = true
	case report.Has("secret"):
		r.job.OnSecret(report.Text("secret"))
	default:
		r.Add(report.Text("host"), r.result(report))
	}
}

func (r *reader) result(report *value.Dict) *trace.Result {
	number, _ := report.Get("line")
	line, _ := number.(value.Int)
	result := &trace.Result{
		Task: trace.Task{Place: r.places.At(report.Text("path"), int(line)), Name: report.Text("name")},
		Loop: report.Flag("loop"), NoLog: report.Flag("no_log"),
	}
	for _, given := range report.List("items").Items() {
		item, _ := given.(*value.Dict)
		data := item.Dict("result")
		result.Items = append(result.Items, trace.NewItem(status(data), data, item.Dict("args"), item.Text("delegate")))
		if item.Flag("refused") {
			r.Refused = append(r.Refused, result.Task)
		}
	}
	return result
}

func status(result *value.Dict) string {
	switch {
	case result.Flag("failed_when_result"), result.Flag("failed") && !result.Has("failed_when_result"):
		return trace.Failed
	case result.Flag("unreachable"):
		return trace.Unreachable
	case result.Flag("skipped"):
		return trace.Skipped
	case result.Flag("changed"):
		return trace.Changed
	}
	return trace.OK
}
