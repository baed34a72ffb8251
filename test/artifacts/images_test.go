//go:build integration

package artifacts_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	. "muster/internal/artifact/imagetest"
	"muster/test/testenv"
)

// depot is a world whose hosts run podman (h1), Docker (h2), containerd (h3) and containerd on arm64 (h4),
// with Debian's docker-registry at 10.213.0.1:5000.
type depot struct {
	*world
	transport http.RoundTripper
	// clients is a folder on the hosts, whose usr/bin has wget and the programs of Compose.
	clients string
}

func newDepot(t *testing.T) *depot {
	t.Helper()
	testenv.NeedRoot(t)
	script := filepath.Join(testenv.Root(t), "test/lab/runtimes")
	folders := func(command string) string {
		return strings.TrimSpace(string(Must(exec.Command(script, command).Output())))
	}
	clients := folders("clients")
	t.Setenv("LAB_SHARE", folders("setup")+" "+clients)
	d := startDepot(t, newWorld(t, "3", "1:arm64"), map[string]string{"h2": "docker", "h3": "containerd", "h4": "containerd"})
	d.clients = clients
	return d
}

func startDepot(t *testing.T, w *world, runtimes map[string]string) *depot {
	t.Helper()
	d, script := &depot{world: w}, filepath.Join(testenv.Root(t), "test/lab/runtimes")
	var starting sync.WaitGroup
	for host, runtime := range runtimes {
		starting.Go(func() {
			if output, err := d.Command(script, "start", host, runtime).CombinedOutput(); err != nil {
				t.Errorf("%s did not start on %s: %s", runtime, host, output)
			}
		})
	}
	defer starting.Wait()
	d.startRegistry(t)
	return d
}

func (d *depot) startRegistry(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	socket, settings := filepath.Join(dir, "socket"), filepath.Join(dir, "settings.yml")
	text := fmt.Sprintf("{version: 0.1, storage: {filesystem: {rootdirectory: %s}}, http: {net: unix, addr: %s, relativeurls: true}}", dir, socket)
	Must(0, os.WriteFile(settings, []byte(text), 0o600))
	server := exec.CommandContext(t.Context(), testenv.NeedProgram(t, "docker-registry"), "serve", settings)
	Must(0, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	d.transport = &http.Transport{DialContext: func(context.Context, string, string) (conn net.Conn, err error) {
		for range 300 {
			if conn, err = net.Dial("unix", socket); err == nil {
				break
			}
			time.Sleep(100 * time.Millisecond)
		}
		return conn, err
	}}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "registry"})
	proxy.Transport = d.transport
	d.serve(t, 5000, proxy)
}

// push publishes an image for amd64 and arm64, and returns the two and the digest of their index.
func (d *depot) push(tag string, layers ...string) (amd64, arm64 v1.Image, digest string) {
	amd64, arm64 = Image("linux/amd64", layers...), Image("linux/arm64", layers...)
	index := Index(arm64, amd64)
	Must(0, remote.WriteIndex(Must(name.NewTag("10.213.0.1:5000/"+tag, name.Insecure)), index, remote.WithTransport(d.transport)))
	return amd64, arm64, Must(index.Digest()).String()
}

func pull(reference, options string) string {
	return fmt.Sprintf(`- muster.builtin.image: {name: "10.213.0.1:5000/%s", runtime: "{{ 'containerd' if inventory_hostname == 'h3' else 'auto' }}", %s}`, reference, options)
}

func TestDelivery(t *testing.T) {
	d := newDepot(t)
	t.Run("images", d.images)
	t.Run("files", d.files)
	t.Run("mirrors", d.mirrors)
	t.Run("downloads of commands", d.commandDownloads)
	t.Run("downloads of modules and lookups", d.moduleDownloads)
	t.Run("workloads", d.workloads)
}

func (d *depot) images(t *testing.T) {
	t.Run("layers", d.layers)
	t.Run("digests", d.digests)
	t.Run("wrong platform", d.wrongPlatform)
	t.Run("same results", func(t *testing.T) { d.sameResults(t, "h1", "h2") })
}

func (d *depot) wantImages(t *testing.T, reference string, amd64, arm64 v1.Image) {
	t.Helper()
	id := Must(amd64.ConfigName())
	d.wantOutput(t, "h1", "podman image inspect -f '{{.Id}}' "+reference, id.Hex)
	d.wantOutput(t, "h2", "docker image inspect -f '{{.Id}}' "+reference, id.String())
	for host, image := range map[string]v1.Image{"h3": amd64, "h4": arm64} {
		d.wantOutput(t, host, "ctr images list | awk 'NR > 1 { print $1, $3 }'", reference+" "+Must(image.Digest()).String())
	}
}

func (d *depot) layers(t *testing.T) {
	amd64, arm64, _ := d.push("app:1", "base", "libraries", "first")
	d.play(t, "h1", pull("app:1", ""), "--check").wantChanged(t, true).wantSent(t, 0, 0)
	d.play(t, "all", pull("app:1", "")).wantChanged(t, true).wantSent(t, 12*LayerSize, 13*LayerSize)
	d.wantRequests(t, "HEAD /v2/app/manifests/1", 1)
	d.wantRequests(t, "GET /v2/app/blobs/", 2*4)
	d.wantImages(t, "10.213.0.1:5000/app:1", amd64, arm64)
	stored := "oci:" + d.home + "/muster/artifacts:10.213.0.1:5000/app:1+linux-arm64"
	if out, err := exec.Command(testenv.NeedProgram(t, "skopeo"), "copy", stored, "dir:"+t.TempDir()).CombinedOutput(); err != nil {
		t.Errorf("skopeo cannot read the store: %s", out)
	}
	d.wantOutput(t, "h2", "docker images --digests | grep -c 127.0.0.1 || true", "0")

	d.play(t, "h1:h2:h3", pull("app:1", "")).wantChanged(t, false)
	d.wantRequests(t, "", 0)
	d.play(t, "h1:h2:h3", pull("app:1", "pull: always")).wantChanged(t, false).wantSent(t, 0, 0)

	amd64, arm64, _ = d.push("app:1", "base", "libraries", "second")
	d.play(t, "all", pull("app:1", "pull: always"), "--fetch-via=h1").wantChanged(t, true).wantSent(t, 4*LayerSize, 5*LayerSize-1)
	d.wantRequests(t, "GET /v2/app/blobs/", 2*2)
	d.wantImages(t, "10.213.0.1:5000/app:1", amd64, arm64)
}

func (d *depot) digests(t *testing.T) {
	_, _, digest := d.push("pinned:1", "pinned")
	reference := "10.213.0.1:5000/pinned@" + digest
	d.play(t, "h1", pull("pinned@"+digest, "")).wantChanged(t, true)
	d.play(t, "h2:h3", pull("pinned@"+digest, "")).wantChanged(t, true)
	d.wantRequests(t, "", 0)
	d.play(t, "h1:h2:h3", pull("pinned@"+digest, "pull: never")).wantChanged(t, false)

	d.wantOutput(t, "h1", "podman image exists "+reference+" && echo resolves", "resolves")
	d.wantOutput(t, "h3", "ctr images check name=="+reference+" | grep -o complete", "complete")
	d.wantOutput(t, "h2", "docker image inspect "+reference+" >/dev/null 2>&1 || echo unknown", "unknown")
	d.wantOutput(t, "h2", "docker image inspect -f '{{.Architecture}}' "+strings.Replace(reference, "@sha256:", ":sha256-", 1), "amd64")
}

func (d *depot) wrongPlatform(t *testing.T) {
	Must(0, remote.Write(Must(name.NewTag("10.213.0.1:5000/lone:1", name.Insecure)), Image("linux/amd64", "lone"), remote.WithTransport(d.transport)))
	d.try(t, "h3:h4", pull("lone:1", "")).wantFailure(t, "h4", "10.213.0.1:5000/lone:1", "no manifest for linux/arm64", "linux/amd64")
	d.wantOutput(t, "h3", "ctr images list -q | grep lone", "10.213.0.1:5000/lone:1")
}

// sameResults runs the collections' modules twice on each host: pulling for themselves, and then not.
func (d *depot) sameResults(t *testing.T, hosts ...string) {
	d.push("one:1", "one")
	d.push("two:1", "two")
	d.push("three:1", "three")
	d.Sh(t, "h2", `mkdir -p /etc/docker; echo '{"insecure-registries": ["10.213.0.1:5000"]}' >/etc/docker/daemon.json; kill -HUP $(cat /run/docker.pid)`)
	const tasks = `
- when: inventory_hostname == 'h1'
  block:
  - containers.podman.podman_image: {name: "10.213.0.1:5000/one", tag: "1", validate_certs: false}
  - containers.podman.podman_image: {name: "10.213.0.1:5000/one:1", validate_certs: false, force: true}
  - containers.podman.podman_container: {name: two, image: "10.213.0.1:5000/two:1", state: created, tls_verify: false}
- when: inventory_hostname == 'h2'
  block:
  - community.docker.docker_image: {name: "10.213.0.1:5000/one", tag: "1", source: pull}
  - community.docker.docker_image_pull: {name: "10.213.0.1:5000/one:1"}
  - community.docker.docker_image_pull: {name: "10.213.0.1:5000/two:1"}
  - community.docker.docker_container: {name: three, image: "10.213.0.1:5000/three:1", state: present, network_mode: none}`
	own := d.play(t, strings.Join(hosts, ":"), tasks)
	undo := map[string]string{
		"h1": "podman rm two; podman rmi 10.213.0.1:5000/one:1 10.213.0.1:5000/two:1",
		"h2": "docker rm three; docker rmi 10.213.0.1:5000/one:1 10.213.0.1:5000/two:1 10.213.0.1:5000/three:1",
	}
	for _, host := range hosts {
		d.Sh(t, host, undo[host])
	}
	central := d.play(t, strings.Join(hosts, ":"), tasks, "--fetch-via=controller")
	for _, host := range hosts {
		for i, want := range own.results[host] {
			for _, key := range []string{"changed", "actions", "diff"} {
				if got := central.results[host][i][key]; !reflect.DeepEqual(got, want[key]) {
					t.Errorf("task %d on %s: %s is %v, want %v", i+1, host, key, got, want[key])
				}
			}
		}
	}
	for _, request := range d.requests {
		if !strings.Contains(request, "from 10.213.0.1:") && !strings.Contains(request, "from 127.") {
			t.Errorf("a host made its own request: %s", request)
		}
	}
}
