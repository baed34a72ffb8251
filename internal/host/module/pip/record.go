package pip

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/py/packaging"
)

// record has the lock list what the task would fetch on a host that has nothing. pip downloads all of it once more,
// held to the versions that this host has, as far as the indexes still offer those.
func (t *task) record(ctx context.Context, pip []string) error {
	options, err := t.options()
	if err != nil {
		return err
	}
	listing, err := t.run(ctx, slices.Concat(pip, []string{"list", "--format=freeze"})...)
	if err != nil {
		return err
	}
	installed := slices.DeleteFunc(strings.Fields(listing.Stdout), func(line string) bool {
		r, valid := packaging.ParseRequirement(line)
		return !valid || !r.Specifier.IsExact()
	})
	files, constraints := filepath.Join(t.supply.scratch, "files"), filepath.Join(t.supply.scratch, "installed.txt")
	argv := slices.Concat(pip, []string{"download", "--dest", files, "--src", files, "--constraint", constraints}, forDownload(options), t.supply.overrides)
	for {
		if err := os.WriteFile(constraints, []byte(strings.Join(installed, "\n")), 0o600); err != nil {
			return err
		}
		start := func() (module.Outcome, error) {
			return t.start(ctx, argv, slices.Concat(t.supply.installOnly, t.supply.env()))
		}
		var out module.Outcome
		// A locked version outweighs an installed one.
		if len(installed) > 0 {
			out, err = start()
		} else {
			out, err = t.supply.run(ctx, start)
		}
		if err == nil && out.RC == 0 && t.supply.checkouts != nil {
			_, err = t.supply.checkouts.offer(ctx, checkoutsIn(out.Stdout))
		}
		if err != nil || out.RC == 0 {
			return err
		} else if len(installed) == 0 {
			lines := strings.Split(strings.TrimSpace(out.Stderr), "\n")
			t.host.Warn("%s may lack some of this task's packages, since pip cannot download all that this host has: %s", t.supply.terms.Lock,
				strings.Join(append(lines[len(lines)-1:], t.supply.proxy.Failures()...), "; "))
			return nil
		}
		installed = lessBlamed(installed, out.Stdout+out.Stderr)
	}
}

// lessBlamed drops the constraints that a failure names, or else all.
func lessBlamed(constraints []string, said string) []string {
	var blamed []string
	for _, found := range regexp.MustCompile(`(?:\(constraint\)|No matching distribution found for) ([\w.-]+)`).FindAllStringSubmatch(said, -1) {
		blamed = append(blamed, packaging.Normalize(found[1]))
	}
	rest := slices.DeleteFunc(slices.Clone(constraints), func(line string) bool {
		r, _ := packaging.ParseRequirement(line)
		return slices.Contains(blamed, r.Name)
	})
	if len(rest) == len(constraints) {
		return nil
	}
	return rest
}
