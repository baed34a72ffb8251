package inventory

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/py/yaml"
)

func (r *reader) readScript() error {
	if _, err := exec.LookPath(r.source); err != nil {
		return errDeclined
	}
	if r.SkipScripts {
		// A file of hosts may be executable too, on a file system without modes.
		if src, err := r.Loader.Text(r.source); err == nil && !strings.HasPrefix(src.Text, "#!") {
			return errDeclined
		}
		return nil
	}
	r.Loader.Inputs.Examine(r.source, r.source)
	listing, err := r.runScript("--list")
	if err != nil {
		return err
	}
	return r.importListing(listing, func(host string) (*value.Dict, error) { return r.runScript("--host", host) })
}

func (r *reader) runScript(args ...string) (*value.Dict, error) {
	var stderr bytes.Buffer
	command := r.Config.Process.Command(r.ctx, r.source, args...)
	command.Stderr, command.WaitDelay = &stderr, time.Second
	stdout, err := command.Output()
	complaint := strings.TrimSpace(stderr.String())
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "the inventory script failed: %w", err).WithHelp("%s", complaint)
	}
	if complaint != "" && r.Config.InventoryScriptStderr {
		r.Warn.Warnf(diag.Pos{}, "%s: %s", r.source, complaint)
	}
	if args[0] == "--host" && len(bytes.TrimSpace(stdout)) == 0 {
		return nil, nil
	}
	data, err := yaml.LoadJSON(&diag.Source{Path: "<output of " + r.source + ">", Text: string(stdout)}, yaml.Options{Trusted: true})
	if err != nil {
		return nil, err
	}
	return as[*value.Dict](data, "the script's output")
}

// as checks the type of part of a listing or of a plugin's settings. An absent part is the zero T.
func as[T value.Value](v value.Value, what string) (T, error) {
	typed, ok := v.(T)
	if !ok && !value.IsNone(v) {
		want := "dictionary"
		if _, isList := any(typed).(*value.List); isList {
			want = "list"
		}
		return typed, diag.Errorf(value.PosOf(v), "%s must be a %s, not a %s", what, want, v.TypeName())
	}
	return typed, nil
}

func field[T value.Value](dict *value.Dict, key string) (T, error) {
	v, _ := dict.Get(key)
	return as[T](v, "'"+key+"'")
}

// importListing adds the output of `--list`. When that has no `_meta.hostvars`, ask is called for each host.
func (r *reader) importListing(listing *value.Dict, ask func(host string) (*value.Dict, error)) error {
	meta, err := field[*value.Dict](listing, "_meta")
	if err != nil {
		return err
	}
	hostvars, err := field[*value.Dict](meta, "hostvars")
	if err != nil {
		return err
	}
	if hostvars != nil || ask == nil {
		ask = func(host string) (*value.Dict, error) { return field[*value.Dict](hostvars, host) }
	}
	var hosts []*Host
	for name, body := range listing.All() {
		if value.Text(name) != "_meta" {
			members, err := r.importGroup(name, body)
			if err != nil {
				return fmt.Errorf("group %s: %w", value.Text(name), err)
			}
			hosts = append(hosts, members...)
		}
	}
	for _, host := range distinct(hosts) {
		vars, err := ask(host.Name)
		if err != nil {
			return err
		}
		r.setVars(host.Vars, vars)
	}
	return nil
}

func (r *reader) importGroup(name, body value.Value) (hosts []*Host, err error) {
	group, err := r.namedGroup(name)
	if err != nil {
		return nil, err
	}
	sections, isDict := body.(*value.Dict)
	if !isDict {
		sections = value.NewDict().Set("hosts", body)
	} else if !sections.Has("hosts") && !sections.Has("vars") && !sections.Has("children") {
		// The oldest form: one host, with its variables.
		sections = value.NewDict().Set("hosts", value.NewList(name)).Set("vars", body)
	}
	names, err := field[*value.List](sections, "hosts")
	if err != nil {
		return nil, err
	}
	for _, name := range names.Items() {
		text, _ := value.AsString(name)
		if text == "" {
			return nil, fmt.Errorf("Invalid host name %s: it must be a string, and not empty", value.Repr(name))
		}
		hosts = append(hosts, r.ensureHost(text, 0))
		group.addHost(r.hosts[text])
	}
	vars, err := field[*value.Dict](sections, "vars")
	if err != nil {
		return nil, err
	}
	if err := r.setGroupVars(group, vars); err != nil {
		return nil, err
	}
	if children := sections.Dict("children"); children != nil {
		return hosts, r.addNamedChildren(group, value.NewList(children.Keys()...))
	}
	children, err := field[*value.List](sections, "children")
	if err != nil {
		return nil, err
	}
	return hosts, r.addNamedChildren(group, children)
}
