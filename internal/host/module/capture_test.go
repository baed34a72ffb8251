package module

import (
	"io"
	"strings"
	"testing"

	"muster/test/testenv"
)

func TestEndlessOutputIsStoppedInBoundedMemory(t *testing.T) {
	var out Outcome
	var err error
	taken := testenv.Allocated(func() { out, err = NewHost(&Request{}).Exec(t.Context(), "sh", "-c", "cat /dev/zero >&2") })
	if err == nil || !strings.Contains(err.Error(), "more than 256 MiB") || !strings.Contains(err.Error(), "was stopped") || out.Stderr != "" {
		t.Errorf("got %d bytes, and %v", len(out.Stderr), err)
	}
	if taken > MaxOutput*3/2 {
		t.Errorf("it took %d MiB", taken>>20)
	}
}

func TestMeterCountsBothStreamsAndLetsACommandFinish(t *testing.T) {
	meter, piece := Meter{Stop: func() { t.Error("stopped") }}, make([]byte, 1<<20)
	stdout, stderr := meter.Limit(io.Discard), meter.Limit(io.Discard)
	for range MaxOutput / len(piece) / 2 {
		_, _ = stdout.Write(piece)
		_, _ = stderr.Write(piece)
	}
	if err := meter.Err(0); err != nil {
		t.Fatalf("at the limit: %v", err)
	}
	var late Text
	if n, err := meter.Limit(&late).Write([]byte("x")); n != 1 || err != nil || late.String() != "" {
		t.Errorf("past the limit: %d, %v, %q", n, err, late.String())
	}
	if err := meter.Err(3); err == nil || !strings.Contains(err.Error(), "ran to its end, with exit status 3. Send its output to a file") {
		t.Errorf("past the limit: %v", err)
	}
}
