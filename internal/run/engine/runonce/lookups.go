package runonce

import (
	"slices"
	"strings"

	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/project/content"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/keyword"
	"muster/internal/run/engine/staging"
	"muster/internal/template/jinja"
)

// Lookups returns plugins whose lookups read their host's own variant of a file.
func Lookups(plugins jinja.Plugins, env *executor.Env) jinja.Plugins {
	return stagedLookups{plugins, env}
}

type stagedLookups struct {
	jinja.Plugins
	env *executor.Env
}

func (s stagedLookups) Lookup(name string) (jinja.Lookup, bool, error) {
	lookup, found, err := s.Plugins.Lookup(name)
	short := fqcn.Short(name)
	if !found || s.env.Ledger().IsEmpty() || !slices.Contains([]string{"file", "unvault", "template", "ini", "csvfile", "pipe", "lines", "fileglob"}, short) {
		return lookup, found, err
	}
	run := lookup.Run
	lookup.Run = func(c *jinja.Call, terms []value.Value, options *value.Dict) ([]value.Value, error) {
		h, concerned := s.reader(c.Evaluator.Scope())
		if !concerned {
			return run(c, terms, options)
		}
		if short == "fileglob" {
			found, err := run(c, terms, options)
			return slices.DeleteFunc(found, func(path value.Value) bool {
				return s.env.Ledger().IsOthers(h, s.env.Vars.PlaybookDir(), value.Text(path))
			}), err
		}
		own, err := s.ownTerms(c.Evaluator.Scope(), h, short, terms, options)
		if s.env.Check && executor.IsUnfetched(err) {
			own = terms
		} else if err != nil {
			return nil, err
		}
		return run(c, own, options)
	}
	return lookup, true, nil
}

// reader returns the host for which a lookup runs, and whether any file was made for others.
func (s stagedLookups) reader(scope value.Scope) (h staging.Host, concerned bool) {
	v, _, found := scope.Lookup(readerVariable)
	if !found {
		v, _, _ = scope.Lookup("inventory_hostname")
	}
	name, _ := value.AsString(v)
	if name == "" || !s.env.HasOthersFiles(s.env.Vars.Host(name)) {
		return h, false
	}
	return executor.StagingHost(s.env.Vars.Host(name)), true
}

func (s stagedLookups) ownTerms(scope value.Scope, h staging.Host, lookup string, terms []value.Value, options *value.Dict) ([]value.Value, error) {
	ledger, dir := s.env.Ledger(), s.env.Vars.PlaybookDir()
	searchPath, _, _ := scope.Lookup("ansible_search_path")
	folder, known := map[string]string{"file": "files", "unvault": "files", "template": "templates"}[lookup]
	if !known {
		return terms, ledger.CheckLine(h, dir, strings.Join(append(keyword.Texts(value.NewList(terms...)), options.Text("file")), " "))
	}
	terms = slices.Clone(terms)
	for i, term := range terms {
		if found, err := content.FindFile(append(keyword.Texts(searchPath), dir), folder, value.Text(term)); err == nil {
			own, err := ledger.Source(h, dir, found)
			if err != nil {
				return nil, err
			}
			if own != found {
				terms[i] = value.String(own)
			}
		}
	}
	return terms, nil
}
