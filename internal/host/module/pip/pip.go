// Package pip is the pip module.
package pip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/facts"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
	"muster/internal/py/shellwords"
)

type args struct {
	State               string      `arg:"state" default:"present" oneof:"present,absent,latest,forcereinstall" fetch:"decides"`
	Names               []string    `arg:"name" fetch:"names"`
	Version             string      `arg:"version"`
	Requirements        string      `arg:"requirements" fetch:"names"`
	Virtualenv          module.Path `arg:"virtualenv"`
	SitePackages        bool        `arg:"virtualenv_site_packages" default:"false"`
	VirtualenvCommand   module.Path `arg:"virtualenv_command" default:"virtualenv"`
	VirtualenvPython    string      `arg:"virtualenv_python"`
	ExtraArgs           string      `arg:"extra_args"`
	Editable            bool        `arg:"editable" default:"false"`
	Chdir               module.Path `arg:"chdir"`
	Executable          module.Path `arg:"executable"`
	Umask               string      `arg:"umask"`
	BreakSystemPackages bool        `arg:"break_system_packages" default:"false"`
}

func (args) Rules() module.Rules {
	return module.Rules{
		OneOf:     [][]string{{"name", "requirements"}},
		Exclusive: [][]string{{"name", "requirements"}, {"executable", "virtualenv"}},
	}
}

type report struct {
	Cmd          []string  `key:"cmd"`
	Names        *[]string `key:"name"`
	Version      *string   `key:"version"`
	State        string    `key:"state"`
	Requirements *string   `key:"requirements"`
	Virtualenv   *string   `key:"virtualenv"`
	Stdout       string    `key:"stdout"`
	Stderr       string    `key:"stderr"`
}

// task is one call of the pip module.
type task struct {
	args
	host     *module.Host
	env      string
	packages []requirement
	report   *report
}

func (a args) Artifacts() []module.Artifact {
	if a.State == "absent" {
		return nil
	}
	artifacts := download.AmongPackages("name", a.Names, true)
	// pip also takes repositories, as in git+https://, and a list of requirements from a URL.
	other := func(name string) bool {
		return !download.IsHTTP(strings.TrimSpace(name)) && strings.Contains(name, "://") && !strings.Contains(name, "file://")
	}
	if slices.ContainsFunc(a.Names, other) || other(a.Requirements) || download.IsHTTP(a.Requirements) {
		artifacts = append(artifacts, module.Unchecked{What: "packages", Why: "muster cannot check this kind of address"})
	}
	return artifacts
}

// Pip installs or removes Python packages.
func Pip() *module.Module {
	return module.Define("ansible.builtin.pip", plan).UsesInterpreter().Forked()
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func plan(ctx context.Context, h *module.Host, a args) (module.Plan, error) {
	t, err := newTask(h, a)
	if err != nil {
		return module.Plan{}, err
	}
	changes := module.Plan{Result: module.Result{Changed: true}, Apply: t.apply}
	switch {
	case t.needsEnvironment():
		return changes, nil
	case len(t.packages) == 0 && a.Requirements == "":
		h.Warn("No valid name or requirements file found.")
		return module.Plan{}, nil
	}
	if _, t.report.Cmd, err = t.commands(ctx); err != nil {
		return module.Plan{}, err
	}
	plain := a.ExtraArgs == "" && a.Requirements == "" && !a.Editable
	if plain && a.State == "present" && t.env != "" {
		if lines, ok := satisfiedIn(t.env, t.packages); ok {
			t.report.Stdout = lines
			return module.Report(t.report), nil
		}
	}
	if h.Check && plain && a.State != "latest" {
		return module.Plan{}, module.UsePython("comparing Python packages' versions in check mode")
	}
	if plain && a.State == "present" && !h.HasFork() && t.pipFindsNothingToDo(ctx) {
		return module.Report(t.report), nil
	}
	return changes, nil
}

// pipFindsNothingToDo asks pip without letting it reach an index, which needs no fork. A pip before 22.2 cannot tell.
func (t *task) pipFindsNothingToDo(ctx context.Context) bool {
	if slices.ContainsFunc(t.packages, func(p requirement) bool { return strings.ContainsAny(string(p), "/:") }) {
		return false
	}
	out, err := t.run(ctx, slices.Concat(t.report.Cmd, []string{"--no-index", "--dry-run"})...)
	if err != nil || out.RC != 0 || strings.Contains(out.Stdout, "Would install") {
		return false
	}
	t.report.Stdout, t.report.Stderr = out.Stdout, out.Stderr
	return true
}

func newTask(h *module.Host, a args) (*task, error) {
	if _, err := strconv.ParseUint(cmp.Or(a.Umask, "0"), 8, 12); err != nil {
		return nil, errors.New("umask must be an octal integer")
	}
	if a.State == "latest" && a.Version != "" {
		return nil, errors.New("version is incompatible with state=latest")
	}
	if a.Editable && a.Requirements != "" && h.Compat.StricterOptions {
		return nil, errors.New("parameters are mutually exclusive: editable|requirements")
	}
	t := &task{args: a, host: h, env: string(a.Virtualenv)}
	if t.env != "" && a.Chdir != "" {
		t.env = pypath.Join(string(a.Chdir), t.env)
	}
	t.report = &report{Version: orNull(a.Version), State: a.State, Requirements: orNull(a.Requirements), Virtualenv: orNull(t.env)}
	if a.Names != nil {
		t.report.Names = &a.Names
	}
	var err error
	t.packages, err = parseRequirements(a.Names, a.Version)
	return t, err
}

func (t *task) needsEnvironment() bool {
	return t.env != "" && !fileops.Exists(filepath.Join(t.env, "bin", "activate"))
}

// commands returns how to start pip, and the whole command that does the task.
func (t *task) commands(ctx context.Context) (pip, full []string, err error) {
	if pip, err = t.findPip(ctx); err != nil {
		return nil, nil, err
	}
	extra, err := shellwords.Split(t.ExtraArgs)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot split extra_args into words: %w", err)
	}
	verbs := map[string]string{"present": "install", "absent": "uninstall -y", "latest": "install -U", "forcereinstall": "install -U --force-reinstall"}
	each := t.Editable && t.host.Compat.EachPackageEditable
	full = slices.Concat(pip, strings.Fields(verbs[t.State]), extra,
		module.When(t.Editable && !each && !slices.Contains(extra, "-e"), "-e"), module.When(t.Requirements != "", "-r", t.Requirements))
	for _, p := range t.packages {
		full = append(append(full, module.When(each, "-e")...), string(p))
	}
	return pip, full, nil
}

func (t *task) findPip(ctx context.Context) ([]string, error) {
	if t.env != "" {
		for _, name := range []string{"pip3", "pip"} {
			if path := filepath.Join(t.env, "bin", name); fileops.Exists(path) {
				return []string{t.host.Abs(path)}, nil
			}
		}
		return nil, fmt.Errorf("Unable to find pip in the virtualenv, %s, under any of these names: pip3, pip. "+
			"Make sure pip is present in the virtualenv.", t.env)
	}
	if t.Executable == "" {
		if python := facts.Python(ctx, t.host); python != "" {
			const hasPip = "import importlib.util as u, sys; sys.exit(not u.find_spec('pip'))"
			if out, err := t.host.Exec(ctx, python, "-c", hasPip); err == nil && out.RC == 0 {
				return []string{python, "-m", "pip"}, nil
			}
		}
	}
	name := cmp.Or(string(t.Executable), "pip3")
	path, err := t.host.LookPath(name)
	if err != nil {
		return nil, fmt.Errorf("Unable to find any of %s to use.  pip needs to be installed.", name)
	}
	return []string{path}, nil
}

func (t *task) run(ctx context.Context, argv ...string) (module.Outcome, error) {
	env := slices.Concat(module.When(t.BreakSystemPackages, "PIP_BREAK_SYSTEM_PACKAGES=1"),
		module.When(t.env != "", "PATH="+t.host.Abs(t.env)+"/bin:"+t.host.Getenv("PATH")))
	return t.host.Run(ctx, module.Command{Argv: argv, Dir: cmp.Or(string(t.Chdir), os.TempDir()), Env: env, Umask: t.Umask})
}

// change runs a command whose output the result shows, and returns that command's own output.
func (t *task) change(ctx context.Context, argv []string) (string, error) {
	out, err := t.run(ctx, argv...)
	r := t.report
	r.Cmd, r.Stdout, r.Stderr = argv, r.Stdout+out.Stdout, r.Stderr+out.Stderr
	if err != nil || out.RC == 0 || t.State == "absent" && out.RC == 1 && strings.Contains(out.Stdout+out.Stderr, "not installed") {
		return out.Stdout, err
	}
	parts := slices.Concat(module.When(r.Stdout != "", "stdout: ", r.Stdout), module.When(r.Stderr != "", "\n:stderr: ", r.Stderr))
	return "", module.Failf("%s", strings.Join(parts, "")).Set("cmd", argv)
}

func (t *task) apply(ctx context.Context, result *module.Result) error {
	result.Data = t.report
	created := t.needsEnvironment()
	if created {
		if err := t.createEnvironment(ctx); err != nil || len(t.packages) == 0 && t.Requirements == "" {
			return err
		}
	}
	pip, argv, err := t.commands(ctx)
	if err != nil {
		return err
	}
	// pip always says that it installed a checkout, so for those the list of packages decides.
	byListing := t.State != "absent" && (t.Requirements != "" || slices.ContainsFunc(t.packages, requirement.isCheckout))
	listing := func() string {
		if !byListing {
			return ""
		}
		out, _ := t.run(ctx, slices.Concat(pip, []string{"list", "--format=freeze"})...)
		return out.Stdout
	}
	before := listing()
	output, err := t.change(ctx, argv)
	if err != nil {
		return err
	}
	said := t.State == "absent" && strings.Contains(output, "Successfully uninstalled") || strings.Contains(output, "Successfully installed")
	result.Changed = created || !byListing && said || listing() != before
	return nil
}

func (t *task) createEnvironment(ctx context.Context) error {
	argv, err := shellwords.Split(string(t.VirtualenvCommand))
	if err != nil || len(argv) == 0 {
		return fmt.Errorf("virtualenv_command is not a command: %q", t.VirtualenvCommand)
	}
	isVenv := argv[0] == "pyvenv" || strings.Contains(strings.Join(argv, ""), "-mvenv")
	if isVenv && t.VirtualenvPython != "" {
		return errors.New("virtualenv_python should not be used when using the venv module or pyvenv as virtualenv_command")
	}
	if !strings.Contains(argv[0], "/") {
		if argv[0], err = t.host.LookPath(argv[0]); err != nil {
			return err
		}
	}
	python := cmp.Or(t.VirtualenvPython, facts.Python(ctx, t.host))
	_, err = t.change(ctx, slices.Concat(argv, module.When(t.SitePackages, "--system-site-packages"),
		module.When(!isVenv && python != "", "-p"+python), []string{t.host.Abs(t.env)}))
	return err
}
