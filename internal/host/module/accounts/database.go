// Package accounts holds the user, group and getent modules. They read the account files, and change them
// with the shadow tools.
package accounts

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"muster/internal/host/module"
)

// entry is a line of passwd, group or shadow, split at its colons.
type entry []string

// Columns of the account files.
const (
	colName     = 0
	colPassword = 1
	colID       = 2

	passwdGID     = 3
	passwdComment = 4
	passwdHome    = 5
	passwdShell   = 6

	groupMembers = 3

	shadowMin     = 3
	shadowMax     = 4
	shadowWarn    = 5
	shadowExpires = 7
)

func (e entry) text(column int) string {
	if column < len(e) {
		return e[column]
	}
	return ""
}

// number returns -1 for an empty column, as the C library does.
func (e entry) number(column int) int64 {
	n, err := strconv.ParseInt(e.text(column), 10, 64)
	if err != nil {
		return -1
	}
	return n
}

func parseEntries(text string) []entry {
	var entries []entry
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, "\n"); strings.Contains(line, ":") && line[0] != '#' {
			entries = append(entries, strings.Split(line, ":"))
		}
	}
	return entries
}

func localEntries(database string) []entry {
	text, _ := os.ReadFile("/etc/" + database)
	return parseEntries(string(text))
}

// sources lists where the host looks for a database's entries, in order.
func sources(database string) []string {
	text, _ := os.ReadFile("/etc/nsswitch.conf")
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "#")
		if rest, ok := strings.CutPrefix(line, database+":"); ok {
			return strings.Fields(rest)
		}
	}
	return []string{"files"}
}

// lookUp finds an entry by one column, in the file and then in the host's other sources. It returns nil for none.
func lookUp(ctx context.Context, h *module.Host, database string, column int, key string) entry {
	search := func(entries []entry) entry {
		if i := slices.IndexFunc(entries, func(e entry) bool { return e.text(column) == key }); i >= 0 {
			return entries[i]
		}
		return nil
	}
	if found := search(localEntries(database)); found != nil || slices.Equal(sources(database), []string{"files"}) {
		return found
	}
	out, _ := h.Exec(ctx, "getent", "--", database, key)
	return search(parseEntries(out.Stdout))
}

// findGroup takes a number or a name.
func findGroup(ctx context.Context, h *module.Host, group string) entry {
	if _, err := strconv.ParseUint(group, 10, 32); err == nil {
		if found := lookUp(ctx, h, "group", colID, group); found != nil {
			return found
		}
	}
	return lookUp(ctx, h, "group", colName, group)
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
