package session

import (
	"cmp"
	"context"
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

// HistoryDir is where runs are recorded.
func HistoryDir(c *config.Config) string { return cmp.Or(c.HistoryDir, c.StateDir()) }

// Retention is how much of the history the settings keep.
func Retention(c *config.Config) history.Retention {
	const mostDays = 100 * 365 // a Duration ends at 292 years
	return history.Retention{
		Runs: c.HistoryRuns, Age: time.Duration(min(c.HistoryDays, mostDays)) * 24 * time.Hour, Bytes: int64(c.HistoryMB) * 1e6,
	}
}

func (s *Session) startRecording(ctx context.Context) (*recorders, error) {
	r := &recorders{}
	var sinks []event.Sink
	if address := cmp.Or(s.options.Output.ARAServer, s.Config.ARAServer); address != "" {
		server, err := ara.ParseServer(address, ara.Settings{Process: s.Config.Process, INI: s.Config.INI})
		if err != nil {
			return nil, OptionsError{err}
		}
		s.Bus.AddSecret(server.Password)
		r.ara = ara.NewRecorder(server)
		r.ara.StopWaitingOn(ctx)
		sinks = append(sinks, r.ara)
	}
	if s.Config.History && !s.options.Output.NoHistory {
		r.history = history.NewRecorder(HistoryDir(s.Config), Retention(s.Config))
		r.history.StopWaitingOn(ctx)
		sinks = append(sinks, r.history)
		s.inputs = &datafile.Inputs{}
		s.inputs.Examine(s.Config.File, s.Config.File)
	}
	if sinks != nil {
		r.Sieve = keep.NewSieve(s.sieveOptions(), sinks...)
		s.Bus.Attach(r)
	}
	return r, nil
}

func (s *Session) sieveOptions() keep.Options {
	options := keep.Options{
		NoLog:   s.Config.NoLog,
		Reading: func(path string) (datafile.Reading, bool) { return s.files.Reading(path) },
		Inputs:  s.inputs,
		Mask:    s.Bus.MaskWritten,
	}
	if keep.Amount(s.Config.HistoryResults) != keep.Full {
		options.Console = s.Console.View().(keep.Console)
	}
	return options
}

// ID returns the run's number on the ARA server if there is one, else in the history, else zero.
func (r *recorders) ID(ctx context.Context) int64 {
	if r.ara != nil {
		return r.ara.ID(ctx)
	}
	return r.numberInHistory(ctx)
}

func (r *recorders) numberInHistory(ctx context.Context) int64 {
	if r.history == nil {
		return 0
	}
	return r.history.ID(ctx)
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
