package bridge

import (
	"context"

	"muster/internal/project/content"
)

// Load imports a plugin without running it, and returns why that fails, or nil.
func (b *Bridge) Load(ctx context.Context, kind content.Kind, name string) error {
	if err := b.needCore("the " + string(kind) + " plugin '" + name + "'"); err != nil {
		return err
	}
	_, err := b.newCall(nil).run(ctx, b.computations, "load", message{"kind": string(kind), "name": name})
	return err
}
