package settings

import (
	"context"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/project/config"
	"muster/internal/session"
)

// List returns what each setting is for, and how it is set.
func List(ctx context.Context, s *session.Session, q Question) (string, error) {
	entries, covered, err := q.entries(s)
	if err != nil {
		return "", err
	}
	if !covered {
		return askPython(ctx, s, q.subject(), slices.Concat([]string{"list", "--format", q.Format, "--type", q.Type, "--"}, q.Plugins))
	}
	byPlugin := func(kind string) *value.Dict {
		plugins := value.NewDict()
		for _, g := range groups(entries, kind) {
			plugins.Set(g.name, g.definitions())
		}
		return plugins
	}
	data := value.NewDict()
	if q.hasBase() {
		data = groups(entries, "")[0].definitions().Set("GALAXY_SERVERS", byPlugin(config.GalaxyServerType))
	}
	if q.Type == All {
		types := value.NewDict()
		for _, kind := range pluginTypes() {
			types.Set(strings.ToUpper(kind), byPlugin(kind))
		}
		data.Set("PLUGINS", types)
	} else if q.Type != Base {
		data.Set("PLUGINS", value.NewDict().Set(q.Type, byPlugin(q.Type)))
	}
	return encode(data, q.Format)
}

func (g group) definitions() *value.Dict {
	all := value.NewDict()
	for _, e := range g.entries {
		variables, keys := value.NewList(), value.NewList()
		for _, name := range e.Variables {
			variables.Append(value.NewDict().Set("name", value.String(name)))
		}
		for _, key := range e.Keys {
			at := strings.LastIndex(key, ".")
			keys.Append(value.NewDict().Set("section", value.String(key[:at])).Set("key", value.String(key[at+1:])))
		}
		definition := value.NewDict().Set("description", value.String(e.Description)).Set("type", value.String(e.Kind)).
			Set("default", e.Default).Set("env", variables).Set("ini", keys)
		if e.Choices != nil {
			definition.Set("choices", value.Strings(e.Choices))
		}
		all.Set(e.Name, definition)
	}
	return all
}
