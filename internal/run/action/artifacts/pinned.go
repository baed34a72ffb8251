package artifacts

import (
	"context"
	"maps"
	"slices"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/command"
	"muster/internal/host/module/download"
	"muster/internal/project/content"
	"muster/internal/run/action"
)

// ServeMore has muster also deliver what hosts otherwise always fetch for themselves, as a lock file needs:
// the files and images of a command, and a package or key that is given by its URL.
func ServeMore(s *action.Services) {
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(s.Modules)), maps.Keys(s.Actions)) {
		plain := s.Choose(content.Action{Name: name})
		if plain.Traits.Delivery != module.ByMusterIfPinned {
			continue
		}
		served := plain
		served.Run = func(ctx context.Context, t *action.Task) (*value.Dict, error) {
			if line, ok := first[command.Line](t); ok {
				return serveCommand(ctx, t, line, plain)
			}
			return serveFiles(ctx, t, plain)
		}
		s.Actions[name] = served
	}
}

func serveFiles(ctx context.Context, t *action.Task, plain action.Action) (*value.Dict, error) {
	traits := t.Traits()
	t.Supplied = map[string]module.Input{}
	for _, named := range traits.Artifacts(t.Args) {
		if file, ok := named.(download.File); ok && isRemote(file.URL) && traits.Accepts(t.Args) {
			if err := supply(ctx, t, FileOf(file), false, t.Supplied); err != nil {
				return nil, err
			}
		}
	}
	return plain.Run(ctx, t)
}
