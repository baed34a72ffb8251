package event

import (
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/diag"
	"muster/internal/base/value"
)

const (
	censored        = "the output has been hidden due to the fact that 'no_log: true' was specified for this result"
	censoredLabel   = "(censored due to no_log)"
	censoredWarning = "A task with no_log gave a warning, which may quote its data. --show-secrets shows it."
)

// Hush says that a no_log task is at work, until end is called.
func (b *Bus) Hush() (end func()) {
	b.known.hushed.Add(1)
	b.known.sawNoLog.Store(true)
	return func() { b.known.hushed.Add(-1) }
}

// Hushed reports whether a no_log task is at work.
func (b *Bus) Hushed() bool { return b.known.hushed.Load() > 0 }

// WarnOfData is Warn for templates and plugins, which quote what they work on and do not know for which task.
// Their text is hidden while any no_log task is at work.
func (b *Bus) WarnOfData(w diag.Warning) {
	hushed := b.Hushed()
	b.delivery.post(sizeOf(Warning{w}), func() { b.warn(w, hushed, &b.known.used) })
}

// Overhear takes an event that is not to be shown, for what it says of no_log.
func (b *Bus) Overhear(e Event) { b.known.noteNoLog(e) }

// noteNoLog remembers what of a no_log task could come back in a later event: its text, and its statistics.
func (k *knowledge) noteNoLog(e Event) {
	var r Result
	switch e := e.(type) {
	case TaskStarted:
		r.Task = e.Task
	case Result:
		r = e
	case ItemResult:
		r = e.Result
	}
	if r.Task == nil || !r.NoLog && !r.Task.NoLog {
		return
	}
	k.sawNoLog.Store(true)
	k.mu.Lock()
	defer k.mu.Unlock()
	if pos := r.Task.Pos; !k.noLogLines[pos.Path()][pos.Line] {
		if k.noLogLines[pos.Path()] == nil {
			k.noLogLines[pos.Path()] = map[int32]bool{}
		}
		k.noLogLines[pos.Path()][pos.Line] = true
		delete(k.quotable, pos.Src)
	}
	for _, name := range r.Data.Dict("ansible_stats").Dict("data").Names() {
		k.noLogStats[name] = true
	}
}

// censor keeps only the keys of a no_log result that say how it went.
func censor(data *value.Dict) *value.Dict {
	out := value.NewDict().Set("censored", value.String(censored))
	for _, key := range []string{"attempts", "changed", "retries"} {
		switch v, _ := data.Get(key); v.(type) {
		case value.Bool, value.Int:
			out.Set(key, v)
		}
	}
	return out
}

// hideNoLog masks the tasks that start at the given lines, and whatever else says no_log. It goes by indentation,
// since the file may be one that does not parse.
func hideNoLog(lines []string, known map[int32]bool) {
	var starts []int
	for i, line := range lines {
		if saysNoLog(line) || known[int32(i+1)] {
			starts = append(starts, enclosing(lines, i))
		}
	}
	for _, start := range starts {
		depth := indentation(lines[start])
		for i := start; i < len(lines) && (i == start || indentation(lines[i]) > depth || isBlank(lines[i])); i++ {
			if content := strings.TrimLeft(lines[i], " \t-"); !isBlank(lines[i]) && !strings.HasPrefix(content, "no_log:") {
				lines[i] = lines[i][:len(lines[i])-len(content)] + credential.Mask
			}
		}
	}
}

func saysNoLog(line string) bool {
	for _, rest := range strings.Split(line, "no_log")[1:] {
		setting, isKey := strings.CutPrefix(strings.TrimLeft(rest, `"' `), ":")
		if end := strings.IndexAny(setting, ",}#"); end >= 0 {
			setting = setting[:end]
		}
		if on, known := value.ParseBool(value.String(strings.Trim(setting, "\"' \r"))); isKey && (on || !known) {
			return true
		}
	}
	return false
}

// enclosing returns the line that opens the list item or mapping of which line i is a part.
func enclosing(lines []string, i int) int {
	lead, _, _ := strings.Cut(lines[i], "no_log")
	if strings.HasPrefix(strings.TrimSpace(lines[i]), "-") || strings.Count(lead, "{") > strings.Count(lead, "}") {
		return i
	}
	for before := i - 1; before >= 0; before-- {
		if !isBlank(lines[before]) && indentation(lines[before]) < indentation(lines[i]) {
			return before
		}
	}
	return i
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func isBlank(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}
