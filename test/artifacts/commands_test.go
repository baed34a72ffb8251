//go:build integration

package artifacts_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "muster/internal/artifact/imagetest"
)

// downloadingTasks leave their files in /srv/out. WEB stands for the server.
const downloadingTasks = `
- shell: rm -rf /srv/out; mkdir -m 777 /srv/out; printf 'content' >/srv/out/resumed; printf 'content of' >/srv/out/resumed2; echo 7 >/srv/version
- module_defaults: {command: {chdir: /srv/out}, shell: {chdir: /srv/out}}
  environment: {no_proxy: ""}
  block:
  - command: curl -fsSo tool WEB/tool
  - command: {argv: [curl, --proto, "=https,http", -fsSLOJ, --, WEB/named]}
  - command: curl -fsS -u me:word -H X-Token:t --create-dirs -o deep/{{ item }} WEB/private/{{ item }}
    loop: [a, b]
  - shell: |
      umask 077
      curl -fsSL WEB/archive.tgz | tar xz && /usr/bin/curl -fsS -C - -O WEB/resumed
      for name in one two; do env LC_ALL=C curl -fsS "WEB/$name?x=1" >"$name"; done
      curl -fsS -o first WEB/first -o second WEB/second
      curl -fsSO WEB/absent 2>/dev/null || curl -fsSRO WEB/fallback
      sudo -u deploy curl -fsSO WEB/other-user
      sh -c 'curl -fsSO WEB/nested'
      curl -fsSO "WEB/$(curl -fsS WEB/stable)/built" -O WEB/revealed-$(cat /srv/version)
  - shell: curl -fsSL WEB/install.sh | sudo sh -s -- argument
    become: false
  - shell: wget -qO- WEB/piped | tee piped; wget -q -N -P folder 'WEB/stamped?x=1'; wget -qc WEB/resumed2; wget -q --trust-server-names WEB/moved
  - command: wget -nv -o /dev/stdout WEB/logged
    register: logged
    changed_when: "'URL:WEB/logged' in logged.stdout"
  - {command: curl -fsSO WEB/background, async: 60, poll: 1}
  - command: curl -fsSO WEB/skipped creates=tool
  - raw: cd /srv/out && curl -fsS WEB/raw | tee raw
  - shell: curl -fsSO http://unreachable.invalid/proxied
    environment: {http_proxy: WEB}
- shell: cd /srv/out; find . -type f -printf '%p %m %u ' -exec sh -c 'head -c 30 $0; echo' {} ';' | sort; ls -A /tmp ~ ~deploy | grep -c muster-hook; true`

// downloads is a web server, and a proxy too, whose files hold their own paths.
type downloads struct {
	// key is what /key has, in base 64.
	address, key string
	// down makes it refuse all, and edition is added to each file.
	down    atomic.Bool
	edition atomic.Value
}

func (s *downloads) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	edition, _ := s.edition.Load().(string)
	content := "content of " + r.URL.Path + edition
	user, word, _ := r.BasicAuth()
	switch path := r.URL.Path; {
	case s.down.Load(), path == "/absent":
		http.NotFound(w, r)
		return
	case strings.HasPrefix(path, "/private/") && user+word+r.Header.Get("X-Token") != "mewordt":
		w.WriteHeader(http.StatusUnauthorized)
		return
	case path == "/moved":
		http.Redirect(w, r, "/target", http.StatusFound)
		return
	case path == "/named":
		w.Header().Set("Content-Disposition", `attachment; filename="given-name"`)
	case path == "/key":
		content = string(Must(base64.StdEncoding.DecodeString(s.key)))
	case path == "/data.json":
		w.Header().Set("Content-Type", "application/json")
		content = `{"version": 2}`
	case path == "/asker":
		content, _, _ = strings.Cut(r.RemoteAddr, ":")
	case path == "/stable":
		content = "v2"
	case path == "/install.sh":
		content = `echo "installing with $1"; curl -fsSo /srv/out/installed ` + s.address + "/installed" + edition
	case path == "/archive.tgz":
		// Some servers say so of any .tgz, and curl saves it as it is.
		w.Header().Set("Content-Encoding", "gzip")
		content = archiveOf("unpacked")
	}
	http.ServeContent(w, r, "", time.Unix(1_700_000_000, 0), strings.NewReader(content))
}

func archiveOf(name string) string {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	out := tar.NewWriter(zipped)
	Must(0, out.WriteHeader(&tar.Header{Name: name, Size: int64(len(name)), Mode: 0o750}))
	Must(io.WriteString(out, name))
	Must(0, out.Close())
	Must(0, zipped.Close())
	return packed.String()
}

// command runs one of muster's other commands, as try does a playbook.
func (w *world) command(t *testing.T, args ...string) string {
	t.Helper()
	cmd := w.Command(w.muster, args...)
	cmd.Dir = w.home
	cmd.Env = append(cmd.Env, w.environment(t)...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("muster %v: %v\n%s", args, err, output)
	}
	return string(output)
}

// bundled makes a bundle of a lock file, and returns the flag that uses it.
func (w *world) bundled(t *testing.T, lock string) string {
	t.Helper()
	w.command(t, "bundle", "create", "--lock-file", lock, lock+".tar")
	return "--bundle=" + lock + ".tar"
}

// wantSame compares some keys of each task's result with those of another run.
func (r run) wantSame(t *testing.T, want run, keys ...string) {
	t.Helper()
	for host, results := range want.results {
		if len(r.results[host]) != len(results) {
			t.Fatalf("%s has %d results, want %d", host, len(r.results[host]), len(results))
		}
		for i, result := range results {
			for _, key := range keys {
				logged := strings.Contains(fmt.Sprint(result["stdout"]), "URL:") && key == "stdout" // it has the time
				if got := r.results[host][i][key]; !reflect.DeepEqual(got, result[key]) && !logged {
					t.Errorf("result %d on %s: %s is %q, want %q", i+1, host, key, got, result[key])
				}
			}
		}
	}
}

func (d *depot) commandDownloads(t *testing.T) {
	server := &downloads{address: "http://10.213.0.1:8090"}
	d.serve(t, 8090, server)
	d.Sh(t, "h1", "ln -sf "+d.clients+"/usr/bin/wget /usr/bin/")
	lock, fill := filepath.Join(t.TempDir(), "lock"), strings.NewReplacer("WEB", server.address).Replace
	tasks, keys := fill(downloadingTasks), []string{"rc", "stdout", "stderr", "cmd", "changed"}

	own := d.play(t, "h1", tasks)
	d.play(t, "h1", tasks, "--record-lock", "--lock-file", lock).wantSame(t, own, keys...)
	d.wantOutput(t, "h1", "stat -c %Y /srv/out/fallback", "1700000000")
	recorded := string(Must(os.ReadFile(lock)))
	for _, path := range []string{"/skipped", "/installed", "/v2/built", "/revealed-7", "/raw", "/background"} {
		if !strings.Contains(recorded, server.address+path+" ") {
			t.Errorf("%s is not recorded:\n%s", path, recorded)
		}
	}
	bundle := d.bundled(t, lock)
	server.down.Store(true)
	d.play(t, "h1", tasks, bundle).wantSame(t, own, keys...)
	d.wantRequests(t, "", 0)
	server.down.Store(false)

	t.Run("what is not listed fails even a pipe into a shell", func(t *testing.T) {
		d.try(t, "h1", fill("- shell: curl -fsS WEB/$(echo unlisted) | sh"), "--locked", "--lock-file", lock).wantFailure(t, "h1", "/unlisted", "--record-lock")
		d.wantRequests(t, "", 0)
	})
	t.Run("a changed file is refused", func(t *testing.T) {
		server.edition.Store(" #2")
		d.command(t, "cache", "prune", "--all")
		d.try(t, "h1", fill("- shell: curl -fsSo /srv/changed WEB/$(echo tool)"), "--locked", "--lock-file", lock).wantFailure(t, "h1", "it is locked to")
		d.wantOutput(t, "h1", "ls /srv/changed 2>/dev/null || echo absent", "absent")
	})
	t.Run("a server that only the host names", func(t *testing.T) {
		other := filepath.Join(t.TempDir(), "lock")
		d.play(t, "h1", fill("- shell: for path in same asker; do curl -fsSo /srv/$path $(echo WEB)/$path; done"), "--record-lock", "--lock-file", other)
		if text := string(Must(os.ReadFile(other))); !strings.Contains(text, "/same ") || strings.Contains(text, "/asker ") {
			t.Errorf("only what the controller gets too is to be locked:\n%s", text)
		}
		d.wantOutput(t, "h1", "cut -d. -f1-3 /srv/asker", "10.213.1")
	})
	t.Run("other requests are left alone", func(t *testing.T) {
		other := filepath.Join(t.TempDir(), "lock")
		d.play(t, "h1", fill("- shell: curl -fsS WEB/health | grep -q content && curl -fsS -d x -o /srv/answer WEB/api && wget -qO /dev/null WEB/ping"),
			"--record-lock", "--lock-file", other)
		locked, _ := os.ReadFile(other) // there need be none
		if bytes.Contains(locked, []byte("\nfile ")) || len(d.requests) != 3 || strings.Contains(fmt.Sprint(d.requests), "from 10.213.0.1:") {
			t.Errorf("they were locked, or not made by the host: %v", d.requests)
		}
	})
}

const fetchingModules = `
- shell: rm -rf /srv/got /etc/apt/keyrings/lab.*; mkdir /srv/got
- uri: {url: WEB/data.json, dest: /srv/got, mode: "0640"}
- uri: {url: WEB/moved, dest: /srv/got/}
- uri: {url: WEB/data.json, dest: /srv/got/data.json, status_code: [200, 304]}
- uri: {url: WEB/absent, dest: /srv/got/absent, status_code: [200, 404]}
- get_url: {url: "WEB/{{ lookup('url', 'WEB/stable') }}/tool", dest: /srv/got/tool}
- copy: {content: "{{ lookup('url', 'WEB/private/word', username='me', password='word', force_basic_auth=true, headers={'X-Token': 't'}) }}", dest: /srv/got/word}
- deb822_repository: {name: lab, uris: WEB/apt, suites: ./, signed_by: WEB/key, enabled: false}
- apt_key: {url: WEB/key, keyring: /srv/got/keyring.gpg}
- shell: cd /srv/got; rm -f *~; stat -c '%n %a' *; cat data.json target tool word; cksum keyring.gpg /etc/apt/keyrings/lab.*; rm /etc/apt/sources.list.d/lab.sources`

// Here nothing is recorded: muster lock finds it all.
func (d *depot) moduleDownloads(t *testing.T) {
	server := &downloads{address: "http://10.213.0.1:8091", key: d.Sh(t, "h1", "base64 -w0 /usr/share/keyrings/debian-archive-bookworm-stable.gpg")}
	d.serve(t, 8091, server)
	lock, tasks := filepath.Join(t.TempDir(), "lock"), strings.ReplaceAll(fetchingModules, "WEB", server.address)
	own := d.play(t, "h1", tasks)
	d.command(t, "lock", "-i", d.Inventory, "site.yml", "--lock-file", lock)
	bundle := d.bundled(t, lock)
	server.down.Store(true)
	d.play(t, "h1", tasks, bundle).wantSame(t, own, "changed", "status", "json", "path", "url", "redirected", "mode", "stdout", "fp", "key_filename")
	d.wantRequests(t, "", 0)
}
