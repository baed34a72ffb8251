package artifacts

import (
	"context"

	"muster/internal/artifact/cmdline"
	"muster/internal/host/module/hook"
	"muster/internal/run/action"
)

func (h *hooks) workload(context.Context, *action.Task, hook.Call, cmdline.Mention) (hook.Answer, error) {
	return hook.Answer{}, nil
}
