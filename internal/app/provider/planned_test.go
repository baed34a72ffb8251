package provider

import (
	"context"
	"testing"
	"testing/synctest"

	"muster/internal/app"
)

func TestAnIntegrationFindsTheApplicationsOfItsOwnModel(t *testing.T) {
	p := newPlanned()
	add := func(ticket ticket, m modelRef, revision int) {
		p.addApplication(ticket, plannedApplication{model: m, name: "db", origin: app.Origin{Revision: revision}})
	}
	add("prod", modelRef{id: "prod?limit=eu"}, 1)
	add("namesake", modelRef{id: "prod?limit=us"}, 2)
	add("new", modelRef{unknown: true}, 4)
	add("replaced", modelRef{"test", true}, 0)
	add("replaced", modelRef{unknown: true}, 8)
	for m, want := range map[modelRef]int{
		{id: "prod?limit=eu"}: 1, {"prod?limit=us", true}: 2, {id: "prod"}: 1 + 2, {"test", true}: 8, {unknown: true}: 4 + 8, {id: "other"}: 0,
	} {
		got := 0
		for _, a := range p.candidates(m, "db") {
			got += a.origin.Revision
		}
		if got != want {
			t.Errorf("the revisions for %v add up to %d, want %d", m, got, want)
		}
	}
}

func TestAnInterruptEndsTheWaitForATurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, result := newQueue(), make(chan error)
		ctx, interrupt := context.WithCancel(t.Context())
		_ = q.turn(t.Context(), beside, func() error {
			if err := q.turn(t.Context(), beside, func() error { return nil }); err != nil {
				t.Errorf("a turn beside another gave %v", err)
			}
			go func() { result <- q.turn(ctx, alone, func() error { return nil }) }()
			synctest.Wait()
			interrupt()
			if <-result == nil {
				t.Error("a turn that must be alone began beside another")
			}
			return nil
		})
	})
}
