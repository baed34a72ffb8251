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
	"muster/internal/project/playbook"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// archiveVariable holds the controller's path of a unit's files.
const archiveVariable = "muster_app_archive"

// Prepare implements app.Fleet.
func (f *Fleet) Prepare(name string, step spec.Step, build *catalog.Build) error {
	if f.run.Vars.Extra.Has("app") {
		return diag.Errorf(diag.Pos{}, "its steps need the variable app, which the extra variable app would hide").WithHelp("Give the extra variable another name.")
	}
	_, err := f.play(name, step, build, "", []string{"all"})
	return err
}

// Run implements app.Fleet.
func (f *Fleet) Run(ctx context.Context, name string, step spec.Step, jobs []app.Job) ([]string, error) {
	f.turnTo(name)
	var hosts []string
	for _, job := range jobs {
		hosts = append(hosts, job.Host)
		described, err := f.describeWithRelations(name, step, job)
		if err != nil {
			return nil, err
		}
		vars := f.run.Vars.Host(job.Host)
		vars.Set("app", described)
		vars.Set(archiveVariable, value.String(job.Build.FilesArchive()))
		o := job.Setup.Origin
		f.bus.Emit(event.ArtifactUsed{
			Reference: fmt.Sprintf("%s (%s)", o.Catalog, o), Platform: "linux/" + job.Build.Arch,
			Digest: job.Build.Files.Digest.String(), Size: job.Build.Files.Size, Hosts: []string{job.Host},
		})
	}
	title := fmt.Sprintf("%s %s, revision %d", filepath.Base(string(step)), name, jobs[0].Setup.Origin.Revision)
	if len(hosts) == 1 {
		title += ", on " + hosts[0]
	}
	play, err := f.play(name, step, jobs[0].Build, title, hosts)
	if err != nil {
		return nil, err
	}
	// An empty list of units is the usual state of a new application, and a file made from it must be empty, not an error.
	if m := jobs[0].Build.Application; len(m.EndpointNames()) > 0 || slices.Contains(m.Reads, spec.Peers) {
		ctx = jinja.BlankIsText(ctx)
	}
	memory, err := f.memoryOf(name, jobs[0].Rollout)
	if err != nil {
		return nil, err
	}
	failed, err := f.run.Engine.RunPlay(ctx, play, hosts, memory)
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

// Act implements app.Fleet.
func (f *Fleet) Act(ctx context.Context, name string, step spec.Step, job app.Job) (*value.Dict, error) {
	failed, err := f.Run(ctx, name, step, []app.Job{job})
	stats := f.run.Engine.TakeStats()
	if err != nil {
		return nil, err
	} else if failed != nil {
		return nil, app.ErrStepFailed
	}
	set := stats.Dict("_run").Copy().Update(stats.Dict(job.Host))
	for _, result := range set.Names() {
		if v, _ := set.Get(result); !resultsOf(step, job.Build)[result].Secret {
			set.Set(result, f.bus.MaskValue(v))
		}
	}
	return set, nil
}

// resultsOf returns none for a step that is no action.
func resultsOf(step spec.Step, build *catalog.Build) spec.Options {
	if name, isAction := step.Action(); isAction {
		return build.Application.Actions[name].Results
	}
	return nil
}

// turnTo keeps what one application's steps have set from those of another on the same host.
func (f *Fleet) turnTo(name string) {
	if f.playing != name {
		for _, host := range f.names {
			f.run.Vars.Host(host).Unset()
		}
	}
	f.playing = name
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
			task("Deliver the revision's files", "unarchive", "src", "{{ "+archiveVariable+" }}", "dest", "{{ app.files }}").
				Set("when", value.Written(archiveVariable+" != ''", diag.Pos{})),
			importing(step), importing(spec.Configure),
		}
	}
	fields := value.NewDict().Set("name", value.String(title)).Set("hosts", value.Strings(hosts)).
		Set("become", value.Bool(true)).Set("gather_facts", value.Bool(true)).Set("tasks", value.NewList(tasks...))
	// Nothing tells in which task a secret result first turns up.
	if len(resultsOf(step, build).Secrets()) > 0 {
		fields.Set("no_log", value.Bool(true))
	}
	return f.run.Loader.LoadPlay(fields, dir)
}

// task calls a builtin module. args are names and values in turn.
func task(title, action string, args ...string) *value.Dict {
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
