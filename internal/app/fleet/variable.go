package fleet

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/app"
	"muster/internal/app/spec"
	"muster/internal/base/value"
	"muster/internal/host/module/unit"
)

// describe is the variable `app`, less what comes from other applications.
func (f *Fleet) describe(name string, step spec.Step, job app.Job) (*value.Dict, error) {
	own, err := f.members.of(job.View, "")
	if err != nil {
		return nil, err
	}
	peers := slices.Clone(own.Items())
	if i := slices.IndexFunc(job.View.Units, func(m app.Member) bool { return m.Host == job.Host }); i >= 0 {
		peers = slices.Delete(peers, i, i+1)
	}
	o := job.Setup.Origin
	// The marks tell a run_once task's variants from a mere difference of hosts.
	arch, address := value.String(job.Build.Arch).Marked(value.CPU), value.String(job.Address.Text).Marked(value.Identity)
	described := value.From(struct {
		Name     string      `key:"name"`
		Step     string      `key:"step"`
		Revision int         `key:"revision"`
		Previous int         `key:"previous_revision"`
		Channel  string      `key:"channel"`
		Base     string      `key:"base"`
		Arch     value.Str   `key:"arch"`
		Files    string      `key:"files"`
		Config   *value.Dict `key:"config"`
		Address  value.Str   `key:"address"`
		Leader   bool        `key:"leader"`
		Peers    *value.List `key:"peers"`
	}{
		name, string(step), o.Revision, job.Previous, o.Channel, o.Base, arch, unit.FilesDir(f.dir(job.Host, name), job.Setup.FilesKey()),
		job.Config, address, job.Host == job.View.Leader, value.NewList(peers...),
	}).(*value.Dict)
	if action, isAction := step.Action(); isAction {
		described.Set("step", value.String("action")).Set("action", value.String(action)).Set("params", job.Params)
	}
	return described, nil
}

func (f *Fleet) describeWithRelations(name string, step spec.Step, job app.Job) (*value.Dict, error) {
	described, err := f.describe(name, step, job)
	if err != nil {
		return nil, err
	}
	relations := value.NewDict()
	for _, endpoint := range job.Build.Application.EndpointNames() {
		members, err := f.members.of(job.View, endpoint)
		if err != nil {
			return nil, err
		}
		relations.Set(endpoint, members)
	}
	return described.Set("relations", relations), nil
}

// memberValues makes each list of a view once, for all units to share.
type memberValues struct {
	view  *app.View
	lists map[string]*value.List
}

// of returns the units at an endpoint, or the application's own for "".
func (c *memberValues) of(view *app.View, endpoint string) (*value.List, error) {
	if c.view != view {
		c.view, c.lists = view, map[string]*value.List{}
	}
	if list := c.lists[endpoint]; list != nil {
		return list, nil
	}
	members, list := view.Units, value.NewList()
	if endpoint != "" {
		members = view.Relations[endpoint]
	}
	for _, m := range members {
		text := func(s string) value.Value { return value.String(s).Marked(value.Unsafe) }
		item := value.NewDict().Set("application", text(m.Application)).Set("host", text(m.Host)).Set("address", text(m.Address)).Set("leader", value.Bool(m.Leader))
		if endpoint != "" {
			data, err := dataValue(m.Data)
			if err != nil {
				return nil, fmt.Errorf("the record of %s on %s has damaged data: %w", m.Application, m.Host, err)
			}
			item.Set("data", data)
		}
		list.Append(item)
	}
	c.lists[endpoint] = list
	return list, nil
}

// dataValue returns data as text that is never evaluated, and that is marked where it holds a secret.
func dataValue(data app.Data) (value.Value, error) {
	parsed, err := value.ParseJSON(data.JSON)
	if err != nil {
		return nil, err
	}
	return value.MapStrings(parsed, func(s value.Str) value.Str {
		if slices.ContainsFunc(data.Secrets, func(secret string) bool { return strings.Contains(s.S, secret) }) {
			s = s.Marked(value.Withheld)
		}
		return s.Marked(value.Unsafe)
	}), nil
}
