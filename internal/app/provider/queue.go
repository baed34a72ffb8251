package provider

import (
	"context"
	"errors"
	"math"

	"golang.org/x/sync/semaphore"
)

// queue keeps the resources of one apply from failing on each other's locks. A change locks related applications too,
// so it goes alone, and all else goes side by side. Models may share hosts, so there is one queue for them all.
type queue struct{ places *semaphore.Weighted }

// The places that a turn takes.
const (
	beside = 1
	alone  = math.MaxInt32
)

func newQueue() queue { return queue{semaphore.NewWeighted(alone)} }

// turn waits for its places, in order of arrival, and has them while work runs.
func (q queue) turn(ctx context.Context, places int64, work func() error) error {
	if q.places.Acquire(ctx, places) != nil {
		return errors.New("interrupted while it waited for another resource, so it has changed nothing")
	}
	defer q.places.Release(places)
	return work()
}
