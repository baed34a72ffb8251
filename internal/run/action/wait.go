package action

import (
	"context"
	"time"
)

// Seconds converts the unit in which playbooks give times.
func Seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
