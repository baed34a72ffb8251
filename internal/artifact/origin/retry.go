package origin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"muster/internal/host/module/download"
)

// Patience says how hard to try. The zero value suits a deployment.
type Patience struct {
	// Attempts is the number of tries that may fail in a row. The default is 4.
	Attempts int
	// Pause is the mean of the first wait, which then doubles. The default is half a second.
	Pause time.Duration
	// LongestWait is the longest Retry-After that is sat out. The default is a minute.
	LongestWait time.Duration
}

// Try calls attempt until it succeeds, fails for good or has failed too often.
func (p Patience) Try(ctx context.Context, attempt func() error) error {
	for failures := 1; ; failures++ {
		err := attempt()
		if err == nil {
			return nil
		}
		if err := p.wait(ctx, failures, err); err != nil {
			return err
		}
	}
}

// wait returns nil when it is time for another attempt, and else the error to give up with.
func (p Patience) wait(ctx context.Context, failures int, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	failure, ok := errors.AsType[*Error](err)
	if !ok || !failure.passing() || failures >= cmp.Or(p.Attempts, 4) {
		return err
	}
	if failure.RetryAfter > cmp.Or(p.LongestWait, time.Minute) {
		return fmt.Errorf("%w; the server asks for a wait of %s", err, failure.RetryAfter.Round(time.Second))
	}
	pause := cmp.Or(p.Pause, 500*time.Millisecond) << (failures - 1)
	select {
	case <-time.After(max(failure.RetryAfter, pause/2+rand.N(pause))):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Sink receives a download.
type Sink interface {
	io.Writer
	// Restart forgets what was written, and gives the size of what is to come, or zero.
	Restart(total int64) error
}

// Part is the content from some offset on.
type Part struct {
	io.ReadCloser
	// Resumed is false when the part starts at the beginning, whatever was asked for.
	Resumed bool
	// Total is the size of the whole content, or zero.
	Total int64
}

// Copy fills sink, and takes a broken transfer up where it stopped. An attempt that gets further than
// all before it is not counted as a failure.
func (p Patience) Copy(ctx context.Context, sink Sink, open func(offset int64) (Part, error)) error {
	var offset, furthest int64
	for failures := 1; ; failures++ {
		part, err := open(offset)
		if err == nil {
			offset, err = copyPart(sink, part, offset)
		}
		if err == nil {
			return nil
		}
		if part.Resumed && offset > furthest {
			failures = 1
		}
		furthest = max(furthest, offset)
		if err := p.wait(ctx, failures, err); err != nil {
			return err
		}
	}
}

func copyPart(sink Sink, part Part, offset int64) (int64, error) {
	defer part.Close()
	if !part.Resumed {
		offset = 0
		if err := sink.Restart(part.Total); err != nil {
			return 0, err
		}
	}
	const most = 256 << 10
	buffer := make([]byte, min(max(cmp.Or(part.Total, most), 4<<10), most))
	for {
		n, err := part.Read(buffer)
		if _, err := sink.Write(buffer[:n]); err != nil {
			return offset, err
		}
		offset += int64(n)
		if errors.Is(err, io.EOF) && offset < part.Total {
			err = io.ErrUnexpectedEOF
		}
		if errors.Is(err, io.EOF) {
			return offset, nil
		} else if err != nil {
			return offset, &Error{Problem: Unreachable, Err: fmt.Errorf("the transfer broke off after %d bytes: %s", offset, download.Cause(err))}
		}
	}
}
