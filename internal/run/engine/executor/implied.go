package executor

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/project/playbook"
)

// impliedVars defines the connection variables that the inventory leaves out, from the settings in force,
// so that `ansible_user` has a value when the user came from -u or remote_user.
type impliedVars struct{ it *Item }

func (s *impliedVars) Names() []string { return s.it.Own.Names() }

func (s *impliedVars) Lookup(name string) (value.Value, value.Marks, bool) {
	v, marks, found := s.it.Own.Lookup(name)
	if found || !strings.HasPrefix(name, "ansible_") {
		return v, marks, found
	}
	if name == "ansible_delegated_vars" {
		v = s.delegatedVars()
	} else if IsImplied(name) {
		v = s.fromTarget(name)
	}
	return v, 0, v != nil
}

// IsImplied reports whether a variable that nothing sets takes its value from the connection.
func IsImplied(name string) bool { return slices.Contains(impliedNames[:], name) }

var impliedNames = [...]string{
	"ansible_host", "ansible_ssh_host", "ansible_user", "ansible_ssh_user", "ansible_port", "ansible_ssh_port",
	"ansible_connection", "ansible_ssh_private_key_file", "ansible_private_key_file", "ansible_timeout", "ansible_ssh_timeout",
	"ansible_shell_executable",
}

func (s *impliedVars) delegatedVars() value.Value {
	o := &s.it.Outcome
	if o.Delegate == nil {
		return nil
	}
	scope, err := s.it.scopeOf(o.Delegate)
	if err != nil {
		return &value.Undefined{Err: err, Broken: true}
	}
	return value.NewDict().Set(o.delegateName, value.DictOver(rawVariables{scope}))
}

// rawVariables shows a scope as a dict, whose templates are rendered where they are read.
type rawVariables struct{ scope value.Scope }

func (r rawVariables) Keys() []string { return r.scope.Names() }

func (r rawVariables) Lookup(name string) (value.Value, bool) {
	v, _, ok := r.scope.Lookup(name)
	return v, ok
}

func (s *impliedVars) fromTarget(name string) value.Value {
	it := s.it
	acting := cmp.Or(it.Outcome.Delegate, it.Host)
	target, err := it.targetOf(acting)
	if plugin, foreign := errors.AsType[*remote.PluginError](err); foreign {
		target = plugin.Target
	} else if err != nil {
		return nil
	}
	// A local connection has no use for these, but a playbook may.
	if target.IsLocal() {
		k := it.keywordsWithoutImplied()
		target.Host = cmp.Or(it.Outcome.delegateVia, acting.Name)
		target.User, target.Port = cmp.Or(k.Text(playbook.RemoteUser), it.Env.Config.RemoteUser), k.Number(playbook.Port, it.Env.Config.RemotePort)
	}
	var v value.Value
	switch strings.TrimPrefix(strings.TrimPrefix(name, "ansible_"), "ssh_") {
	case "host":
		v = value.String(target.Host).Marked(value.Identity)
	case "user":
		v = value.String(target.User)
	case "port":
		v = value.Int(target.Port)
	case "connection":
		v = value.String(target.Connection)
	case "private_key_file":
		v = value.String(target.PrivateKeyFile)
	case "timeout":
		v = value.Int(s.it.Env.Config.Timeout)
	case "shell_executable":
		v = value.String(s.it.Env.Config.Executable)
	}
	if !value.Truthy(v) {
		return nil
	}
	return v
}
