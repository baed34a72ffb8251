package keep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/record/report"
	"muster/internal/run/event"
)

const (
	longestMessage = 200
	// longestPart leaves room in a message for the cause, after a label or a condition.
	longestPart = 90
)

// failedItems is what the items of a loop add to its message.
type failedItems struct {
	first event.ItemResult
	count int
}

func (f *failedItems) add(item event.ItemResult) {
	if f.count++; f.count == 1 {
		f.first = item
	}
}

// message is the line that stands for a result in a list. It takes the result with no more data than may be kept.
func message(r event.Result, items failedItems) string {
	text := cmp.Or(r.Data.Text("msg"), r.Data.Text("skip_reason"), r.Data.Text("censored"))
	switch {
	case !isFailure(r):
	case items.count > 0:
		var which []string
		if label := items.first.Label; label != nil && !items.first.NoLog {
			which = append(which, "item "+shorten(value.Text(label), longestPart/2))
		}
		if items.count > 1 {
			which = append(which, fmt.Sprint("the first of ", items.count, " items that failed"))
		}
		text = joined(": ", strings.Join(which, ", "), cause(items.first.Data, items.first.Verdict))
	default:
		text = cause(r.Data, r.Verdict)
	}
	return report.InertLine(shorten(text, longestMessage))
}

// FailureMessage says why a task has failed, from nothing but the data of its result.
func FailureMessage(data *value.Dict) string {
	for item := range data.List("results").All() {
		if failed, _ := item.(*value.Dict); failed.Flag("failed") {
			data = failed
			break
		}
	}
	var verdict event.Verdict
	if data.Flag("failed_when_result") {
		verdict.Keyword = "failed_when"
	} else if data.Has("attempts") {
		verdict.Keyword = "until"
	}
	return message(event.Result{Status: event.Failed, Data: data, Verdict: verdict}, failedItems{})
}

func isFailure(r event.Result) bool { return r.Status == event.Failed || r.Status == event.Unreachable }

func cause(data *value.Dict, verdict event.Verdict) string {
	said := joined(": ", cmp.Or(data.Text("msg"), data.Text("reason"), data.Text("censored")), data.Text("assertion"),
		lastLine(cmp.Or(data.Text("stderr"), data.Text("module_stderr"))))
	condition := shorten(verdict.Condition, longestPart)
	switch fault, _ := data.Get("failed_when_result"); {
	case verdict.Keyword == "failed_when":
		return joined("; ", joined(": ", "failed_when was true", condition), said)
	case verdict.Keyword == "until":
		return joined("; ", joined(": ", "the retries ran out", untilText(condition)), said)
	case isText(fault):
		return joined("; ", "failed_when: "+value.Text(fault), said)
	}
	if fault, _ := data.Get("changed_when_result"); isText(fault) {
		return joined("; ", "changed_when: "+value.Text(fault), said)
	}
	if said == "" && data.Has("rc") {
		return joined(": ", "return code "+data.Text("rc"), lastLine(data.Text("stdout")))
	}
	return cmp.Or(said, "the task failed, and gave no reason")
}

func untilText(condition string) string { return joined(": ", "until was still false", condition) }

func isText(v value.Value) bool {
	_, ok := v.(value.Str)
	return ok
}

func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
