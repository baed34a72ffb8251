package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"

	"muster/internal/app"
	"muster/internal/app/fleet"
	"muster/internal/record/report"
	"muster/internal/session"
)

// status returns nil when the application has no unit.
func (p *musterProvider) status(ctx context.Context, m model, name string) (*app.Status, error) {
	found, err := p.statuses(ctx, m, name)
	return statusIn(found, name), err
}

func (p *musterProvider) statuses(ctx context.Context, m model, names ...string) (found app.Report, err error) {
	err = p.queue.turn(ctx, beside, func() (err error) {
		found, err = p.read(ctx, m, names...)
		return err
	})
	return found, err
}

// preview returns the plan for a request. It changes nothing, and is not recorded.
func (p *musterProvider) preview(ctx context.Context, m model, request app.Request) (plan *app.Plan, err error) {
	err = p.queue.turn(ctx, beside, func() (err error) {
		plan, err = p.send(ctx, m, request, true)
		return err
	})
	return plan, err
}

// change carries out a request in its turn, and returns its plan if it got that far.
func (p *musterProvider) change(ctx context.Context, m model, request app.Request) (plan *app.Plan, err error) {
	send := func() (err error) {
		plan, err = p.send(ctx, m, request, false)
		return err
	}
	entangled := request.Other.Application != ""
	if !entangled {
		// Nothing in this process can relate the application during this turn.
		err = p.queue.turn(ctx, beside, func() error {
			found, err := p.read(ctx, m, request.Name)
			status := statusIn(found, request.Name)
			if entangled = status != nil && len(status.Neighbours) > 0; entangled || err != nil {
				return err
			}
			return send()
		})
	}
	if entangled && err == nil {
		err = p.queue.turn(ctx, alone, send)
	}
	return plan, err
}

// read and send are for a caller whose turn it is.
func (p *musterProvider) read(ctx context.Context, m model, names ...string) (found app.Report, err error) {
	_, err = p.withSession(ctx, p.modelOptions(m), func(s *session.Session) error {
		return fleet.Read(ctx, s, func(manager *app.Manager) error {
			for _, name := range names {
				one, err := manager.Status(ctx, name)
				if found.Applications = append(found.Applications, one.Applications...); err != nil {
					return err
				}
			}
			return nil
		})
	})
	return found, err
}

func (p *musterProvider) send(ctx context.Context, m model, request app.Request, check bool) (plan *app.Plan, err error) {
	request.Catalog = p.catalog
	words := []string{"app", string(request.Operation), request.Name}
	if request.Other.Application != "" {
		words = append(words[:2], app.End{Application: request.Name, Endpoint: request.Endpoint}.String(), request.Other.String())
	}
	options := p.modelOptions(m)
	options.Check, options.Output = check, session.Output{Format: string(report.Compact), NoHistory: check}
	options.Command = commandLine(options, words...)
	_, err = p.withSession(ctx, options, func(s *session.Session) (err error) {
		plan, err = fleet.Change(ctx, s, func(*session.Project) (*app.Request, error) { return &request, nil })
		return err
	})
	return plan, err
}

// unread reports an error of Read. Hosts that are away leave a state as it is, but an import has none.
func unread(problems *tfdiag.Diagnostics, subject string, err error, importing bool) bool {
	if errors.Is(err, app.ErrUnknownHosts) && !importing {
		problems.AddWarning(fmt.Sprintf("The state of %s may be out of date", subject), err.Error())
	} else if err != nil {
		problems.AddError("Cannot read "+subject, err.Error())
	}
	return err != nil
}

func statusIn(found app.Report, name string) *app.Status {
	if i := slices.IndexFunc(found.Applications, func(s app.Status) bool { return s.Name == name }); i >= 0 {
		return &found.Applications[i]
	}
	return nil
}
