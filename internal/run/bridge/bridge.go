// Package bridge runs what muster has no native version of: plugins in the user's ansible-core,
// and modules through the forkserver. It starts no Python until one is needed.
package bridge

import (
	"context"
	"embed"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/base/vault"
	"muster/internal/host/forkserver"
	"muster/internal/project/config"
	"muster/internal/project/content"
)

//go:embed python/muster_bridge/*.py
var python embed.FS

// bootstrap imports from the folders in its arguments instead of the working one, and leaves none of them on the path.
const bootstrap = `import sys
sys.path[:] = sys.argv[1:] + [path for path in sys.path if path not in ("", ".")]
from muster_bridge.main import main
del sys.path[:2], sys.argv[1:]
main()`

// How many calls of a kind may run at once. A call waits only for calls of other kinds, so none can starve itself.
const (
	maxActions = 64
	maxLookups = 16
)

// Options are what the bridge needs of a run.
type Options struct {
	Config  *config.Config
	Content *content.Finder
	// Keyring decrypts for plugins, which never see its passwords.
	Keyring *vault.Keyring
	Warn    diag.Warner
	// WarnOfData, if set, takes the warnings of plugins, which may quote what they work on.
	WarnOfData diag.Warner
	// Say shows what a plugin printed or displayed.
	Say func(text string)
	// OnSecret takes what ansible-core, from 2.22, would mask in its own output.
	OnSecret  func(text string)
	Verbosity int
	// Try puts the installed ansible-core to the test. Without it, any release is used. Version is muster's.
	Try     func(context.Context) error
	Version string
}

// Bridge is safe for concurrent use. Close ends the processes that it started.
type Bridge struct {
	options  Options
	cacheDir string
	store    forkserver.Store

	// These are set before any call.
	commandLine CommandLine
	runVars     *value.Dict
	callbacks   *Callbacks
	stop        context.CancelCauseFunc

	verdict verdict

	mu     sync.Mutex
	zygote *forkserver.Zygote
	idle   []*worker

	actions, slowModules, lookups, computations limit
	// chores are the calls that any other may be waiting for, and that wait for none.
	chores    limit
	ranModule atomic.Bool
	// partsMade numbers the parts of loans.
	partsMade atomic.Int64

	payloads     memo[string, *payload]
	fingerprints memo[string, string]
	interpreters memo[discovery, string]
	localNames   memo[string, []string]
	pluginVars   memo[string, *value.Dict]
	// goodPythons holds each discovery that found a host's Python new enough.
	goodPythons sync.Map
	// parsed holds the inventory sources that a plugin has been given.
	parsed sync.Map
}

// New returns a Bridge.
func New(options Options) *Bridge {
	return &Bridge{
		options: options, cacheDir: config.CacheDir(),
		actions: make(limit, maxActions), slowModules: make(limit, maxActions),
		lookups: make(limit, maxLookups), computations: make(limit, runtime.GOMAXPROCS(0)), chores: make(limit, runtime.GOMAXPROCS(0)),
	}
}

// Close lets the idle workers finish, and ends the rest.
func (b *Bridge) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	var dismissed sync.WaitGroup
	for _, w := range b.idle {
		dismissed.Go(func() { w.end() })
	}
	dismissed.Wait()
	if b.zygote != nil {
		b.zygote.Close()
	}
	b.idle, b.zygote = nil, nil
	b.store.Close()
}

// needCore explains that the thing described cannot run, unless ansible-core is installed.
func (b *Bridge) needCore(what string) error {
	if b.options.Content.Core() != nil {
		return nil
	}
	return diag.Errorf(diag.Pos{}, "%s needs ansible-core, which is not installed", what).
		WithHelp("%s", content.InstallHelp)
}

// Check starts the installed ansible-core, and returns why muster cannot work with it, or nil.
func (b *Bridge) Check(ctx context.Context) error {
	if err := b.needCore("running Python plugins and modules"); err != nil {
		return err
	}
	_, err := b.newCall(nil).run(ctx, b.computations, "exists", message{"kind": string(content.Filters), "name": fqcn.Builtin + ".bool"})
	return err
}

// hire returns a worker that serves no one else until it is given to release.
func (b *Bridge) hire(ctx context.Context) (*worker, error) {
	if err := b.vouch(ctx); err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.zygote == nil || !b.zygote.Alive() {
		if err := b.start(ctx); err != nil {
			return nil, err
		}
	}
	if last := len(b.idle) - 1; last >= 0 {
		w := b.idle[last]
		b.idle = b.idle[:last]
		return w, nil
	}
	child, err := b.zygote.Fork(ctx, nil)
	if err != nil {
		return nil, err
	}
	return newWorker(child, b.options.Say, b.options.OnSecret), nil
}

func (b *Bridge) release(w *worker) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !w.ended {
		b.idle = append(b.idle, w)
	}
}

func (b *Bridge) start(ctx context.Context) error {
	own, err := b.store.Embedded(python)
	if err != nil {
		return err
	}
	shared, err := b.store.Embedded(forkserver.Python)
	if err != nil {
		return err
	}
	core := b.options.Content.Core()
	cmd := b.options.Config.Process.Command(context.WithoutCancel(ctx), core.Python, "-c", bootstrap, own, shared)
	if file := b.options.Config.File; file != "" {
		cmd.Env = b.options.Config.Process.With("ANSIBLE_CONFIG=" + file)
	}
	if b.zygote, err = forkserver.StartZygote(ctx, cmd, new(any)); err != nil {
		return fmt.Errorf("could not load ansible-core %s in %s: %w", core.Version, core.Python, err)
	}
	return nil
}

// RanModule reports whether RunModule has been called.
func (b *Bridge) RanModule() bool { return b.ranModule.Load() }

// limit is a semaphore.
type limit chan struct{}

func (l limit) enter(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (l limit) leave() { <-l }

// memo computes each key's result once. A failure, which may be only one task's timeout, is not remembered.
type memo[K comparable, V any] struct{ entries sync.Map }

type memoEntry[V any] struct {
	mu     sync.Mutex
	result V
	known  bool
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (result V, err error) {
	stored, _ := m.entries.LoadOrStore(key, &memoEntry[V]{})
	entry := stored.(*memoEntry[V])
	entry.mu.Lock()
	defer entry.mu.Unlock()
	if !entry.known {
		entry.result, err = compute()
		entry.known = err == nil
	}
	return entry.result, err
}
