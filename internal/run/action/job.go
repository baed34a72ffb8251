package action

import (
	"context"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/project/content"
)

const asyncStatus = "ansible.builtin.async_status"

// AsyncDir returns the folder on the host that holds the results of background jobs.
func (t *Task) AsyncDir() (string, error) {
	if dir, found, err := t.ActingVariable("ansible_async_dir"); found || err != nil {
		return value.Text(dir), err
	}
	for _, entry := range slices.Backward(t.Env) {
		if dir, ok := strings.CutPrefix(entry, "ANSIBLE_ASYNC_DIR="); ok {
			return dir, nil
		}
	}
	return t.Config.AsyncDir, nil
}

// JobStatus asks about a background job; mode is "status" or "cleanup".
func (t *Task) JobStatus(ctx context.Context, job, mode string) (*value.Dict, error) {
	if needed := t.neededPlugin(); needed != nil {
		poll := *t
		poll.CalledAs, poll.Action, poll.Async = asyncStatus, content.Action{Name: asyncStatus}, nil
		poll.Args = value.From(map[string]string{"jid": job, "mode": mode}).(*value.Dict)
		return poll.runOverPlugin(ctx, needed)
	}
	dir, err := t.AsyncDir()
	if err != nil {
		return nil, err
	}
	args := value.From(map[string]string{"jid": job, "mode": mode, "_async_dir": dir}).(*value.Dict)
	return t.RunModule(ctx, Call{Module: asyncStatus, Args: args, NoCheck: true})
}
