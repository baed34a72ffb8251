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

func TestWhatContainerModulesPull(t *testing.T) {
	const docker, podman = "community.docker.docker_", "containers.podman.podman_"
	for _, test := range []struct{ module, args, want string }{
		{docker + "image", `{"name": "nginx", "tag": 1.25, "source": "pull", "pull": {"platform": "arm64"}}`, "docker.io/library/nginx:1.25 false arm64"},
		{docker + "image", `{"name": "nginx", "source": "build"}`, ""},
		{docker + "image_pull", `{"name": "host:5000/app:2", "tag": "1"}`, "host:5000/app:2 true"},
		{docker + "container", `{"name": "c", "image": "nginx", "pull": true}`, "docker.io/library/nginx:latest true"},
		{docker + "container", `{"name": "c", "image": "0123456789ab"}`, ""},
		{docker + "container", `{"name": "c", "image": "nginx", "state": "absent"}`, ""},
		{podman + "image", `{"name": "quay.io/a/b", "force": "yes", "arch": "arm"}`, "quay.io/a/b:latest true linux/arm"},
		{podman + "image", `{"name": "quay.io/a/b", "path": "/src"}`, ""},
		{podman + "image", `{"name": "quay.io/a/b", "pull": "no"}`, ""},
		{podman + "container", `{"name": "c", "image": "localhost/built"}`, ""},
		{podman + "container", `{"name": "c", "image": "oci:dir"}`, ""},
	} {
		got := ""
		if p, ok := ContainerModules()[test.module].Pull(dict(t, test.args)); ok {
			got = strings.TrimSpace(fmt.Sprintln(p.Reference, p.Always, p.Platform))
		}
		if got != test.want {
			t.Errorf("%s %s: got %q, want %q", test.module, test.args, got, test.want)
		}
	}
}
