package reference

import (
	"slices"
	"strconv"

	"muster/internal/session"
)

// commandLine turns the options that Ansible shares back into its flags. Passwords go another way.
func commandLine(o session.Options, playbooks []string) []string {
	args := []string{"--check", "--diff"}
	given := func(flag string, values ...string) {
		for _, text := range values {
			if text != "" {
				args = append(args, "--"+flag+"="+text)
			}
		}
	}
	number := func(flag string, n int) {
		if n > 0 {
			given(flag, strconv.Itoa(n))
		}
	}
	on := func(flag string, set bool) {
		if set {
			args = append(args, "--"+flag)
		}
	}
	given("inventory", o.Inventory...)
	given("limit", o.Limit)
	given("extra-vars", o.ExtraVars...)
	given("module-path", o.ModulePath...)
	given("tags", o.Tags...)
	given("skip-tags", o.SkipTags...)
	given("start-at-task", o.StartAt)
	number("forks", o.Forks)
	on("force-handlers", o.ForceHandlers)
	on("flush-cache", o.FlushCache)

	c := o.Connection
	given("connection", c.Transport)
	given("user", c.User)
	given("private-key", c.PrivateKey)
	given("ssh-common-args", c.SSHCommonArgs)
	given("ssh-extra-args", c.SSHExtraArgs)
	number("timeout", c.Timeout)
	on("become", c.Become)
	given("become-method", c.BecomeMethod)
	given("become-user", c.BecomeUser)
	return slices.Concat(args, slices.Repeat([]string{"-v"}, o.Verbosity), []string{"--"}, playbooks)
}
