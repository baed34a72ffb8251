// Package accounts holds the user, group and getent modules. They ask the name service, and make changes
// with the shadow tools.
package accounts

import (
	"context"
	"slices"
	"strconv"

	"muster/internal/base/nss"
	"muster/internal/host/module"
)

// lookUp reads the database anew, since a tool may just have changed it.
func lookUp(ctx context.Context, h *module.Host, database, name string) nss.Entry {
	return h.Names().Open(database).ByName(ctx, name)
}

// findGroup takes a number or a name.
func findGroup(ctx context.Context, h *module.Host, group string) nss.Entry {
	groups := h.Names().Open("group")
	if gid, err := strconv.ParseUint(group, 10, 32); err == nil {
		if found := groups.ByID(ctx, uint32(gid)); found != nil {
			return found
		}
	}
	return groups.ByName(ctx, group)
}

// toolOutput is what the shadow tools printed.
type toolOutput struct {
	Stdout string `key:"stdout,omitempty"`
	Stderr string `key:"stderr,omitempty"`
}

// runTool runs a program of the sbin folders for an account, which is its last argument.
func runTool(ctx context.Context, h *module.Host, account string, c module.Command) (toolOutput, error) {
	path, err := h.LookPath(c.Argv[0])
	if err != nil {
		return toolOutput{}, err
	}
	c.Argv = slices.Concat([]string{path}, c.Argv[1:])
	out, err := h.Run(ctx, c)
	if err == nil && out.RC != 0 {
		err = module.Failf("%s", out.Stderr).Set("name", account).Set("rc", out.RC)
	}
	return toolOutput{out.Stdout, out.Stderr}, err
}

// commandLine builds the arguments of a shadow tool.
type commandLine []string

func (c *commandLine) add(when bool, words ...string) {
	if when {
		*c = append(*c, words...)
	}
}

func (c *commandLine) addNumber(n module.Opt[int64], flag, prefix string) {
	c.add(n.Set, flag, prefix+strconv.FormatInt(n.Value, 10))
}

func (c commandLine) hasOptions() bool { return len(c) > 1 }

func (c commandLine) on(account string) module.Command {
	return module.Command{Argv: slices.Concat(c, []string{"--", account})}
}

// needShadowTools declines what only libuser or BusyBox can do.
func needShadowTools(h *module.Host, local bool, tool string) error {
	if local {
		return module.UsePython("local accounts through libuser")
	}
	if _, err := h.LookPath(tool); err != nil {
		return module.UsePython("a host without " + tool)
	}
	return nil
}
