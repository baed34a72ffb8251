package testenv

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// underRace reports whether the tests themselves were built with the race detector.
func underRace() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// WatchRaces returns an entry for muster's environment, and fails the test if muster or a child of it then meets a data race.
// Without it, a race shows only on standard error, and changes the exit code only of a run that would have succeeded.
func WatchRaces(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	t.Cleanup(func() {
		reports, _ := filepath.Glob(dir + "/race.*")
		for _, path := range reports {
			report, _ := os.ReadFile(path)
			t.Errorf("muster has a data race:\n%s", report)
		}
	})
	// The detector would otherwise hold each process for a second as it ends.
	return "GORACE=atexit_sleep_ms=0 log_path='" + dir + "/race'"
}
