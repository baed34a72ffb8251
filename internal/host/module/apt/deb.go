package apt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/download"
)

// installDebs installs package files with dpkg, after apt-get has fetched what they depend on.
func (t *aptTask) installDebs(ctx context.Context) error {
	if t.State != "present" {
		return errors.New("deb only supports state=present")
	}
	if err := t.host.Act("opens a package"); err != nil {
		return err
	}
	if address := string(t.Deb); strings.Contains(address, "://") {
		file, err := os.CreateTemp("", "muster-*.deb")
		if err != nil {
			return err
		}
		defer os.Remove(file.Name())
		if err := download.Get(address, true).SaveTo(ctx, t.host, file); err != nil {
			return fmt.Errorf("Failure downloading %s, %w", address, err)
		}
		t.Deb = module.Path(file.Name())
	}
	t.record(module.Outcome{})
	files, names, err := t.newDebs(ctx)
	if err != nil || len(files) == 0 {
		return err
	}
	dependencies, err := t.missingDependencies(ctx, files, names)
	if err != nil {
		return err
	}
	t.result.Changed = true
	if len(dependencies) > 0 {
		if err := t.change(ctx, "", t.installCommand("install", dependencies)); err != nil {
			return err
		}
		added := slices.DeleteFunc(dependencies, func(name string) bool { return t.db.find(name).installed() })
		if err := t.mark(ctx, "auto", added); err != nil {
			return err
		}
	}
	dpkg, err := t.host.LookPath("dpkg")
	if err != nil {
		return err
	}
	argv := []string{dpkg}
	for option := range strings.SplitSeq(t.DpkgOptions, ",") {
		argv = append(argv, "--"+option)
	}
	return t.change(ctx, "", slices.Concat(argv, module.When(t.host.Check, "--simulate"), module.When(t.Force, "--force-all"), []string{"-i"}, files))
}

// newDebs returns the files whose version is not the installed one, and their packages' names.
func (t *aptTask) newDebs(ctx context.Context) (files, names []string, err error) {
	for file := range strings.SplitSeq(string(t.Deb), ",") {
		file = t.host.Abs(file)
		out, err := t.host.MustRun(ctx, aptCommand("dpkg-deb", "--field", file))
		if err != nil {
			return nil, nil, fmt.Errorf("Unable to install package: %w", err)
		}
		control := stanza(out.Stdout)
		name, order := t.db.nameOf(control), 1
		t.wanted = append(t.wanted, name)
		if current := t.db.find(name); current.installed() {
			order = compareVersions(control.version(), current.version())
		}
		if order < 0 && !t.Force && !t.AllowDowngrade {
			return nil, nil, errors.New("A later version is already installed")
		}
		if order != 0 {
			files, names = append(files, file), append(names, name)
		}
	}
	return files, names, nil
}

// missingDependencies asks apt-get what else it would install with the files.
func (t *aptTask) missingDependencies(ctx context.Context, files, names []string) ([]string, error) {
	argv := []string{"apt-get", "--simulate", "-y", "--allow-downgrades", "--allow-change-held-packages",
		"-o", fmt.Sprintf("APT::Install-Recommends=%t", t.InstallRecommends.Value), "install"}
	for _, file := range files {
		// apt-get knows a file only by its suffix; dpkg then judges any other by itself.
		argv = append(argv, module.When(strings.HasSuffix(file, ".deb"), file)...)
	}
	out, err := t.supply.run(ctx, argv...)
	if err != nil {
		return nil, err
	}
	if _, unmet, found := strings.Cut(out.Stdout, "Depends: "); found && out.RC != 0 && !t.Force {
		dependency, _, _ := strings.Cut(unmet, " but ")
		return nil, fmt.Errorf("Dependency is not satisfiable: %s\n", dependency)
	}
	var missing []string
	for line := range strings.Lines(out.Stdout) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "Inst" && !slices.Contains(names, words[1]) {
			missing = append(missing, words[1])
		}
	}
	return missing, nil
}
