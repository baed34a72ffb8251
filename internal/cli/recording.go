package cli

import (
	"cmp"
	"context"
	"os"
	"time"

	"muster/internal/base/diag"
	"muster/internal/project/config"
	"muster/internal/project/datafile"
	"muster/internal/record/ara"
	"muster/internal/record/history"
	"muster/internal/record/history/keep"
	"muster/internal/run/event"
)

// interruptedGrace is how long an interrupted run still waits for an ARA server.
const interruptedGrace = 2 * time.Second

// recorders is the sink for all that outlives a run.
type recorders struct {
	*keep.Sieve
	// Either may be nil.
	history *history.Recorder
	ara     *ara.Recorder
}

func historyDir(c *config.Config) string { return cmp.Or(c.HistoryDir, config.StateDir()) }

func retention(c *config.Config) history.Retention {
	const mostDays = 100 * 365 // a Duration ends at 292 years
	return history.Retention{
		Runs: c.HistoryRuns, Age: time.Duration(min(c.HistoryDays, mostDays)) * 24 * time.Hour, Bytes: int64(c.HistoryMB) * 1e6,
	}
}

func (w *workspace) startRecording(f *outputFlags) (*recorders, error) {
	r := &recorders{}
	var sinks []event.Sink
	if address := cmp.Or(f.araServer, w.config.ARAServer); address != "" {
		server, err := ara.ParseServer(address, os.Getenv("ARA_API_USERNAME"), os.Getenv("ARA_API_PASSWORD"))
		if err != nil {
			return nil, &exitError{exitBadOptions, err}
		}
		w.bus.AddSecret(server.Password)
		r.ara = ara.NewRecorder(server)
		sinks = append(sinks, r.ara)
	}
	if w.config.History && !f.noHistory {
		r.history = history.NewRecorder(historyDir(w.config), retention(w.config))
		sinks = append(sinks, r.history)
	}
	if sinks != nil {
		r.Sieve = keep.NewSieve(w.sieveOptions(), sinks...)
		w.bus.Attach(r)
	}
	return r, nil
}

func (w *workspace) sieveOptions() keep.Options {
	options := keep.Options{
		NoLog:   w.config.NoLog,
		Reading: func(path string) (datafile.Reading, bool) { return w.loader.Reading(path) },
		Mask:    w.bus.MaskWritten,
	}
	if keep.Amount(w.config.HistoryResults) != keep.Full {
		options.Console = w.display.console.(keep.Console)
	}
	return options
}

// ID returns the run's number on the ARA server if there is one, else in the history, else zero.
func (r *recorders) ID(ctx context.Context) int64 {
	switch {
	case r.ara != nil:
		return r.ara.ID(ctx)
	case r.history != nil:
		return r.history.ID(ctx)
	}
	return 0
}

// finish waits for the recorders. Their failures are only warnings, since the run itself is done.
func (r *recorders) finish(ctx context.Context, warn diag.Warner) {
	if r.history != nil {
		if err := r.history.Close(); err != nil {
			warn(diag.Warning{Msg: err.Error() + ".", Help: "--no-history turns recording off."})
		}
	}
	if r.ara != nil {
		patience, giveUp := context.WithCancel(context.WithoutCancel(ctx))
		defer giveUp()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(interruptedGrace, giveUp) })()
		if err := r.ara.Close(patience); err != nil {
			warn(diag.Warning{Msg: err.Error()})
		}
	}
}
