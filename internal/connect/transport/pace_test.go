package transport

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// turns takes every turn that is free.
func turns(t *testing.T, p *Pacer, drops int) (taken []*Turn) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	for {
		turn, err := p.Wait(ctx, Settings{Connection: SSH, Host: "web1"}, drops)
		if err != nil {
			return taken
		}
		taken = append(taken, turn)
	}
}

func TestPacer(t *testing.T) {
	direct, jumped := Progress{}, Progress{proxy: "ssh -W web1:22 bastion", host: "web1", port: "22"}
	dropped := Progress{told: true, connected: 1}
	synctest.Test(t, func(t *testing.T) {
		p := NewPacer()
		for i, round := range []struct {
			drops, want int
			progress    Progress
		}{
			{0, 10, direct}, {0, 20, direct}, {0, 40, direct}, {0, 80, direct}, {0, 100, direct}, {0, 100, jumped},
			{0, 10, direct}, {0, 10, dropped}, {0, 3, direct}, {0, 6, direct}, {1, 4, direct}, {2, 2, direct}, {3, 1, direct}, {0, 10, direct},
		} {
			taken := turns(t, p, round.drops)
			if len(taken) != round.want {
				t.Fatalf("round %d: %d logins at once, want %d", i, len(taken), round.want)
			}
			for _, turn := range taken {
				if round.progress == dropped {
					turn.Failed(t.Context(), dropped)
				} else {
					turn.Succeeded(round.progress)
				}
			}
		}
		turns(t, p, 0)
		time.Sleep(turnLimit)
		if free := len(turns(t, p, 0)); free != safeLogins {
			t.Errorf("hosts that never answer leave %d turns", free)
		}
	})
}

func TestSilentProxyIsTriedAgainOnlyOnAWayThatWorks(t *testing.T) {
	for _, tc := range []struct {
		name, proxy, password string
		lasts                 time.Duration
		again                 bool
	}{
		{"the same bastion", "ssh -q bastion nc 192.0.2.8 2222", "", 0, true},
		{"another bastion", "ssh -q other nc 192.0.2.8 22", "", 0, false},
		{"another user", "ssh -q bob@bastion nc 192.0.2.8 22", "", 0, false},
		{"another password", "ssh -q bastion nc 192.0.2.8 22", "guess", 0, false},
		{"a wait for the host", "ssh -q bastion nc 192.0.2.8 22", "", 3 * time.Second, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := NewPacer()
			failing, _ := p.Wait(t.Context(), Settings{Connection: SSH, Host: "web2", Password: tc.password}, 0)
			time.Sleep(tc.lasts)
			other := turns(t, p, 2)[0]
			time.AfterFunc(time.Second, func() {
				other.Succeeded(Progress{proxy: "ssh -q bastion nc 192.0.2.7 22", host: "192.0.2.7", port: "22"})
			})
			if got := failing.Failed(t.Context(), Progress{told: true, proxied: 1, proxy: tc.proxy}); got != tc.again {
				t.Errorf("%s: tried again: %v", tc.name, got)
			}
		})
	}
}
