package rpm

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/host/module"
)

// AwaitUnlocked returns once no transaction is under way below root.
// rpm itself waits for that only on a terminal, which Ansible gives it, and otherwise fails.
func (d *Database) AwaitUnlocked(ctx context.Context, h *module.Host, root string) error {
	d.mu.Lock()
	err := d.refresh(ctx, h, root)
	path := filepath.Join(d.folder, ".rpm.lock")
	d.mu.Unlock()
	if err != nil {
		return err
	}
	for isLocked(path) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
	}
	return nil
}

func isLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}
