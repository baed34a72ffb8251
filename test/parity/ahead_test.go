package parity

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/builtin"
)

// callBothWays makes a call ahead and then in its turn, and holds the two to each other and to the host's state.
func (c *testCase) callBothWays(t *testing.T, request module.Request) *module.Response {
	m, early := builtin.Table()[c.module], request
	early.Ahead = true
	before := c.footprint(t)
	ahead := module.Run(context.Background(), m, &early)
	if after := c.footprint(t); after != before {
		t.Errorf("a call made ahead changed\n%sto\n%s", before, after)
	}
	real := module.Run(context.Background(), m, &request)
	if real.OnlyLooked {
		if after := c.footprint(t); after != before {
			t.Errorf("a call that says it only looked changed\n%sto\n%s", before, after)
		}
	}
	c.ahead, c.onlyLooked = ahead.Declined, real.OnlyLooked
	if ahead.Declined != "" {
		return real
	}
	if !real.OnlyLooked || !ahead.OnlyLooked {
		t.Errorf("a call was answered ahead, but did more than look in its turn: %s", value.Repr(ahead.Result))
	} else if got, want := withoutAccessTimes(ahead.Result), withoutAccessTimes(real.Result); got != want {
		t.Errorf("ahead, the answer is\n%s\nand in its turn\n%s", got, want)
	}
	return real
}

var (
	accessTime    = regexp.MustCompile(`'atime': [\d.]+`)
	systemFolders = []string{"/etc", "/home", "/root", "/var/lib/dpkg", "/var/lib/apt", "/var/cache", "/var/spool"}
)

// withoutAccessTimes leaves out what the test's own reading moves.
func withoutAccessTimes(result *value.Dict) string {
	return accessTime.ReplaceAllString(value.Repr(result), "")
}

// footprint changes with any write in the case's folder or in /etc, even one that leaves things as they were.
func (c *testCase) footprint(t *testing.T) string {
	var state strings.Builder
	roots := []string{c.dir}
	if c.System || c.Hosts != nil {
		roots = append(roots, systemFolders...)
	}
	for _, root := range roots {
		_ = filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
			if err == nil {
				stat := info.Sys().(*syscall.Stat_t)
				fmt.Fprintln(&state, path, stat.Ino, stat.Size, stat.Mode, stat.Mtim, stat.Ctim)
			}
			return nil
		})
	}
	return state.String()
}
