package testenv

import (
	"os/signal"
	"syscall"
	"testing"
)

// HeedHangup lets the programs that the test starts get SIGHUP. Under nohup they would inherit that it is ignored.
func HeedHangup(t *testing.T) {
	_, stop := signal.NotifyContext(t.Context(), syscall.SIGHUP)
	t.Cleanup(stop)
}
