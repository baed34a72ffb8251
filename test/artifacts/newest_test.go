//go:build integration

package artifacts_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	. "muster/internal/artifact/imagetest"
	"muster/test/testenv"
)

// TestNewestRuntimes has containerd 2 on h1, and Docker with containerd's image store on h2.
func TestNewestRuntimes(t *testing.T) {
	t.Setenv("LAB_SHARE", testenv.Newest(t))
	d := startDepot(t, newWorld(t, "2:unstable"), map[string]string{"h1": "containerd", "h2": "docker"})
	d.wantOutput(t, "h1", "ctr --version | grep -o ' v\\?2\\.' | tr -d 'v '", "2.")
	d.wantOutput(t, "h2", "docker info | grep -o io.containerd.snapshotter", "io.containerd.snapshotter")
	t.Run("tags", d.newestTags)
	t.Run("digests", d.newestDigests)
	t.Run("two manifests for one platform", d.twins)
	t.Run("same results", func(t *testing.T) { d.sameResults(t, "h2") })
}

// pushAttested publishes an index as buildx does, with an attestation for the image.
func (d *depot) pushAttested(tag string, layers ...string) (amd64 v1.Image, digest string) {
	amd64 = Image("linux/amd64", layers...)
	index := mutate.AppendManifests(Index(Image("linux/arm64", layers...), amd64, Image("linux/386", layers...)), mutate.IndexAddendum{
		Add: Image("unknown/unknown", tag),
		Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "unknown", Architecture: "unknown"}, Annotations: map[string]string{
			"vnd.docker.reference.type": "attestation-manifest", "vnd.docker.reference.digest": Must(amd64.Digest()).String(),
		}},
	})
	Must(0, remote.WriteIndex(Must(name.NewTag("10.213.0.1:5000/"+tag, name.Insecure)), index, remote.WithTransport(d.transport)))
	return amd64, Must(index.Digest()).String()
}

func (d *depot) newestTags(t *testing.T) {
	d.pushAttested("app:1", "base", "first")
	d.play(t, "all", pull("app:1", "")).wantChanged(t, true).wantSent(t, 4*LayerSize, 5*LayerSize)
	d.play(t, "all", pull("app:1", "pull: always")).wantChanged(t, false).wantSent(t, 0, 0)
	amd64, _ := d.pushAttested("app:1", "base", "second")
	d.play(t, "all", pull("app:1", "pull: always")).wantChanged(t, true).wantSent(t, 2*LayerSize, 3*LayerSize)
	want := "10.213.0.1:5000/app:1 " + Must(amd64.Digest()).String()
	d.wantOutput(t, "h1", "ctr images check | awk 'NR > 1 && $4 == \"complete\" && $NF == \"true\" { print $1, $3 }'", want)
	d.wantOutput(t, "h2", "docker image inspect -f '{{range .RepoTags}}{{.}} {{end}}{{.Id}}' 10.213.0.1:5000/app:1", want)
	d.wantOutput(t, "h2", "docker images -a --digests | grep -c 127.0.0.1 || true", "0")

	d.play(t, "all", pull("app:1", "platform: linux/arm64")).wantChanged(t, true)
	d.play(t, "all", pull("app:1", "platform: linux/arm64")).wantChanged(t, false)
}

// newestDigests pins an index of which muster has one platform, first from the registry and then from a bundle.
func (d *depot) newestDigests(t *testing.T) {
	_, digest := d.pushAttested("pinned:1", "pinned")
	reference, task := "10.213.0.1:5000/pinned@"+digest, pull("pinned@"+digest, "namespace: k8s.io")
	lock, bundle := filepath.Join(d.home, "muster.lock"), filepath.Join(d.home, "site.tar")
	wantPinned := func() {
		t.Helper()
		d.wantOutput(t, "h1", "ctr -n k8s.io images check name=="+reference+" | awk 'NR > 1 { print $3, $4, $NF }'", digest+" complete true")
		d.wantOutput(t, "h2", "docker image inspect -f '{{.Architecture}}' "+strings.Replace(reference, "@sha256:", ":sha256-", 1), "amd64")
		d.play(t, "all", task).wantChanged(t, false)
	}
	d.play(t, "all", task, "--record-lock", "--lock-file="+lock).wantChanged(t, true)
	wantPinned()

	create := d.Command(d.muster, "bundle", "create", bundle)
	create.Dir, create.Env = d.home, append(create.Env, "HOME="+d.home, "XDG_CACHE_HOME="+d.home, "MUSTER_INSECURE_REGISTRIES=10.213.0.1:5000")
	if output, err := create.CombinedOutput(); err != nil {
		t.Fatalf("%s", output)
	}
	Must(0, os.Remove(lock))
	d.Sh(t, "h1", "ctr -n k8s.io images remove --sync $(ctr -n k8s.io images list -q)")
	d.Sh(t, "h2", "docker image prune -af")
	d.play(t, "all", task, "--bundle="+bundle).wantChanged(t, true)
	d.wantRequests(t, "", 0)
	wantPinned()
}

func (d *depot) twins(t *testing.T) {
	first := Image("linux/amd64", "gzip")
	index := Index(first, Image("linux/amd64", "zstd"))
	Must(0, remote.WriteIndex(Must(name.NewTag("10.213.0.1:5000/twins:1", name.Insecure)), index, remote.WithTransport(d.transport)))
	reference := "twins@" + Must(index.Digest()).String()
	d.play(t, "all", pull(reference, "")).wantChanged(t, true)
	d.play(t, "all", pull(reference, "pull: always")).wantChanged(t, false)
	d.wantOutput(t, "h1", "ctr images check name==10.213.0.1:5000/"+reference+" | awk 'NR > 1 { print $3, $4 }'", Must(first.Digest()).String()+" complete")
}
