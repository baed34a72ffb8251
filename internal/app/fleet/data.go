package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"muster/internal/app"
	"muster/internal/app/spec"
	"muster/internal/base/credential"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/vars"
	"muster/internal/template/jinja"
)

// addressVariable names the address at which other units reach a host, if that is not the one that muster connects to.
const addressVariable = "muster_app_address"

// Addresses implements app.Fleet.
func (f *Fleet) Addresses(ctx context.Context, hosts []string) ([]app.Address, error) {
	addresses := make([]app.Address, len(hosts))
	return addresses, each("find the address", hosts, func(i int, host string) (err error) {
		addresses[i], err = f.address(ctx, host)
		return err
	})
}

func (f *Fleet) address(ctx context.Context, host string) (app.Address, error) {
	scope, err := f.run.Vars.Scope(ctx, nil, nil, f.run.Vars.Host(host))
	if err != nil {
		return app.Address{}, err
	}
	raw, _, _ := scope.Lookup(addressVariable)
	if text, _ := value.AsString(raw); jinja.IsTemplate(text) {
		if err := f.gather(ctx, host); err != nil {
			return app.Address{}, err
		}
	}
	eval := f.run.Templates.Evaluator(ctx, scope)
	given, _, err := eval.Variable(addressVariable)
	if err != nil {
		return app.Address{}, fmt.Errorf("%s: %w", addressVariable, err)
	}
	if value.IsNone(given) {
		_, _, _ = eval.Variable("ansible_host") // only for its marks; the target has its value
		given = value.String(cmp.Or(f.hosts[host].target.Host, host))
	}
	text, _ := value.AsString(given)
	if text == "" {
		return app.Address{}, fmt.Errorf("%s is %s, which is not an address", addressVariable, value.Repr(f.bus.MaskValue(given)))
	}
	return app.Address{Text: text, Secret: eval.Touched().Has(value.Secret)}, nil
}

// gather puts a host's facts among its variables, for templates that are rendered outside any step.
func (f *Fleet) gather(ctx context.Context, host string) error {
	if f.hosts[host].gathered {
		return nil
	}
	result, err := f.call(ctx, host, request("ansible.builtin.setup", map[string]any{}))
	if f.hosts[host].gathered = err == nil; err == nil {
		f.run.Vars.Host(host).AddFacts(value.Mark(result.Dict("ansible_facts"), value.Unsafe).(*value.Dict))
	}
	return err
}

// Render implements app.Fleet.
func (f *Fleet) Render(ctx context.Context, name string, jobs []app.Job, endpoints []string) ([]map[string]app.Data, error) {
	hosts, build := make([]string, len(jobs)), jobs[0].Build
	for i, job := range jobs {
		hosts[i] = job.Host
	}
	var role *vars.Play
	if slices.ContainsFunc(endpoints, func(endpoint string) bool {
		e, _, _ := build.Application.Endpoint(endpoint)
		return jinja.IsTemplate(e.Data)
	}) {
		err := each("gather facts", hosts, func(_ int, host string) error { return f.gather(ctx, host) })
		if err == nil {
			role, err = f.roleVariables(ctx, name, jobs[0])
		}
		if err != nil {
			return nil, err
		}
	}
	all := make([]map[string]app.Data, len(jobs))
	for i, job := range jobs {
		all[i] = map[string]app.Data{}
		for _, endpoint := range endpoints {
			data, err := f.render(ctx, name, job, role, endpoint)
			if err != nil {
				return nil, diag.Errorf(diag.Pos{}, "cannot render the data of %s:%s for %s: %w", name, endpoint, job.Host, err).
					WithHelp("It is in the %s of %s. It sees the host's variables and facts, the role's, and app without relations.", spec.ManifestFile, job.Setup.Origin)
			}
			all[i][endpoint] = data
		}
	}
	return all, nil
}

// roleVariables returns a play that is never run, and has the role's defaults and vars.
func (f *Fleet) roleVariables(ctx context.Context, name string, job app.Job) (*vars.Play, error) {
	if err := job.Build.FetchRole(ctx); err != nil {
		return nil, err
	}
	dir, err := f.unpack(name, job.Build)
	if err != nil {
		return nil, err
	}
	play, err := f.run.Loader.LoadPlay(value.NewDict().Set("hosts", value.String("all")).Set("roles", value.Strings([]string{name})), dir)
	if err != nil {
		return nil, err
	}
	return vars.NewPlay(play), nil
}

func (f *Fleet) render(ctx context.Context, name string, job app.Job, role *vars.Play, endpoint string) (data app.Data, err error) {
	e, _, _ := job.Build.Application.Endpoint(endpoint)
	templates, err := e.Templates()
	described, describeErr := f.describe(name, spec.Configure, job)
	scope, scopeErr := f.run.Vars.Scope(ctx, role, nil, f.run.Vars.Host(job.Host))
	if err := cmp.Or(err, describeErr, scopeErr); err != nil {
		return data, err
	}
	// These tell of one step, and data outlasts it.
	described.Delete("step")
	described.Delete("previous_revision")
	rendered, err := f.run.Templates.Evaluator(ctx, scope).With(value.NewDict().Set("app", described)).Resolve(templates)
	if err != nil {
		return data, err
	}
	value.MapStrings(credential.MarkNamed("", rendered, value.Withheld), func(s value.Str) value.Str {
		for _, span := range s.SecretSpans() {
			if span.End > span.Start {
				data.Secrets = append(data.Secrets, s.S[span.Start:span.End])
			}
		}
		return s
	})
	data.Secrets = append(data.Secrets, credential.NamedNumbers(rendered)...)
	if data.JSON, err = value.JSON(rendered, value.JSONOptions{ASCII: true}); len(data.JSON) > spec.MaxData {
		err = fmt.Errorf("it is larger than %d KiB", spec.MaxData>>10)
	}
	return data, err
}
