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

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/facts"
	"muster/internal/host/module/fileops"
	"muster/internal/py/packaging"
	"muster/internal/py/pypath"
	"muster/internal/py/shellwords"
)

type args struct {
	State               string      `arg:"state" default:"present" oneof:"present,absent,latest,forcereinstall" fetch:"decides"`
	Names               []string    `arg:"name" fetch:"names"`
	Version             string      `arg:"version" fetch:"names"`
	Requirements        string      `arg:"requirements" fetch:"names"`
	Virtualenv          module.Path `arg:"virtualenv" fetch:"decides"`
	SitePackages        bool        `arg:"virtualenv_site_packages" default:"false"`
	VirtualenvCommand   module.Path `arg:"virtualenv_command" default:"virtualenv"`
	VirtualenvPython    string      `arg:"virtualenv_python"`
	ExtraArgs           string      `arg:"extra_args" fetch:"names"`
	Editable            bool        `arg:"editable" default:"false"`
	Chdir               module.Path `arg:"chdir" fetch:"decides"`
	Executable          module.Path `arg:"executable" fetch:"decides"`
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
	// client and supply are nil when the host fetches for itself.
	client *depot.Client
	supply *supply
}

func (a args) Makes() []module.Thing {
	if a.State == "absent" {
		return nil
	}
	return append(module.Things(module.Package, a.Names...), module.Things(module.Tree, a.Virtualenv)...)
}

// Pip installs or removes Python packages.
func Pip() *module.Module {
	return module.Define("ansible.builtin.pip", plan).LooksAheadIf(filesMaySettle).UsesInterpreter().Delivered(module.ByEither).Manages(Manager).Forked()
}

// filesMaySettle is true for a virtualenv, whose packages can be listed without pip.
func filesMaySettle(args *value.Dict) bool {
	return args.Text("virtualenv") != "" && module.Lacks("state", "absent", "latest", "forcereinstall")(args)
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
	if t.client, err = depot.Open(ctx, h); err != nil {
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
	var pip []string
	if pip, t.report.Cmd, err = t.commands(ctx); err != nil {
		return module.Plan{}, err
	}
	plain := a.ExtraArgs == "" && a.Requirements == "" && !a.Editable
	if t.records() && !h.Check {
		return changes, nil
	}
	if plain && a.State == "present" && t.env != "" {
		if lines, ok := satisfiedIn(t.env, t.packages); ok {
			t.report.Stdout = lines
			return module.Report(t.report), nil
		}
	}
	if h.Check && plain && a.State != "latest" {
		return t.predict(ctx, pip)
	}
	if plain && a.State == "present" && !h.HasFork() && t.pipFindsNothingToDo(ctx) {
		return module.Report(t.report), nil
	}
	return changes, nil
}

// records reports whether a lock file has to hear of the task's packages, even if the host has them.
func (t *task) records() bool { return t.client != nil && t.client.Adds && t.State != "absent" }

type listingReport struct {
	Cmd    string `key:"cmd"`
	Stdout string `key:"stdout"`
	Stderr string `key:"stderr"`
}

// predict goes by the versions that pip lists, and not by what those packages require.
func (t *task) predict(ctx context.Context, pip []string) (module.Plan, error) {
	argv := slices.Concat(pip, []string{"list", "--format=freeze"})
	out, err := t.run(ctx, argv...)
	if err != nil || out.RC != 0 {
		return module.Plan{}, cmp.Or(err, module.UsePython("a pip that cannot list its packages"))
	}
	versions := versionsIn(out.Stdout)
	changed := slices.ContainsFunc(t.packages, func(p requirement) bool {
		r, named := packaging.ParseRequirement(string(p))
		present := named && versions[r.Name] != "" && r.Specifier.Allows(versions[r.Name])
		return t.State == "present" && !present || t.State == "absent" && present
	})
	return module.Plan{Result: module.Result{Changed: changed, Data: listingReport{strings.Join(argv, " "), out.Stdout, out.Stderr}}}, nil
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
	words, err := t.words()
	verbs := map[string]string{"present": "install", "absent": "uninstall -y", "latest": "install -U", "forcereinstall": "install -U --force-reinstall"}
	return pip, slices.Concat(pip, strings.Fields(verbs[t.State]), words), err
}

// words returns what follows pip's verb.
func (t *task) words() ([]string, error) {
	extra, err := shellwords.Split(t.ExtraArgs)
	if err != nil {
		return nil, fmt.Errorf("cannot split extra_args into words: %w", err)
	}
	each := t.Editable && t.host.Compat.EachPackageEditable
	words := slices.Concat(extra, module.When(t.Editable && !each && !slices.Contains(extra, "-e"), "-e"), module.When(t.Requirements != "", "-r", t.Requirements))
	for _, p := range t.packages {
		words = append(append(words, module.When(each, "-e")...), string(p))
	}
	return words, nil
}

func (t *task) options() ([]option, error) {
	words, err := t.words()
	return parseOptions(words), err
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

func (t *task) dir() string { return cmp.Or(string(t.Chdir), os.TempDir()) }

func (t *task) run(ctx context.Context, argv ...string) (module.Outcome, error) {
	return t.start(ctx, argv, nil)
}

func (t *task) start(ctx context.Context, argv, env []string) (module.Outcome, error) {
	env = slices.Concat(env, module.When(t.BreakSystemPackages, "PIP_BREAK_SYSTEM_PACKAGES=1"),
		module.When(t.env != "", "PATH="+t.host.Abs(t.env)+"/bin:"+t.host.Getenv("PATH")))
	return t.host.Run(ctx, module.Command{Argv: argv, Dir: t.dir(), Env: env, Umask: t.Umask})
}

// fetching runs a command that may download.
func (t *task) fetching(ctx context.Context, argv []string, isPip bool) (module.Outcome, error) {
	if t.supply == nil {
		return t.run(ctx, argv...)
	}
	argv = slices.Concat(argv, module.When(isPip, t.supply.overrides...))
	return t.supply.run(ctx, func() (module.Outcome, error) { return t.start(ctx, argv, t.supply.env()) })
}

// change runs a command whose output the result shows, and returns that command's own output.
func (t *task) change(ctx context.Context, argv []string, isPip bool) (string, error) {
	out, err := t.fetching(ctx, argv, isPip)
	r := t.report
	r.Cmd, r.Stdout, r.Stderr = argv, r.Stdout+out.Stdout, r.Stderr+out.Stderr
	if err != nil || out.RC == 0 || t.State == "absent" && out.RC == 1 && strings.Contains(out.Stdout+out.Stderr, "not installed") {
		return out.Stdout, err
	}
	parts := slices.Concat(module.When(r.Stdout != "", "stdout: ", r.Stdout), module.When(r.Stderr != "", "\n:stderr: ", r.Stderr))
	if t.supply != nil {
		for _, line := range t.supply.explanation(out.Stderr) {
			parts = append(parts, "muster: "+line+"\n")
		}
	}
	return "", module.Failf("%s", strings.Join(parts, "")).Set("cmd", argv)
}

func (t *task) apply(ctx context.Context, result *module.Result) error {
	err := t.startSupply(ctx)
	if err == nil {
		err = t.converge(ctx, result)
	}
	if t.supply != nil {
		err = cmp.Or(err, t.supply.close(t.env))
	}
	return err
}

func (t *task) converge(ctx context.Context, result *module.Result) error {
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
	output, err := t.change(ctx, argv, true)
	if err != nil {
		return err
	}
	said := t.State == "absent" && strings.Contains(output, "Successfully uninstalled") || strings.Contains(output, "Successfully installed")
	result.Changed = created || !byListing && said || listing() != before
	// A new environment has just fetched all that another would.
	if t.records() && (!created || t.SitePackages) {
		return t.record(ctx, pip)
	}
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
		module.When(!isVenv && python != "", "-p"+python), []string{t.host.Abs(t.env)}), false)
	return err
}
