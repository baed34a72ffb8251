package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/facts"
	"muster/internal/host/module/fileops"
)

type mountArgs struct {
	Path      module.Path `arg:"path,required" alias:"name"`
	State     string      `arg:"state,required" oneof:"absent,absent_from_fstab,mounted,present,unmounted,remounted,ephemeral"`
	Src       module.Path `arg:"src"`
	FSType    string      `arg:"fstype"`
	Opts      string      `arg:"opts"`
	OptsNoLog bool        `arg:"opts_no_log" default:"false"`
	Dump      string      `arg:"dump" default:"0"`
	PassNo    string      `arg:"passno" default:"0"`
	Boot      bool        `arg:"boot" default:"true"`
	Fstab     string      `arg:"fstab"`
	Backup    bool        `arg:"backup" default:"false"`
}

func (mountArgs) Rules() module.Rules {
	var rules module.Rules
	for _, state := range []string{"mounted", "present", "ephemeral"} {
		rules.If = append(rules.If, module.RequiredIf{Option: "state", Is: state, Needs: []string{"src", "fstype"}})
	}
	return rules
}

// mountTask is one call of the mount module, and also its result.
type mountTask struct {
	Name       string `key:"name"`
	Src        string `key:"src,omitempty"`
	FSType     string `key:"fstype,omitempty"`
	Opts       string `key:"opts"`
	Dump       string `key:"dump"`
	PassNo     string `key:"passno"`
	Fstab      string `key:"fstab"`
	Boot       string `key:"boot"`
	BackupFile string `key:"backup_file"`

	host   *module.Host
	state  string
	backup bool
}

// Mount keeps a line in fstab, and mounts or unmounts it.
func Mount() *module.Module {
	return module.Define("ansible.posix.mount", planMount).LooksAheadIf(module.Lacks("state", "remounted", "ephemeral")).Forked()
}

func newMountTask(h *module.Host, a mountArgs) *mountTask {
	t := &mountTask{
		Name: string(a.Path), Src: string(a.Src), FSType: a.FSType, Opts: cmp.Or(a.Opts, "defaults"), Dump: a.Dump, PassNo: a.PassNo,
		Fstab: cmp.Or(a.Fstab, "/etc/fstab"), Boot: "yes", host: h, state: a.State, backup: a.Backup,
	}
	if a.OptsNoLog {
		h.Hide(a.Opts)
	}
	if !a.Boot {
		t.Boot, t.Opts = "no", t.Opts+",noauto"
	} else if slices.Contains(strings.Split(t.Opts, ","), "noauto") {
		h.Warn("Ignore the 'boot' due to 'opts' contains 'noauto'.")
	}
	return t
}

func planMount(_ context.Context, h *module.Host, a mountArgs) (module.Plan, error) {
	if runtime.GOOS != "linux" {
		return module.Plan{}, module.UsePython("mounts of a system other than Linux")
	}
	t := newMountTask(h, a)
	table, err := readIfPresent(h, t.Fstab)
	if err != nil {
		return module.Plan{}, fmt.Errorf("Failed to open %s due to %s", t.Fstab, fileops.OSError(err))
	}
	steps, err := t.steps(table)
	return planOf(t, steps), err
}

func (t *mountTask) steps(table string) ([]step, error) {
	entry := newFstabEntry(t.Src, t.Name, t.FSType, t.Opts, t.Dump, t.PassNo)
	source, mounted := mountedOn(t.Name)
	with, added := entry.setIn(table)
	without, removed := entry.removeFrom(table)
	switch state := t.state; {
	case state == "present" && added:
		return []step{t.write(with)}, nil
	case state == "absent_from_fstab" && removed:
		return []step{t.write(without)}, nil
	case state == "absent" && removed && mounted:
		return []step{t.write(without), t.unmount, t.removeFolder}, nil
	case state == "absent" && removed:
		return []step{t.write(without), t.removeFolder}, nil
	case state == "unmounted" && mounted:
		return []step{t.unmount}, nil
	case state == "ephemeral" && mounted && source != t.Src && !sameFile(t.Src, t.Name):
		return nil, errors.New("Ephemeral mount point is already mounted with a different source than the specified one. " +
			"Unmount it first, or use another path.")
	case state == "remounted" || state == "ephemeral" && mounted:
		return []step{t.remount}, nil
	case state == "ephemeral" || state == "mounted" && !added && !mounted:
		return []step{t.mount}, nil
	case state == "mounted" && added && mounted:
		return []step{t.write(with), t.orRestore(t.remount, table)}, nil
	case state == "mounted" && added:
		return []step{t.write(with), t.orRestore(t.mount, table)}, nil
	}
	return nil, nil
}

// mountedOn returns the source of what is mounted on a folder.
func mountedOn(folder string) (source string, mounted bool) {
	table, _ := os.ReadFile("/proc/mounts")
	folder = fileops.Realpath(folder)
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > 1 && facts.UnescapeMountField(fields[1]) == folder {
			source, mounted = facts.UnescapeMountField(fields[0]), true
		}
	}
	return source, mounted
}

// sameFile is how a bind mount shows.
func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func (t *mountTask) write(table string) step {
	return func(ctx context.Context) (err error) {
		ops := fileops.New(t.host)
		if t.backup && t.BackupFile == "" && fileops.Exists(t.Fstab) {
			if t.BackupFile, err = ops.Backup(ctx, t.Fstab); err != nil {
				return err
			}
		}
		if err := os.MkdirAll(filepath.Dir(t.Fstab), 0o777); err != nil {
			return err
		}
		return ops.WriteFile(ctx, t.Fstab, table, fileops.Attrs{})
	}
}

// orRestore puts the old table back after a failure, since a line that cannot be mounted may stop the next boot.
func (t *mountTask) orRestore(take step, table string) step {
	return func(ctx context.Context) error {
		err := take(ctx)
		if err != nil {
			err = errors.Join(err, t.write(table)(context.WithoutCancel(ctx)))
		}
		return err
	}
}

func (t *mountTask) run(ctx context.Context, doing, program string, words ...string) error {
	path, err := t.host.LookPath(program)
	if err != nil {
		return err
	}
	out, err := t.host.Exec(ctx, slices.Concat([]string{path}, words, []string{t.Name})...)
	if err == nil && out.RC != 0 {
		err = fmt.Errorf("Error %s %s: %s%s", doing, t.Name, out.Stdout, out.Stderr)
	}
	return err
}

// description tells mount where the details are: in a table, or on its command line.
func (t *mountTask) description() []string {
	if t.state == "ephemeral" {
		return slices.Concat([]string{"-t", t.FSType}, module.When(t.Opts != "defaults", "-o", t.Opts), []string{t.Src})
	}
	return module.When(t.Fstab != "/etc/fstab", "-T", t.Fstab)
}

func (t *mountTask) mount(ctx context.Context) error {
	var made []string
	for dir := filepath.Clean(t.Name); !fileops.Exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		made = append(made, dir)
	}
	if made != nil {
		if err := os.MkdirAll(t.Name, 0o777); err != nil {
			return fmt.Errorf("Error making dir %s: %s", t.Name, fileops.OSError(err))
		}
	}
	err := t.run(ctx, "mounting", "mount", t.description()...)
	if err != nil {
		for _, dir := range made {
			_ = os.Remove(dir) // the mount's failure is the one to report
		}
	}
	return err
}

func (t *mountTask) unmount(ctx context.Context) error { return t.run(ctx, "unmounting", "umount") }

// remount unmounts and mounts when it must, unless that would lose options that only the task knows.
func (t *mountTask) remount(ctx context.Context) error {
	options, explicit := "remount", t.state == "remounted" && t.Opts != "defaults"
	if explicit {
		options += "," + t.Opts
	}
	err := t.run(ctx, "remounting", "mount", append([]string{"-o", options}, t.description()...)...)
	if err == nil {
		return nil
	}
	if explicit {
		return fmt.Errorf("Options were specified with remounted, but the remount command failed. %w", err)
	}
	if err := t.run(ctx, "remounting", "umount"); err != nil {
		return err
	}
	return t.mount(ctx)
}

func (t *mountTask) removeFolder(context.Context) error {
	if !fileops.IsDir(t.Name) {
		return nil
	}
	if err := os.Remove(t.Name); err != nil {
		return fmt.Errorf("Error rmdir %s: %s", t.Name, fileops.OSError(err))
	}
	return nil
}
