package provider

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/app"
	"muster/internal/app/spec"
)

type integrationState struct {
	ID           types.String `tfsdk:"id"`
	Model        types.String `tfsdk:"model"`
	Applications types.Set    `tfsdk:"application"`
	Interface    types.String `tfsdk:"interface"`
	Status       types.String `tfsdk:"status"`
}

func (integrationResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		Version:     stateVersion,
		Description: "A relation between two applications of a model.",
		Attributes: map[string]schema.Attribute{
			"id":        schema.StringAttribute{Computed: true, Description: integrationIDForm + ", with the providing side first."},
			"model":     schema.StringAttribute{Required: true, Description: "The id of a muster_model."},
			"interface": schema.StringAttribute{Computed: true, Description: "The interface of both endpoints."},
			"status":    schema.StringAttribute{Computed: true, Description: "ready, or incomplete while a unit has not seen the other side as it is now."},
		},
		Blocks: map[string]schema.Block{"application": schema.SetNestedBlock{
			Description: "The two applications, in any order.",
			NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
				"name":     schema.StringAttribute{Required: true, Description: "The application's name in the model."},
				"endpoint": schema.StringAttribute{Optional: true, Computed: true, Description: "Defaults to the only one that fits."},
			}},
		}},
	}
}

// block is one application block.
type block struct{ name, endpoint types.String }

func (b block) end() app.End {
	return app.End{Application: b.name.ValueString(), Endpoint: b.endpoint.ValueString()}
}

func (s integrationState) blocks() (all []block) {
	for _, element := range s.Applications.Elements() {
		b := block{types.StringUnknown(), types.StringUnknown()}
		if fields := element.(types.Object).Attributes(); len(fields) > 0 {
			b = block{fields["name"].(types.String), fields["endpoint"].(types.String)}
		}
		all = append(all, b)
	}
	return all
}

// ends is for blocks that are known, and so have been counted.
func (s integrationState) ends() (a, b app.End) {
	blocks := s.blocks()
	return blocks[0].end(), blocks[1].end()
}

func (s *integrationState) setEnds(ends ...app.End) {
	shape := types.ObjectType{AttrTypes: map[string]attr.Type{"name": types.StringType, "endpoint": types.StringType}}
	var elements []attr.Value
	for _, e := range ends {
		elements = append(elements, types.ObjectValueMust(shape.AttrTypes, map[string]attr.Value{
			"name": types.StringValue(e.Application), "endpoint": optional(e.Endpoint),
		}))
	}
	s.Applications = types.SetValueMust(shape, elements)
}

// absorb takes in a relation. The ID is unknown for as long as the model is.
func (s *integrationState) absorb(r relation, ready bool) {
	s.setEnds(r.provider, r.requirer)
	s.ID, s.Interface, s.Status = types.StringUnknown(), types.StringValue(r.iface), statusText(ready)
	if !s.Model.IsUnknown() {
		s.ID = types.StringValue(fmt.Sprintf("%s:%s:%s", s.Model.ValueString(), r.provider, r.requirer))
	}
}

// relation returns the one that a state has absorbed.
func (s integrationState) relation() relation {
	_, provider, requirer := splitIntegrationID(s.ID.ValueString())
	return relation{provider, requirer, s.Interface.ValueString()}
}

const integrationIDForm = "MODEL_ID:APPLICATION:ENDPOINT:APPLICATION:ENDPOINT"

// splitIntegrationID counts from the end, since a model's ID may have colons. All is empty if there are too few.
func splitIntegrationID(id string) (modelID string, a, b app.End) {
	parts := strings.Split(id, ":")
	n := len(parts) - 4
	if n < 1 {
		return "", a, b
	}
	return strings.Join(parts[:n], ":"), app.End{Application: parts[n], Endpoint: parts[n+1]}, app.End{Application: parts[n+2], Endpoint: parts[n+3]}
}

// relation is the same from either side.
type relation struct {
	provider, requirer app.End
	iface              string
}

// relationOf turns a relation as one application records it.
func relationOf(name string, r app.Relation) relation {
	own := app.End{Application: name, Endpoint: r.Endpoint}
	if r.Provides {
		return relation{own, r.With, r.Interface}
	}
	return relation{r.With, own, r.Interface}
}

// joins reports whether two ends, in any order and perhaps without their endpoints, can mean the relation.
func (r relation) joins(a, b app.End) bool {
	means := func(asked, end app.End) bool { return asked == end || asked == app.End{Application: end.Application} }
	return means(a, r.provider) && means(b, r.requirer) || means(b, r.provider) && means(a, r.requirer)
}

// survives reports whether the relation can stay once an application is at a revision.
func (r relation) survives(name string, m *spec.Manifest) bool {
	return (name != r.provider.Application || m.Provides[r.provider.Endpoint].Interface == r.iface) &&
		(name != r.requirer.Application || m.Requires[r.requirer.Endpoint].Interface == r.iface)
}

func relationRequest(operation app.Operation, a, b app.End) app.Request {
	return app.Request{Operation: operation, Name: a.Application, Endpoint: a.Endpoint, Other: b}
}
