package apt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
)

type repositoryArgs struct {
	Repo        string      `arg:"repo,required" fetch:"names"`
	State       string      `arg:"state" default:"present" oneof:"absent,present"`
	Mode        value.Value `arg:"mode"`
	Filename    string      `arg:"filename"`
	UpdateCache bool        `arg:"update_cache" default:"true" alias:"update-cache"`
	retryArgs
	InstallPythonApt bool `arg:"install_python_apt" default:"true"`
	// These matter only to the Python module, which takes PPAs.
	ValidateCerts bool   `arg:"validate_certs" default:"true"`
	Codename      string `arg:"codename"`
}

type repositoryReport struct {
	Repo    string        `key:"repo"`
	State   string        `key:"state"`
	Added   []string      `key:"sources_added"`
	Removed []string      `key:"sources_removed"`
	Diff    []module.Diff `key:"diff"`
}

func (a repositoryArgs) Artifacts() []module.Artifact {
	switch {
	case a.State == "absent":
		return nil
	case strings.HasPrefix(a.Repo, "ppa:"):
		return []module.Artifact{depot.NewSource{Manager: Manager}, module.Unchecked{What: "repository", Why: "only Launchpad can say where a PPA is"}}
	}
	return []module.Artifact{depot.NewSource{Manager: Manager, Text: a.Repo}}
}

func (a repositoryArgs) Makes() []module.Thing { return module.NewRepository(a.State) }

// Repository adds or removes a line in apt's source lists.
func Repository() *module.Module {
	return module.Define("ansible.builtin.apt_repository", planRepository).LooksAhead().ReadsIndexesOf(Manager).Forked()
}

func planRepository(ctx context.Context, h *module.Host, a repositoryArgs) (module.Plan, error) {
	plan, err := a.plan(h)
	if a.InstallPythonApt {
		plan = providing(ctx, h, aptLibrary, plan)
	}
	return plan, err
}

func (a repositoryArgs) plan(h *module.Host) (module.Plan, error) {
	source := parseSourceLine(a.Repo)
	switch {
	case strings.HasPrefix(a.Repo, "ppa:"):
		return module.Plan{}, module.UsePython("a PPA")
	case !fileops.IsDir("/etc/apt"):
		return module.Plan{}, errors.New("Module apt_repository is not supported on target.")
	case a.Repo == "":
		return module.Plan{}, errors.New("Please set argument 'repo' to a non-empty value")
	case !source.isSource() || source.disabled:
		return module.Plan{}, fmt.Errorf("Invalid repository string: %s", source.text)
	}
	onDisk, err := readSourceFiles()
	if err != nil {
		return module.Plan{}, errors.New(fileops.OSError(err))
	}
	target := pypath.Join(sourcesDir, cmp.Or(a.Filename, source.suggestedName())+".list")
	before, after := onDisk.tidied(), onDisk.without(source)
	if a.State == "present" {
		after = onDisk.with(source, target)
	}
	r := repositoryReport{Repo: a.Repo, State: a.State, Added: after.missingFrom(before), Removed: before.missingFrom(after)}
	if maps.Equal(before, after) {
		return module.Report(r), nil
	}
	if h.Diff {
		r.Diff = diffSources(before, after)
	}
	return module.Plan{Result: module.Result{Changed: true, Data: r}, Apply: func(ctx context.Context, _ *module.Result) error {
		err := saveSources(ctx, h, onDisk, after, map[string]value.Value{target: a.Mode})
		if err == nil && a.UpdateCache {
			db, _ := readDatabase() // apt says what is wrong with a host that has no dpkg
			err = withSupply(ctx, h, db, func(s *supply) error { return a.updateLists(ctx, s, time.Minute) })
		}
		if now, readErr := readSourceFiles(); err != nil && readErr == nil {
			// A source that cannot be fetched would break every later update.
			err = errors.Join(err, saveSources(context.WithoutCancel(ctx), h, now, onDisk, nil))
		}
		return err
	}}, nil
}

func diffSources(before, after sourceFiles) []module.Diff {
	var diffs []module.Diff
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(before)), after.missingFrom(before)) {
		header := func(text string) string {
			if text == "" {
				return os.DevNull
			}
			return path
		}
		if old, updated := before[path], after[path]; old != updated {
			diffs = append(diffs, module.Diff{Before: old, After: updated, BeforeHeader: header(old), AfterHeader: header(updated)})
		}
	}
	return diffs
}

func saveSources(ctx context.Context, h *module.Host, current, wanted sourceFiles, modes map[string]value.Value) error {
	for path, text := range wanted {
		if old, exists := current[path]; exists && old == text {
			continue
		}
		if err := writeSource(ctx, h, path, text, modes[path]); err != nil {
			return err
		}
	}
	for _, path := range current.missingFrom(wanted) {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}

func writeSource(ctx context.Context, h *module.Host, path, text string, mode value.Value) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return fileops.New(h).WriteAs(ctx, fileops.Renamed, fileops.Followed(path), text, fileops.Attrs{Mode: mode})
}
