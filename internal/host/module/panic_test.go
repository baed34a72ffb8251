package module_test

import (
	"context"
	"strings"
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

func TestAPanicFailsTheTaskAndWarnsWithItsStack(t *testing.T) {
	type args struct {
		Token string `arg:"token,no_log"`
	}
	broken := module.Define("test.broken", func(_ context.Context, _ *module.Host, a args) (module.Plan, error) {
		panic("cannot use " + a.Token)
	})
	result := module.Run(t.Context(), broken, &module.Request{Args: value.NewDict().Set("token", value.String("hunter2"))}).Result
	if want := "test.broken stopped: this is a bug in muster: cannot use ********"; !result.Flag("failed") || result.Text("msg") != want {
		t.Errorf("got %s", value.Repr(result))
	}
	if warnings := value.Repr(result.List("warnings")); !strings.Contains(warnings, "panic_test.go:17") || strings.Contains(value.Repr(result), "hunter2") {
		t.Errorf("got %s", value.Repr(result))
	}
}
