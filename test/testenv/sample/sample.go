// Package sample loads a small project in the test's own process, for the tests of the playbook and variable rules.
//
// With the flag -ansible, those tests also put their tables to the reference Ansible.
package sample

import (
	"flag"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/config"
	"muster/internal/project/content"
	"muster/internal/project/datafile"
	"muster/internal/project/inventory"
	"muster/internal/project/playbook"
	"muster/internal/project/plugins"
	"muster/internal/project/vars"
	"muster/internal/template/jinja"
	"muster/test/testenv"
)

var askAnsible = flag.Bool("ansible", false, "check the expected answers against the reference Ansible too")

// Project is a folder of files, ready to be loaded.
type Project struct {
	Dir    string
	Loader *playbook.Loader
	Vars   *vars.Store
	// Warnings holds the messages so far.
	Warnings []string

	t testing.TB
}

// New writes a project from one text, in which a line `-- NAME --` starts a file and site.yml comes first.
// Its hosts are in `inventory`, which by default has only `solo`, and its extra variables in extra.yml.
func New(t testing.TB, text string, profile *compat.Profile) *Project {
	t.Helper()
	p := &Project{t: t, Dir: t.TempDir()}
	p.write("\n-- inventory --\nsolo\n-- extra.yml --\n{}\n-- site.yml --\n" + strings.TrimPrefix(text, "\n"))
	warn := func(w diag.Warning) { p.Warnings = append(p.Warnings, w.Msg) }
	settings, err := config.Load(func(string) (string, bool) { return "", false }, p.Dir, warn)
	p.check(err)
	files := &datafile.Loader{Warn: warn, Profile: *profile}
	finder := content.New(settings, nil, p.Dir)
	templates := &jinja.Env{Profile: profile, Warn: warn, Plugins: plugins.New(plugins.Options{Loader: files, Config: settings, Content: finder})}
	hosts, err := inventory.Load(t.Context(), []string{p.Dir + "/inventory"}, inventory.Options{Config: settings, Profile: profile, Loader: files, Warn: warn})
	p.check(err)
	extra, err := files.LoadVars(p.Dir + "/extra.yml")
	p.check(err)
	p.Vars = vars.NewStore(vars.Options{Inventory: hosts, Config: settings, Jinja: templates, Files: files, Warn: warn, Extra: extra}, p.Dir)
	p.Loader = &playbook.Loader{
		Files: files, Content: finder, Config: settings, Profile: profile, Warn: warn,
		Render: func(play *playbook.Play, task *playbook.Task, raw value.Value) (value.Value, error) {
			return p.Vars.RenderStatic(t.Context(), play, task, raw)
		},
	}
	return p
}

func (p *Project) write(text string) {
	header := regexp.MustCompile(`\n-- (\S+) --\n`)
	bodies := header.Split(text, -1)[1:]
	for i, name := range header.FindAllStringSubmatch(text, -1) {
		testenv.WriteFile(p.t, filepath.Join(p.Dir, name[1]), bodies[i]+"\n")
	}
}

func (p *Project) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(diag.Render(err))
	}
}

// Load loads site.yml.
func (p *Project) Load() (*playbook.Playbook, error) { return p.Loader.Load(p.Dir + "/site.yml") }

// Plays loads site.yml, which must have no error.
func (p *Project) Plays() []*playbook.Play {
	p.t.Helper()
	book, err := p.Load()
	p.check(err)
	return book.Plays
}

// Ansible runs site.yml with ansible-core 2.20 on local connections, and returns what it printed. Without -ansible it does nothing.
func (p *Project) Ansible(args ...string) (output string, asked bool) {
	p.t.Helper()
	if !*askAnsible {
		return "", false
	}
	cmd := exec.Command(testenv.Ansible(p.t)+"/ansible-playbook", append([]string{"-i", "inventory", "-e", "@extra.yml", "-c", "local", "-f", "1", "site.yml"}, args...)...)
	cmd.Dir, cmd.Env = p.Dir, []string{"PATH=/usr/bin:/bin", "HOME=" + p.t.TempDir(), "LC_ALL=C.UTF-8"}
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	return string(printed), true
}
