package provider

import (
	"fmt"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// modelOf returns a model that validation, or an import, has accepted.
func modelOf(id types.String) model {
	m, _ := parseModel(id.ValueString())
	return m
}

// modelMoves tells another model from other settings of the same one.
func (p *musterProvider) modelMoves(stored, written types.String) bool {
	if written.IsUnknown() {
		_, renamed := p.renamed.Load(modelOf(stored).name)
		return renamed
	}
	return modelOf(written).name != modelOf(stored).name
}

// checkModel refuses a model's name where that would lose its settings. With none, the name is the ID.
func (p *musterProvider) checkModel(problems *tfdiag.Diagnostics, written types.String) {
	name := written.ValueString()
	if id, planned := p.models.Load(name); planned && name != "" && id != name {
		problems.AddAttributeError(path.Root("model"), "Use the model's id",
			fmt.Sprintf("The model %s has settings of its own, which only its id carries. Write muster_model.NAME.id.", name))
	}
}

// modelRef is what a plan knows of a resource's model. While that is unknown, id is the one in the state, if any.
type modelRef struct {
	id      string
	unknown bool
}

func refTo(written, stored types.String) modelRef {
	if written.IsUnknown() {
		return modelRef{stored.ValueString(), true}
	}
	return modelRef{id: written.ValueString()}
}

func (r modelRef) is(other modelRef) bool { return r.id != "" && r.id == other.id }

// mayBe reports whether two models that are not seen to be the same may yet have the same applications.
func (r modelRef) mayBe(other modelRef) bool {
	own, _ := parseModel(r.id)
	others, _ := parseModel(other.id)
	if r.id == "" || other.id == "" {
		return r.unknown && other.unknown
	}
	return own.name == others.name
}
