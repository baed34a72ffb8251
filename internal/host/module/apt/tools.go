package apt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/py/shellwords"
)

// aptCommand makes apt's tools quiet and English. C.UTF-8 falls back to C where it is missing.
func aptCommand(argv ...string) module.Command {
	return module.Command{Argv: argv, Env: []string{
		"DEBIAN_FRONTEND=noninteractive", "DEBIAN_PRIORITY=critical", "LC_ALL=C.UTF-8", "LANG=C.UTF-8", "LANGUAGE=C",
	}}
}

// succeeded makes a failure of an exit status other than 0.
func succeeded(out module.Outcome, err error) (module.Outcome, error) {
	if err == nil && out.RC != 0 {
		err = module.Failf("%s", strings.TrimSpace(out.Stderr)).With(out)
	}
	return out, err
}

// commandFor starts a command line of apt-get or aptitude with what all of the task's operations share.
func (t *aptTask) commandFor(tool string, words ...[]string) []string {
	path, _ := t.host.LookPath(tool)
	argv := []string{cmp.Or(path, tool), "-y"}
	for option := range strings.SplitSeq(t.DpkgOptions, ",") {
		argv = append(argv, "-o", "Dpkg::Options::=--"+option)
	}
	argv = append(argv, "-o", fmt.Sprintf("DPkg::Lock::Timeout=%d", t.LockTimeout))
	return slices.Concat(argv, module.When(t.Force && tool == "apt-get", "--force-yes"), module.When(t.host.Check, "--simulate"), slices.Concat(words...))
}

// change runs a tool that may install or remove packages, and reports its output. A failure is described by what.
func (t *aptTask) change(ctx context.Context, what string, argv []string) (err error) {
	if err := t.needFork(); err != nil {
		return err
	}
	if code, ok := t.PolicyRcD.Get(); ok && !t.host.Check {
		restore, policyErr := overridePolicy(code)
		if policyErr != nil {
			return policyErr
		}
		defer func() { err = errors.Join(err, restore()) }()
	}
	out, err := t.supply.run(ctx, argv...)
	if err != nil {
		return err
	}
	if out.RC != 0 {
		return module.Failf("'%s' failed: %s", cmp.Or(what, shellwords.Join(argv)), out.Stderr).With(out).With(t.report.cacheReport)
	}
	t.record(out)
	return nil
}

// needFork comes before a tool that changes something, unless this is check mode.
func (t *aptTask) needFork() error {
	if t.host.Check {
		return nil
	}
	return t.host.NeedFork()
}

func (t *aptTask) record(out module.Outcome) {
	r := cmp.Or(t.report.toolReport, &toolReport{Diff: &module.Diff{}})
	r.Stdout += out.Stdout
	r.Stderr += out.Stderr
	if t.host.Diff {
		r.Diff.Prepared = summaryOf(r.Stdout)
	}
	t.report.toolReport = r
}

// summaryOf cuts apt's output down to its list of changes.
func summaryOf(output string) string {
	lines := strings.Split(strings.TrimSuffix(output, "\n"), "\n")
	if end := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, " upgraded, ") }); end >= 0 {
		lines = lines[:end+1]
	}
	start := max(slices.Index(lines, "Resolving dependencies..."), slices.Index(lines, "Reading state information..."))
	return strings.Join(lines[start+1:], "\n")
}

// overridePolicy decides, until restore is called, whether packages may start their services.
func overridePolicy(code int64) (restore func() error, err error) {
	const policy, saved = "/usr/sbin/policy-rc.d", "/usr/sbin/policy-rc.d.muster-saved"
	restore = func() error { return os.Rename(saved, policy) }
	if err := os.Rename(policy, saved); errors.Is(err, fs.ErrNotExist) {
		restore = func() error { return os.Remove(policy) }
	} else if err != nil {
		return nil, fmt.Errorf("cannot set %s aside: %w", policy, err)
	}
	if err := os.WriteFile(policy, fmt.Appendf(nil, "#!/bin/sh\nexit %d\n", code), 0o755); err != nil {
		return nil, errors.Join(fmt.Errorf("Failed to create or chmod %s: %w", policy, err), restore())
	}
	return restore, nil
}

func (t *aptTask) nothingDone() bool {
	return strings.Contains(t.report.Stdout, "\n0 upgraded, 0 newly installed, 0 to remove") ||
		strings.Contains(t.report.Stdout, "\n0 packages upgraded, 0 newly installed, 0 to remove")
}

func (t *aptTask) clean(ctx context.Context) error {
	if err := t.needFork(); err != nil {
		return err
	}
	out, err := t.host.Run(ctx, aptCommand(append([]string{"apt-get", "clean"}, module.When(t.host.Check, "--simulate")...)...))
	if err == nil && (out.RC != 0 || out.Stderr != "") {
		err = module.Failf("apt-get clean failed: %s", out.Stderr).With(out)
	}
	t.record(out)
	return err
}

// tidy runs autoremove or autoclean, which has changed something if it prints sign.
func (t *aptTask) tidy(ctx context.Context, operation, sign string) error {
	if err := t.change(ctx, "apt-get "+operation, t.commandFor("apt-get", module.When(t.Purge, "--purge"), []string{operation})); err != nil {
		return err
	}
	t.result.Changed = strings.Contains(t.report.Stdout, sign)
	return nil
}

func (t *aptTask) upgrade(ctx context.Context, mode string) error {
	tool, operation := "apt-get", []string{"upgrade", "--with-new-pkgs"}
	if mode == "dist" || mode == "full" {
		operation = []string{"dist-upgrade"}
	}
	options := slices.Concat(module.When(t.Autoremove, "--auto-remove"), module.When(t.FailOnAutoremove, "--no-remove"), module.When(t.AllowDowngrade, "--allow-downgrades"))
	if _, err := t.host.LookPath("aptitude"); err == nil && !t.ForceAptGet && mode != "dist" {
		tool, operation, options = "aptitude", []string{"safe-upgrade"}, module.When(t.Force, "--allow-untrusted")
		if mode == "full" {
			operation = []string{"full-upgrade"}
		}
		if t.FailOnAutoremove {
			t.host.Warn("APTITUDE does not support '--no-remove', ignoring the 'fail_on_autoremove' parameter.")
		}
		if t.AllowDowngrade {
			t.host.Warn("APTITUDE does not support '--allow-downgrades', ignoring the 'allow_downgrade' parameter.")
		}
	}
	argv := t.commandFor(tool, options, module.When(t.AllowUnauthenticated, "--allow-unauthenticated"), operation, t.release())
	if err := t.change(ctx, argv[0]+" "+strings.Join(operation, " "), argv); err != nil {
		return err
	}
	if t.result.Changed, t.result.Msg = !t.nothingDone(), t.report.Stdout; !t.result.Changed {
		t.report.Diff = nil
	}
	return nil
}

func (t *aptTask) release() []string {
	return module.When(t.DefaultRelease != "", "-t", t.DefaultRelease)
}

func (t *aptTask) recommends() []string {
	return module.When(t.InstallRecommends.Set, "-o", fmt.Sprintf("APT::Install-Recommends=%t", t.InstallRecommends.Value))
}
