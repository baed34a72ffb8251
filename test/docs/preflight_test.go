package docs

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	. "muster/internal/artifact/imagetest"
	"muster/test/testenv"
)

// sampleServers starts the download server and the registry of the page's playbook, and returns where they are.
func sampleServers(t *testing.T) (downloads, images string) {
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/tool-1.4-x86_64" {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(files.Close)
	store := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(store.Close)
	images = store.Listener.Addr().String()
	for _, tag := range []string{"2.0.3", "2.1.0"} {
		Must(0, remote.WriteIndex(Must(name.NewTag(images+"/shop/app:"+tag)), Index(Image("linux/amd64"), Image("linux/arm64"))))
	}
	return files.URL, images
}

func TestTheSamplePreflightReportIsReal(t *testing.T) {
	path := testenv.Root(t) + "/docs/preflight.md"
	page := read(t, path)
	parts := regexp.MustCompile("(?s)```yaml\n(.*?)```\n\n```console\n\\$ muster (.*?)\n(.*?)```").FindStringSubmatchIndex(page)
	if parts == nil {
		t.Fatal("the page has no playbook with a report after it")
	}
	playbook, args, shown := page[parts[2]:parts[3]], page[parts[4]:parts[5]], page[parts[6]:parts[7]]

	const shownDownloads, shownImages = "https://downloads.example.com", "registry.example.com"
	downloads, images := sampleServers(t)
	dir := t.TempDir()
	testenv.WriteFile(t, dir+"/site.yml", strings.NewReplacer(shownDownloads, downloads, shownImages, images).Replace(playbook))
	testenv.WriteFile(t, dir+"/inventory", "[web]\nweb[1:2] ansible_connection=local\n")
	// Cached facts give the hosts their platforms, whatever this machine is.
	testenv.WriteFile(t, dir+"/ansible.cfg", "[defaults]\ngathering = explicit\nfact_caching = jsonfile\nfact_caching_connection = facts\n")
	for host, machine := range map[string]string{"web1": "x86_64", "web2": "aarch64"} {
		testenv.WriteFile(t, dir+"/facts/s1_"+host, `{"ansible_system": "Linux", "ansible_architecture": "`+machine+`"}`)
	}
	cmd := exec.Command(testenv.Muster(t), strings.Fields(args)...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, testenv.WatchRaces(t)}
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 10 {
		t.Fatalf("%v\n%s", err, output)
	}
	report := strings.NewReplacer(downloads, shownDownloads, images, shownImages).Replace(string(output))
	if *update {
		if err := os.WriteFile(path, []byte(page[:parts[6]]+report+page[parts[7]:]), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(shown, report); diff != "" {
		t.Errorf("docs/preflight.md is out of date: run go test ./test/docs -update\n%s", diff)
	}
}
