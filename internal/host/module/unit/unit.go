// Package unit is the host's half of an application's unit: its record, and the lock that keeps two controllers apart.
package unit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/base/atomicfile"
	"muster/internal/host/module"
)

// The modules' names. No playbook can name them.
const (
	ReadName  = "unit:read"
	WriteName = "unit:write"
	LockName  = "unit:lock"
)

// RecordPath returns the path of the record in a unit's folder.
func RecordPath(dir string) string { return filepath.Join(dir, "unit.json") }

// FilesDir returns the folder of one revision's files, inside a unit's folder.
func FilesDir(dir, revision string) string { return filepath.Join(dir, "files", revision) }

type readArgs struct {
	Root string `arg:"root,required"`
	// Name is empty for every application.
	Name string `arg:"name"`
}

type found struct {
	// Records holds the text of each application's record, and Busy lists those that are locked.
	Records map[string]string `key:"records"`
	Busy    []string          `key:"busy"`
}

// Read returns the records under a root.
func Read() *module.Module { return module.Define(ReadName, planRead) }

func planRead(_ context.Context, _ *module.Host, a readArgs) (module.Plan, error) {
	entries, err := os.ReadDir(a.Root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return module.Plan{}, err
	}
	all := found{Records: map[string]string{}}
	for _, entry := range entries {
		name, dir := entry.Name(), filepath.Join(a.Root, entry.Name())
		if entry.Type().IsRegular() || a.Name != "" && name != a.Name {
			continue
		}
		text, err := os.ReadFile(RecordPath(dir))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		holder, lockErr := holderOf(dir)
		if err := errors.Join(err, lockErr); err != nil {
			return module.Plan{}, err
		}
		if all.Records[name] = string(text); holder != "" {
			all.Busy = append(all.Busy, name)
		}
	}
	return module.Report(all), nil
}

type writeArgs struct {
	Dir    string `arg:"dir,required"`
	Holder string `arg:"holder,required"`
	// Record is empty to forget the unit.
	Record string `arg:"record"`
	// Keep names the revisions whose files stay.
	Keep []string `arg:"keep"`
}

// Write replaces a unit's record, or removes the unit's folder, unless somebody else has the lock.
func Write() *module.Module {
	return module.Define(WriteName, func(_ context.Context, _ *module.Host, a writeArgs) (module.Plan, error) {
		// A lock that nobody has is accepted, since a step may have rebooted the host.
		if holder, err := holderOf(a.Dir); err != nil {
			return module.Plan{}, err
		} else if holder != "" && holder != a.Holder {
			return module.Plan{}, lockedBy(holder)
		}
		return module.Plan{Result: module.Result{Changed: true}, Apply: func(context.Context, *module.Result) error {
			if a.Record == "" {
				return os.RemoveAll(a.Dir)
			}
			if err := writeRecord(a.Dir, a.Record); err != nil {
				return err
			}
			return pruneFiles(a.Dir, a.Keep)
		}}, nil
	})
}

// writeRecord leaves the old record or the new one, even if the power fails. Config may hold secrets, hence the mode.
func writeRecord(dir, text string) error {
	if err := makeReadable(dir); err != nil {
		return err
	}
	return atomicfile.Write(RecordPath(dir), []byte(text), atomicfile.Options{Mode: 0o600, Durability: atomicfile.SyncFileAndFolder})
}

// makeReadable makes the folders that are missing, and ignores the umask, since services run from below them.
func makeReadable(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeReadable(filepath.Dir(dir)); err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(dir, 0o755), os.Chmod(dir, 0o755))
}

func pruneFiles(dir string, keep []string) error {
	entries, err := os.ReadDir(FilesDir(dir, ""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if !slices.Contains(keep, entry.Name()) {
			err = errors.Join(err, os.RemoveAll(FilesDir(dir, entry.Name())))
		}
	}
	return err
}
