package cli

import (
	"slices"
	"testing"
)

func TestConfigValuesStayOutOfTheRecordedCommand(t *testing.T) {
	got := hideConfig([]string{"web", "a=b=c", "--config=key=hush", "-e", "x=1", "stray"}, []string{"a=b=c", "key=hush", "stray"})
	if want := []string{"web", "a=********", "--config=key=********", "-e", "x=1", "********"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
