package wire

import (
	"context"
	"sync/atomic"
)

type tripsKey struct{}

// CountTrips adds to trips each call that is made under ctx, and each input that an agent has to ask for.
func CountTrips(ctx context.Context, trips *atomic.Int32) context.Context {
	return context.WithValue(ctx, tripsKey{}, trips)
}

// CountTrip counts a round trip that the work of ctx has waited for.
func (c *Client) CountTrip(ctx context.Context) {
	if trips, ok := ctx.Value(tripsKey{}).(*atomic.Int32); ok && !c.InProcess {
		trips.Add(1)
	}
}
