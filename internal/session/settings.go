package session

import (
	"cmp"
	"fmt"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/process"
	"muster/internal/project/config"
	"muster/internal/project/content"
)

// Settings reads ansible.cfg and the environment. It is enough for a command that reads no project.
func Settings(env process.Environment, warn diag.Warner) (*config.Config, error) {
	dir, err := env.Abs("")
	if err != nil {
		return nil, fmt.Errorf("cannot find the working directory: %w", err)
	}
	settings, err := config.Load(env.Lookup, dir, warn)
	if err != nil {
		return nil, OptionsError{err}
	}
	settings.Process = env
	return settings, nil
}

func chooseProfile(name string, c *config.Config, core *content.Core) (profile *compat.Profile, err error) {
	profile = compat.Current()
	if core != nil {
		profile = compat.ForCore(core.Major, core.Minor)
	}
	if name = cmp.Or(name, c.Compat); name != "" {
		if profile, err = compat.Named(name); err != nil {
			return nil, err
		}
	}
	if core != nil {
		profile.Version = core.Version
	}
	profile.Version = cmp.Or(c.AnsibleVersion, profile.Version)
	return profile, nil
}

// override lays the options over the settings.
func (o Options) override(c *config.Config) {
	o.Connection.override(c)
	if o.Forks != 0 {
		c.ForksSet, c.AllForks = o.Forks != AllForks, o.Forks == AllForks
	}
	c.Forks = max(1, cmp.Or(max(o.Forks, 0), c.Forks))
	c.RunOnce, c.Modules, c.FetchVia = cmp.Or(o.RunOnce, c.RunOnce), cmp.Or(o.Modules, c.Modules), cmp.Or(o.FetchVia, c.FetchVia)
	c.ForceHandlers = c.ForceHandlers || o.ForceHandlers
	c.RunTags, c.SkipTags = append(c.RunTags, SplitAll(o.Tags, ",")...), append(c.SkipTags, SplitAll(o.SkipTags, ",")...)
	var library []string
	for _, dir := range SplitAll(o.ModulePath, ":") {
		library = append(library, c.Absolute(dir))
	}
	c.Library = append(library, c.Library...)
}

func (o Connection) override(c *config.Config) {
	c.Transport, c.RemoteUser = cmp.Or(o.Transport, c.Transport), cmp.Or(o.User, c.RemoteUser)
	c.Connections.Timeout = cmp.Or(o.Timeout, c.Connections.Timeout)
	c.SSHCommonArgs, c.SSHExtraArgs = cmp.Or(o.SSHCommonArgs, c.SSHCommonArgs), cmp.Or(o.SSHExtraArgs, c.SSHExtraArgs)
	c.Become, c.BecomeMethod, c.BecomeUser = c.Become || o.Become, cmp.Or(o.BecomeMethod, c.BecomeMethod), cmp.Or(o.BecomeUser, c.BecomeUser)
	if o.PrivateKey != "" {
		c.PrivateKeyFile = c.Absolute(o.PrivateKey)
	}
}
