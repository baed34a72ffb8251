package action

import (
	"context"
	"errors"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/project/content"
)

// PythonUse is a module or an action plugin that a task would run in Python, and why.
type PythonUse struct {
	content.Action
	Reason string
}

// PythonUse finds out, changing nothing, whether the task would run in Python. A native module is asked on the host
// whether it takes the case, as far as it can tell without a download or a command of the user's. The answer may be nil.
func (t *Task) PythonUse(ctx context.Context) *PythonUse {
	if reason := t.NeedsPython(t.Action); reason != "" {
		return &PythonUse{t.Action, reason}
	}
	if _, unknown := value.FindUnknown(t.Args); t.Args == nil || unknown {
		return nil
	}
	var python pythonRecorder
	services, trial := *t.Services, *t
	services.Python = &python
	trial.Services, trial.Link, trial.Args, trial.Async = &services, trialLink{t.Link, t}, t.Args.Copy(), nil
	// A failure here is for the run to report.
	if chosen := t.Choose(t.Action); chosen.Delegates {
		_, _ = chosen.Run(ctx, &trial)
	} else if t.Modules[t.Action.Name] != nil {
		_, _ = trial.RunModule(ctx, Call{Args: trial.Args})
	}
	return python.use
}

// trialLink lets only a search for facts really run, since an action chooses its module by them.
type trialLink struct {
	Link
	task *Task
}

func (l trialLink) Send(ctx context.Context, req *module.Request) (*module.Response, error) {
	switch traits := l.task.Modules[req.Module].Traits; {
	case traits.GathersFacts:
	case traits.RunsCommand, traits.Effect == module.OnlyReads && !traits.ReturnsFacts,
		// pip leaves a case to Python only in check mode, which a trial is in.
		traits.UsesInterpreter && !req.Check:
		return &module.Response{}, nil
	default:
		req.Trial, req.Check, req.Log = true, true, nil
	}
	session, err := l.task.Session(ctx)
	if err != nil {
		return nil, err
	}
	return session.Call(ctx, req)
}

type pythonRecorder struct{ use *PythonUse }

func (r *pythonRecorder) RunModule(ctx context.Context, t *Task, found content.Action, _ *module.Request) (*value.Dict, error) {
	return r.RunAction(ctx, t, found)
}

func (r *pythonRecorder) RunAction(_ context.Context, t *Task, found content.Action) (*value.Dict, error) {
	r.use = &PythonUse{found, t.UsedPython}
	return nil, errors.New("a trial runs no Python")
}
