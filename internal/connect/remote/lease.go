package remote

import (
	"cmp"
	"context"
	"errors"

	"muster/internal/base/value"
	"muster/internal/host/agent"
	"muster/internal/host/agent/launch"
	"muster/internal/host/module"
	"muster/internal/host/wire"
)

// child is an agent that runs as another user. Its connection's lock guards users.
type child struct {
	become Become
	route  wire.Route
	users  int
	// started is closed once err is set.
	started chan struct{}
	err     error
}

// lease keeps the agent for a target in place while it is used.
type lease struct {
	*connection
	// child is nil for the login user.
	child *child
	// noAgent is set when there is a connection but no agent.
	noAgent error
}

// lease waits for the target's child to start, unless early is set. The caller then passes its outcome through confirm.
func (p *Pool) lease(ctx context.Context, target Target, early bool) (*lease, error) {
	c, err := p.acquire(ctx, target.Settings)
	if err != nil {
		return nil, err
	}
	l := &lease{connection: c, noAgent: c.err}
	if c.err != nil {
		return l, nil
	}
	var dismissed []*child
	l.child, dismissed = c.takeChild(target.Become)
	for _, other := range dismissed {
		c.dismiss(other)
	}
	if l.child == nil || early && !isClosed(l.child.started) {
		return l, nil
	}
	if !isClosed(l.child.started) {
		l.client.CountTrip(ctx)
	}
	if err = await(ctx, l.child.started); err == nil && isNoAgent(l.child.err) {
		l.noAgent = l.child.err
	} else if err == nil {
		err = l.child.err
	}
	if err != nil {
		l.release()
		return nil, err
	}
	return l, nil
}

// confirm waits for the child's start, and returns why that failed. A call that was sent early has then not run.
func (l *lease) confirm(ctx context.Context) error {
	if l.child == nil || l.noAgent != nil || await(ctx, l.child.started) != nil {
		return nil
	}
	return l.child.err
}

func (l *lease) route() wire.Route {
	if l.child == nil {
		return wire.Login
	}
	return l.child.route
}

func (l *lease) release() {
	if l.child != nil {
		l.mu.Lock()
		l.child.users--
		abandoned := l.child.users == 0 && l.children[l.child.become] != l.child
		l.mu.Unlock()
		if abandoned {
			l.dismiss(l.child)
		}
	}
	l.pool.release(l.connection, false)
}

// extend makes the lease last until one more release.
func (l *lease) extend() {
	if l.child != nil {
		l.mu.Lock()
		l.child.users++
		l.mu.Unlock()
	}
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	l.connection.users++
}

// outdate makes the next lease start a new child.
func (l *lease) outdate() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.child == nil {
		l.loginOutdated = true
	} else if l.children[l.child.become] == l.child {
		delete(l.children, l.child.become)
	}
}

// takeChild also gives up the idle agents of unprivileged users other than the wanted one:
// their accounts could be neither changed nor removed while they have a process.
func (c *connection) takeChild(b Become) (wanted *child, dismissed []*child) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if b.Method == "" && c.loginOutdated {
		b = Become{Method: launch.SameUser, Shell: c.settings.Shell}
	}
	for key, other := range c.children {
		if !isClosed(other.started) {
			continue
		}
		gone := other.err == nil && !c.client.Alive(other.route)
		failed := other.err != nil && !isNoAgent(other.err)
		inTheWay := key != b && !key.ToRoot() && other.users == 0 && other.err == nil
		if gone || failed || inTheWay {
			delete(c.children, key)
			if other.users == 0 {
				dismissed = append(dismissed, other)
			}
		}
	}
	if b.Method == "" {
		return nil, dismissed
	}
	if wanted = c.children[b]; wanted == nil {
		wanted = &child{become: b, route: c.client.NewRoute(), started: make(chan struct{})}
		c.children[b] = wanted
		if b.Method != launch.SameUser {
			c.trace("AGENT: EXEC", b.Outline())
		}
		// The start is not the first caller's to cancel: others may be waiting for it.
		go c.startChild(wanted)
	}
	wanted.users++
	return wanted, dismissed
}

func (c *connection) startChild(ch *child) {
	defer close(ch.started)
	result, err := c.ask(c.ctx, agent.BecomeRequest(ch.route, ch.become))
	if reason := result.Text("no_agent"); reason != "" {
		err = &NoAgentError{Reason: "as " + cmp.Or(ch.become.User, "the login user") + ", " + reason}
	} else if msg := result.Text("refused"); msg != "" {
		err = &BecomeError{Msg: msg, Status: int(agent.Int(result, "status")), Refused: true}
	}
	if ch.err = err; err != nil {
		c.client.Discard(ch.route)
	}
}

// dismiss has no error to report: a child that cannot be reached has gone with its connection.
func (c *connection) dismiss(ch *child) {
	ctx, cancel := context.WithTimeout(c.ctx, cleanUpLimit)
	defer cancel()
	if isClosed(ch.started) && ch.err == nil {
		_, _ = c.ask(ctx, agent.DismissRequest(ch.route))
	}
}

// ask calls a service of the login agent.
func (c *connection) ask(ctx context.Context, req *module.Request) (*value.Dict, error) {
	result, err := (&lease{connection: c}).service(ctx, req)
	return result, c.explain(ctx, err)
}

// service calls one of the agent's own services.
func (l *lease) service(ctx context.Context, req *module.Request) (*value.Dict, error) {
	response, err := l.client.CallOne(ctx, l.route(), req)
	if err != nil {
		return nil, err
	}
	if response.Result == nil || response.Result.Flag("failed") {
		return nil, errors.New(response.Declined + response.Result.Text("msg"))
	}
	return response.Result, nil
}
