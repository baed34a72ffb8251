package forecast

import (
	"context"
	"errors"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/template/jinja"
)

// link takes the place of an item's connection.
type link struct {
	action.Link
	*Forecast
	item *executor.Item

	// One of these says how the item's last call went.
	answered, awaits bool
	left             Reason
}

var errNoAnswer = errors.New("the answer is not there yet")

// Target implements action.Link. Resolving one is much of a forecast's work, and a wrong guess only wastes a question.
func (l *link) Target() (remote.Target, error) {
	t := l.item.Task
	if len(t.Vars) > 0 {
		return l.Link.Target()
	}
	key := targetKey{role: t.Role}
	for i, keyword := range connectionKeywords {
		if key.settings[i] = t.Setting(keyword); key.settings[i] != nil && jinja.IsTemplate(value.Text(key.settings[i].Value)) {
			return l.Link.Target()
		}
	}
	target, known := l.targets[key]
	if known {
		return target, nil
	}
	target, err := l.Link.Target()
	if err == nil {
		l.targets[key] = target
	}
	return target, err
}

var connectionKeywords = [...]playbook.Keyword{
	playbook.Connection, playbook.RemoteUser, playbook.Port,
	playbook.Become, playbook.BecomeUser, playbook.BecomeMethod, playbook.BecomeFlags, playbook.BecomeExe,
}

// targetKey is what a task's connection settings most likely depend on.
type targetKey struct {
	role     *playbook.Role
	settings [len(connectionKeywords)]*playbook.Setting
}

// Send implements action.Link.
func (l *link) Send(_ context.Context, req *module.Request) (*module.Response, error) {
	m, t := l.Env.Modules[req.Module], l.item.Task
	target, err := l.Target()
	switch l.answered = false; {
	case m.Traits.GathersFacts || err != nil:
		l.left = Unknown
	case !m.Traits.TakesAhead(req):
		l.stop()
	case target != l.target:
		l.left = Elsewhere
	case t.Setting(playbook.RunOnce) != nil || t.Setting(playbook.Throttle) != nil:
		l.left = NotShared
	case l.maySendSecret(m, req):
		l.left = Secret
	default:
		response := l.guess.Ask(req)
		if l.awaits = response == nil || response.Declined != "" && response.OnlyLooked; l.awaits {
			break
		}
		if l.answered = response.Declined == ""; l.answered {
			return response, nil
		}
		l.stop()
	}
	return nil, errNoAnswer
}
