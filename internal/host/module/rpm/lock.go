package rpm

import (
	"context"
	"time"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
)

// AwaitUnlocked returns once no transaction is under way below root.
// rpm itself waits for that only on a terminal, which Ansible gives it, and otherwise fails.
func (d *Database) AwaitUnlocked(ctx context.Context, h *module.Host, root string) error {
	d.mu.Lock()
	err := d.refresh(ctx, h, root)
	path := d.lockFile()
	d.mu.Unlock()
	if err != nil {
		return err
	}
	for fileops.IsLocked(path) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
	}
	return nil
}
