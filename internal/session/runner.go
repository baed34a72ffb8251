package session

import (
	"cmp"
	"context"

	"muster/internal/artifact"
	"muster/internal/artifact/lockfile"
	"muster/internal/connect/remote"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
	"muster/internal/run/event"
	"muster/internal/session/passwords"
)

// Runner holds what a run shares with the rehearsals before it: the connections, the artifacts and the answers to prompts.
// It connects to a host when that is first needed.
type Runner struct {
	*Project
	Pins      Pins
	Pool      *remote.Pool
	Artifacts *artifact.Fetcher

	lockPins    lockfile.Pins
	connections *remote.Defaults
	terminal    *terminal
}

// Connect asks for the passwords of connections, unless that has been done. The caller closes the Runner.
func (p *Project) Connect(ctx context.Context, pins Pins) (*Runner, error) {
	if err := p.prepare(); err != nil {
		return nil, err
	}
	given, err := p.connectionPasswords(ctx)
	if err != nil {
		return nil, err
	}
	return p.newRunner(ctx, pins, given), nil
}

// Inspect calls look with a Run that is only asked about the playbooks. It runs no task, and needs no host's password.
func (s *Session) Inspect(ctx context.Context, playbooks []string, look func(*Run) error) error {
	p, err := s.LoadAround(ctx, playbooks)
	if err != nil {
		return err
	}
	if err := p.prepare(); err != nil {
		return err
	}
	r := p.newRunner(ctx, s.Unpinned(), passwords.Connection{})
	defer r.Close()
	return look(r.NewRun(ctx))
}

// prepare does what comes between loading a project and building its first engine.
func (p *Project) prepare() error {
	if p.Config.AllForks {
		// ansible_forks and plugins then see how many hosts can work at once.
		p.Config.Forks = max(1, len(p.Inventory.Hosts()))
	}
	if err := p.FlushFacts(); err != nil {
		return err
	}
	playbook.WarnIfReserved(p.Bus.Warn, p.Profile, p.ExtraVars)
	return nil
}

func (p *Project) newRunner(ctx context.Context, pins Pins, given passwords.Connection) *Runner {
	fetching := pins.Fetching
	fetching.Observer = action.ArtifactEvents{Bus: p.Bus}
	lockPins := lockfile.Pins{Lock: pins.Lock, Adds: pins.Adds, Mask: p.Bus.Mask}
	if pins.Lock != nil {
		fetching.Pins, fetching.Locking = lockPins, pins.Adds
	}
	pool := remote.Options{LocalDir: p.PlaybookDir, Process: p.Config.Process, Terminal: p.Console.ForSSH(ctx)}
	if max(p.Verbosity, p.Config.LogVerbosity) >= 3 {
		pool.Trace = func(line string) { p.Bus.Emit(event.Message{Verbosity: 3, Text: line}) }
	}
	settings := p.Config.Connections
	settings.BecomePassword = cmp.Or(given.Become, settings.BecomePassword)
	asking := &terminal{console: p.Console, stdout: p.stdout, prompts: &prompts{console: p.Console}}
	if earlier := p.options.Answers; earlier != nil {
		asking.prompts = earlier.prompts.rewound()
	}
	return &Runner{
		Project: p, Pins: pins, Pool: remote.NewPool(pool), Artifacts: artifact.New(fetching), lockPins: lockPins,
		connections: &remote.Defaults{Connections: settings, Replaced: p.Content.Replaces, Password: given.Login},
		terminal:    asking,
	}
}

// RanPython reports whether a module has run in Python.
func (r *Runner) RanPython() bool { return r.python.RanModule() }

// Close ends the connections and the downloads.
func (r *Runner) Close() {
	r.Pool.Close()
	r.Artifacts.Close()
}
