package forecast

import (
	"runtime"
	"sync"
	"time"

	"muster/internal/base/diag"
)

const (
	// callCost is about what a round trip costs in processor time, on both ends.
	callCost = 2 * time.Millisecond
	// enoughSamples are so many that the quickest has hardly been held up by anything else.
	enoughSamples = 8
)

// Costs finds the tasks of a play that take longer to try out on every host than their round trip would.
type Costs struct {
	hosts int

	mu     sync.Mutex
	byTask map[diag.Pos]quickest
	trip   quickest
}

type quickest struct {
	time    time.Duration
	samples int
}

func (q quickest) with(sample time.Duration) quickest {
	if q.samples > 0 {
		sample = min(sample, q.time)
	}
	return quickest{sample, q.samples + 1}
}

// NewCosts is for a play with so many hosts.
func NewCosts(hosts int) *Costs { return &Costs{hosts: hosts, byTask: map[diag.Pos]quickest{}} }

func (c *Costs) noteTrip(took time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if took > 0 {
		c.trip = c.trip.with(took)
	}
}

func (c *Costs) noteTask(pos diag.Pos, took time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byTask[pos] = c.byTask[pos].with(took)
}

// tooHigh weighs one round trip, which all hosts wait for at once, against work for which they queue.
func (c *Costs) tooHigh(pos diag.Pos) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	task := c.byTask[pos]
	return task.samples >= enoughSamples && c.hosts >= enoughSamples &&
		task.time > callCost+c.trip.time*time.Duration(runtime.GOMAXPROCS(0))/time.Duration(c.hosts)
}
