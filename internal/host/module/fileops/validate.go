package fileops

import (
	"context"
	"fmt"
	"strings"

	"muster/internal/host/module"
	"muster/internal/py/shellwords"
)

// Validator returns a Write.Check that runs a `validate` option, or nil when there is none.
// refuse words the failure, which differs between modules.
func (o *Ops) Validator(command string, refuse func(module.Outcome) error) func(context.Context, string) error {
	if command == "" {
		return nil
	}
	return func(ctx context.Context, staged string) error {
		out, err := o.Validate(ctx, command, staged)
		if err == nil && out.RC != 0 {
			return refuse(out)
		}
		return err
	}
}

// Validate runs a `validate` option on a file.
func (o *Ops) Validate(ctx context.Context, command, path string) (module.Outcome, error) {
	if !strings.Contains(command, "%s") {
		return module.Outcome{}, fmt.Errorf("validate must contain %%s: %s", command)
	}
	argv, err := shellwords.Split(command)
	if err != nil {
		return module.Outcome{}, fmt.Errorf("validate: %w", err)
	}
	// The path goes in after the split, so that a space in it stays in its word.
	fill := strings.NewReplacer("%%", "%", "%s", o.Abs(path))
	for i, word := range argv {
		argv[i] = fill.Replace(o.Expand(word))
	}
	return o.Exec(ctx, argv...)
}

// Invalid is how the modules that edit a file report that `validate` refused it.
func Invalid(out module.Outcome) error {
	return fmt.Errorf("failed to validate: rc:%d error:%s", out.RC, out.Stderr)
}
