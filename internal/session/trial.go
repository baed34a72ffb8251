package session

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/base/process"
	"muster/internal/project/content"
	"muster/internal/run/event"
	"muster/internal/session/console"
)

//go:embed trial/*.* trial/library/*.py
var trialFiles embed.FS

// tryCore runs a small project that has a Python plugin of each kind, on the controller and in a folder of its own.
func (s *Session) tryCore(ctx context.Context) error {
	s.Bus.Emit(event.Message{Verbosity: 1, Text: "Testing ansible-core " + s.Core.Version + ", which is newer than muster knows."})
	dir, err := os.MkdirTemp("", "muster-trial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := layOutTrial(dir); err != nil {
		return err
	}
	// The user's settings must neither fail the trial nor hear of it.
	variables := slices.DeleteFunc(s.Config.Process.With(), func(variable string) bool {
		return strings.HasPrefix(variable, "ANSIBLE_") || strings.HasPrefix(variable, "MUSTER_") || strings.HasPrefix(variable, "ARA_") ||
			strings.HasPrefix(variable, "AWX_")
	})
	variables = append(variables, "ANSIBLE_CONFIG="+filepath.Join(dir, "ansible.cfg"), content.PythonVariable+"="+s.Core.Python)
	options := Options{
		Console: console.New(console.Streams{}), Process: process.Environment{Dir: dir, Variables: variables, Bare: true},
		Output: Output{NoHistory: true}, onTrial: true,
	}
	var problem firstProblem
	options.Console.Bus.Attach(&problem)
	_, err = With(ctx, options, func(trial *Session) error { return trial.RunPlaybooks(ctx, Playbooks{Names: []string{"site.yml"}}) })
	if err != nil {
		return errors.New(cmp.Or(problem.text, err.Error()))
	}
	return nil
}

func layOutTrial(dir string) error {
	project, err := fs.Sub(trialFiles, "trial")
	if err != nil {
		return err
	}
	err = os.CopyFS(dir, project)
	for _, kind := range []string{"action", "cache", "callback", "filter", "inventory", "lookup", "test", "vars"} {
		folder := filepath.Join(dir, kind+"_plugins")
		err = errors.Join(err, os.Mkdir(folder, 0o700), os.Symlink("../plugins.py", filepath.Join(folder, "trial.py")))
	}
	return err
}

// firstProblem keeps the earliest error or failure of a run, which the later ones tend to follow from.
type firstProblem struct{ text string }

func (p *firstProblem) Handle(_ time.Time, e event.Event) {
	var text string
	switch e := e.(type) {
	case event.Error:
		text = e.Err.Error()
	case event.Result:
		if e.Status == event.Failed && !e.Ignored {
			text = fmt.Sprintf("%s: %s", e.Task.Name, cmp.Or(e.Data.Text("assertion"), e.Data.Text("msg")))
		}
	}
	p.text = cmp.Or(p.text, text)
}
