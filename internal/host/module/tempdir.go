package module

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// TempDirForPrograms makes a private folder, if it can in a place where programs may run: /tmp is often noexec.
func TempDirForPrograms(prefix string, otherParents ...string) (string, error) {
	var usable string
	for _, parent := range slices.Concat([]string{os.TempDir(), "/var/tmp"}, otherParents, []string{"/dev/shm"}) {
		dir, err := os.MkdirTemp(parent, prefix)
		if err != nil {
			continue
		}
		if usable != "" {
			os.Remove(usable)
		}
		if usable = dir; runsPrograms(dir) {
			break
		}
	}
	if usable == "" {
		return "", errors.New("no temporary folder can be made: /tmp, /var/tmp and /dev/shm are not writable")
	}
	return usable, nil
}

func runsPrograms(dir string) bool {
	probe := filepath.Join(dir, "probe")
	defer os.Remove(probe)
	return os.WriteFile(probe, nil, 0o700) == nil && unix.Access(probe, unix.X_OK) == nil
}
