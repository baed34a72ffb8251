package module

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// Query is Exec for one of the system's own programs, asked something that it answers by reading.
func (h *Host) Query(ctx context.Context, argv ...string) (Outcome, error) {
	return h.Run(ctx, Command{Argv: argv, Query: true})
}

// QueryInTurn is Run for a query that is slow, takes a lock or leaves a line in a log, and so is never run ahead.
func (h *Host) QueryInTurn(ctx context.Context, c Command) (Outcome, error) {
	if err := h.NotAhead("runs " + filepath.Base(c.Argv[0])); err != nil {
		return Outcome{}, err
	}
	c.Query = true
	return h.Run(ctx, c)
}

// admit decides whether a command counts as only reading, and whether it may run ahead.
func (h *Host) admit(c Command) error {
	if !c.Query || len(c.Argv) == 0 {
		return h.Act("runs a program")
	}
	// One that is missing does not start.
	program, err := h.locate(c, h.req.Dir)
	folder, _ := filepath.Split(program)
	const why = "runs a program that is not one of the system's"
	switch {
	case err == nil && slices.Contains([]string{"/usr/lib/apt/", "/usr/libexec/"}, folder):
		return h.NotAhead(why)
	case err == nil && !slices.Contains([]string{"/usr/bin/", "/bin/", "/usr/sbin/", "/sbin/"}, folder):
		return h.Act(why)
	// A module may have gone on from a refusal.
	case h.acted.Load() != nil || slices.ContainsFunc(h.req.Env, maySteer):
		return h.NotAhead("runs a program in the task's environment")
	}
	return nil
}

// maySteer reports whether NAME=value could make a program load, run or reach something else.
// Too many names can (PATH, LD_PRELOAD, PERL5OPT, APT_CONFIG, DBUS_SYSTEM_BUS_ADDRESS) to list those.
func maySteer(entry string) bool {
	name, content, _ := strings.Cut(entry, "=")
	if name == "LANG" || name == "LANGUAGE" || strings.HasPrefix(name, "LC_") {
		return strings.Contains(content, "/")
	}
	return name != "DEBIAN_FRONTEND" && !slices.Contains([]string{"http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy"}, strings.ToLower(name))
}
