package unit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"muster/internal/host/module"
)

// The streams of the lock module.
const (
	// Heartbeat is the input on which the controller shows that it is still there.
	Heartbeat = "heartbeat"
	// Acquired is the output that gets one byte once the lock is held.
	Acquired = "acquired"
)

// grace is how long a lock is waited for: enough for the agent of a controller that was just killed to leave.
const grace = time.Second

type lockArgs struct {
	Dir string `arg:"dir,required"`
	// Holder describes the controller to those who find the lock taken, and is unique.
	Holder string `arg:"holder,required"`
	// Patience is how many seconds of silence end the call.
	Patience float64 `arg:"patience,required"`
}

// Lock holds an application's lock for as long as the call lasts: until the heartbeat ends or falls silent, or the
// connection closes. The lock is the kernel's, so no crash on either side can leave it behind.
func Lock() *module.Module {
	return module.Define(LockName, func(_ context.Context, h *module.Host, a lockArgs) (module.Plan, error) {
		return module.Plan{Apply: func(ctx context.Context, _ *module.Result) error { return hold(ctx, h, a) }}, nil
	}).Stoppable()
}

func lockPath(dir string) string { return dir + ".lock" }

func hold(ctx context.Context, h *module.Host, a lockArgs) error {
	file, err := acquire(lockPath(a.Dir), a.Holder)
	if err != nil {
		return err
	}
	defer file.Close()
	defer os.Remove(file.Name())
	if _, err := h.Output(Acquired).Write([]byte{1}); err != nil {
		return err
	}
	beats, err := h.Open(ctx, Heartbeat)
	if err != nil {
		return err
	}
	defer beats.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	patience := time.Duration(a.Patience * float64(time.Second))
	silence := time.AfterFunc(patience, stop)
	defer silence.Stop()
	go func() {
		defer stop()
		for beat := make([]byte, 1); ; silence.Reset(patience) {
			if _, err := beats.Read(beat); err != nil {
				return
			}
		}
	}()
	<-ctx.Done()
	return nil
}

func acquire(path, holder string) (*os.File, error) {
	if err := makeReadable(filepath.Dir(path)); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(grace); ; time.Sleep(grace / 50) {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return nil, err
		}
		other, err := tryLock(file)
		// A holder removes the file as it leaves, and a lock on a removed file excludes nobody.
		if err == nil && other == "" && isAt(file, path) {
			_, err = file.WriteAt([]byte(holder), 0)
			if err = errors.Join(err, file.Truncate(int64(len(holder)))); err == nil {
				return file, nil
			}
		}
		file.Close()
		if err != nil {
			return nil, err
		}
		if other == holder {
			return nil, module.Failf("the inventory has this machine under another name too")
		}
		if other != "" && time.Now().After(deadline) {
			return nil, lockedBy(other)
		}
	}
}

// tryLock returns who has the lock, or "" when it is now the caller's.
func tryLock(file *os.File) (holder string, err error) {
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
		return "", err
	}
	text, err := io.ReadAll(file)
	return cmp.Or(string(text), "another controller"), err
}

func isAt(file *os.File, path string) bool {
	opened, err := file.Stat()
	named, namedErr := os.Stat(path)
	return err == nil && namedErr == nil && os.SameFile(opened, named)
}

// holderOf returns who has the lock of a unit's folder, or "".
func holderOf(dir string) (string, error) {
	file, err := os.Open(lockPath(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	return tryLock(file)
}

func lockedBy(holder string) error { return module.Failf("it is being changed by %s", holder) }
