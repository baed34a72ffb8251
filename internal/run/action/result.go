package action

import (
	"strings"

	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/run/event"
)

// cleanResult takes out of a module's result the keys by which an action steers the engine,
// since a host must not be able to, and adds the *_lines forms of its output.
func (t *Task) cleanResult(result *value.Dict) *value.Dict {
	if result == nil {
		return value.NewDict()
	}
	// From ansible-core 2.22, a module leaves its no_log values in the result, and lists them for the controller to mask.
	if secrets, ok := result.Delete("_ansible_new_secrets"); ok {
		result = t.markSecrets(result, secrets)
	}
	for _, key := range result.Keys() {
		name := value.Text(key)
		if name == "add_host" || name == "add_group" || strings.HasPrefix(name, "_ansible_") && name != "_ansible_parsed" {
			t.Warnf("Removed unexpected internal key in module return: %s", name)
			result.Delete(name)
		}
	}
	if t.UsedPython != "" {
		for _, v := range result.All() {
			dropInternalKeys(v)
		}
	}
	AddLines(result)
	return result
}

// markSecrets has the listed texts masked from now on. The bus does not search for plain words, so they are marked too.
func (t *Task) markSecrets(result *value.Dict, listed value.Value) *value.Dict {
	list, _ := listed.(*value.List)
	secrets := map[string]bool{}
	for _, secret := range list.Items() {
		secrets[value.Text(secret)] = true
		t.Bus.AddSecret(value.Text(secret))
	}
	return value.MapStrings(result, func(s value.Str) value.Str {
		if secrets[strings.TrimSpace(s.S)] {
			return s.Marked(value.Secret)
		}
		return s
	}).(*value.Dict)
}

func dropInternalKeys(v value.Value) {
	switch v := v.(type) {
	case *value.List:
		for _, item := range v.Items() {
			dropInternalKeys(item)
		}
	case *value.Dict:
		for _, key := range v.Keys() {
			item, _ := v.GetKey(key)
			if name, _ := value.AsString(key); strings.HasPrefix(name, "_ansible_") {
				v.Delete(name)
			}
			dropInternalKeys(item)
		}
	}
}

// AddLines adds stdout_lines and stderr_lines to a result that has the text but not the lines.
func AddLines(result *value.Dict) {
	for _, names := range [...][2]string{{"stdout", "stdout_lines"}, {"stderr", "stderr_lines"}} {
		output, ok := result.Get(names[0])
		if !ok || result.Has(names[1]) {
			continue
		}
		text, _ := output.(value.Str)
		lines := make([]value.Value, 0, strings.Count(text.S, "\n")+1)
		for line := range py.Lines(text.S, false) {
			lines = append(lines, text.Part(line))
		}
		result.Set(names[1], value.NewList(lines...))
	}
}

// liveOutput passes a running command's output to the bus.
type liveOutput struct {
	task   *Task
	stream event.Stream
}

func (o liveOutput) Write(data []byte) (int, error) {
	o.task.Bus.Emit(event.Output{Task: o.task.Event, Host: o.task.Host, Stream: o.stream, Data: string(data)})
	return len(data), nil
}
