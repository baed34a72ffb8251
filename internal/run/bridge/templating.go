package bridge

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"muster/internal/base/compat"
	"muster/internal/base/diskcache"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/project/content"
	"muster/internal/template/jinja"
)

// Filter finds a Python filter.
func (b *Bridge) Filter(name string) (jinja.Filter, bool, error) {
	if found, err := b.exists(content.Filters, name); !found {
		return nil, false, err
	}
	return func(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
		return b.apply(c, content.Filters, name, in, args)
	}, true, nil
}

// Test finds a Python test.
func (b *Bridge) Test(name string) (jinja.Test, bool, error) {
	if found, err := b.exists(content.Tests, name); !found {
		return nil, false, err
	}
	return func(c *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
		result, err := b.apply(c, content.Tests, name, in, args)
		return err == nil && value.Truthy(result), err
	}, true, nil
}

// Lookup finds a Python lookup.
func (b *Bridge) Lookup(name string) (jinja.Lookup, bool, error) {
	plugin, found, err := b.options.Content.ResolvePlugin(content.Lookups, name)
	if !found {
		return jinja.Lookup{}, false, err
	}
	if err := b.needCore("the lookup plugin '" + name + "'"); err != nil {
		return jinja.Lookup{}, false, err
	}
	return jinja.Lookup{Lazy: true, Run: func(c *jinja.Call, terms []value.Value, options *value.Dict) ([]value.Value, error) {
		l := b.newLoan(c.Evaluator)
		given, err := l.lendAt(value.NewList(value.NewList(terms...), options.Copy()), 0)
		if err != nil {
			return nil, err
		}
		result, err := l.evaluate(b.lookups, "lookup", message{"name": plugin.Name, "terms": given.(*value.List).At(0), "options": given.(*value.List).At(1)})
		for _, secret := range l.secrets {
			c.Evaluator.Announce(secret)
		}
		if list, ok := result.(*value.List); ok || err != nil {
			return list.Items(), err
		}
		return nil, &jinja.NotAList{Result: result}
	}}, true, nil
}

func (b *Bridge) apply(c *jinja.Call, kind content.Kind, name string, in value.Value, args jinja.Args) (value.Value, error) {
	l, given, named := b.newLoan(c.Evaluator), value.NewList(), value.NewDict()
	for _, arg := range append([]value.Value{in}, args.Pos...) {
		given.Append(l.lend(arg))
	}
	for key, arg := range args.Named.All() {
		named.SetKey(key, l.lend(arg))
	}
	return l.evaluate(b.computations, "apply", message{"kind": string(kind), "name": name, "args": given, "named": named})
}

func (b *Bridge) newLoan(ev *jinja.Evaluator) *loan {
	l := &loan{call: b.newCall(ev.Scope()), ev: ev, eager: !b.tracksTrust(), parts: map[value.Int]unread{}}
	l.loan, l.reach = l, l.answer
	return l
}

// evaluate makes a call for a template. The result has the marks of everything that the plugin was sent.
func (l *loan) evaluate(slots limit, method string, params message) (result value.Value, err error) {
	if l.pending == nil {
		result, err = l.run(l.ev.Context(), slots, method, params)
	}
	if err = cmp.Or(l.pending, err); err != nil {
		return nil, err
	}
	result = value.MapStrings(result, func(s value.Str) value.Str {
		if l.eager {
			s.Marks &^= value.Trusted
		}
		return s.Marked(l.sent)
	})
	if l.returned {
		return l.ResolveLazily(result), nil
	}
	return result, nil
}

// tracksTrust reports whether the installed core can tell the user's text from a plugin's.
func (b *Bridge) tracksTrust() bool {
	core := b.options.Content.Core()
	return !compat.ForCore(core.Major, core.Minor).PluginsIgnoreTrust
}

// exists asks Python, since a filter's name is not that of its file, unless nothing installed could hold the name.
func (b *Bridge) exists(kind content.Kind, name string) (bool, error) {
	finder := b.options.Content
	_, _, full := fqcn.Split(name)
	_, installed, err := finder.ResolvePlugin(kind, name)
	if err != nil {
		return false, err
	}
	if finder.Core() == nil {
		if installed || !full && mentions(finder.LocalFiles(kind), name) {
			return false, b.needCore(fmt.Sprintf("the %s plugin '%s'", kind, name))
		}
		return false, nil
	}
	if !installed && len(finder.LocalFiles(kind)) == 0 {
		return false, nil
	}
	found, err := b.newCall(nil).run(context.Background(), b.chores, "exists", map[string]string{"kind": string(kind), "name": name})
	if err != nil {
		return false, fmt.Errorf("the %s plugin '%s' failed to load: %w", kind, name, err)
	}
	return value.Truthy(found), nil
}

// Shadows reports whether the user's own filter or test plugins define a short name.
func (b *Bridge) Shadows(kind content.Kind, name string) (bool, error) {
	files := b.options.Content.LocalFiles(kind)
	if b.options.Content.Core() == nil || !mentions(files, name) {
		return false, nil
	}
	key := []string{string(kind), b.options.Content.Core().Version}
	for _, file := range files {
		key = append(key, diskcache.Stamp(file))
	}
	names, err := b.localNames.get(strings.Join(key, "\n"), func() (names []string, _ error) {
		entry := diskcache.At(b.cacheDir, "plugin-names-v1", key...)
		if entry.Load(&names) {
			return names, nil
		}
		result, err := b.newCall(nil).run(context.Background(), b.chores, "local_names", map[string]any{"kind": string(kind), "files": files})
		if err != nil {
			return nil, fmt.Errorf("the %s plugins failed to load: %w", kind, err)
		}
		names = texts(result)
		entry.Store(names)
		return names, nil
	})
	return slices.Contains(names, name), err
}

// mentions reports whether any of the files has name in it, as one that defines it must.
func mentions(files []string, name string) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		source, _ := os.ReadFile(file)
		return bytes.Contains(source, []byte(name))
	})
}

func texts(v value.Value) (texts []string) {
	list, _ := v.(*value.List)
	for _, item := range list.Items() {
		texts = append(texts, value.Text(item))
	}
	return texts
}
