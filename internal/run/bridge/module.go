package bridge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/forkserver"
	"muster/internal/host/module"
	"muster/internal/project/content"
	"muster/internal/run/action"
)

// RunModule runs a Python, script or binary module on the task's host.
func (b *Bridge) RunModule(ctx context.Context, t *action.Task, found content.Action, req *module.Request) (*value.Dict, error) {
	b.ranModule.Store(true)
	if found.ModulePath == "" {
		return nil, b.notInstalled(found, t.UsedPython)
	}
	p, err := b.payloadOf(ctx, found)
	if err != nil {
		return nil, err
	}
	interpreter, err := b.interpreterFor(ctx, t, p)
	if err != nil {
		return nil, err
	}
	// A background job's failure does not come back here.
	if req.Async != nil && p.Style == pythonStyle {
		if lack, _ := b.shortfall(ctx, t, p, interpreter); lack != nil && lack.Version != "" {
			b.interpreters.entries.Delete(interpreter.search)
			return module.FailedResult(module.Failf("%s", lack.message(t, found))), nil
		}
	}
	result, err := b.runThroughAgent(ctx, t, p, found, req, interpreter)
	if result == nil && err == nil {
		// Nothing could mask a secret in what the module logs, so it logs nothing.
		plain := *t
		plain.NoLog = !logsByItself(req)
		result, err = b.runAsAnsibleDoes(ctx, &plain, found, req, interpreter)
	}
	if err != nil {
		return nil, err
	}
	if b.explainFailure(ctx, t, p, found, interpreter, result) {
		// A later task may install another.
		b.interpreters.entries.Delete(interpreter.search)
		return result, nil
	}
	// The fact spares later tasks the search. The engine gives it to the host that acted.
	if interpreter.discovered && req.Async == nil {
		facts := value.NewDict().Update(result.Dict("ansible_facts"))
		result.Set("ansible_facts", facts.Set(discoveredFact, value.String(interpreter.program).Marked(value.Unsafe)))
	}
	return result, nil
}

// logsByItself is false of a call that leaves no line in the host's log, and of one whose line the forkserver has to mask.
func logsByItself(req *module.Request) bool { return req.Log != nil && req.Log.Masked.Len() == 0 }

func (b *Bridge) notInstalled(found content.Action, reason string) error {
	if err := b.needCore(found.Name); err != nil {
		return fmt.Errorf("%w: %s", err, reason)
	}
	missing := diag.Errorf(diag.Pos{}, "%s needs its Python version, which is not installed: %s", found.Name, reason)
	if collection, _, _ := fqcn.Split(found.Name); collection != fqcn.Builtin {
		return missing.WithHelp("%s", b.options.Content.CollectionHelp(collection))
	}
	return missing
}

// runThroughAgent returns neither a result nor an error when the host cannot run the module this way.
func (b *Bridge) runThroughAgent(ctx context.Context, t *action.Task, p *payload, found content.Action, req *module.Request, with interpreter) (*value.Dict, error) {
	target, err := t.Target()
	if err != nil {
		return nil, err
	}
	args, err := b.withInternalArgs(t, target, req)
	if err != nil {
		return nil, err
	}
	params, err := p.params(args)
	if err != nil {
		return nil, err
	}
	variables := actingVariables{task: t}
	job, err := json.Marshal(forkserver.Job{
		Payload: p.ID, Interpreter: with.commandLine(), Program: path.Base(found.ModulePath), Python: p.Python, Transient: target.BuildsImage(),
		OpenFiles: variables.number("ansible_python_module_rlimit_nofile", b.options.Config.ModuleOpenFiles),
	})
	if err := errors.Join(err, variables.err); err != nil {
		return nil, err
	}
	forked := *req
	forked.Module, forked.Args, forked.Outputs = forkserver.Name, value.NewDict(), nil
	forked.Inputs = map[string]module.Input{
		forkserver.InputJob:     {Data: job},
		forkserver.InputParams:  {Data: params},
		forkserver.InputPayload: {Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(p.Zip)), nil }},
	}
	response, err := t.Send(ctx, &forked)
	if noAgent, ok := errors.AsType[*remote.NoAgentError](err); ok {
		b.options.Warn.Warnf(diag.Pos{}, "Modules run on %s as Ansible runs them, which is much slower: %v", actingHost(t), noAgent)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return response.Result, nil
}

// withInternalArgs adds the `_ansible_` arguments. Every supported core accepts these.
func (b *Bridge) withInternalArgs(t *action.Task, target remote.Target, req *module.Request) (*value.Dict, error) {
	cfg := b.options.Config
	variables := actingVariables{task: t}
	log := cmp.Or(req.Log, &module.Log{Facility: cfg.SyslogFacility})
	internal := message{
		"check_mode": req.Check, "diff": req.Diff, "verbosity": req.Verbosity, "debug": false,
		"no_log":             !logsByItself(req),
		"version":            t.Profile.Version,
		"module_name":        req.CalledAs,
		"syslog_facility":    log.Facility,
		"selinux_special_fs": cfg.SELinuxSpecialFS,
		"shell_executable":   target.Shell,
		"remote_tmp":         variables.text("ansible_remote_tmp", cfg.RemoteTmp),
		"socket":             nil, "tmpdir": nil, "keep_remote_files": false,
	}
	if log.Info != "" {
		internal["target_log_info"] = log.Info
	}
	if b.options.Content.Core() != nil && b.tracksTrust() && req.Verbosity >= 3 {
		internal["tracebacks_for"] = []string{"error"}
	}
	args := value.NewDict().Update(req.Args)
	for name, v := range value.From(internal).(*value.Dict).Fields() {
		args.Set("_ansible_"+name, v)
	}
	return args, variables.err
}
