package fileops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"muster/internal/base/value"
	"muster/internal/py/pypath"
)

// Backup copies a file to a name with a number and the time, as Ansible does, and returns that name.
func (o *Ops) Backup(ctx context.Context, path string) (string, error) {
	name, err := o.backup(ctx, path)
	if err != nil {
		return "", fmt.Errorf("Could not make backup of %s: %s", value.Repr(value.String(path)), OSError(err))
	}
	return name, nil
}

func (o *Ops) backup(ctx context.Context, path string) (string, error) {
	original, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer original.Close()
	info, err := Stat(path)
	if err != nil {
		return "", err
	}
	staged, err := o.Stage(ctx, pypath.Dir(path), path, original)
	if err != nil {
		return "", err
	}
	defer os.Remove(staged)
	if err := errors.Join(copyMetadata(Followed(path), &info, staged), CopyTimes(path, staged)); err != nil {
		return "", err
	}
	copyFlags(path, staged)
	// One process serves many tasks, so its number and the second may have been used already.
	stamp := time.Now().In(o.Zone()).Format("2006-01-02@15:04:05")
	for number := os.Getpid(); ; number++ {
		if name := fmt.Sprintf("%s.%d.%s~", path, number, stamp); StateOf(name) == Absent {
			return name, os.Rename(staged, name)
		}
	}
}
