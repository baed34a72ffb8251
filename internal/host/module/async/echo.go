package async

import (
	"context"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

// EchoName is the module whose result is its arguments. As a job, it stands for work that has been done already.
const EchoName = "muster.internal.echo"

// Echo is the module that EchoName describes.
func Echo() *module.Module {
	return module.DefineRaw(EchoName, func(_ context.Context, _ *module.Host, req *module.Request) (*value.Dict, error) {
		return req.Args, nil
	}, nil)
}
