//go:build integration

package artifacts_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	. "muster/internal/artifact/imagetest"
	"muster/test/testenv"
)

const bundledPlay = `
- hosts: all
  gather_subset: min
  vars: {ansible_user: root}
  tasks:
    - get_url: {url: "http://10.213.0.1:5000/tool-{{ ansible_facts.architecture }}", dest: /opt/tool}
    - muster.builtin.image: {name: "10.213.0.1:5000/app:1", validate_certs: false}
    - command: "{{ pull }} 10.213.0.1:5000/side:1"
      vars:
        pull: "{{ 'ctr -n k8s.io images pull --plain-http' if inventory_hostname == 'h2' else 'podman pull --tls-verify=false' }}"
`

// direct hands requests to a handler in this process.
type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	answer, served := httptest.NewRecorder(), r.Clone(r.Context())
	if served.Body == nil {
		served.Body = http.NoBody
	}
	d.ServeHTTP(answer, served)
	response := answer.Result()
	response.Request = r
	return response, nil
}

// The lock is made with the amd64 host alone, as if the arm64 one did not exist yet.
func TestABundleDeploysWithNoServer(t *testing.T) {
	testenv.NeedRoot(t)
	skopeo, runtimes := testenv.NeedProgram(t, "skopeo"), filepath.Join(testenv.Root(t), "test/lab/runtimes")
	t.Setenv("LAB_SHARE", strings.TrimSpace(string(Must(exec.Command(runtimes, "setup").Output()))))
	w := newWorld(t, "1", "1:arm64")
	run := func(program string, args ...string) string {
		t.Helper()
		cmd := w.Command(program, args...)
		cmd.Dir = w.home
		cmd.Env = append(cmd.Env, "HOME="+w.home, "XDG_CACHE_HOME="+w.home+"/cache", "MUSTER_HISTORY=false", "ANSIBLE_TIMEOUT=60")
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s %v: %v\n%s", program, args, err, output)
		}
		return string(output)
	}
	run(runtimes, "start", "h2", "containerd")

	origin, images := http.NewServeMux(), map[string]v1.Image{}
	origin.Handle("/v2/", registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	origin.HandleFunc("/", func(out http.ResponseWriter, r *http.Request) { fmt.Fprint(out, "content of ", r.URL.Path) })
	for _, app := range []string{"app", "side"} {
		images[app+"amd64"], images[app+"arm64"] = Image("linux/amd64", app), Image("linux/arm64", app)
		tag := Must(name.NewTag("10.213.0.1:5000/"+app+":1", name.Insecure))
		Must(0, remote.WriteIndex(tag, Index(images[app+"amd64"], images[app+"arm64"]), remote.WithTransport(direct{origin})))
	}
	server, listener := &http.Server{Handler: origin}, w.Listen(t, 5000)
	defer server.Close()
	go func() { _ = server.Serve(listener) }()

	Must(0, os.WriteFile(filepath.Join(w.home, "site.yml"), []byte(bundledPlay), 0o600))
	run(w.muster, "lock", "-i", w.Inventory, "site.yml", "--limit=h1", "--platform=linux/arm64")
	run(w.muster, "bundle", "create", "site.tar")
	Must(0, server.Close())
	Must(0, os.RemoveAll(filepath.Join(w.home, "cache")))

	if got := run(skopeo, "inspect", "--raw", "oci-archive:site.tar:10.213.0.1:5000/app:1+linux-arm64"); !strings.Contains(got, Must(images["apparm64"].Digest()).String()) {
		t.Errorf("skopeo does not find the arm64 manifest in: %s", got)
	}
	run(w.muster, "playbook", "-i", w.Inventory, "site.yml", "--bundle=site.tar", "--locked")
	w.wantOutput(t, "h1", "cat /opt/tool", "content of /tool-x86_64")
	w.wantOutput(t, "h2", "cat /opt/tool", "content of /tool-aarch64")
	for _, app := range []string{"app", "side"} {
		w.wantOutput(t, "h1", "podman image inspect --format '{{.Id}}' 10.213.0.1:5000/"+app+":1", Must(images[app+"amd64"].ConfigName()).Hex)
		listed := w.Sh(t, "h2", "ctr -n default images list; ctr -n k8s.io images list")
		if !strings.Contains(listed, Must(images[app+"arm64"].Digest()).String()) {
			t.Errorf("h2 lacks %s for arm64:\n%s", app, listed)
		}
	}
}
