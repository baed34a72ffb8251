package system

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/shellwords"
)

type modprobeArgs struct {
	Name       string `arg:"name,required" key:"name"`
	State      string `arg:"state" default:"present" oneof:"absent,present" key:"state"`
	Params     string `arg:"params" default:"" key:"params"`
	Persistent string `arg:"persistent" default:"disabled" oneof:"disabled,present,absent"`
}

const (
	bootModulesDir   = "/etc/modules-load.d"
	moduleOptionsDir = "/etc/modprobe.d"
)

// Modprobe loads or unloads a kernel module, now and at boot.
func Modprobe() *module.Module {
	return module.Define("community.general.modprobe", planModprobe).LooksAhead().Forked()
}

func planModprobe(ctx context.Context, h *module.Host, a modprobeArgs) (module.Plan, error) {
	program, err := h.LookPath("modprobe")
	if err != nil {
		return module.Plan{}, err
	}
	loaded, err := a.loaded()
	if err != nil {
		return module.Plan{}, module.Failf("%s", fileops.OSError(err)).With(a)
	}
	var steps []step
	if loaded != (a.State == "present") {
		params, err := shellwords.Split(a.Params)
		if err != nil {
			return module.Plan{}, fmt.Errorf("cannot split params into words: %w", err)
		}
		argv := slices.Concat([]string{program}, module.When(h.Check, "-n"), module.When(loaded, "-r"), []string{"--", a.Name}, module.When(!loaded, params...))
		steps = append(steps, func(ctx context.Context) error {
			_, err := h.MustRun(ctx, module.Command{Argv: argv})
			if failure, ok := errors.AsType[*module.Failure](err); ok {
				return failure.With(a)
			}
			return err
		})
		// modprobe's dry run lets check mode fail on a module that does not exist.
		if h.Check {
			if err := steps[0](ctx); err != nil {
				return module.Plan{}, err
			}
		}
	}
	files := a.bootFiles(bootModulesDir, moduleOptionsDir)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		steps = append(steps, func(ctx context.Context) error {
			return fileops.New(h).WriteFile(ctx, path, files[path], fileops.Attrs{})
		})
	}
	return planOf(a, steps), nil
}

// loaded counts a module that is built into the kernel.
func (a modprobeArgs) loaded() (bool, error) {
	modules, err := os.ReadFile("/proc/modules")
	if err != nil || strings.Contains("\n"+string(modules), "\n"+strings.ReplaceAll(a.Name, "-", "_")+" ") {
		return err == nil, err
	}
	release, err := os.ReadFile("/proc/sys/kernel/osrelease")
	if err != nil {
		return false, err
	}
	builtIn, err := os.ReadFile("/lib/modules/" + strings.TrimSpace(string(release)) + "/modules.builtin")
	return strings.Contains(string(builtIn), "/"+a.Name+".ko\n"), err
}

// bootFiles returns the files that `persistent` needs changed, with their new text.
func (a modprobeArgs) bootFiles(modulesDir, optionsDir string) map[string]string {
	if a.Persistent == "disabled" {
		return nil
	}
	listed, withoutModule := findSettings(modulesDir, func(words []string) bool { return slices.Equal(words, []string{a.Name}) })
	set, withoutOptions := findSettings(optionsDir, func(words []string) bool {
		return len(words) == 3 && words[0] == "options" && words[1] == a.Name && strings.Contains(words[2], "=")
	})
	if a.Persistent == "absent" {
		maps.Copy(withoutModule, withoutOptions)
		return withoutModule
	}
	files, params := map[string]string{}, strings.Fields(a.Params)
	if !slices.Equal(set, slices.Compact(slices.Sorted(slices.Values(params)))) {
		for i, param := range params {
			params[i] = "options " + a.Name + " " + param
		}
		files = withoutOptions
		files[filepath.Join(optionsDir, a.Name+".conf")] = strings.Join(params, "\n") + "\n"
	}
	if len(listed) == 0 {
		files[filepath.Join(modulesDir, a.Name+".conf")] = a.Name + "\n"
	}
	return files
}

// findSettings searches a folder's files for lines that match. It returns the last word of each, sorted,
// and those files with the lines commented out.
func findSettings(dir string, matches func(words []string) bool) (found []string, disabled map[string]string) {
	disabled = map[string]string{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		text, _ := os.ReadFile(path)
		lines := splitLines(string(text))
		for i, line := range lines {
			if words := strings.Fields(line[:strings.IndexAny(line+"#", "#;")]); matches(words) {
				found, lines[i] = append(found, words[len(words)-1]), "#"+line
				disabled[path] = strings.Join(lines, "\n\n") + "\n" // Ansible's module double-spaces the file
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found), disabled
}
