package session

import (
	"context"

	"muster/internal/base/diag"
	"muster/internal/project/content"
	"muster/internal/run/action"
	"muster/internal/run/bridge"
	"muster/internal/run/event"
)

// openPython prepares the bridge, which starts no process until a plugin is used.
func (p *Project) openPython(ctx context.Context) error {
	try := p.tryCore
	if p.options.onTrial {
		try = nil
	}
	p.python = bridge.New(bridge.Options{
		Config: p.Config, Content: p.Content, Keyring: p.Keyring, Warn: p.Bus.Warn, WarnOfData: p.Bus.WarnOfData, Verbosity: p.Verbosity,
		OnSecret: p.Bus.AddSecret, Try: try, Version: Version(),
		Say: func(text string) {
			if p.Bus.Hushed() {
				p.Bus.WarnOfData(diag.Warning{Msg: text})
			} else {
				p.Bus.Emit(event.Message{Text: text})
			}
		},
	})
	if p.callbacks == nil {
		return nil
	}
	callbacks, err := p.python.Callbacks(ctx, *p.callbacks)
	if err == nil {
		p.Bus.Attach(callbacks)
	}
	return err
}

// CheckPython starts the installed ansible-core, and returns why muster cannot work with it, or nil.
func (r *Run) CheckPython(ctx context.Context) error { return r.python.Check(ctx) }

// CheckHost returns why the host of a task could not run a Python module, or nil.
func (r *Runner) CheckHost(ctx context.Context, t *action.Task, module content.Action) (*bridge.Shortfall, error) {
	return r.python.CheckHost(ctx, t, module)
}

func (p *Project) commandLine() bridge.CommandLine {
	o := p.options
	return bridge.CommandLine{
		ExtraVars: p.ExtraVars, FlushCache: o.FlushCache, Timeout: o.Connection.Timeout,
		SSHCommonArgs: o.Connection.SSHCommonArgs, SSHExtraArgs: o.Connection.SSHExtraArgs,
		AskPass: o.Passwords.AskLogin, AskBecomePass: o.Passwords.AskBecome, AskVaultPass: o.Vault.Ask,
	}
}
