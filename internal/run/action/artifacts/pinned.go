package artifacts

import (
	"context"
	"errors"
	"maps"
	"slices"

	"muster/internal/artifact/lockfile"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/command"
	"muster/internal/host/module/download"
	"muster/internal/project/content"
	"muster/internal/run/action"
	"muster/internal/run/action/pymodule"
)

// ServeMore has muster also deliver what hosts otherwise always fetch for themselves, as a lock file needs:
// the files and images of a command or a workload, and a package or key that is given by its URL.
func ServeMore(s *action.Services) {
	c := &Cluster{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(s.Modules)), slices.Collect(maps.Keys(s.Actions)), pymodule.Described()) {
		plain := s.Choose(content.Action{Name: name})
		if plain.Traits.Delivery != module.ByMusterIfPinned {
			continue
		}
		served := plain
		if _, hasAction := s.Actions[name]; hasAction || s.Modules[name] != nil {
			served.Run = func(ctx context.Context, t *action.Task) (*value.Dict, error) {
				if line, ok := first[command.Line](t); ok {
					return c.serveCommand(ctx, t, line, plain)
				}
				return serveFiles(ctx, t, plain)
			}
		} else {
			served.Run, served.Wraps = c.serveModule, true
		}
		s.Actions[name] = served
	}
}

// keepNative overrides --modules=python for a task that only the native module can serve.
func keepNative(t *action.Task) {
	services := *t.Services
	services.ForcePython = false
	t.Services = &services
}

// LeftToHost reports whether the pins let the host make a download itself.
func LeftToHost(pins lockfile.Pins, named download.File) bool {
	file := FileOf(named)
	return named.Lenient && (file.Obstacle != "" || IsLinkLocal(file.URL) || pins.Lock != nil && !Holds(pins, file.Ref()))
}

func serveFiles(ctx context.Context, t *action.Task, plain action.Action) (*value.Dict, error) {
	traits := t.Traits()
	t.Supplied = map[string]module.Input{}
	for _, named := range traits.Artifacts(t.Args) {
		file, ok := named.(download.File)
		if !ok || !isRemote(file.URL) || !traits.Accepts(t.Args) || LeftToHost(t.Pins, file) {
			continue
		}
		if file.Lenient {
			keepNative(t)
		}
		err := supply(ctx, t, FileOf(file), false, t.Supplied)
		if _, asksLater := errors.AsType[unfetched](err); err != nil && (!asksLater || !file.Lenient) {
			return nil, err
		}
	}
	return plain.Run(ctx, t)
}

// serveModule goes ahead of a module that exists only in Python.
func (c *Cluster) serveModule(ctx context.Context, t *action.Task) (*value.Dict, error) {
	var s stage
	defer s.clear()
	amend, err := func(*value.Dict) {}, error(nil)
	if key, ok := first[download.File](t); ok {
		err = s.aptKey(ctx, t, key)
	} else if !t.Check {
		amend, err = c.moduleWorkload(ctx, t, &s)
	}
	if err != nil {
		return nil, err
	}
	result, err := t.RunOriginal(ctx)
	if err != nil || t.Async != nil {
		return result, err
	}
	amend(result)
	return s.restore(result), nil
}
