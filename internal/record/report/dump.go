package report

import (
	"slices"
	"strings"

	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/run/action"
	"muster/internal/run/action/catalog"
	"muster/internal/run/event"
)

// ShortAction returns a task's action without the prefix of Ansible's own collections.
func ShortAction(task *event.Task) string {
	return fqcn.Short(task.Action)
}

func isAction(task *event.Task, names ...string) bool {
	return slices.Contains(names, ShortAction(task))
}

// traitsOf goes by the name as written, which is all that a stored event has.
func traitsOf(task *event.Task) action.Traits {
	return catalog.Traits(fqcn.Builtin + "." + ShortAction(task))
}

func isInclude(task *event.Task) bool {
	return isAction(task, "include_tasks", "include_role", "include")
}

// GathersFacts reports whether a result is the facts of a host.
func GathersFacts(r event.Result) bool {
	return r.Status == event.OK && traitsOf(r.Task).GathersFacts
}

// dump lays out the data of a result as the default callback does.
func (c *Console) dump(r event.Result) string { return c.format(c.shown(r), c.indentFor(r)) }

// shown returns the keys of a result that are worth reading.
func (c *Console) shown(r event.Result) *value.Dict {
	data := c.abridged(r.Data)
	if r.Loop && r.Status == event.Skipped {
		data.Delete("results")
	}
	if !isAction(r.Task, "debug") || r.Status == event.Unreachable {
		return data
	}
	if msg, ok := data.Get("msg"); ok {
		return value.NewDict().Set("msg", msg)
	}
	hidden := []string{"changed", "invocation", "skip_reason"}
	if !c.Profile.DebugShowsLoopVars {
		hidden = append(hidden, "ansible_loop_var", "ansible_index_var", "ansible_loop")
	}
	for _, key := range hidden {
		data.Delete(key)
	}
	return data
}

// abridged returns a copy of data without what other lines already say.
func (c *Console) abridged(data *value.Dict) *value.Dict {
	out := value.NewDictSize(data.Len())
	for key, v := range data.All() {
		switch name := value.Text(key); name {
		case "failed", "skipped", "exception", "warnings", "deprecations":
		case "invocation", "diff":
			if c.Verbosity > 2 {
				out.SetKey(key, v)
			}
		default:
			if !strings.HasPrefix(name, "_ansible_") {
				out.SetKey(key, v)
			}
		}
	}
	return out
}

const defaultIndent = 4

// indentFor returns the indentation of a result's data; zero keeps it on one line.
func (c *Console) indentFor(r event.Result) int {
	pretty := r.ShowData || c.YAMLResults || c.Verbosity > 2
	if c.Pretty != nil {
		pretty = *c.Pretty
	}
	if !pretty {
		return 0
	}
	return or(c.Indent, defaultIndent)
}

func (c *Console) format(data *value.Dict, indent int) string {
	if c.YAMLResults {
		if text, err := yamlResult(data, indent, c.YAMLWidth, c.Pretty == nil || *c.Pretty); err == nil {
			return text
		}
	}
	return encode(data, value.JSONOptions{Indent: indent, SortKeys: true})
}

func asText(v value.Value) (value.Value, error) { return value.String(value.Text(v)), nil }

// encode writes any value as JSON, falling back on its text for what JSON cannot hold.
func encode(v value.Value, options value.JSONOptions) string {
	options.Default = asText
	text, err := value.JSON(v, options)
	if err != nil && options.SortKeys {
		// Keys of mixed types have no order.
		options.SortKeys = false
		return encode(v, options)
	}
	if err != nil {
		return encode(value.String(err.Error()), options)
	}
	return text
}
