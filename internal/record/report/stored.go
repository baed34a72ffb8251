package report

import (
	"fmt"
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/value"
	"muster/internal/run/event"
)

const (
	// keyLimit is how many bytes are stored of each key of a result, and resultLimit how many of all its keys.
	keyLimit    = 256 << 10
	resultLimit = 4 << 20
	sourceLimit = 1 << 20
	// itemCost is roughly what an item takes besides its text.
	itemCost = 4
)

// Stored returns a result's data or a host's facts as they are recorded: within the size limits,
// and without the environment, the module's arguments and internal keys.
func Stored(data *value.Dict) *value.Dict {
	out := value.NewDictSize(data.Len())
	left := resultLimit
	for key, v := range event.Storable(data).All() {
		name := value.Text(key)
		if name == "invocation" || strings.HasPrefix(name, "_ansible_") {
			continue
		}
		if left <= 0 {
			return out.Set(cutMark(data.Len()-out.Len(), "key"), value.None)
		}
		budget := keyLimit
		out.SetKey(cut(key, &budget), cut(v, &budget))
		left -= keyLimit - budget
	}
	return out
}

// StoredValue returns v within the size limit of one key.
func StoredValue(v value.Value) value.Value {
	budget := keyLimit
	return cut(v, &budget)
}

// StoredText returns text within the size limit of one key.
func StoredText(text string) string { return cutText(text, keyLimit) }

// cut returns as much of v as the budget pays for, with a mark where something is missing.
func cut(v value.Value, budget *int) value.Value {
	if left := *budget; fits(v, &left) {
		*budget = left
		return v
	}
	*budget -= itemCost
	switch whole := v.(type) {
	case value.Str:
		limit := max(*budget, 100)
		if *budget -= min(len(whole.S), limit); len(whole.S) > limit {
			return value.String(cutText(whole.S, limit))
		}
	case *value.List:
		out := value.NewList()
		for item := range whole.All() {
			if *budget <= 0 {
				out.Append(value.String(cutMark(whole.Len()-out.Len(), "item")))
				break
			}
			out.Append(cut(item, budget))
		}
		return out
	case *value.Dict:
		out := value.NewDictSize(min(whole.Len(), 64))
		for key, item := range whole.All() {
			if *budget <= 0 {
				return out.Set(cutMark(whole.Len()-out.Len(), "key"), value.None)
			}
			if value.Text(key) != "invocation" {
				out.SetKey(cut(key, budget), cut(item, budget))
			}
		}
		return out
	}
	return v
}

// fits reports whether v can be stored as it is, which spares nearly every value a copy.
func fits(v value.Value, budget *int) bool {
	*budget -= itemCost
	switch v := v.(type) {
	case value.Str:
		*budget -= len(v.S)
	case *value.List:
		for item := range v.All() {
			if !fits(item, budget) {
				return false
			}
		}
	case *value.Dict:
		if v.Has("invocation") {
			return false
		}
		for key, item := range v.All() {
			if !fits(key, budget) || !fits(item, budget) {
				return false
			}
		}
	}
	return *budget >= 0
}

// cutText keeps both ends of a long text, since the end of an output tends to say what went wrong.
func cutText(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := text[:limit/2], text[len(text)-limit/2:]
	return strings.ToValidUTF8(head+"\n"+cutMark(len(text)-len(head)-len(tail), "byte")+"\n"+tail, "\ufffd")
}

func cutMark(n int, unit string) string { return fmt.Sprintf("[muster cut %s here]", Count(n, unit)) }

// StoredSource returns a file's text as it is recorded: inert, within the size limit,
// and without the literal values of names that suggest a credential.
func StoredSource(text string) string {
	if len(text) > sourceLimit {
		text = text[:sourceLimit] + "\n" + cutMark(len(text)-sourceLimit, "byte") + "\n"
	}
	return Inert(credential.MaskSource(text))
}
