package bridge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"time"

	"muster/internal/base/value"
	"muster/internal/project/content"
	"muster/internal/project/vars"
	"muster/internal/run/event"
)

// CallbackOptions say which Python callback plugins follow a run, beside those that enable themselves.
type CallbackOptions struct {
	// StdoutPlugin is empty when muster's own console shows the run.
	StdoutPlugin string
	Enabled      []string
	// Flush makes the console write what it holds, so that the plugins' output follows it.
	Flush          func()
	Stdout, Stderr io.Writer
	Color          bool

	// Playbooks and Check are from the command line.
	Playbooks []string
	Check     bool
}

// Callbacks is the event.Sink that feeds Python callback plugins. As in Ansible, the run waits for them.
type Callbacks struct {
	bridge  *Bridge
	options CallbackOptions
	ctx     context.Context
	worker  *worker
	failed  bool

	// store is nil until a run is about to start, and play outside a play.
	store *vars.Store
	play  *vars.Play
	known *snapshot
	// secrets are those that the plugins were sent, and could put into a variable at a later event.
	secrets map[string]value.Str
}

// Callbacks returns the sink for the callback plugins. It starts Python only if some plugin wants the run.
func (b *Bridge) Callbacks(ctx context.Context, options CallbackOptions) (*Callbacks, error) {
	if options.StdoutPlugin != "" {
		if err := b.needCore("the callback plugin '" + options.StdoutPlugin + "'"); err != nil {
			return nil, err
		}
		if _, found, err := b.options.Content.ResolvePlugin(content.Callbacks, options.StdoutPlugin); !found {
			return nil, errorOr(err, "Could not load '%s' callback plugin.", options.StdoutPlugin)
		}
	}
	b.callbacks = &Callbacks{bridge: b, options: options, ctx: ctx, secrets: map[string]value.Str{}}
	return b.callbacks, nil
}

func errorOr(err error, format string, args ...any) error {
	if err != nil {
		return err
	}
	return fmt.Errorf(format, args...)
}

// Handle passes an event on. A plugin's failure is only reported. The run stops for a change that muster cannot follow.
func (c *Callbacks) Handle(_ time.Time, e event.Event) {
	switch e.(type) {
	case event.PlaybookStarted:
		c.play = nil
		c.begin(e)
		return
	case event.PlayStarted:
		c.begin(e)
		return
	case event.RunEnded:
		if c.worker != nil && !c.worker.ended {
			c.worker.end()
		}
	}
	if c.worker != nil && !c.worker.ended {
		for _, message := range describeEvent(e) {
			c.send(c.known.variables, message)
		}
	}
}

// begin passes on the start of a playbook or a play. No task runs then, so the plugins see the store and may change it.
func (c *Callbacks) begin(e event.Event) {
	// By now the playbook's roles are loaded, and with them their callback_plugins.
	if c.load(); c.worker == nil || c.worker.ended {
		return
	}
	before := c.known
	c.known = takeSnapshot(c.store, c.known)
	// A vars_files entry that cannot be read fails the first task.
	scope, _ := c.store.Scope(c.ctx, c.play, nil, nil)
	start := describeEvent(e)[0]
	start["stale"] = c.known != before
	c.send(scope, start)
	c.known = takeSnapshot(c.store, c.known)
}

func (c *Callbacks) load() {
	if c.worker != nil || c.failed {
		return
	}
	wanted := c.wanted()
	if len(wanted) == 0 {
		return
	}
	err := c.bridge.needCore("the callback plugin '" + wanted[0] + "'")
	if err == nil {
		c.worker, err = c.bridge.hire(c.ctx)
	}
	if c.failed = err != nil; c.failed {
		c.warn(err)
		return
	}
	c.known = takeSnapshot(c.store, nil)
	// What the plugins print is their output, and no message of the run.
	c.worker.sayTo(func(line string) { fmt.Fprintln(c.options.Stdout, line) })
	loaded := c.send(c.known.variables, message{
		"event": "load", "stdout": c.options.StdoutPlugin, "enabled": c.options.Enabled, "colored": c.options.Color,
		"command_line": message{"args": value.Strings(c.options.Playbooks), "check": c.options.Check},
	})
	if !loaded && !c.worker.ended {
		c.worker.end()
	}
}

func (c *Callbacks) wanted() []string {
	wanted := append(c.bridge.SelfEnabledCallbacks(), c.options.Enabled...)
	if c.options.StdoutPlugin != "" {
		wanted = append(wanted, c.options.StdoutPlugin)
	}
	return wanted
}

// SelfEnabledCallbacks lists the files of the user's callback plugins that Ansible would run without being asked to.
func (b *Bridge) SelfEnabledCallbacks() []string {
	files := b.options.Content.LocalFiles(content.Callbacks)
	if len(files) == 0 {
		return nil
	}
	waits := regexp.MustCompile(`(?m)^\s+CALLBACK_(TYPE *= *['"]stdout|NEEDS_(ENABLED|WHITELIST) *= *True)`)
	return slices.DeleteFunc(files, func(file string) bool {
		source, _ := os.ReadFile(file)
		return waits.Match(source)
	})
}

func (c *Callbacks) send(scope value.Scope, m message) bool {
	call := c.bridge.newCall(scope)
	call.secrets = slices.Collect(maps.Values(c.secrets))
	call.reach = func(_ context.Context, question string, params *value.Dict) (any, error) {
		if question == "inventory" {
			return call.sendableInventory(c.known.inventory), nil
		}
		c.follow(params)
		return nil, nil
	}
	result, err := call.runOn(c.ctx, c.worker, "callbacks", m)
	for _, secret := range call.secrets {
		c.secrets[secret.S] = secret
	}
	if err != nil {
		c.warn(err)
		return false
	}
	for i, stream := range []io.Writer{c.options.Stdout, c.options.Stderr} {
		if text := value.Text(result.(*value.List).At(i)); text != "" {
			c.options.Flush()
			_, _ = io.WriteString(stream, text)
		}
	}
	return true
}

func (c *Callbacks) warn(err error) {
	if _, stopped := errors.AsType[Refusal](err); !stopped && c.ctx.Err() == nil {
		c.options.Flush()
		fmt.Fprintf(c.options.Stderr, "[WARNING]: A callback plugin failed: %v\n", err)
	}
}
