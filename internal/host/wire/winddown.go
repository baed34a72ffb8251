package wire

import (
	"context"
	"errors"
)

// ErrWoundDown says that a call ended short of a request, which has not run or has only lost its input.
var ErrWoundDown = errors.New("the call was wound down")

type windDownKey struct{}

// WithWindDown makes the calls under ctx wind down when stop ends. The running request is still answered, unless it is
// reading from the controller, and no later one starts.
func WithWindDown(ctx, stop context.Context) context.Context {
	return context.WithValue(ctx, windDownKey{}, stop)
}

func windDownOf(ctx context.Context) context.Context {
	if stop, ok := ctx.Value(windDownKey{}).(context.Context); ok {
		return stop
	}
	return context.Background()
}
