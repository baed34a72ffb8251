package report

import (
	"bufio"
	"io"
	"math"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/run/event"
)

// jsonVersion rises when a key of the JSON lines changes its meaning or goes away.
const jsonVersion = 1

// JSONLines is the sink that writes one JSON object for each event.
type JSONLines struct {
	buffer
	verbosity int
	// labelled holds the IDs of the loops that show a label in place of their items.
	labelled map[int]bool
}

// NewJSONLines returns a sink that leaves out messages above the given verbosity.
func NewJSONLines(out io.Writer, verbosity int) *JSONLines {
	return &JSONLines{buffer: buffer{out: bufio.NewWriterSize(out, 32<<10)}, verbosity: verbosity, labelled: map[int]bool{}}
}

// Handle writes an event.
func (j *JSONLines) Handle(at time.Time, e event.Event) {
	if m, ok := e.(event.Message); ok && m.Verbosity > j.verbosity {
		return
	}
	name, fields := describe(e)
	switch e := e.(type) {
	case event.Result:
		j.withhold(e, fields)
	case event.ItemResult:
		j.withhold(e.Result, fields)
	case event.Retry:
		j.withhold(e.Result, fields)
	}
	line := object("version", jsonVersion, "time", timestamp(at), "event", name).Update(fields)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.writeLine(line)
	if _, last := e.(event.RunEnded); last {
		j.flush()
	} else {
		j.flushSoon(j.flush)
	}
}

// writeLine never holds a long line whole: that of a loop has the results of all its items.
func (j *JSONLines) writeLine(line value.Value) {
	if hasNonFinite(line) {
		line = finite(line)
	}
	// The first pass makes sure that the line can be finished, and is the only one for a line of one piece.
	var last []byte
	pieces := 0
	options := value.JSONOptions{ItemSeparator: ",", KeySeparator: ":", Default: asText}
	err := value.WriteJSON(line, options, func(piece []byte) { last, pieces = piece, pieces+1 })
	write := func(piece []byte) { _, _ = j.out.WriteString(Inert(string(piece))) }
	switch {
	case err != nil:
		_, _ = j.out.WriteString(StrictJSON(line))
	case pieces == 1:
		write(last)
	default:
		_ = value.WriteJSON(line, options, write)
	}
	_ = j.out.WriteByte('\n')
}

// Flush writes the lines that are waiting.
func (j *JSONLines) Flush() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.flush()
}

// StrictJSON writes v on one line that any JSON parser accepts and any terminal can show.
func StrictJSON(v value.Value) string {
	if hasNonFinite(v) {
		v = finite(v)
	}
	return Inert(encode(v, value.JSONOptions{ItemSeparator: ",", KeySeparator: ":"}))
}

func hasNonFinite(v value.Value) bool {
	switch v := v.(type) {
	case value.Float:
		return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0)
	case *value.List:
		for item := range v.All() {
			if hasNonFinite(item) {
				return true
			}
		}
	case *value.Dict:
		for _, item := range v.All() {
			if hasNonFinite(item) {
				return true
			}
		}
	}
	return false
}

// finite turns the numbers that JSON lacks into text.
func finite(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.List:
		out := value.NewList()
		for _, item := range v.Items() {
			out.Append(finite(item))
		}
		return out
	case *value.Dict:
		out := value.NewDict()
		for key, item := range v.All() {
			out.SetKey(key, finite(item))
		}
		return out
	}
	if hasNonFinite(v) {
		return value.String(value.Text(v))
	}
	return v
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }

// object builds a dict from alternating names and Go values.
func object(pairs ...any) *value.Dict {
	out := value.NewDictSize(len(pairs) / 2)
	for i := 0; i < len(pairs); i += 2 {
		out.Set(pairs[i].(string), value.From(pairs[i+1]))
	}
	return out
}

func position(pos diag.Pos) *value.Dict {
	if !pos.IsValid() {
		return nil
	}
	return object("path", pos.Path(), "line", pos.Line, "column", pos.Col)
}

func problem(err error) *value.Dict {
	if err == nil {
		return nil
	}
	return object("message", err.Error(), "help", diag.HelpOf(err), "source", position(diag.PosOf(err)))
}
