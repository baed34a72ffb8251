package settings

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/value"
	"muster/internal/project/config"
	"muster/internal/session"
)

// Dump returns the value and the origin of each setting.
func Dump(ctx context.Context, s *session.Session, q Question) (string, error) {
	entries, covered, err := q.entries(s)
	if err == nil && !covered {
		entries, err = q.entriesFromPython(ctx, s)
	}
	if err != nil {
		return "", err
	}
	entries = slices.DeleteFunc(entries, func(e config.Entry) bool {
		return q.OnlyChanged && (e.Origin == config.DefaultOrigin || e.Origin == requiredOrigin)
	})
	for i := 0; i < len(entries) && !q.ShowSecrets; i++ {
		entries[i].Value = masked(entries[i])
	}
	if q.Format == "display" {
		return q.display(entries), nil
	}
	return encode(q.data(entries), q.Format)
}

func masked(e config.Entry) value.Value {
	return value.MapStrings(e.Value, func(text value.Str) value.Str {
		if text.S != "" && e.Origin != config.DefaultOrigin && isSecret(e.Name, text.S) {
			return value.String(credential.Mask)
		}
		return value.String(maskText(text.S))
	})
}

func (q Question) hasBase() bool { return q.Type == Base || q.Type == All }

func (q Question) display(entries []config.Entry) string {
	var out strings.Builder
	write := func(groups []group, colon, rule string) {
		for _, g := range groups {
			if g.name != "" {
				fmt.Fprintf(&out, "\n%s%s\n%s\n", g.name, colon, strings.Repeat(rule, len(g.name)))
			}
			for _, e := range g.entries {
				// Tools read a line for each setting, so a value's further lines must not pass for others.
				fmt.Fprintf(&out, "%s(%s) = %s\n", e.Name, e.Origin, strings.ReplaceAll(value.Text(e.Value), "\n", "\n    "))
			}
		}
	}
	if q.hasBase() {
		write(groups(entries, ""), "", "")
		out.WriteString("\nGALAXY_SERVERS:\n\n")
		write(groups(entries, config.GalaxyServerType), "", "=")
	}
	for _, kind := range pluginTypes() {
		plugins := groups(entries, kind)
		if q.Type == All && len(plugins) > 0 {
			fmt.Fprintf(&out, "\n%s:\n%s\n", strings.ToUpper(kind), strings.Repeat("=", len(kind)))
		}
		write(plugins, ":", "_")
	}
	return out.String()
}

func (q Question) data(entries []config.Entry) value.Value {
	plugins := func(kind string) *value.List {
		list := value.NewList()
		for _, g := range groups(entries, kind) {
			list.Append(value.NewDict().Set(g.name, g.values()))
		}
		return list
	}
	if !q.hasBase() {
		return plugins(q.Type)
	}
	data, servers := groups(entries, "")[0].values(), value.NewDict()
	for _, g := range groups(entries, config.GalaxyServerType) {
		servers.Set(g.name, g.values())
	}
	data.Append(value.NewDict().Set("GALAXY_SERVERS", servers))
	if q.Type == All {
		for _, kind := range pluginTypes() {
			data.Append(value.NewDict().Set(strings.ToUpper(kind)+"_PLUGINS", plugins(kind)))
		}
	}
	return data
}

func (g group) values() *value.List {
	list := value.NewList()
	for _, e := range g.entries {
		list.Append(value.NewDict().Set("name", value.String(e.Name)).Set("origin", value.String(e.Origin)).Set("value", e.Value))
	}
	return list
}
