package cli

import (
	"context"

	"muster/internal/base/diag"
	"muster/internal/record/report"
	"muster/internal/run/bridge"
	"muster/internal/run/event"
)

// openPython prepares the bridge, which starts no process until a plugin is used.
func (w *workspace) openPython(ctx context.Context) error {
	w.python = bridge.New(bridge.Options{
		Config: w.config, Content: w.content, Keyring: w.keyring, Warn: w.bus.Warn, WarnOfData: w.bus.WarnOfData, Verbosity: w.verbosity,
		Say: func(text string) {
			if w.bus.Hushed() {
				w.bus.WarnOfData(diag.Warning{Msg: text})
			} else {
				w.bus.Emit(event.Message{Text: text})
			}
		},
	})
	if w.callbacks == nil {
		return nil
	}
	callbacks, err := w.python.Callbacks(ctx, *w.callbacks)
	if err == nil {
		w.bus.Attach(callbacks)
	}
	return err
}

func (a *app) closePython() {
	if a.python != nil {
		a.python.Close()
	}
}

// shareOutput decides whether the console or a callback plugin has standard output. --output outranks the plugins.
func shareOutput(callbacks *bridge.CallbackOptions, console *report.Options) {
	callbacks.Stdout, callbacks.Stderr, callbacks.Color = console.Stdout, console.Stderr, console.Colors != nil
	switch {
	case console.Style == report.JSON:
		callbacks.StdoutPlugin, callbacks.Stdout = "", console.Stderr
	case console.Style == report.Compact:
		callbacks.StdoutPlugin = ""
	case callbacks.StdoutPlugin != "":
		console.Style = report.Problems
	}
}
