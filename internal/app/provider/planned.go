package provider

import (
	"context"
	"crypto/rand"
	"strconv"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"muster/internal/app"
)

// planned is what the resources of one plan, or of one apply, tell each other. Terraform plans a resource after those
// that it refers to, so an integration finds its applications here before they exist.
type planned struct {
	mu           sync.Mutex
	applications map[ticket]plannedApplication
	relations    map[ticket]plannedRelation
}

// ticket stands for a resource, whose address Terraform does not tell.
type ticket string

// ticketOf returns the same ticket both times that a resource is planned when it is replaced.
func ticketOf(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) ticket {
	const key = "ticket"
	text, problems := req.Private.GetKey(ctx, key)
	if text == nil {
		text = []byte(strconv.Quote(rand.Text()))
	}
	failed(&resp.Diagnostics, problems, resp.Private.SetKey(ctx, key, text))
	return ticket(text)
}

type plannedApplication struct {
	model modelRef
	name  string
	// origin has no digest while the revision is unknown.
	origin app.Origin
	// isNew says that it is to be deployed, and so has no relation by then.
	isNew bool
}

type plannedRelation struct {
	model string
	relation
}

func newPlanned() *planned {
	return &planned{applications: map[ticket]plannedApplication{}, relations: map[ticket]plannedRelation{}}
}

func (p *planned) addApplication(t ticket, a plannedApplication) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// The second plan of a replacement comes without the state.
	if a.model.id == "" {
		a.model.id = p.applications[t].model.id
	}
	p.applications[t] = a
}

// candidates returns the applications that a name in a model may mean. Only models that are not known yet give several.
func (p *planned) candidates(m modelRef, name string) (found []plannedApplication) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, a := range p.applications {
		if a.name == name && m.is(a.model) {
			return []plannedApplication{a}
		} else if a.name == name && m.mayBe(a.model) {
			found = append(found, a)
		}
	}
	return found
}

// claim notes that a resource wants a relation. It returns false if another one does.
func (p *planned) claim(t ticket, r plannedRelation) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for other, claimed := range p.relations {
		if claimed == r && other != t {
			return false
		}
	}
	p.relations[t] = r
	return true
}

// claimed returns the relations that resources have wanted in a model so far.
func (p *planned) claimed(modelID string) (found []relation) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range p.relations {
		if r.model == modelID {
			found = append(found, r.relation)
		}
	}
	return found
}
