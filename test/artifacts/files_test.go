//go:build integration

package artifacts_test

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

const base = "http://10.213.0.1:8000/"

func tarOf(name string, content []byte) []byte {
	var buffer bytes.Buffer
	out := tar.NewWriter(&buffer)
	_ = out.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: 0o644, ModTime: time.Unix(1e9, 0)})
	_, _ = out.Write(content)
	_ = out.Close()
	return buffer.Bytes()
}

func sum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func published() map[string][]byte {
	files := map[string][]byte{"plain": []byte("plain\n"), "big": bytes.Repeat([]byte("0123456789abcdef"), 1<<17)}
	for _, arch := range []string{"amd64", "arm64"} {
		name := "tool-" + arch + ".tar"
		files[name] = tarOf("tool-"+arch+"/tool", []byte(arch))
		files["SHA256SUMS"] = fmt.Appendf(files["SHA256SUMS"], "%s  %s\n", sum(files[name]), name)
	}
	return files
}

func (w *world) files(t *testing.T) {
	files, home := published(), w.home
	w.serve(t, 8000, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if content, ok := files[r.URL.Path[1:]]; ok {
			http.ServeContent(out, r, "", time.Unix(1e9, 0), bytes.NewReader(content))
		} else {
			http.NotFound(out, r)
		}
	}))
	for name, test := range map[string]func(*testing.T, *world, map[string][]byte){
		"per-platform": filePerPlatform, "same-results": sameFileResults, "through-a-host": fileThroughHost,
		"bad-input": badFiles, "synchronize": synchronize,
	} {
		t.Run(name, func(t *testing.T) {
			w.home = filepath.Join(home, name)
			if err := os.Mkdir(w.home, 0o700); err != nil {
				t.Fatal(err)
			}
			test(t, w, files)
		})
	}
}

func filePerPlatform(t *testing.T, w *world, files map[string][]byte) {
	const task = `- muster.builtin.artifact: {url: "` + base + `tool-{arch}.tar", dest: /opt/tool, unpack: true, strip_components: 1, owner: deploy, mode: "0755", %s}`
	listed := fmt.Sprintf(task, "checksums_url: "+base+"SHA256SUMS, mirrors: ["+base+"absent]")
	w.play(t, "h1", listed, "--check").wantChanged(t, true)
	w.wantRequests(t, "GET /tool", 0)
	w.play(t, "all", listed).wantChanged(t, true)
	for _, path := range []string{"/tool-amd64.tar", "/tool-arm64.tar"} {
		w.wantRequests(t, "GET "+path, 1)
	}
	w.wantRequests(t, "HEAD /SHA256SUMS", 1)
	for host, arch := range map[string]string{"h1": "amd64", "h2": "amd64", "h4": "arm64"} {
		w.wantOutput(t, host, "cat /opt/tool/tool; stat -c ' %U %a' /opt/tool/tool", arch+" deploy 755")
	}

	pinned := fmt.Sprintf(task, fmt.Sprintf("checksums: {x86_64: %s, arm64: %s}", sum(files["tool-amd64.tar"]), sum(files["tool-arm64.tar"])))
	w.play(t, "h1:h4", pinned).wantChanged(t, false).wantSent(t, 0, 0)
	w.Sh(t, "h1", "rm -r /opt/tool /root/.cache/muster/archives")
	size := len(files["tool-amd64.tar"])
	w.play(t, "h1", pinned).wantChanged(t, true).wantSent(t, size, size)
	w.wantRequests(t, "", 0)
}

func sameFileResults(t *testing.T, w *world, files map[string][]byte) {
	tasks := strings.NewReplacer("URL/", base, "BIGSUM", sum(files["big"])).Replace(`
- file: {path: /srv/same, state: directory}
- get_url: {url: URL/plain, dest: /srv/same/}
- get_url: {url: URL/plain, dest: /srv/same/}
- get_url: {url: URL/plain, dest: /srv/same/plain}
- get_url: {url: URL/plain, dest: /srv/same/plain, force: true, mode: "0600"}
- get_url: {url: URL/big, dest: "/srv/same/{{ item }}", checksum: "sha256:BIGSUM"}
  loop: [a, b, a]
- get_url: {url: URL/tool-arm64.tar, dest: /srv/same/, checksum: "sha256:URL/SHA256SUMS"}
- get_url: {url: URL/plain, dest: /srv/same/checked}
  check_mode: true
- get_url: {url: URL/plain, dest: /srv/same/background}
  async: 60
  poll: 1
- get_url: {url: URL/absent, dest: /srv/same/}
  ignore_errors: true
- unarchive: {src: URL/tool-amd64.tar, dest: /srv/same, remote_src: true}
- unarchive: {src: URL/absent, dest: /srv/same, remote_src: true}
  ignore_errors: true`)
	r := w.play(t, "h1:h2", tasks, "-e", `muster_fetch_via={{'hosts'if(inventory_hostname=='h1')else'controller'}}`)
	if own, central := steady(r.results["h1"]), steady(r.results["h2"]); !reflect.DeepEqual(own, central) {
		t.Errorf("a host that fetches for itself gets\n%v\nand one that does not\n%v", own, central)
	}
	w.wantRequests(t, "GET /big from 10.213.0.1:", 1)
	w.wantOutput(t, "h2", "sha256sum </srv/same/b", sum(files["big"])+"  -")
}

// steady drops from results what differs between any two runs.
func steady(data any) any {
	switch data := data.(type) {
	case []map[string]any:
		for _, result := range data {
			steady(result)
		}
	case []any:
		for _, item := range data {
			steady(item)
		}
	case map[string]any:
		for _, key := range []string{"src", "elapsed", "ansible_job_id", "results_file", "ansible_facts"} {
			delete(data, key)
		}
		steady(data["results"])
	}
	return data
}

func fileThroughHost(t *testing.T, w *world, files map[string][]byte) {
	r := w.play(t, "h1:h2:h3", "- get_url: {url: "+base+"big, dest: /srv/relayed}", "--fetch-via=h2").wantChanged(t, true)
	w.wantRequests(t, "", 1)
	w.wantRequests(t, "GET /big from "+w.Vars(t, "h2")["ansible_host"], 1)
	w.wantOutput(t, "h3", "sha256sum </srv/relayed", sum(files["big"])+"  -")
	r.wantSent(t, 3*len(files["big"]), 3*len(files["big"]))

	w.play(t, "h1:h2:h3", "- get_url: {url: "+base+"big, dest: /srv/relayed, force: true}", "--fetch-via=h2").wantChanged(t, false).wantSent(t, 0, 0)
	w.try(t, "h1", "- get_url: {url: 'http://10.213.0.1:8001/big', dest: /srv/relayed}", "--fetch-via=h2").
		wantFailure(t, "h1", "10.213.0.1:8001/big", "from h2", "Connection refused")
}

func badFiles(t *testing.T, w *world, files map[string][]byte) {
	get := func(dest, checksum string) run {
		return w.try(t, "h1:h2", fmt.Sprintf("- get_url: {url: %sbig, dest: %s, checksum: 'sha256:%s'}", base, dest, checksum), "--fetch-via=controller")
	}
	get("/srv/bad", sum(nil)).wantFailure(t, "h2", base+"big", "did not match")
	w.wantRequests(t, "", 1)

	w.Sh(t, "h1", "mkdir /srv/small; mount -t tmpfs -o size=1m tmpfs /srv/small")
	get("/srv/small/big", sum(files["big"])).wantFailure(t, "h1", base+"big", "No space left on device")
	w.wantOutput(t, "h1", "ls -A /srv/small", "")

	if err := os.WriteFile(filepath.Join(w.home, "muster/artifacts/blobs/sha256", sum(files["big"])), []byte("damage"), 0o600); err != nil {
		t.Fatal(err)
	}
	get("/srv/bad", sum(files["big"])).wantFailure(t, "h2", base+"big", "is damaged")
	w.wantOutput(t, "h2", "ls -A /srv | grep -c bad || true", "0")
	if r := get("/srv/bad", sum(files["big"])); r.failed {
		t.Errorf("the damaged file was not fetched again:\n%s", r.problems)
	}
}

func synchronize(t *testing.T, w *world, _ map[string][]byte) {
	w.Sh(t, "h1", "mkdir '/srv/a:b c'; echo one >'/srv/a:b c/image:1.tar'")
	tasks := `
- ansible.posix.synchronize: {src: "/srv/a:b c/", dest: "{{ playbook_dir }}/x:y", mode: pull}
  when: inventory_hostname == 'h1'
- synchronize: {src: "./x:y/", dest: "/srv/copy:2"}
  when: inventory_hostname == 'h2'`
	w.play(t, "h1:h2", tasks)
	w.wantOutput(t, "h2", "cat /srv/copy:2/image:1.tar", "one")
	w.play(t, "h1:h2", tasks).wantChanged(t, false)
}
