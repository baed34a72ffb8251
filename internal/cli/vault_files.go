package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"syscall"

	"muster/internal/base/atomicfile"
	"muster/internal/base/diag"
	"muster/internal/base/textfile"
	"muster/internal/project/config"
	"muster/internal/session"
	"muster/internal/session/console"
)

// access says who may read a file that replaceFile writes.
type access bool

const (
	private  access = false
	asBefore access = true
)

// convert writes no file until all have been converted, so that a wrong password leaves no mixture behind.
func (v *vaultRun) convert(ctx context.Context, paths []string, change func([]byte) ([]byte, error), readers access) error {
	if v.output != "" && len(paths) > 1 {
		return session.BadOptions("At most one input file may be used with the --output option")
	}
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	results := make([][]byte, len(paths))
	for i, path := range paths {
		data, err := v.read(ctx, path)
		if err != nil {
			return err
		}
		if results[i], err = change(data); err != nil {
			return vaultFault(path, data, err)
		}
	}
	for i, path := range paths {
		if err := v.write(cmp.Or(config.ExpandPath(v.output), path), results[i], readers); err != nil {
			return err
		}
	}
	return nil
}

// vaultFault names the file in an error, or its encoding if that is why it was not taken for a vault.
func vaultFault(path string, data []byte, err error) error {
	return cmp.Or(textfile.Check(&diag.Source{Path: path, Text: string(data)}), fmt.Errorf("%s: %w", path, err))
}

func (v *vaultRun) read(ctx context.Context, path string) ([]byte, error) {
	if path != "-" {
		return os.ReadFile(path)
	}
	if console.IsTerminal(v.Stdin) {
		v.Note("Reading from standard input; end it with Ctrl-D.")
	}
	text, err := v.ReadStdin(ctx)
	return []byte(text), err
}

func (v *vaultRun) write(path string, data []byte, readers access) error {
	if path == "-" {
		return v.Print(string(data))
	}
	if v.session.Verbosity > 0 {
		v.Note("Writing " + path)
	}
	if err := replaceFile(path, data, readers); err != nil {
		return fmt.Errorf("%s is not writable: %w", path, err)
	}
	return nil
}

// replaceFile swaps the file at the end of any links for a complete new one.
func replaceFile(path string, data []byte, readers access) error {
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return os.WriteFile(path, data, 0) // a pipe or a device
	}
	return atomicfile.Fill(path, atomicfile.Options{FollowLinks: true, Durability: atomicfile.SyncFile}, func(draft *os.File) error {
		if _, err := draft.Write(data); err != nil || old == nil || readers != asBefore {
			return err
		}
		owner := old.Sys().(*syscall.Stat_t)
		// Only root may give a file away; for anyone else it becomes their own, as with any editor.
		_ = draft.Chown(int(owner.Uid), int(owner.Gid))
		return draft.Chmod(old.Mode())
	})
}
