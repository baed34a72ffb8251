package system

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
)

type sysctlArgs struct {
	Name         string      `arg:"name,required" alias:"key"`
	Value        string      `arg:"value" alias:"val"`
	State        string      `arg:"state" default:"present" oneof:"present,absent"`
	Reload       bool        `arg:"reload" default:"true"`
	Set          bool        `arg:"sysctl_set" default:"false"`
	IgnoreErrors bool        `arg:"ignoreerrors" default:"false"`
	File         module.Path `arg:"sysctl_file" default:"/etc/sysctl.conf"`
}

func (sysctlArgs) Rules() module.Rules {
	return module.Rules{If: []module.RequiredIf{{Option: "state", Is: "present", Needs: []string{"value"}}}}
}

// Sysctl keeps one kernel setting in a file, and loads it.
func Sysctl() *module.Module {
	return module.Define("ansible.posix.sysctl", planSysctl).LooksAhead().Forked()
}

func planSysctl(_ context.Context, h *module.Host, a sysctlArgs) (module.Plan, error) {
	present := a.State == "present"
	switch {
	case runtime.GOOS != "linux":
		return module.Plan{}, module.UsePython("a kernel other than Linux")
	case a.Name == "":
		return module.Plan{}, errors.New("name cannot be blank")
	case present && a.Value == "":
		return module.Plan{}, errors.New("value cannot be blank")
	}
	a.Name, a.Value = strings.TrimSpace(a.Name), settingText(a.Value)
	program, err := h.LookPath("sysctl")
	if err != nil {
		return module.Plan{}, err
	}
	old, err := readIfPresent(h, string(a.File))
	if err != nil {
		return module.Plan{}, fmt.Errorf("Failed to open %s: %s", a.File, fileops.OSError(err))
	}
	text, rewrite := a.edit(old)
	drifted := present && !kernelHas(h, a.Name, a.Value)
	if !rewrite && (!drifted || !a.Reload && !a.Set) {
		return module.Plan{}, nil
	}
	return module.Plan{Result: module.Result{Changed: true}, Apply: func(ctx context.Context, _ *module.Result) (err error) {
		if drifted && a.Set {
			err = a.run(ctx, h, "setting "+a.Name+" failed", program, "-w", a.Name+"="+a.Value)
		}
		if err == nil && rewrite {
			err = fileops.New(h).WriteAs(ctx, fileops.Renamed, fileops.Followed(string(a.File)), text, fileops.Attrs{})
		}
		if err == nil && a.Reload {
			err = a.run(ctx, h, "Failed to reload sysctl", program, "-p", string(a.File))
		}
		return err
	}}, nil
}

// settingText writes booleans as the kernel does.
func settingText(text string) string {
	switch on, isBool := value.ParseBool(value.String(text)); {
	case on:
		return "1"
	case isBool:
		return "0"
	}
	return strings.TrimSpace(text)
}

// settingPath swaps dots and slashes, as sysctl does unless the first separator is a slash.
func settingPath(name string) string {
	if i := strings.IndexAny(name, "./"); i >= 0 && name[i] == '.' {
		name = strings.NewReplacer(".", "/", "/", ".").Replace(name)
	}
	return "/proc/sys/" + name
}

func kernelHas(h *module.Host, name, wanted string) bool {
	current, err := h.ReadFile(settingPath(name))
	return err == nil && slices.Equal(strings.Fields(string(current)), strings.Fields(wanted))
}

// edit returns the file with each setting once, as NAME=VALUE, and whether the task's own setting differed.
func (a sysctlArgs) edit(text string) (edited string, differs bool) {
	var lines []string
	last := map[string]string{}
	for _, line := range splitLines(text) {
		line = strings.TrimSpace(line)
		name, content, ok := strings.Cut(line, "=")
		if !ok || line[0] == '#' || line[0] == ';' {
			lines = append(lines, line)
			continue
		}
		name, content = strings.TrimSpace(name), strings.TrimSpace(content)
		_, repeated := last[name]
		if last[name] = content; name == a.Name {
			content = a.Value
		}
		if !repeated && (name != a.Name || a.State == "present") {
			lines = append(lines, name+"="+content)
		}
	}
	current, listed := last[a.Name]
	if a.State == "absent" {
		return joinLines(lines), listed
	}
	if !listed {
		lines = append(lines, a.Name+"="+a.Value)
	}
	return joinLines(lines), !listed || current != a.Value
}

func (a sysctlArgs) run(ctx context.Context, h *module.Host, failure, program string, words ...string) error {
	argv := slices.Concat([]string{program}, module.When(a.IgnoreErrors, "-e"), words)
	out, err := h.Run(ctx, module.Command{Argv: argv, Env: []string{"LC_ALL=C"}})
	// Some versions of sysctl report these refusals and still exit with 0.
	refused := strings.Contains(out.Stderr, `": Invalid argument`) || strings.Contains(out.Stderr, `": Read-only file system`)
	if err == nil && (out.RC != 0 || refused) {
		err = fmt.Errorf("%s: %s%s", failure, out.Stdout, out.Stderr)
	}
	return err
}
