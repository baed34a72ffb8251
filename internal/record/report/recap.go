package report

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/run/event"
)

func (c *Console) recap(recap event.Recap) {
	c.banner("PLAY RECAP")
	byName := func(a, b event.Stats) int { return strings.Compare(a.Host, b.Host) }
	for _, stats := range slices.SortedFunc(slices.Values(recap.Hosts), byName) {
		c.painted(recapLine(stats, c.Colors))
		if c.Log != nil {
			c.log(plain, recapLine(stats, nil))
		}
	}
	c.painted("")
	if c.ShowCustomStats && recap.Custom.Len() > 0 {
		c.customStats(recap.Custom)
	}
	if (recap.BytesFetched > 0 || recap.BytesSent > 0) && (c.transfers.seen || c.Verbosity > 0) {
		c.line(plain, fmt.Sprintf("Artifacts: %s fetched, %s sent to hosts\n\n", Bytes(recap.BytesFetched), Bytes(recap.BytesSent)))
	}
}

func recapLine(s event.Stats, colors *Colors) string {
	hostTone := toneOK
	if s.Failed > 0 || s.Unreachable > 0 {
		hostTone = toneError
	} else if s.Changed > 0 {
		hostTone = toneChanged
	}
	host := InertLine(s.Host)
	line := colors.paint(hostTone, host) + strings.Repeat(" ", max(0, 26-columns(host))) + " :"
	for _, count := range [...]struct {
		name string
		n    int
		tone tone
	}{
		{"ok", s.OK, toneOK}, {"changed", s.Changed, toneChanged}, {"unreachable", s.Unreachable, toneUnreachable},
		{"failed", s.Failed, toneError}, {"skipped", s.Skipped, toneSkip}, {"rescued", s.Rescued, toneOK},
		{"ignored", s.Ignored, toneWarn},
	} {
		if count.n == 0 {
			count.tone = plain
		}
		line += " " + colors.paint(count.tone, fmt.Sprintf("%s=%-4d", count.name, count.n))
	}
	return line
}

func (c *Console) customStats(custom *value.Dict) {
	const wholeRun = "_run"
	show := func(label, key string) {
		c.line(plain, "\t"+label+": "+strings.ReplaceAll(c.format(custom.Dict(key), 1), "\n", ""))
	}
	c.banner("CUSTOM STATS:")
	for _, host := range slices.Sorted(slices.Values(custom.Names())) {
		if host != wholeRun {
			show(host, host)
		}
	}
	if custom.Has(wholeRun) {
		c.painted("")
		show("RUN", wholeRun)
	}
	c.painted("")
}
