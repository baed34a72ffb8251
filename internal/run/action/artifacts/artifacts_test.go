package artifacts

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

func dict(t *testing.T, text string) *value.Dict {
	t.Helper()
	parsed, err := value.ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.(*value.Dict)
}

func TestArtifactNaming(t *testing.T) {
	for _, test := range []struct{ machine, options, want string }{
		{"x86_64", `"checksums": {"amd64": "aa", "arm64": "bb"}`, "http://x/linux-amd64 aa"},
		{"aarch64", `"checksums": {"x86_64": "aa", "aarch64": "sha1:bb"}`, "http://x/linux-arm64 bb"},
		{"armv7l", `"checksums": {"linux/arm/v6": "aa", "linux/arm/v7": "bb"}`, "http://x/linux-arm bb"},
		{"armv7l", `"arch_map": {"armv7l": "armhf"}, "checksums": {"arm": "aa", "armhf": "bb"}`, "http://x/linux-armhf bb"},
		{"x86_64", `"arch_map": {"amd64": "x64"}, "checksum": "cc"`, "http://x/linux-x64 cc"},
		{"s390x", `"checksums": {"amd64": "aa"}`, "has no checksum for linux/s390x"},
		{"x86_64", `"checksum": "crc:aa"`, "cannot use the checksum"},
		{"x86_64", `"mirrors": ["http://y/{cpu}"]`, "no fields but"},
	} {
		var a ArtifactArgs
		if err := module.Bind("artifact", dict(t, `{"url": "http://x/{os}-{arch}", "dest": "/d", `+test.options+"}"), &a); err != nil {
			t.Fatal(err)
		}
		file, err := a.File(Machine{"Linux", test.machine})
		if got := fmt.Sprint(file.URL, " ", file.Checksum.Hex, " ", err); !strings.Contains(got, test.want) {
			t.Errorf("%s with %s: got %s, want %s", test.machine, test.options, got, test.want)
		}
	}
}
