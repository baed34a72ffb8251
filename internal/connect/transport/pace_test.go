package transport

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// turns takes every turn that is free.
func turns(t *testing.T, p *Pacer) (taken []func()) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	for {
		done, err := p.Wait(ctx)
		if err != nil {
			return taken
		}
		taken = append(taken, done)
	}
}

func TestPacer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPacer()
		for round, want := range []int{10, 20, 40, 80, 100, 100, 10, 10} {
			taken := turns(t, p)
			if len(taken) != want {
				t.Fatalf("round %d: %d logins at once, want %d", round, len(taken), want)
			}
			if round == 5 {
				p.SlowDown()
			}
			for _, done := range taken {
				done()
			}
		}
		turns(t, p)
		time.Sleep(turnLimit)
		if free := len(turns(t, p)); free != safeLogins {
			t.Errorf("hosts that never answer leave %d turns", free)
		}
	})
}
