package fleet

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"muster/internal/app"
	"muster/internal/app/catalog"
	"muster/internal/app/spec"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/host/module/unit"
	"muster/internal/project/playbook"
	"muster/internal/run/event"
)

// archiveVariable holds the controller's path of a unit's files.
const archiveVariable = "muster_app_archive"

// Prepare implements app.Fleet.
func (f *Fleet) Prepare(name string, step spec.Step, build *catalog.Build) error {
	_, err := f.play(name, step, build, "", []string{"all"})
	return err
}

// Run implements app.Fleet.
func (f *Fleet) Run(ctx context.Context, name string, step spec.Step, jobs []app.Job) ([]string, error) {
	var hosts []string
	for _, job := range jobs {
		hosts = append(hosts, job.Host)
		vars := f.run.Vars.Host(job.Host)
		vars.Set("app", f.describe(name, step, job))
		vars.Set(archiveVariable, value.String(job.Build.FilesArchive()))
		o := job.Setup.Origin
		f.bus.Emit(event.ArtifactUsed{
			Reference: fmt.Sprintf("%s (%s)", o.Catalog, o), Platform: "linux/" + job.Build.Arch,
			Digest: job.Build.Files.Digest.String(), Size: job.Build.Files.Size, Hosts: []string{job.Host},
		})
	}
	title := fmt.Sprintf("%s %s, revision %d", step, name, jobs[0].Setup.Origin.Revision)
	if len(hosts) == 1 {
		title += ", on " + hosts[0]
	}
	play, err := f.play(name, step, jobs[0].Build, title, hosts)
	if err != nil {
		return nil, err
	}
	failed, err := f.run.Engine.RunPlay(ctx, play, hosts)
	if err != nil {
		return nil, err
	}
	var asking sync.WaitGroup
	for _, host := range hosts {
		if !slices.Contains(failed, host) {
			asking.Go(func() { f.relock(ctx, host, name) })
		}
	}
	asking.Wait()
	return failed, nil
}

// describe is the variable `app`.
func (f *Fleet) describe(name string, step spec.Step, job app.Job) value.Value {
	o := job.Setup.Origin
	return value.From(struct {
		Name     string      `key:"name"`
		Step     string      `key:"step"`
		Revision int         `key:"revision"`
		Previous int         `key:"previous_revision"`
		Channel  string      `key:"channel"`
		Base     string      `key:"base"`
		Arch     string      `key:"arch"`
		Files    string      `key:"files"`
		Config   *value.Dict `key:"config"`
	}{name, string(step), o.Revision, job.Previous, o.Channel, o.Base, job.Build.Arch, unit.FilesDir(f.dir(job.Host, name), job.Setup.FilesKey()), job.Config})
}

func (f *Fleet) play(name string, step spec.Step, build *catalog.Build, title string, hosts []string) (*playbook.Play, error) {
	dir, err := f.unpack(name, build)
	if err != nil {
		return nil, err
	}
	importing := func(step spec.Step) value.Value {
		return task("", "import_role", "name", name, "tasks_from", string(step)+".yml")
	}
	tasks := []value.Value{importing(step)}
	if step == spec.Install || step == spec.Refresh {
		tasks = []value.Value{
			task("Make room for the revision's files", "file", "path", "{{ app.files }}", "state", "directory", "mode", "0755"),
			task("Deliver the revision's files", "unarchive", "src", "{{ "+archiveVariable+" }}", "dest", "{{ app.files }}"),
			importing(step), importing(spec.Configure),
		}
	}
	fields := value.NewDict().Set("name", value.String(title)).Set("hosts", value.Strings(hosts)).
		Set("become", value.Bool(true)).Set("gather_facts", value.Bool(true)).Set("tasks", value.NewList(tasks...))
	return f.run.Loader.LoadPlay(fields, dir)
}

// task calls a builtin module. args are names and values in turn.
func task(title, action string, args ...string) value.Value {
	given := value.NewDict()
	for i := 0; i < len(args); i += 2 {
		given.Set(args[i], value.Written(args[i+1], diag.Pos{}))
	}
	return value.NewDict().Set("name", value.String(title)).Set("ansible.builtin."+action, given)
}

// unpack returns a playbook's folder that has the build's role, under the application's name.
func (f *Fleet) unpack(name string, build *catalog.Build) (string, error) {
	dir := filepath.Join(f.workDir, build.Role.Digest.Hex[:12])
	role := filepath.Join(dir, "roles", name)
	if _, err := os.Stat(role); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(role, 0o700); err != nil {
		return "", err
	}
	return dir, build.UnpackRole(role)
}
