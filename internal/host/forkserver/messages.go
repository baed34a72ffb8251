package forkserver

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

// typeKey marks the typed objects that modules of ansible-core 2.19 and later put in their results.
const typeKey = "__ansible_type"

// flattenMessages gives typed warnings, deprecations and errors the plain forms that a playbook sees.
func flattenMessages(result *value.Dict) {
	flattenEach(result, "warnings", func(summary *value.Dict) value.Value {
		return value.String(describe(summary.Dict("event")))
	})
	flattenEach(result, "deprecations", func(summary *value.Dict) value.Value {
		plain := value.NewDict().Set("msg", value.String(describe(summary.Dict("event"))))
		for _, key := range []string{"version", "date"} {
			if when, ok := summary.Get(key); ok {
				plain.Set(key, when)
			}
		}
		if parts := strings.Split(summary.Dict("deprecator").Text("resolved_name"), "."); len(parts) > 1 {
			plain.Set("collection_name", value.String(parts[0]+"."+parts[1]))
		}
		return plain
	})
	if event := result.Dict("exception").Dict("event"); event != nil {
		if !result.Has("msg") {
			result.Set("msg", value.String("Task failed: Module failed: "+describe(event)))
		} else if cause, ok := strings.CutPrefix(describe(event), strings.TrimRight(result.Text("msg"), ". ")+": "); ok {
			result.Set(module.CauseKey, value.String(cause))
		}
		result.Set("exception", value.String(cmp.Or(traceback(event), "(traceback unavailable)")))
	}
}

func flattenEach(result *value.Dict, key string, flatten func(summary *value.Dict) value.Value) {
	items := slices.Clone(result.List(key).Items())
	for i, item := range items {
		if summary, ok := item.(*value.Dict); ok && summary.Has(typeKey) {
			items[i] = flatten(summary)
		}
	}
	if len(items) > 0 {
		result.Set(key, value.NewList(items...))
	}
}

// describe joins an event's message with those of its causes.
func describe(event *value.Dict) string {
	msg, chain := event.Text("msg"), event.Dict("chain")
	if !chain.Flag("follow") {
		return msg
	}
	cause := describe(chain.Dict("event"))
	if strings.HasSuffix(msg, cause) {
		return msg
	}
	return strings.TrimRight(msg, ". ") + ": " + cause
}

func traceback(event *value.Dict) string {
	own, chain := event.Text("formatted_traceback"), event.Dict("chain")
	if own == "" || chain == nil {
		return own
	}
	return traceback(chain.Dict("event")) + "\n" + chain.Text("traceback_reason") + "\n\n" + own
}

// untag replaces tagged values and dates by their data.
func untag(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.List:
		items := make([]value.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = untag(dataOf(item))
		}
		return value.NewList(items...)
	case *value.Dict:
		plain := value.NewDictSize(v.Len())
		for key, item := range v.All() {
			plain.SetKey(key, untag(dataOf(item)))
		}
		return plain
	}
	return v
}

func dataOf(v value.Value) value.Value {
	tagged, _ := v.(*value.Dict)
	for _, key := range []string{"value", "iso8601"} {
		if data, ok := tagged.Get(key); ok && tagged.Has(typeKey) {
			return data
		}
	}
	return v
}
