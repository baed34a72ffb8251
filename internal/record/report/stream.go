package report

import (
	"strings"

	"muster/internal/run/event"
)

// longestStreamLine bounds what is kept of a line that never ends.
const longestStreamLine = 16 << 10

type streamKey struct {
	task   int
	host   string
	stream event.Stream
}

// stream shows a command's output in whole lines, so that those of different hosts do not mix.
func (c *Console) stream(out event.Output) {
	key := streamKey{out.Task.ID, out.Host, out.Stream}
	text := c.streams[key] + out.Data
	// A carriage return ends a line too, as progress meters use it; a last one may be half of CRLF.
	end := strings.LastIndexAny(strings.TrimSuffix(text, "\r"), "\r\n") + 1
	if len(text)-end > longestStreamLine {
		end = len(text)
	}
	c.streamLines(out.Task, key, text[:end])
	c.streams[key] = strings.Clone(text[end:])
}

func (c *Console) endStreams(r event.Result) {
	if len(c.streams) == 0 {
		return
	}
	for _, stream := range [...]event.Stream{event.Stdout, event.Stderr} {
		key := streamKey{r.Task.ID, r.Host, stream}
		c.streamLines(r.Task, key, c.streams[key])
		delete(c.streams, key)
	}
}

func (c *Console) streamLines(task *event.Task, key streamKey, text string) {
	if text == "" {
		return
	}
	c.layout.introduce(task)
	prefix, t := InertLine(key.host)+" |", toneVerbose
	if key.stream == event.Stderr {
		prefix, t = InertLine(key.host)+" !", toneChanged
	}
	for line := range strings.Lines(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")) {
		line = Inert(strings.TrimSuffix(line, "\n"))
		c.painted(c.Colors.paint(t, prefix) + " " + line)
		c.log(plain, prefix+" "+line)
	}
}
