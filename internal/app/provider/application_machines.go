package provider

import (
	"context"

	"muster/internal/app"
)

// machinesDiffer reports whether Terraform has changed a model's hosts, so that whole applications may have gone with the old ones.
// Read cannot tell, as it asks those. An inventory file without the units is more likely the wrong one, and stays an error.
func machinesDiffer(state, plan applicationState) bool {
	was, now := modelOf(state.Model).hosts, modelOf(plan.Model).hosts
	return was != "" && now != "" && was != now
}

// afresh turns an update into a deploy of the planned origin.
func (s applicationState) afresh(operation app.Operation, r app.Request) app.Request {
	r.Operation, r.Channel, r.Base = operation, s.Origin.Channel.ValueString(), s.Origin.Base.ValueString()
	r.Revision = int(s.Origin.Revision.ValueInt64())
	return r
}

// changeWithoutTheGone first ends the relations with applications that have no unit left.
func (r applicationResource) changeWithoutTheGone(ctx context.Context, m model, request app.Request) (*app.Plan, error) {
	all, err := r.provider.statuses(ctx, m, "")
	if err != nil {
		return nil, err
	}
	if own := statusIn(all, request.Name); own != nil {
		for _, side := range own.Relations {
			if statusIn(all, side.With.Application) != nil {
				continue
			}
			end := app.End{Application: own.Name, Endpoint: side.Endpoint}
			if _, err := r.provider.change(ctx, m, relationRequest(app.Unrelate, end, side.With)); err != nil {
				return nil, err
			}
		}
	}
	return r.provider.change(ctx, m, request)
}
