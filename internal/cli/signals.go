package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"muster/internal/session"
)

// leavingLimit is how long muster may take, after a second signal, to say what it leaves behind and to close its history.
const leavingLimit = 2 * time.Second

// watchSignals returns a context that ends at the first signal, and a channel that is closed at the second.
func watchSignals() (context.Context, <-chan struct{}) {
	ctx, interrupt := context.WithCancel(context.Background())
	impatient, signals := make(chan struct{}), make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// Under nohup, the run is meant to outlast its terminal.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		interrupt()
		// Both the kernel and the shell tell of one closed terminal.
		for <-signals == syscall.SIGHUP {
		}
		close(impatient)
		select {
		case <-signals:
		case <-time.After(leavingLimit):
		}
		os.Exit(session.ExitStatus(session.ErrInterrupted))
	}()
	return ctx, impatient
}

// outlastReader keeps muster alive, until stop is called, when the reader of its output goes away.
// Losing that, as with `| head`, must not leave hosts half changed.
func outlastReader() (stop func()) {
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	return func() { signal.Stop(brokenPipes) }
}
