package platform

import "testing"

func TestFromUname(t *testing.T) {
	for machine, want := range map[string]string{
		"x86_64": "linux/amd64", "aarch64": "linux/arm64", "armv7l": "linux/arm", "i686": "linux/386", "s390x": "linux/s390x",
	} {
		if got := FromUname("Linux", machine).String(); got != want {
			t.Errorf("%s: got %s, want %s", machine, got, want)
		}
	}
}
