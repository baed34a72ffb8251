package executor

import (
	"cmp"
	"strings"

	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/engine/keyword"
)

// connectionSetting is a variable that has a value even when nothing sets it, so that `ansible_user` follows -u or remote_user.
type connectionSetting struct {
	name, alias, kind string
	// outlasts says that the name, but not its alias, is still defined once the action runs, as in a template file.
	outlasts bool
}

var connectionSettings = [...]connectionSetting{
	{"ansible_connection", "", "str", true},
	{"ansible_host", "ansible_ssh_host", "str", true},
	{"ansible_user", "ansible_ssh_user", "str", true},
	{"ansible_port", "ansible_ssh_port", "int", true},
	{"ansible_password", "ansible_ssh_pass", "str", false},
	{"ansible_pipelining", "ansible_ssh_pipelining", "bool", true},
	{"ansible_timeout", "ansible_ssh_timeout", "int", true},
	{"ansible_private_key_file", "ansible_ssh_private_key_file", "str", true},
	{"ansible_shell_executable", "", "str", true},
	{"ansible_shell_type", "", "str", true},
	{"ansible_module_compression", "", "str", true},
	{"ansible_network_os", "", "str", false},
	{"ansible_connection_user", "", "str", false},
}

func settingNamed(name string) *connectionSetting {
	for i := range connectionSettings {
		if s := &connectionSettings[i]; name == s.name || name == s.alias && name != "" {
			return s
		}
	}
	return nil
}

// IsImplied reports whether a variable that nothing sets takes its value from the connection.
func IsImplied(name string) bool { return settingNamed(name) != nil }

// implied returns the value of a connection variable that the task's host lacks, or nil.
func (it *Item) implied(name string) value.Value {
	s := settingNamed(name)
	if s == nil || it.attempted && (!s.outlasts || name == s.alias) || !it.knowsDelegate() {
		return nil
	}
	v := it.inForce(s)
	if text, ok := v.(value.Str); ok && s.name == "ansible_host" {
		return text.Marked(value.Identity)
	}
	return v
}

// inForce returns a setting of the host that acts: from its variables under either name, or else the default.
func (it *Item) inForce(s *connectionSetting) value.Value {
	names := []string{s.alias, s.name}
	if it.attempted && s.name == "ansible_pipelining" && !it.usesSSH() {
		names = names[1:]
	}
	for _, name := range names {
		if name == "" {
			continue
		}
		v, found, err := it.ActingVariable(name)
		if _, unknown := v.(value.Unknown); unknown {
			return v
		}
		if !found || value.IsOmit(v) {
			continue
		}
		if err != nil || value.IsNone(v) {
			return nil
		}
		if converted, err := keyword.Coerce(s.kind, v); err == nil {
			return converted
		}
		return v
	}
	v := it.settingDefault(s.name)
	if _, isFlag := v.(value.Bool); !isFlag && !value.Truthy(v) {
		return nil
	}
	return v
}

func (it *Item) connectionName() string {
	name, _ := value.AsString(it.inForce(settingNamed("ansible_connection")))
	return name
}

func (it *Item) usesSSH() bool { return fqcn.Short(it.connectionName()) == "ssh" }

func (it *Item) settingDefault(name string) value.Value {
	config, k := it.Env.Config, it.keywordsWithoutImplied()
	switch strings.TrimPrefix(name, "ansible_") {
	case "connection":
		return value.String(cmp.Or(k.Text(playbook.Connection), config.Transport, "ssh"))
	case "host":
		return value.String(cmp.Or(it.Outcome.delegateName, it.Host.Name))
	case "user":
		return value.String(cmp.Or(k.Text(playbook.RemoteUser), config.RemoteUser))
	case "port":
		// Only the ssh plugin reads the keyword.
		if it.attempted && it.usesSSH() {
			return value.Int(k.Number(playbook.Port, config.RemotePort))
		}
		return value.Int(config.RemotePort)
	case "password":
		return value.String(it.Env.Connections.Password).Marked(value.Withheld)
	case "pipelining":
		return value.Bool(config.Pipelining || config.SSHPipelining && it.attempted && it.usesSSH())
	case "timeout":
		return value.Int(config.Timeout)
	case "private_key_file":
		return value.String(config.PrivateKeyFile)
	case "shell_executable":
		return value.String(config.Executable)
	case "module_compression":
		return value.String(config.ModuleCompression)
	case "shell_type":
		if it.attempted {
			return value.String("sh")
		}
	case "connection_user":
		if it.connectionName() == "local" {
			return it.inForce(settingNamed("ansible_user"))
		}
	}
	return nil
}
