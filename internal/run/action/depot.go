package action

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"unicode"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/async"
	"muster/internal/host/module/depot"
	"muster/internal/project/content"
)

// runWithDepot is runNative for a module whose package manager, if any, may have to download through the controller.
func (t *Task) runWithDepot(ctx context.Context, found content.Action, req *module.Request, traits module.Traits) (*value.Dict, string, error) {
	if t.NoLog && t.Pins.Lock != nil {
		t.hideSources(traits.Artifacts(req.Args))
	}
	if traits.Manager == "" || t.Depot == nil {
		return t.runNative(ctx, found, req)
	}
	inputs, err := t.Depot(ctx, t, traits.Manager)
	if err != nil {
		return nil, "", err
	} else if inputs == nil {
		return t.runNative(ctx, found, req)
	}
	served := *req
	served.Inputs, served.Async = inputs, nil
	maps.Copy(inputs, req.Inputs)
	result, reason, err := t.runNative(ctx, found, &served)
	if reason != "" {
		err = t.leavePackagesToHost(traits, reason)
	}
	if err == nil && reason == "" && req.Async != nil {
		result, err = t.asFinishedJob(ctx, result, req)
	}
	if err != nil {
		return nil, "", err
	}
	return result, reason, nil
}

// hideSources keeps the address of a repository that is added under no_log out of the lock file. It may hold a token,
// and the later tasks that fetch from there know nothing of that.
func (t *Task) hideSources(artifacts []module.Artifact) {
	for _, named := range artifacts {
		source, _ := named.(depot.NewSource)
		// An address ends at the first of dnf's variables.
		for word := range strings.FieldsFuncSeq(source.Text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"$?`, r) }) {
			if address, err := url.Parse(word); err == nil && address.Host != "" && strings.Trim(address.Path, "/") != "" {
				t.Bus.AddSecret(strings.TrimRight(depot.WithoutLogin(word), "/"))
			}
		}
	}
}

// asFinishedJob gives a result to a background job. One that did the work itself could not ask the controller for packages.
func (t *Task) asFinishedJob(ctx context.Context, result *value.Dict, req *module.Request) (*value.Dict, error) {
	response, err := t.Send(ctx, &module.Request{Module: async.EchoName, Args: result, Async: req.Async, Compat: req.Compat, NoLog: req.NoLog})
	if err != nil {
		return nil, err
	}
	return response.Result, nil
}

func (t *Task) leavePackagesToHost(traits module.Traits, reason string) error {
	why := "it runs in Python (" + reason + ")"
	if t.Pins.Manages(traits.Manager) && !t.Pins.Adds && !traits.OnlyIndexes {
		return fmt.Errorf("%s cannot serve the packages of this task, since %s", t.Pins.Lock.Path, why)
	}
	t.Warnf("Each host fetches its own packages in this task, since %s.", why)
	return nil
}
