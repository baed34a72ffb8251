package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"muster/internal/base/diag"
	"muster/internal/project/content"
	"muster/internal/session"
	"muster/internal/session/console"
)

// pythonWorks starts the installed ansible-core at the first need. If that fails it is one finding, and not one for each plugin.
func (x *examination) pythonWorks(pos diag.Pos) bool {
	core := x.Services.Content.Core()
	if core == nil {
		return false
	}
	if x.once("python") {
		x.pythonFault = x.CheckPython(x.ctx)
	}
	if x.pythonFault != nil {
		x.add(Unsupported, "python", "ansible-core "+core.Version+" in "+core.Python, describe(x.pythonFault), pos)
	}
	return x.pythonFault == nil
}

// Survey is Examine for its side effect: it starts ansible-core if the playbooks need it. See session.Playbooks.
func Survey(ctx context.Context, run *session.Run, names []string) {
	// With a console of its own, it leaves the warnings on the run's.
	Examine(ctx, console.New(console.Streams{}), run, Request{Playbooks: names})
}

func describe(err error) string {
	if help := diag.HelpOf(err); help != "" {
		return err.Error() + "\n" + help
	}
	return err.Error()
}

type pluginName struct {
	kind content.Kind
	name string
}

// load returns why a Python plugin cannot be imported, unless that is because ansible-core itself does not start.
func (x *examination) load(kind content.Kind, name string, pos diag.Pos) error {
	if x.Services.Content.Core() == nil {
		return x.LoadPlugin(x.ctx, kind, name)
	}
	if !x.pythonWorks(pos) {
		return nil
	}
	err, tried := x.loaded[pluginName{kind, name}]
	if !tried {
		if err = x.LoadPlugin(x.ctx, kind, name); err != nil {
			err = fmt.Errorf("The %s plugin does not load: %w", kind, err)
		}
		x.loaded[pluginName{kind, name}] = err
	}
	return err
}

// follower looks at a callback or vars plugin. A run goes on without one that it cannot use, but for the callback that shows it.
func (x *examination) follower(f session.Follower) {
	kind := string(f.Kind)
	if f.Native {
		x.add(Native, kind, f.Name, "", f.Pos)
		return
	}
	hasCore := x.Services.Content.Core() != nil
	_, found, err := x.Services.Content.ResolvePlugin(f.Kind, f.Name)
	if !found && hasCore {
		err = cmp.Or(err, errors.New(notInstalled(kind+" plugin")))
	} else {
		err = x.load(f.Kind, f.Name, f.Pos)
	}
	switch {
	case err == nil:
		x.add(Bridged, kind, f.Name, "", f.Pos)
	case f.ShowsRun || f.Kind == content.Vars && (found || !hasCore):
		x.add(Unsupported, kind, f.Name, describe(err), f.Pos)
	default:
		x.add(Ignored, kind, f.Name, describe(err), f.Pos)
	}
}
