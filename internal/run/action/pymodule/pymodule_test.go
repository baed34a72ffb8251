package pymodule

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/images"
)

func TestWhatContainerModulesPullAndMake(t *testing.T) {
	const docker, podman = "community.docker.docker_", "containers.podman.podman_"
	for _, c := range []struct{ module, args, want string }{
		{docker + "image", `{"name": "nginx", "tag": 1.25, "source": "pull", "pull": {"platform": "arm64"}}`, "nginx:1.25 arm64"},
		{docker + "image", `{"name": "nginx", "source": "build"}`, "makes nginx:latest; unchecked build"},
		{docker + "image", `{"name": "a", "source": "local", "repository": "r/b:1", "push": "yes"}`, "makes r/b:1; pushes r/b:1"},
		{docker + "image", `{"name": "nginx", "source": "pull", "state": "absent"}`, ""},
		{docker + "image_pull", `{"name": "host:5000/app:2", "tag": "1"}`, "host:5000/app:2 always"},
		{docker + "image_pull", `{"name": "app", "tag": "sha256:ab", "pull": "not_present"}`, "app@sha256:ab"},
		{docker + "image_tag", `{"name": "a", "tag": "2", "repository": ["b", "c:1"]}`, "makes b:2; makes c:1"},
		{docker + "container", `{"name": "c", "image": "nginx", "pull": true}`, "nginx:latest always"},
		{docker + "container", `{"name": "c", "image": "nginx", "pull": "no"}`, "nginx:latest"},
		{docker + "container", `{"name": "c", "image": "nginx", "pull": "never"}`, ""},
		{docker + "container", `{"name": "c", "image": "0123456789ab"}`, ""},
		{docker + "container", `{"name": "c", "image": "nginx", "state": "absent"}`, ""},
		{docker + "container", `{"name": "c", "state": "stopped"}`, ""},
		{podman + "image", `{"name": "quay.io/a/b", "force": "yes", "arch": "arm"}`, "quay.io/a/b:latest linux/arm always"},
		{podman + "image", `{"name": "quay.io/a/b", "path": "/src"}`, "makes quay.io/a/b:latest; unchecked build"},
		{podman + "image", `{"name": "b", "build": {"container_file": "FROM a"}}`, "makes b:latest; unchecked build"},
		{podman + "image", `{"name": "quay.io/a/b", "pull": "n"}`, ""},
		{podman + "container", `{"name": "c", "image": "a", "pull": "newer"}`, "a always"},
		{podman + "container", `{"name": "c", "image": "/root", "rootfs": "yes"}`, ""},
		{podman + "container", `{"name": "c", "image": "localhost/built"}`, ""},
		{podman + "container", `{"name": "c", "image": "oci:dir"}`, ""},
	} {
		args, err := value.ParseJSON(c.args)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, named := range Traits(c.module).Artifacts(args.(*value.Dict)) {
			got = append(got, describe(named))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s %s: got %q, want %q", c.module, c.args, got, c.want)
		}
	}
}

func describe(named module.Artifact) string {
	switch named := named.(type) {
	case images.Pull:
		return strings.Join(append(strings.Fields(named.Name+" "+named.Platform), module.When(named.Always, "always")...), " ")
	case images.Made:
		if named.Pushed {
			return "pushes " + named.Name
		}
		return "makes " + named.Name
	case module.Unchecked:
		return "unchecked " + named.What
	}
	return fmt.Sprint(named)
}

func TestWhichModulesMayFetchUnlisted(t *testing.T) {
	for name, want := range map[string]bool{
		"ansible.builtin.yum_repository": false, "ansible.builtin.subversion": true, "ansible.builtin.dnf": false,
		"community.general.ufw": false, "community.general.npm": true, "community.general.maven_artifact": true,
		"community.docker.docker_host_info": false, "community.docker.docker_image_build": true, "community.docker.docker_image_load": false,
		"kubernetes.core.helm": true, "kubernetes.core.helm_info": false,
		"acme.tools.disk_info": true, "ansible.legacy.own": true, "": true,
	} {
		if got := Traits(name).FetchesUnlisted; got != want {
			t.Errorf("%q: got %t", name, got)
		}
	}
}
