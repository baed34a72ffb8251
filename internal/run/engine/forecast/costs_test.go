package forecast

import (
	"runtime"
	"testing"
	"time"

	"muster/internal/base/diag"
)

func TestADearTaskIsLeftOutWhereTheLinkIsQuicker(t *testing.T) {
	hosts := 100 * runtime.GOMAXPROCS(0)
	for name, tc := range map[string]struct {
		trip, first, others time.Duration
		samples             int
		tooHigh             bool
	}{
		"a quick link":     {time.Millisecond, 9 * time.Millisecond, 9 * time.Millisecond, enoughSamples, true},
		"a slow link":      {time.Second, 9 * time.Millisecond, 9 * time.Millisecond, enoughSamples, false},
		"too few samples":  {time.Millisecond, 9 * time.Millisecond, 9 * time.Millisecond, enoughSamples - 1, false},
		"a busy processor": {time.Millisecond, time.Millisecond, time.Second, enoughSamples, false},
	} {
		c := NewCosts(hosts)
		c.noteTrip(tc.trip)
		c.noteTask(diag.Pos{}, tc.first)
		for range tc.samples - 1 {
			c.noteTask(diag.Pos{}, tc.others)
		}
		if c.tooHigh(diag.Pos{}) != tc.tooHigh {
			t.Errorf("%s: tooHigh is %t", name, !tc.tooHigh)
		}
	}
}
