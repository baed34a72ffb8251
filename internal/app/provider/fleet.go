package provider

import (
	"context"
	"slices"

	"muster/internal/app"
	"muster/internal/app/fleet"
	"muster/internal/record/report"
	"muster/internal/session"
)

// status returns nil when the application has no unit.
func (p *musterProvider) status(ctx context.Context, m model, name string) (*app.Status, error) {
	var found app.Report
	_, err := p.withSession(ctx, p.modelOptions(m), func(s *session.Session) error {
		return fleet.Read(ctx, s, func(manager *app.Manager) (err error) {
			found, err = manager.Status(ctx, name)
			return err
		})
	})
	return statusIn(found, name), err
}

// change makes a change, and returns its plan if it got that far. In check mode it only plans, and is not recorded.
func (p *musterProvider) change(ctx context.Context, m model, request app.Request, check bool) (plan *app.Plan, err error) {
	request.Catalog = p.catalog
	options := p.modelOptions(m)
	options.Check, options.Output = check, session.Output{Format: string(report.Compact), NoHistory: check}
	options.Command = commandLine(options, "app", string(request.Operation), request.Name)
	_, err = p.withSession(ctx, options, func(s *session.Session) (err error) {
		plan, err = fleet.Change(ctx, s, func(*session.Project) (*app.Request, error) { return &request, nil })
		return err
	})
	return plan, err
}

func statusIn(found app.Report, name string) *app.Status {
	if i := slices.IndexFunc(found.Applications, func(s app.Status) bool { return s.Name == name }); i >= 0 {
		return &found.Applications[i]
	}
	return nil
}
