package fleet

import (
	"context"
	"fmt"
	"path"

	"muster/internal/app"
	"muster/internal/app/spec"
	"muster/internal/base/diag"
	"muster/internal/host/module/unit"
	"muster/internal/run/engine/runonce"
	"muster/internal/run/engine/staging"
)

// memoryOf returns what the run_once tasks of a rollout have done so far, in this command and in those before it.
func (f *Fleet) memoryOf(name string, rollout *app.Rollout) (*runonce.Memory, error) {
	if memory := f.memories[rollout]; memory != nil {
		return memory, nil
	}
	memory := &runonce.Memory{}
	for _, step := range []spec.Step{spec.Install, spec.Refresh} {
		memory.Alike = append(memory.Alike, path.Join("roles", name, "tasks", string(step)+".yml"))
	}
	for _, u := range rollout.Units {
		memory.Hosts = append(memory.Hosts, staging.Host{Name: u.Host, CPU: u.Arch})
	}
	if rollout.Memory != nil {
		if err := memory.Decode(rollout.Memory); err != nil {
			return nil, diag.Errorf(diag.Pos{}, "the record of %s on %s is damaged, so it is unknown which run_once tasks have run: %w", name, rollout.Keeper, err).
				WithHelp("To run them again, take run_once out of %s there.", unit.RecordPath(f.dir(rollout.Keeper, name)))
		}
	}
	if rollout.Keep != nil {
		memory.Save = func(ctx context.Context, host string) { f.keep(ctx, name, host, rollout, memory) }
	}
	f.memories[rollout] = memory
	return memory, nil
}

// keep only warns, since a step that stops half-way would do more harm, and this command still remembers.
func (f *Fleet) keep(ctx context.Context, name, host string, rollout *app.Rollout, memory *runonce.Memory) {
	// The step may have rebooted its host.
	f.relock(ctx, host, name)
	encoded, err := memory.Encode()
	if err == nil {
		err = rollout.Keep(ctx, host, encoded)
	}
	if err != nil {
		f.bus.Warn(diag.Warning{Msg: fmt.Sprintf("If this rollout of %s stops, the next command may repeat a run_once task: %v", name, err)})
	}
}
