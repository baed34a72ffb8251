//go:build integration

package airgap

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/test/testenv"
)

// pipIndex serves the folder files/ as an index: /simple/ in HTML, with a redirect to relative links, and /json/ in JSON with
// PEP 658's metadata and a login. A file's project is the start of its name. The rest is as for gitServer.
func pipIndex(t *testing.T) func(dir string) http.Handler {
	return func(dir string) http.Handler {
		mux := http.NewServeMux()
		mux.Handle("/", gitServer(t)(dir))
		mux.Handle("/files/", http.FileServer(http.Dir(dir)))
		mux.HandleFunc("/simple/{name}/", func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/moved/here/"+r.PathValue("name"), http.StatusMovedPermanently)
		})
		page := func(pattern string, render func(w http.ResponseWriter, r *http.Request, sums map[string]string)) {
			mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
				paths, _ := filepath.Glob(dir + "/files/" + r.PathValue("name") + "-*[lz]")
				sums := map[string]string{}
				for _, path := range paths {
					content, _ := os.ReadFile(path)
					sums[filepath.Base(path)] = fmt.Sprintf("%x", sha256.Sum256(content))
				}
				if _, password, _ := r.BasicAuth(); strings.HasPrefix(pattern, "/json") && password != "s3same-open" {
					w.WriteHeader(http.StatusUnauthorized)
				} else if len(sums) == 0 || strings.HasPrefix(pattern, "/json") != (r.PathValue("name") == "secret") {
					w.WriteHeader(http.StatusNotFound)
				} else {
					render(w, r, sums)
				}
			})
		}
		page("/moved/here/{name}", func(w http.ResponseWriter, _ *http.Request, sums map[string]string) {
			w.Header().Set("Content-Type", "text/html")
			for name, sum := range sums {
				python := map[bool]string{true: "&gt;=4", false: "&gt;=3"}[strings.Contains(name, "-99")]
				fmt.Fprintf(w, "<a data-requires-python='%s' href=\"../../files/%s#sha256=%s\">%[2]s</a><br>", python, name, sum)
			}
		})
		page("/json/{name}/", func(w http.ResponseWriter, r *http.Request, sums map[string]string) {
			var files []any
			for name, sum := range sums {
				files = append(files, map[string]any{"filename": name, "url": "/files/" + name, "hashes": map[string]string{"sha256": sum}, "core-metadata": true})
			}
			w.Header().Set("Content-Type", "application/vnd.pypi.simple.v1+json")
			_ = json.NewEncoder(w).Encode(map[string]any{"meta": map[string]string{"api-version": "1.0"}, "name": r.PathValue("name"), "files": files})
		})
		return mux
	}
}

// publishWheel writes files/NAME-VERSION-TAG.whl, whose module NAME has the given code, and returns its path.
func publishWheel(t *testing.T, u *upstream, file, code string, requires ...string) string {
	t.Helper()
	parts := strings.SplitN(file, "-", 3)
	info, metadata := parts[0]+"-"+parts[1]+".dist-info/", fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\nProvides-Extra: more\n", parts[0], parts[1])
	for _, requirement := range requires {
		metadata += "Requires-Dist: " + requirement + "\n"
	}
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, member := range [][2]string{
		{parts[0] + ".py", code}, {info + "METADATA", metadata}, {info + "RECORD", ""},
		{info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: " + parts[2] + "\n"},
	} {
		w, _ := archive.Create(member[0])
		fmt.Fprint(w, member[1])
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	path := u.dir + "/files/" + file + ".whl"
	testenv.WriteFile(t, path, content.String())
	testenv.WriteFile(t, path+".metadata", metadata)
	return path
}

// pipBackend builds the project that the folder's file NAME names.
const pipBackend = `import zipfile
def build_wheel(folder, *_, **__):
    name = open("NAME").read().strip()
    with zipfile.ZipFile(f"{folder}/{name}-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        wheel.writestr(f"{name}-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{name}-1.0.dist-info/RECORD", "")
    return f"{name}-1.0-py3-none-any.whl"
`

func publishSource(t *testing.T, u *upstream, name string) {
	t.Helper()
	var content bytes.Buffer
	packer := gzip.NewWriter(&content)
	archive := tar.NewWriter(packer)
	for file, text := range map[string]string{"NAME": name, "pyproject.toml": "[build-system]\nrequires = ['backend']\nbuild-backend = 'backend'\n"} {
		_ = archive.WriteHeader(&tar.Header{Name: name + "-1.0/" + file, Size: int64(len(text)), Mode: 0o644})
		fmt.Fprint(archive, text)
	}
	if err := errors.Join(archive.Close(), packer.Close()); err != nil {
		t.Fatal(err)
	}
	testenv.WriteFile(t, u.dir+"/files/"+name+"-1.0.tar.gz", content.String())
}

// pipVirtualenv is a virtualenv_command that borrows a pip, where installing one would take seconds.
func pipVirtualenv(python, pip string) string {
	return fmt.Sprintf(`#!/bin/sh -e
for place; do :; done
version=$(basename "$(readlink -f %[1]s)")
mkdir -p "$place/bin" "$place/lib/$version/site-packages"
echo "home = $(dirname %[1]s)" >"$place/pyvenv.cfg"; echo "include-system-site-packages = false" >>"$place/pyvenv.cfg"
ln -s %[1]s "$place/bin/python"; ln -s %[2]s "$place/lib/$version/site-packages/pip"; touch "$place/bin/activate"
printf '#!/bin/sh\nexec %%s -m pip "$@"\n' "$place/bin/python" >"$place/bin/pip"; chmod +x "$place/bin/pip"
`, python, pip)
}

// borrowedPip returns a Python 3.11, as lab hosts have, and the folder of its pip.
func borrowedPip(t *testing.T) (python, pip string) {
	bin := testenv.AnsibleRelease(t, "2.15")
	return bin + "/python", filepath.Dir(bin) + "/lib/python3.11/site-packages/pip"
}

// newPipDesk has none of this machine's own settings for pip.
func newPipDesk(t *testing.T, conf string) *desk {
	d := newDesk(t, nil)
	testenv.WriteFile(t, d.dir+"/virtualenv", pipVirtualenv(borrowedPip(t)))
	testenv.WriteFile(t, d.dir+"/pip.conf", "[global]\ndisable-pip-version-check = yes\n"+conf)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "PIP_") {
			d.env = append(d.env, name+"=")
		}
	}
	d.env = append(d.env, "PIP_CONFIG_FILE="+d.dir+"/pip.conf", "PYTHONDONTWRITEBYTECODE=", "PYTHONPYCACHEPREFIX="+t.TempDir())
	return d
}

func pipTask(options string) string {
	return `pip: {virtualenv: "{{ playbook_dir }}/env", virtualenv_command: "{{ playbook_dir }}/virtualenv", ` + options + "}"
}

const pipRecords = `cd env/lib/*/site-packages; ls -d *-info; cat */direct_url.json`

func TestPipCrossesTheGap(t *testing.T) {
	t.Parallel()
	u := newUpstream(t, nil, pipIndex(t))
	for _, file := range []string{"base-1.0", "base-1.1", "base-2.0", "extra-1.0", "extra-99", "secret-1.0", "linked-1.0", "direct-1.0", "listed-1.0"} {
		publishWheel(t, u, file+"-py3-none-any", "")
	}
	publishWheel(t, u, "app-1.0-py3-none-any", "", "base", "extra; extra == 'more'", "absent; python_version < '3'", "cloned @ git+"+u.url+"/smart/cloned.git@main")
	publishWheel(t, u, "backend-1.0-py3-none-any", pipBackend)
	publishSource(t, u, "built")
	shellIn(t, u.dir, gitTools+`git init -qb main cloned; tar -xf files/built-1.0.tar.gz -C cloned --strip-components 1; echo cloned >cloned/NAME
		git -C cloned add -A; commit cloned one; publish cloned; mkdir files/links; mv files/linked* files/links; echo listed >files/list.txt`)
	secure := httptest.NewTLSServer(pipIndex(t)(u.dir))
	t.Cleanup(secure.Close)
	private := strings.Replace(secure.URL, "://", "://me:s3same-open@", 1)

	d := newPipDesk(t, "[install]\nindex-url = "+u.url+"/simple\n")
	testenv.WriteFile(t, d.dir+"/requirements.txt", "--extra-index-url "+private+"/json # private\n--trusted-host 127.0.0.1\n-c limits.txt\n-r "+u.url+"/files/list.txt\n"+
		"app[more] \\\n  ==1.0\nsecret\nlinked\nbuilt\ndirect @ "+secure.URL+"/files/direct-1.0-py3-none-any.whl\n")
	testenv.WriteFile(t, d.dir+"/limits.txt", "base<2\n")
	d.tasks(pipTask(`requirements: "{{ playbook_dir }}/requirements.txt", extra_args: "--upgrade-strategy eager -f ` + u.url + `/files/links/"`))
	plain := d.play().results
	records := shellIn(t, d.dir, pipRecords)

	// The host has all of it, and keeps its versions though the index has newer ones.
	publishWheel(t, u, "base-1.2-py3-none-any", "")
	d.play("--record-lock").lacks("may lack")
	lock := d.read("muster.lock")
	for _, part := range []string{"name=base version=1.1 arch=py3-none-any python=>=3", "name=built version=1.0 arch=source", "name=backend", "cloned.git#main", "file " + u.url + "/files/list.txt"} {
		if !strings.Contains(lock, part) || strings.Contains(lock, "s3same") {
			t.Fatalf("the lock file lacks %q, or has the password:\n%s", part, lock)
		}
	}
	d.elsewhere().muster("bundle", "create", "site.tar").want(0)

	u.setGone(true)
	secure.Close()
	os.RemoveAll(d.dir + "/env")
	served := d.elsewhere().play("--bundle", "site.tar", "--preflight=strict").results
	for _, result := range []map[string]any{plain[0], served[0]} {
		result["stdout"], result["stdout_lines"], result["stderr"], result["stderr_lines"] = nil, nil, nil, nil
	}
	if diff := cmp.Diff(plain, served) + cmp.Diff(records, shellIn(t, d.dir, pipRecords)); diff != "" {
		t.Errorf("the run from the bundle differs from a plain one:\n%s", diff)
	}
	u.wantAsked(t, "", 0)

	d.tasks(pipTask(`name: ["base>=1.1", "app[more]"]`), pipTask("name: base<1.1"))
	if out := d.play("--check"); out.results[0]["changed"] != false || out.results[1]["changed"] != true {
		t.Errorf("check mode gave %v", out.results)
	}
	d.on("preflight", "--bundle", "site.tar").want(10, "pip base<1.1", "site.tar does not list such a version")
}

func TestPipIsHeldToTheLock(t *testing.T) {
	t.Parallel()
	u := newUpstream(t, nil, pipIndex(t))
	publishWheel(t, u, "base-1.0-py3-none-any", "")
	publishWheel(t, u, "other-1.0-py3-none-any", "")
	publishWheel(t, u, "direct-1.0-py3-none-any", "")
	d := newPipDesk(t, "index-url = "+u.url+"/simple\n")
	wantInstalled := func(want string) {
		t.Helper()
		if got := shellIn(t, d.dir, "cd env/lib/*/site-packages; echo *-info | sed s/.dist-info//g"); got != want {
			t.Errorf("the environment has %s, want %s", got, want)
		}
		os.RemoveAll(d.dir + "/env")
	}
	// Under no_log the lock file hides the addresses, which another controller has to find again.
	d.tasks("{no_log: true, " + pipTask("name: [base, other], state: latest") + "}")
	d.play("--record-lock")
	wantInstalled("base-1.0 other-1.0")
	publishWheel(t, u, "base-2.0-py3-none-any", "")
	publishWheel(t, u, "other-2.0-py3-none-any", "")
	d.elsewhere().play("--locked")
	wantInstalled("base-1.0 other-1.0")
	d.tasks(pipTask("name: [base>=2, other]"))
	d.play("--record-lock")
	wantInstalled("base-2.0 other-1.0")

	// What the host has by other means than an index does not keep the rest from being recorded.
	publishWheel(t, u, "tool-1.0-py3-none-any", "", "system", "direct")
	shellIn(t, d.dir, "./virtualenv $PWD/env; cd env/lib/*/site-packages; for w in "+publishWheel(t, u, "system-1.0-py3-none-any", "")+" "+u.dir+"/files/[td]*.whl; do /usr/bin/python3 -m zipfile -e $w .; done; rm "+u.dir+"/files/system*")
	d.tasks(pipTask("name: tool"))
	d.play("--record-lock").wantChanged(false).lacks("may lack")
	if lock := d.read("muster.lock"); !strings.Contains(lock, "name=direct") || strings.Contains(lock, "system") {
		t.Errorf("the lock file is:\n%s", lock)
	}
	os.RemoveAll(d.dir + "/env")

	// A wheel's address needs no run to be locked.
	os.Remove(d.dir + "/muster.lock")
	d.tasks(pipTask("name: '" + u.url + "/files/direct-1.0-py3-none-any.whl'"))
	d.on("lock").want(0)
	u.setGone(true)
	d.play("--locked", "--preflight=strict")
	wantInstalled("direct-1.0")
}

func TestPipPreflightNeedsNoPip(t *testing.T) {
	t.Parallel()
	u := newUpstream(t, nil, pipIndex(t))
	for _, file := range []string{"base-1.0-py3-none-any", "base-1.1-py3-none-any", "native-1.0-cp39-abi3-manylinux2014_s390x", "future-99-py3-none-any"} {
		publishWheel(t, u, file, "")
	}
	publishWheel(t, u, "app-1.0-py3-none-any", "", "base>=1", "native; extra == 'more'")
	publishWheel(t, u, "tool-1.0-py3-none-any", "", "base")
	publishWheel(t, u, "tool-2.0-py3-none-any", "", "base>=5")
	d := newPipDesk(t, "index-url = "+u.url+"/nothing\n")
	const copyList = `copy: {dest: "{{ playbook_dir }}/r.txt", content: "%s"}`
	index := `copy: {dest: "{{ playbook_dir }}/pip.conf", content: "[global]\nindex-url = ` + u.url + `/simple"}`
	list := pipTask(`requirements: "{{ playbook_dir }}/r.txt"`)
	d.tasks(index, pipTask("name: [app, tool, base==1.1, 'absent; os_name == \"nt\"']"), fmt.Sprintf(copyList, `base\nfuture`), fmt.Sprintf(copyList, `app`), list)
	d.on("preflight").want(0)
	d.tasks(index, pipTask("name: [absent, base==1.2]"), pipTask("name: ['app[more]', future]"), fmt.Sprintf(copyList, `tool\nnone`), list)
	d.on("preflight").want(10, "missing: package pip absent", "no configured index has such a version", "1.1, 1.0",
		"not for this platform: package pip app[more]", "app 1.0 requires native: no configured index has it but for cp39-abi3-manylinux2014_s390x",
		"but for Python >=4", "none: no configured index has it")
	for _, earlier := range []string{`command: pip config set global.index-url x`, `template: {src: x, dest: "{{ playbook_dir }}/pip.conf"}`} {
		d.tasks(earlier, pipTask("name: absent"))
		d.on("preflight").want(11)
	}
	if _, err := os.Stat(d.dir + "/env"); err == nil {
		t.Error("preflight has made the environment")
	}
}
