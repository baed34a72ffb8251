package transport

import (
	"context"
	"regexp"
	"time"
)

// How often a login is made again, by what is known of its end.
const (
	maxTurnedAway  = 5
	maxProxyEnded  = 3
	maxProxyCutOff = 2
)

// way is a proxy command without its host, and the password that the bastion behind it would be given.
type way struct{ pattern, password string }

// proof says that a login has succeeded along a way, so trying it again cannot lock anyone out of its bastion.
type proof struct {
	commands *regexp.Regexp
	slowest  time.Duration
}

// Succeeded ends the turn of a login that reached the host.
func (t *Turn) Succeeded(progress Progress) {
	p := t.pacer
	p.change(func() {
		if progress.proxy != "" && progress.host != "" {
			p.slowDown()
			w := way{progress.way(t.settings.Host), t.settings.Password}
			if p.ways[w] == nil {
				p.ways[w] = &proof{commands: regexp.MustCompile(w.pattern)}
			}
			p.ways[w].slowest = max(p.ways[w].slowest, time.Since(t.began))
		}
		t.end(1)
	})
}

// Failed ends the turn of a login that did not, and reports whether to try again because a server may only have been busy.
// It may wait for the other logins, whose fate tells.
func (t *Turn) Failed(ctx context.Context, progress Progress) (again bool) {
	p, end := t.pacer, progress.ending()
	if end == conclusive || t.settings.Connection != SSH {
		t.End()
		return false
	}
	var lasted time.Duration
	var others []*Turn
	p.change(func() {
		p.slowDown()
		if lasted = time.Since(t.began); t.isRecent {
			p.limit = max(minLogins, p.limit/2)
		}
		t.end(0)
		others = p.unfinished()
	})
	switch {
	case end == turnedAway:
		return t.drops < maxTurnedAway
	case end == proxyCutOff && t.drops < maxProxyCutOff && t.settings.Password == "":
		return true
	case t.drops >= maxProxyEnded:
		return false
	}
	for _, other := range others {
		if p.vouches(progress.proxy, t.settings.Password, lasted) {
			return true
		}
		select {
		case <-other.over:
		case <-ctx.Done():
			return false
		}
	}
	return p.vouches(progress.proxy, t.settings.Password, lasted)
}

// vouches reports whether a proxy command's way is known to work, and it ended soon enough to have been turned away.
// One that outlasts whole logins was waiting for its host.
func (p *Pacer) vouches(proxy, password string, lasted time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for w, known := range p.ways {
		if w.password == password && lasted <= max(turnLimit, known.slowest) && known.commands.MatchString(proxy) {
			return true
		}
	}
	return false
}
