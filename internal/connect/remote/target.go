// Package remote gives the engine its hosts: it resolves connection settings, keeps one connection for each,
// and runs modules and commands there as the login user or as another.
package remote

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/nss"
	"muster/internal/base/value"
	"muster/internal/connect/transport"
	"muster/internal/host/agent/launch"
	"muster/internal/project/config"
	"muster/internal/py/shellwords"
)

// Become says how to turn into another user. The zero value stays the login user.
type Become = launch.Become

// Target is where a task runs, and as whom. It is comparable, and holds passwords.
type Target struct {
	transport.Settings
	Become Become
	// Terminal is ssh's use_tty.
	Terminal bool
}

// LocalTarget is the controller itself, as the user who runs muster.
func LocalTarget() Target {
	return Target{Settings: transport.Settings{Connection: transport.Local, Shell: "/bin/sh"}}
}

// IsLocal reports whether the target is the controller.
func (t Target) IsLocal() bool { return t.Connection == transport.Local }

// Becomes reports whether the target is a user other than the one who logs in.
func (t Target) Becomes() bool { return t.Become.Method != "" }

// Keywords are a task's keywords laid over the command line. "" and 0 are unset.
// Become is final but for variables: Defaults.Become is not consulted.
type Keywords struct {
	Connection, RemoteUser                           string
	BecomeUser, BecomeMethod, BecomeFlags, BecomeExe string
	Port                                             int
	Become                                           bool
}

// Defaults are the settings, changed by the command line and the password prompts.
type Defaults struct {
	config.Connections
	// Password is the connection's.
	Password string
	// Replaced reports whether a file of the user's takes the place of the "connection" or "become" plugin
	// of this name. It may be nil.
	Replaced func(kind, name string) bool
}

// Resolve lays a host's ansible_* variables over the keywords, and those over the defaults.
// get returns a finished variable of the host called name. Settings that only Python can serve give a *PluginError.
func Resolve(name string, get func(variable string) (value.Value, bool, error), k Keywords, d *Defaults) (Target, error) {
	r := resolver{variables: variables{get: get}, keywords: k, defaults: d}
	target := Target{Settings: r.settings(name)}
	target.Terminal = target.Connection == transport.SSH && r.flag(d.UseTTY, "ansible_ssh_use_tty")
	if r.flag(k.Become, "ansible_become") {
		target.Become = r.become(target.Settings)
	}
	if r.err != nil {
		return Target{}, r.err
	}
	if r.plugin != nil {
		r.plugin.Target = target
		return Target{}, diag.At(r.pluginPos, r.plugin)
	}
	return target, nil
}

// Native returns muster's name for a "connection" or "become" plugin. For one that only Python has,
// it returns the name as given, with a *PluginError.
func (d *Defaults) Native(kind, name string) (string, error) {
	if d.Replaced != nil && d.Replaced(kind, name) {
		return name, &PluginError{Kind: kind, Name: name}
	}
	if kind == "connection" {
		native, err := transport.Kind(name)
		if !errors.Is(err, transport.ErrNoKind) {
			return native, err
		}
		return name, &PluginError{Kind: kind, Name: name}
	}
	switch short := fqcn.Short(name); short {
	case "sudo", "su", "doas":
		return short, nil
	case "community.general.doas":
		return "doas", nil
	}
	return name, &PluginError{Kind: kind, Name: name}
}

type resolver struct {
	variables
	keywords Keywords
	defaults *Defaults
	// plugin is the first plugin named that muster has no version of.
	plugin    *PluginError
	pluginPos diag.Pos
}

// choose resolves the name of a connection or become plugin.
func (r *resolver) choose(kind, name string) string {
	name, err := r.defaults.Native(kind, name)
	if plugin, ok := errors.AsType[*PluginError](err); !ok {
		r.check(err)
	} else if r.plugin == nil {
		r.plugin, r.pluginPos = plugin, r.pos
	}
	return name
}

func (r *resolver) settings(name string) transport.Settings {
	d := r.defaults
	kind := r.choose("connection", r.text(cmp.Or(r.keywords.Connection, d.Transport, transport.SSH), "ansible_connection"))
	if shell := r.text("", "ansible_shell_type"); r.plugin == nil && (shell == "powershell" || shell == "cmd") {
		r.check(fmt.Errorf("the shell type '%s' is not supported: muster does not manage Windows hosts", shell))
	}
	s := transport.Settings{Connection: kind, Shell: r.text(cmp.Or(d.Executable, "/bin/sh"), "ansible_shell_executable")}
	if kind == transport.Local {
		return s
	}
	s.Host = r.text(name, "ansible_host")
	s.User = r.text(cmp.Or(r.keywords.RemoteUser, d.RemoteUser), "ansible_user")
	switch {
	case r.plugin != nil:
		s.Port, s.PrivateKeyFile, s.Password = cmp.Or(r.keywords.Port, d.RemotePort), d.PrivateKeyFile, d.Password
	case kind == transport.SSH:
		r.ssh(&s)
	case kind == transport.Chroot:
		s.User, s.Program = "", r.text(kind, "ansible_chroot_exe")
	default:
		r.container(&s)
	}
	return s
}

func (r *resolver) ssh(s *transport.Settings) {
	d := r.defaults
	s.Host = r.text(s.Host, "ansible_ssh_host")
	s.User = r.text(s.User, "ansible_ssh_user")
	s.Port = r.number(cmp.Or(r.keywords.Port, d.RemotePort), "ansible_port", "ansible_ssh_port")
	s.Program = r.text(cmp.Or(d.SSHExecutable, "ssh"), "ansible_ssh_executable")
	s.SSHArgs = r.text(d.SSHArgs, "ansible_ssh_args")
	s.CommonArgs = r.text(d.SSHCommonArgs, "ansible_ssh_common_args")
	s.ExtraArgs = r.text(d.SSHExtraArgs, "ansible_ssh_extra_args")
	s.PrivateKeyFile = r.text(d.PrivateKeyFile, "ansible_private_key_file", "ansible_ssh_private_key_file")
	s.PKCS11 = r.text("", "ansible_ssh_pkcs11_provider")
	s.Password = r.text(d.Password, "ansible_password", "ansible_ssh_pass", "ansible_ssh_password")
	if s.Password != "" {
		s.PasswordPrompt = r.text("", "ansible_sshpass_prompt")
	}
	s.SkipHostKeyCheck = !r.flag(d.HostKeyChecking, "ansible_host_key_checking", "ansible_ssh_host_key_checking")
	s.Timeout = time.Duration(r.number(d.Timeout, "ansible_timeout", "ansible_ssh_timeout")) * time.Second
	s.Retries = r.number(d.SSHRetries, "ansible_ssh_retries")
	if r.text("", "ansible_private_key", "ansible_ssh_private_key") != "" {
		r.check(errors.New("a key in ansible_private_key is not supported: use ansible_private_key_file or an ssh-agent"))
	}
}

func (r *resolver) container(s *transport.Settings) {
	prefix := "ansible_" + s.Connection + "_"
	s.Host = r.text(s.Host, prefix+"host")
	s.User = r.text(s.User, prefix+"user")
	s.Program = r.text(s.Connection, prefix+"executable")
	s.ExtraArgs = r.text("", prefix+"extra_args")
	var options []string
	if environment, ok := r.find(prefix + "extra_env").(*value.Dict); ok {
		for name, v := range environment.Fields() {
			options = append(options, "--env", name+"="+value.Text(v))
		}
	}
	if dir := r.text("", prefix+"working_dir", prefix+"working_directory"); dir != "" && s.Connection == transport.Buildah {
		options = append(options, "--workingdir", dir)
	} else if dir != "" {
		options = append(options, "--workdir", dir)
	}
	if s.Connection == transport.Docker && r.flag(false, prefix+"privileged") {
		options = append(options, "--privileged")
	}
	s.ExecArgs = shellwords.Join(options)
}

// become returns the zero value when the login user is the wanted one already.
func (r *resolver) become(s transport.Settings) Become {
	k, d := r.keywords, r.defaults
	method := r.choose("become", r.text(cmp.Or(k.BecomeMethod, d.BecomeMethod, "sudo"), "ansible_become_method"))
	prefix := "ansible_" + method + "_"
	b := Become{
		Method:   method,
		User:     r.text(cmp.Or(k.BecomeUser, d.BecomeUser, "root"), "ansible_become_user", prefix+"user"),
		Exe:      r.text(cmp.Or(k.BecomeExe, d.BecomeExe), "ansible_become_exe", prefix+"exe"),
		Flags:    r.text(cmp.Or(k.BecomeFlags, d.BecomeFlags), "ansible_become_flags", prefix+"flags"),
		Password: r.text(d.BecomePassword, "ansible_become_password", "ansible_become_pass", prefix+"pass"),
		Shell:    s.Shell,
		Timeout:  cmp.Or(s.Timeout, time.Duration(cmp.Or(d.Timeout, 10))*time.Second) + 2*time.Second,
	}
	if method == "sudo" {
		b.Dir = r.text("", "ansible_sudo_chdir")
	}
	if r.plugin == nil && b.User == loginUser(s) && !d.BecomeAllowSameUser {
		return Become{}
	}
	return b
}

func loginUser(s transport.Settings) string {
	if s.Connection != transport.Local && s.Connection != transport.Chroot {
		return s.User
	}
	return processUser()
}

// processUser is asked for each local task that becomes another user, and may take a getent.
var processUser = sync.OnceValue(func() string { return nss.UserByID(os.Getuid()).Text(nss.Name) })
