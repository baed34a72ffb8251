//go:build integration

package artifacts_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	. "muster/internal/artifact/imagetest"
	"muster/test/testenv"
)

// In these tasks REG stands for the registry. Nothing is started, since the images hold no program.
const (
	podmanTasks = `
- when: inventory_hostname == 'h1'
  block:
  - command: buildah from --tls-verify=false --pull-always --name work REG/from:1
  - shell: podman create -q --tls-verify=false --name made -e A=b --pull always --platform linux/arm64 REG/created:1 >/dev/null
  - shell: sudo podman pull -q --tls-verify=false REG/pulled:1 && echo done
    become: false
  - copy: {dest: /srv/pod.yml, content: "{apiVersion: v1, kind: Pod, metadata: {name: one}, spec: {hostNetwork: true, containers: [{name: c, image: REG/played}]}}\n"}
  - shell: podman kube play -q --tls-verify=false --start=false - </srv/pod.yml >/dev/null
  - copy: {dest: /srv/second.yml, content: "{apiVersion: v1, kind: Pod, metadata: {name: second}, spec: {hostNetwork: true, containers: [{name: c, image: REG/played}]}}\n"}
  - containers.podman.podman_play: {kube_file: /srv/second.yml, state: created}
  - copy: {dest: /srv/podman/compose.yml, content: "services:\n  a: {image: REG/podman-composed:1, network_mode: none}\n"}
  - shell: podman-compose pull >/dev/null 2>&1
    args: {chdir: /srv/podman}`

	dockerTasks = `
- when: inventory_hostname == 'h2'
  block:
  - shell: docker image inspect REG/pulled:1 >/dev/null 2>&1 || docker pull REG/pulled:1 | tail -n 2
  - shell: docker create --network none --restart always --pull always REG/created@DIGEST >/dev/null
  - copy:
      dest: /srv/shop/compose.yaml
      content: |
        services:
          web: {image: "REG/web:${TAG:-0}", pull_policy: always, network_mode: none}
          debug: {image: REG/absent:1, profiles: [debug]}
  - copy: {dest: /srv/shop/compose.override.yaml, content: "services:\n  db: {image: REG/db:1, network_mode: none}\n"}
  - copy: {dest: /srv/shop/.env, content: TAG=1}
  - shell: cd /srv/shop && docker compose pull -q && docker compose up --no-start 2>/dev/null
  - community.docker.docker_compose_v2_pull: {project_name: inline, definition: {services: {a: {image: REG/inline:1}}}}`

	clusterTasks = `
- when: inventory_hostname == 'h2'
  block:
  - shell: |
      cat <<END | kubectl apply -f - -f WEB/job.yaml
      kind: Deployment
      spec: {template: {spec: {initContainers: [{image: REG/init:1}]}}}
      END`

	// kubectl stands in for the real one, which needs a cluster. It prints the kinds that it is given.
	kubectl = `#!/bin/sh
while [ $# -gt 0 ]; do
  case $1 in -) cat ;; http*) curl -fsS "$1" || exit ;; esac; shift
done | grep ^kind
`
)

func (d *depot) workloads(t *testing.T) {
	const registry = "10.213.0.1:5000"
	amd64, arm64, digest := map[string]v1.Image{}, map[string]v1.Image{}, ""
	for _, name := range strings.Fields("from:1 pulled:1 played:latest podman-composed:1 web:1 db:1 inline:1 init:1 job:1 created:1") {
		amd64[name], arm64[name], digest = d.push(name, "shared", name[:2])
	}
	d.serve(t, 8092, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "kind: Job\nspec: {template: {spec: {containers: [{image: %s/job:1}]}}}\n", registry)
	}))
	for _, host := range []string{"h1", "h2"} {
		d.Sh(t, host, "echo "+d.clients+"/usr/lib/python3/dist-packages >/usr/lib/python3/dist-packages/clients.pth")
	}
	d.Sh(t, "h1", fmt.Sprintf("mkdir /srv/podman; ln -s %[1]s/usr/bin/podman-compose %[1]s/usr/bin/catatonit /usr/bin/", d.clients))
	// A pod needs a cgroup, which must not be made in the kernel that the hosts share.
	d.Sh(t, "h1", "mount -t tmpfs tmpfs /sys/fs/cgroup; sed -i s/disabled/enabled/ /etc/containers/containers.conf")
	d.Sh(t, "h2", fmt.Sprintf("mkdir -p /srv/shop /usr/lib/docker/cli-plugins; ln -s %s/usr/bin/docker-compose /usr/lib/docker/cli-plugins/\n"+
		"cat >/usr/bin/kubectl <<'END'\n%sEND\nchmod +x /usr/bin/kubectl", d.clients, kubectl))
	for _, node := range []string{"h3", "h4"} {
		d.Sh(t, node, "mkdir /var/lib/kubelet")
	}
	fill := strings.NewReplacer("REG", registry, "WEB", "http://10.213.0.1:8092", "DIGEST", digest).Replace
	tasks, lock := fill(podmanTasks+dockerTasks+clusterTasks), filepath.Join(t.TempDir(), "lock")
	testenv.WriteFile(t, filepath.Join(d.home, "site.yml"), playOf("all", tasks))
	d.command(t, "lock", "-i", d.Inventory, "site.yml", "--lock-file", lock)

	r := d.play(t, "all", tasks, d.bundled(t, lock), "--preflight=strict")
	d.wantRequests(t, "", 0)
	printed := fmt.Sprint(r.results)
	for _, want := range []string{
		"stdout:work", Must(amd64["pulled:1"].ConfigName()).Hex + "\ndone", fill("Status: Downloaded newer image for REG/pulled:1\nREG/pulled:1"),
		"kind: Deployment\nkind: Job", "cmd:cd /srv/shop && docker compose pull",
	} {
		if !strings.Contains(printed, want) {
			t.Errorf("no result has %q: %s", want, printed)
		}
	}
	d.wantOutput(t, "h1", "podman inspect -f '{{.Image}}' made one-c", Must(arm64["created:1"].ConfigName()).Hex+"\n"+Must(amd64["played:latest"].ConfigName()).Hex)
	d.wantOutput(t, "h1", fill("podman image exists REG/podman-composed:1 && echo there"), "there")
	d.wantOutput(t, "h2", "docker inspect -f '{{.Image}}' shop-web-1 shop-db-1", fmt.Sprint(Must(amd64["web:1"].ConfigName()), "\n", Must(amd64["db:1"].ConfigName())))
	for node, images := range map[string]map[string]v1.Image{"h3": amd64, "h4": arm64} {
		d.wantOutput(t, node, "ctr -n k8s.io images list | awk 'NR > 1 { print $3 }'", fmt.Sprint(Must(images["init:1"].Digest()), "\n", Must(images["job:1"].Digest())))
	}

	t.Run("what only the run reveals is recorded", func(t *testing.T) {
		recorded := filepath.Join(t.TempDir(), "lock")
		d.play(t, "h2:h4", fill(`
- when: inventory_hostname == 'h2'
  shell: |
    docker tag REG/db:1 REG/from:1 && docker create --network none REG/from:1
    cd /srv/shop; TAG=$(echo 1) docker compose create web
    curl -fsS WEB/job.yaml | sed s/job:/init:/ | kubectl apply -f -`), "--record-lock", "--lock-file", recorded)
		text := string(Must(os.ReadFile(recorded)))
		for line, want := range map[string]bool{"REG/web:1 linux/amd64": true, "REG/init:1 linux/arm64": true, "REG/init:1 linux/amd64": false, "REG/from:1": false} {
			if strings.Contains(text, fill(line)) != want {
				t.Errorf("%s should be listed: %t\n%s", line, want, text)
			}
		}
	})
}
