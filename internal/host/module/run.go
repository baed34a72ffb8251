package module

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// Run serves one request. It never panics, and may be called concurrently.
func Run(ctx context.Context, m *Module, req *Request) *Response {
	h := NewHost(req)
	if req.Ahead {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, maxAheadTime)
		defer cancel()
	}
	result, err := h.serve(ctx, m)
	if req.Trial && !errors.Is(err, ErrUsePython) {
		return &Response{Result: value.NewDict()}
	}
	h.review(ctx, result)
	acted := h.acted.Load()
	if req.Ahead && acted != nil {
		return &Response{Declined: *acted, OnlyLooked: h.putOff.Load()}
	}
	if h.needsFork {
		return &Response{Declined: NeedsFork}
	}
	if h.handedOver != "" {
		return &Response{Declined: h.handedOver}
	}
	if errors.Is(err, ErrUsePython) {
		return &Response{Declined: err.Error()}
	}
	if err != nil {
		result = FailedResult(err)
	}
	if h.params != nil {
		result.Set("invocation", value.NewDict().Set("module_args", h.params))
	}
	if len(h.warnings) > 0 {
		result.Set("warnings", value.Strings(h.warnings))
	}
	return &Response{Result: redact(result, h.secrets).(*value.Dict), OnlyLooked: acted == nil, Line: h.line}
}

func (h *Host) serve(ctx context.Context, m *Module) (result *value.Dict, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			bug := diag.Panic(cause)
			err = Failf("%s stopped: %w", m.Name, bug).Set("exception", diag.Render(bug))
			// A warning is shown and recorded once for all hosts, and even if the playbook ignores the failure.
			h.Warn("%v\n%s", err, diag.HelpOf(bug))
		}
	}()
	if err := h.begin(m.Traits); err != nil {
		return nil, err
	}
	if m.raw != nil {
		h.UnderWay()
		return m.raw(ctx, h, h.req)
	}
	name := cmp.Or(h.req.CalledAs, m.Name)
	args := reflect.New(m.args).Elem()
	if err := h.bind(name, args); err != nil {
		return nil, err
	}
	// A call that is made again, with a fork or in Python, is logged then.
	defer func() {
		if !h.needsFork && h.handedOver == "" && !errors.Is(err, ErrUsePython) {
			h.logInvocation(m)
		}
	}()
	if h.Check && m.noCheckMode && !h.req.Trial {
		return Result{Skipped: true, Msg: fmt.Sprintf("remote module (%s) does not support check mode", name)}.Dict(), nil
	}
	plan, err := m.plan(ctx, h, args)
	if err != nil || h.req.Trial {
		return nil, err
	}
	if m.Traits.Forked && plan.Apply != nil && plan.Result.Changed && !h.Check {
		if err := h.NeedFork(); err != nil {
			return nil, err
		}
	}
	if h.HasFork() {
		h.logInvocation(m)
	}
	if !m.Traits.Downloads {
		h.UnderWay()
	}
	return h.carryOut(ctx, plan)
}

func (h *Host) bind(name string, args reflect.Value) error {
	b := binder{host: h, coercion: Coercion{h.Compat}}
	err := b.bind(name, h.req.Args, args)
	h.params, h.secrets, h.warnings = b.params, b.secrets, b.warnings
	return err
}

func (h *Host) carryOut(ctx context.Context, plan Plan) (*value.Dict, error) {
	var diffs []Diff
	if h.Diff && plan.Diff != nil {
		diffs = plan.Diff()
	}
	if plan.Apply != nil && (!h.Check || plan.rehearses) {
		if !plan.rehearses {
			if err := h.Act(HasWork); err != nil {
				return nil, err
			}
		}
		if err := plan.Apply(ctx, &plan.Result); errors.Is(err, ErrUsePython) {
			// Something may have changed already, so the Python module must not run.
			return nil, errors.New(err.Error())
		} else if err != nil {
			return nil, err
		}
	}
	result := plan.Result.Dict()
	if len(diffs) == 1 {
		result.Set("diff", value.From(diffs[0]))
	} else if len(diffs) > 1 {
		result.Set("diff", value.From(diffs))
	}
	return result, nil
}

// redact hides the values of no_log options wherever they appear in a result.
func redact(result value.Value, secrets []string) value.Value {
	if len(secrets) == 0 {
		return result
	}
	// Longest first, so that a secret that contains another leaves nothing behind.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return value.MapStrings(result, func(s value.Str) value.Str {
		if slices.Contains(secrets, s.S) {
			return s.Part("VALUE_SPECIFIED_IN_NO_LOG_PARAMETER")
		}
		for _, secret := range secrets {
			s.S = strings.ReplaceAll(s.S, secret, "********")
		}
		return s
	})
}
