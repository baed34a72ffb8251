package bridge

import (
	"context"
	"errors"
	"fmt"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/template/jinja"
)

// call is one request to a worker, and what is needed to answer its questions.
type call struct {
	*Bridge
	codec
	// scope is nil for a plugin that runs outside any task.
	scope value.Scope
	// reach answers the questions that concern the task's host, or a template's values.
	reach func(ctx context.Context, question string, params *value.Dict) (any, error)
	// lost is the last failure to reach the host.
	lost error
}

// servingKey marks the context of what is evaluated to answer a worker.
type servingKey struct{}

func (b *Bridge) newCall(scope value.Scope) *call {
	return &call{Bridge: b, scope: scope, codec: codec{decrypt: b.options.Keyring.DecryptValue}}
}

// run makes the call on any free worker. params is a tagged struct or a map.
func (c *call) run(ctx context.Context, slots limit, method string, params any) (value.Value, error) {
	// A call that serves another uses that one's slot, or all slots could be waiting for a free one.
	if ctx.Value(servingKey{}) == nil {
		if err := slots.enter(ctx); err != nil {
			return nil, err
		}
		defer slots.leave()
	}
	w, err := c.hire(ctx)
	if err != nil {
		return nil, err
	}
	defer c.release(w)
	return c.runOn(ctx, w, method, params)
}

func (c *call) runOn(ctx context.Context, w *worker, method string, params any) (value.Value, error) {
	encoded, err := c.encode(value.From(params))
	if err != nil {
		return nil, err
	}
	request := value.From(message{"method": method, "params": encoded, "setting": c.settingFor(w)})
	reply, err := w.converse(ctx, request.(*value.Dict), func(question *value.Dict) *value.Dict {
		return c.reply(ctx, c.decode(question).(*value.Dict))
	})
	if err != nil {
		return nil, err
	}
	reply = c.decode(reply).(*value.Dict)
	if result, ok := reply.Get("result"); ok {
		return result, nil
	}
	if c.loan != nil {
		return nil, c.loan.cause(reply.Text("error"), reply.Flag("undefined"))
	}
	return nil, pluginError(reply.Text("error"), reply.Flag("undefined"))
}

func pluginError(text string, undefined bool) error {
	if undefined {
		return jinja.Undefined("%s", text)
	}
	return errors.New(text)
}

func (c *call) reply(ctx context.Context, question *value.Dict) *value.Dict {
	result, err := c.answer(ctx, question.Text("ask"), question.Dict("params"))
	if err == nil {
		return value.NewDict().Set("result", result)
	}
	_, unreachable := errors.AsType[*remote.UnreachableError](err)
	if unreachable {
		c.lost = err
	}
	return value.NewDict().Set("error", value.String(err.Error())).Set("unreachable", value.Bool(unreachable))
}

// answer returns encoded data.
func (c *call) answer(ctx context.Context, question string, params *value.Dict) (value.Value, error) {
	switch question {
	case "say":
		c.options.Say(params.Text("text"))
		return value.None, nil
	case "warn":
		warn := c.options.WarnOfData
		if warn == nil {
			warn = c.options.Warn
		}
		warn.Report(diag.Warning{Msg: params.Text("text"), Deprecated: params.Flag("deprecated")})
		return value.None, nil
	case "uses":
		c.options.Content.NoteCollections(texts(params.List("collections")))
		return value.None, nil
	case "decrypt":
		plaintext, err := c.options.Keyring.Decrypt([]byte(params.Text("text")))
		return c.encodeText(value.String(string(plaintext)).Marked(value.Secret)), err
	case "variables":
		return c.variables(params.Text("host"), params.List("names"))
	case "extra_vars":
		return c.encode(c.sendable(c.commandLine.ExtraVars))
	case "hosts":
		return value.Strings(c.hostvars().Names()), nil
	case "has_host":
		return value.Bool(c.hostvars().Has(params.Text("host"))), nil
	}
	if c.reach == nil {
		return nil, fmt.Errorf("this kind of plugin may not ask for %q", question)
	}
	data, err := c.reach(ctx, question, params)
	if err != nil {
		return nil, err
	}
	return c.encode(value.From(data))
}

func (c *call) hostvars() *value.Dict {
	if c.scope == nil {
		return nil
	}
	raw, _, _ := c.scope.Lookup("hostvars")
	hostvars, _ := raw.(*value.Dict)
	return hostvars
}

// variables returns raw variables of the task or of a host: those named, or else all that can be sent.
func (c *call) variables(host string, names *value.List) (value.Value, error) {
	scope, found, all := c.scope, value.NewList(), names == nil
	if host != "" {
		raw, _ := c.hostvars().Get(host)
		scoped, _ := raw.(value.Scoped)
		scope = scoped.Scope
	}
	if scope == nil {
		return value.NewDict(), nil
	}
	if all {
		names = value.Strings(scope.Names())
	}
	for _, name := range names.Items() {
		// The worker has lazy versions of its own.
		if name := value.Text(name); name == "hostvars" || name == "vars" {
			continue
		}
		raw, marks, ok := scope.Lookup(value.Text(name))
		if !ok {
			continue
		}
		if marks != 0 {
			raw = value.Mark(raw, marks)
		}
		if encoded, err := c.encode(raw); err == nil {
			found.Append(value.NewList(value.String(value.Text(name)), encoded))
		} else if !all {
			return nil, err
		}
	}
	return tagged("pairs", found), nil
}
