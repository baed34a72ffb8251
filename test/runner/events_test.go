//go:build integration

package runner_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type object = map[string]any

// jobEvent is an event as ansible-runner stores it.
type jobEvent struct {
	Counter int    `json:"counter,omitempty"`
	Event   string `json:"event"`
	UUID    string `json:"uuid"`
	Parent  string `json:"parent_uuid"`
	JobID   int    `json:"job_id"`
	Stdout  string `json:"stdout"`
	Data    object `json:"event_data"`
}

func (j job) events(t *testing.T) []jobEvent {
	paths, err := filepath.Glob(j.dir + "/artifacts/1/job_events/*")
	check(t, err)
	events := make([]jobEvent, len(paths))
	for i, path := range paths {
		text, err := os.ReadFile(path)
		check(t, err)
		check(t, json.Unmarshal([]byte(strings.ReplaceAll(string(text), j.dir, "JOB")), &events[i]))
	}
	slices.SortFunc(events, func(a, b jobEvent) int { return a.Counter - b.Counter })
	return events
}

// normalized gives a line for each event, with UUIDs numbered as they appear and without what differs between two runs.
func normalized(t *testing.T, events []jobEvent) string {
	numbers := map[any]string{"": ""}
	number := func(uuid any) string {
		if _, seen := numbers[uuid]; !seen {
			numbers[uuid] = fmt.Sprint("#", len(numbers))
		}
		return numbers[uuid]
	}
	var lines strings.Builder
	for _, e := range withoutOldHabits(events) {
		e.Counter, e.UUID, e.Parent = 0, number(e.UUID), number(e.Parent)
		for _, key := range slices.Sorted(maps.Keys(e.Data)) {
			switch v := e.Data[key]; {
			case strings.HasSuffix(key, "uuid"):
				e.Data[key] = number(v)
			case key == "start", key == "end", key == "duration":
				e.Data[key] = fmt.Sprintf("%T", v)
			case key == "diff":
				// Ansible names a temporary file in it.
				e.Data[key] = true
				_, e.Stdout, _ = strings.Cut(e.Stdout, "@@")
			case key == "res":
				e.Data[key] = essentials(v.(object))
			}
		}
		// muster first says where the task is.
		if _, rest, found := strings.Cut(e.Stdout, "fatal: "); found {
			e.Stdout = "fatal: " + rest
		}
		// The rest of the line is a result, which holds times.
		e.Stdout, _, _ = strings.Cut(e.Stdout, ` => {"`)
		line, err := json.Marshal(e)
		check(t, err)
		lines.WriteString(string(line) + "\n")
	}
	return lines.String()
}

// withoutOldHabits levels what ansible-core 2.14 does differently from muster: it reports a handler as notified
// before the flush, sends empty diffs, and resolves only the modules of a playbook.
func withoutOldHabits(events []jobEvent) (kept []jobEvent) {
	var notices []jobEvent
	for _, e := range events {
		if action := e.Data["task_action"]; action == "meta" || action == "include_tasks" || e.Data["play"] == nil {
			delete(e.Data, "resolved_action")
		}
		if e.Event == "playbook_on_notify" {
			notices = append(notices, jobEvent{Event: e.Event, Data: object{"host": e.Data["host"], "handler": e.Data["handler"]}})
		} else if e.Event != "runner_on_file_diff" || e.Data["diff"] != nil {
			kept = append(kept, e)
		}
	}
	return append(kept, notices...)
}

// essentials are the keys of a result that AWX reads. The tests of each module compare the others.
func essentials(result object) object {
	maps.DeleteFunc(result, func(key string, _ any) bool {
		return !slices.Contains([]string{"changed", "failed", "skipped", "unreachable", "censored", "item", "rc", "ping"}, key)
	})
	return result
}
