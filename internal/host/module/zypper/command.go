package zypper

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
)

// The exit codes by which zypper informs, and does not give up.
const (
	needsReboot       = 102
	updatedItself     = 103
	notFound          = 104
	skippedRepository = 106
	scriptFailed      = 107
)

// commandLine is the one that Ansible's module runs, which results show.
func (c *call) commandLine(verb string, words []string) ([]string, error) {
	program, err := c.host.LookPath("zypper")
	if err != nil {
		return nil, err
	}
	var wrapper []string
	if isTransactional() {
		path, err := c.host.LookPath("transactional-update")
		if err != nil {
			return nil, err
		}
		wrapper = []string{path, "--continue", "--drop-if-no-change", "--quiet", "run"}
	}
	installs := verb != "search" && verb != "remove" && verb != "refresh"
	return slices.Concat(
		wrapper,
		[]string{program, "--non-interactive", "--xmlout"},
		module.When(c.Quiet, "--quiet"),
		strings.Fields(c.GlobalArgs),
		module.When(c.DisableGPGCheck && (installs || verb == "refresh"), "--no-gpg-checks"),
		module.When(c.AutoImportKeys && installs, "--gpg-auto-import-keys"),
		module.When(verb == "search", "--disable-repositories"),
		[]string{verb},
		module.When(verb != "patch" && verb != "dist-upgrade" && verb != "refresh", "--type", c.Type),
		module.When(c.host.Check && verb != "search", "--dry-run"),
		module.When(installs, c.installFlags()...),
		module.When(c.CleanDeps && verb == "remove", "--clean-deps"),
		module.When(c.AllowVendorChange && verb == "dist-upgrade", "--allow-vendor-change"),
		module.When(c.ExtraArgs != "", strings.Split(c.ExtraArgs, " ")...),
		words,
	), nil
}

func (c *call) installFlags() []string {
	return slices.Concat(
		[]string{"--auto-agree-with-licenses"},
		module.When(c.DisableRecommends, "--no-recommends"),
		module.When(c.Force, "--force"),
		module.When(c.ForceResolution, "--force-resolution"),
		module.When(c.OldPackage, "--oldpackage"),
		module.When(c.ReplaceFiles, "--replacefiles"),
	)
}

// isTransactional reports whether changes go to the snapshot of the next boot, as on MicroOS.
func isTransactional() bool {
	if !fileops.Exists("/usr/sbin/transactional-update") {
		return false
	}
	mounts, _ := os.ReadFile("/proc/mounts")
	for line := range strings.Lines(string(mounts)) {
		if fields := strings.Fields(line); len(fields) > 3 && fields[1] == "/" {
			return fields[2] == "btrfs" && slices.Contains(strings.Split(fields[3], ","), "ro")
		}
	}
	return false
}

// runUnless gives the outcome of a command that finds nothing to do, without running it, if that is known.
func (c *call) runUnless(ctx context.Context, nothingToDo bool, verb string, words ...string) (outcome, error) {
	if !nothingToDo {
		return c.run(ctx, verb, words...)
	}
	line, err := c.commandLine(verb, words)
	return outcome{Command: line}, err
}

func (c *call) run(ctx context.Context, verb string, words ...string) (out outcome, err error) {
	// A dry run may download the repositories' indexes too.
	if verb != "search" {
		if err := c.host.NeedFork(); err != nil {
			return out, err
		}
	}
	if out.Command, err = c.commandLine(verb, words); err != nil {
		return out, err
	}
	err = out.execute(ctx, c.host, c.staged)
	if err == nil && (out.RC == updatedItself || out.RC == scriptFailed && c.SkipPostErrors) {
		err = out.execute(ctx, c.host, c.staged)
	}
	switch {
	case err != nil:
		return out, err
	case out.RC == notFound && verb == "search":
		return outcome{}, nil
	case out.RC == notFound && len(out.messages) > 0:
		return out, module.Failf("%s", out.messages[len(out.messages)-1]).With(out)
	}
	if c.SimpleErrors && len(out.messages) > 0 {
		out.Stdout = strings.Join(out.messages, " \n")
	}
	if !slices.Contains([]int{0, needsReboot, updatedItself, skippedRepository, scriptFailed}, out.RC) {
		return out, out.failure("Zypper run command failed with return code %d.", out.RC)
	}
	return out, nil
}

// execute runs the command, and adds the packages that it names to those of an earlier run.
func (o *outcome) execute(ctx context.Context, h *module.Host, staged map[string]string) (err error) {
	command := module.Command{Env: []string{"LANG=C", "LC_ALL=C", "LC_MESSAGES=C"}}
	for _, word := range o.Command {
		command.Argv = append(command.Argv, cmp.Or(staged[word], h.Expand(word)))
	}
	if o.Outcome, err = h.Run(ctx, command); err != nil {
		return err
	}
	if err := o.parse(); err != nil {
		return o.failure("Failed to parse zypper xml output: %v", err)
	}
	return nil
}
