//go:build integration

package artifacts_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	. "muster/internal/artifact/imagetest"
	"muster/internal/py/shellwords"
	"muster/test/testenv"
)

// office is a lab host that is the controller of several users. alice and bob are in the group `team`, and eve is not.
type office struct{ *world }

const site = "http://10.213.0.1:5000"

func TestSeveralUsers(t *testing.T) {
	t.Setenv("LAB_SHARE", filepath.Dir(testenv.Muster(t)))
	o := office{newWorld(t, "1")}
	o.Sh(t, "h1", "groupadd team; useradd -m -G team alice; useradd -m -G team bob; useradd -m eve; cp "+o.muster+" /usr/bin/muster")
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	for _, app := range []string{"open", "closed"} {
		Must(0, remote.WriteIndex(Must(name.NewTag("10.213.0.1:5000/"+app+":1", name.Insecure)), Index(Image("linux/amd64", app)), remote.WithTransport(direct{images})))
	}
	o.serve(t, 5000, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/v2/") {
			images.ServeHTTP(out, r)
			return
		}
		out.Header().Set("ETag", `"1"`)
		http.ServeContent(out, r, "", time.Time{}, strings.NewReader("content of "+r.URL.Path))
	}))
	t.Run("a team", o.team)
	t.Run("secrets", o.secrets)
	t.Run("images", o.images)
	t.Run("a team mate's changes", o.changes)
	t.Run("a private store becomes a team's", o.opening)
	t.Run("root in a user's home", o.root)
	t.Run("root and a user's links", o.links)
}

// as runs a script under the strictest umask. An empty store is the default one.
func (o office) as(t *testing.T, user, store, script string) string {
	t.Helper()
	o.mu.Lock()
	o.requests = nil
	o.mu.Unlock()
	script = "umask 077; cd; export MUSTER_INSECURE_REGISTRIES=10.213.0.1:5000; " + script
	if store != "" {
		script = "export MUSTER_STORE_DIR=" + store + "; " + script
	}
	return o.Sh(t, "h1", shellwords.Join([]string{"runuser", "-u", user, "--", "sh", "-ec", script})+" 2>&1 || { echo failed; }")
}

// get returns a script that fetches a path of the site through the store, and prints what arrived.
func get(path string, checked bool, options string) string {
	file, _, _ := strings.Cut(path, "?")
	if checked {
		options += fmt.Sprintf(" checksum=sha256:%x", sha256.Sum256([]byte("content of "+file)))
	}
	return fmt.Sprintf(`to=$(mktemp -d); muster adhoc -i h, h -c local -e muster_fetch_via=controller -m get_url -a "url=%s%s dest=$to/got %s" >$to/out 2>&1 || cat $to/out
		! grep WARNING $to/out; cat $to/got`, site, path, options)
}

func (o office) wantContent(t *testing.T, user, store, path string, checked bool, requests int) {
	t.Helper()
	if got := o.as(t, user, store, get(path, checked, "")); got != "content of "+path {
		t.Errorf("%s got: %s", user, got)
	}
	o.wantRequests(t, "GET "+path, requests)
}

func (o office) teamFolder(t *testing.T) string {
	return o.Sh(t, "h1", "dir=$(mktemp -d /srv/XXXXXX); chgrp team $dir; chmod 2775 $dir; echo $dir")
}

func (o office) wantSaid(t *testing.T, user, store, script, part string) {
	t.Helper()
	if got := o.as(t, user, store, script); !strings.Contains(got, part) {
		t.Errorf("%s ran %s, and got no %q in: %s", user, script, part, got)
	}
}

func (o office) team(t *testing.T) {
	store := o.teamFolder(t) + "/new/store"
	o.wantContent(t, "alice", store, "/a", true, 1)
	o.wantContent(t, "bob", store, "/a", true, 0)
	o.wantContent(t, "root", store, "/r", true, 1)
	o.wantContent(t, "bob", store, "/r", true, 0)
	o.wantContent(t, "bob", store, "/b", false, 1)
	o.wantContent(t, "alice", store, "/b", true, 0)
	o.wantSaid(t, "alice", store, "muster cache verify", "Verified: 3")
	o.wantSaid(t, "eve", store, "muster cache list", "permission denied")

	o.Sh(t, "h1", "touch -d '60 days ago' "+store+"/blobs/sha256/*")
	o.wantContent(t, "bob", store, "/a", true, 0)
	o.wantSaid(t, "alice", store, "flock -s "+store+"/use.lock muster cache prune", "another run is using the store")
	o.wantSaid(t, "alice", store, "muster cache prune", "Removed: 2")
	o.wantContent(t, "bob", store, "/r", true, 1)
	o.wantSaid(t, "bob", store, "muster cache prune --all >/dev/null; echo left: $(ls "+store+"/blobs/sha256).", "left: .")
}

func (o office) secrets(t *testing.T) {
	store := o.teamFolder(t)
	for path, script := range map[string]string{
		"/secret-login":  get("/secret-login", true, "url_username=me url_password=word"),
		"/secret-header": get("/secret-header", true, "headers=Token=word"),
		"/secret-query":  get("/secret-query?t=word", true, ""),
		"/secret-netrc":  "echo default login me password word >netrc; export NETRC=$PWD/netrc; " + get("/secret-netrc", true, ""),
		"/secret-no-log": "export ANSIBLE_NO_LOG=1; " + get("/secret-no-log", true, ""),
	} {
		for _, requests := range []int{1, 0} {
			o.wantSaid(t, "alice", store, script, "content of "+path)
			o.wantRequests(t, "GET "+path, requests)
		}
	}
	o.wantSaid(t, "bob", store, "echo found: $(muster cache list | grep secret; grep -rsl secret "+store+").", "found: .")
	o.wantContent(t, "bob", store, "/secret-netrc", true, 1)
}

func (o office) images(t *testing.T) {
	store := o.teamFolder(t)
	bundle := func(app string) string {
		return `cd $(mktemp -d); echo '[{hosts: all, gather_facts: no, tasks: [muster.builtin.image: {name: "10.213.0.1:5000/` + app + `:1", platform: amd64}]}]' >site.yml
			muster lock -i h, -c local site.yml; muster bundle create; echo made`
	}
	const login = `export DOCKER_CONFIG=$(mktemp -d); echo '{"auths": {"10.213.0.1:5000": {"auth": "bWU6d29yZA=="}}}' >$DOCKER_CONFIG/config.json; `
	o.wantSaid(t, "alice", store, bundle("open"), "made")
	o.wantSaid(t, "alice", store, login+bundle("closed"), "made")
	o.wantSaid(t, "bob", store, "echo $(muster cache list | grep -oE 'open|closed').", "open.")
	o.wantSaid(t, "bob", store, bundle("open"), "made")
	o.wantRequests(t, "GET /v2/open/", 0)
	o.wantSaid(t, "bob", store, bundle("closed"), "made")
	o.wantRequests(t, "GET /v2/closed/", 4)
}

// changes has bob point the entry of one address at another's content, and then overwrite content.
func (o office) changes(t *testing.T) {
	store := o.teamFolder(t)
	digits := func(path string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte("content of "+path))) }
	for _, path := range []string{"/one", "/two", "/six"} {
		o.wantContent(t, "bob", store, path, false, 1)
	}
	o.wantSaid(t, "bob", store, fmt.Sprintf("sed -i 's/sha256:%s/sha256:%s/' %s/index.json; echo other >%[3]s/blobs/sha256/%s; echo done",
		digits("/one"), digits("/two"), store, digits("/six")), "done")
	o.wantContent(t, "alice", store, "/six", true, 1)
	o.wantContent(t, "alice", store, "/one", false, 1)
	o.Sh(t, "h1", fmt.Sprintf("sed -i 's/sha256:%s/sha256:%s/' %s/index.json", digits("/one"), digits("/two"), store))
	o.wantContent(t, "root", store, "/one", true, 1)
}

func (o office) opening(t *testing.T) {
	store := o.Sh(t, "h1", "install -d -o alice -m 700 /srv/old; echo /srv/old")
	o.wantContent(t, "alice", store, "/secret-old", true, 1)
	o.Sh(t, "h1", "chgrp team /srv/old; chmod 2770 /srv/old")
	o.wantContent(t, "bob", store, "/early", true, 1)
	o.wantContent(t, "alice", store, "/secret-old", true, 0)
	o.wantContent(t, "alice", store, "/later", true, 1)
	o.wantContent(t, "bob", store, "/later", true, 0)
	o.wantSaid(t, "bob", store, "echo found: $(grep -rsl secret "+store+").", "found: .")
}

func (o office) root(t *testing.T) {
	const sudo = "export HOME=/home/eve ANSIBLE_CACHE_PLUGIN=jsonfile ANSIBLE_CACHE_PLUGIN_CONNECTION=/home/eve/facts; "
	const facts = "muster adhoc -i h, h -c local -m setup -a gather_subset=min >/dev/null; echo runs: $(muster runs list | grep -c '^ *[0-9]')"
	o.Sh(t, "h1", "rm -rf /home/eve/.cache /home/eve/.local")
	o.wantSaid(t, "root", "", sudo+get("/first", true, "")+"; "+get("/secret", true, "url_username=me url_password=word")+"; "+facts, "runs: 3")
	o.wantContent(t, "eve", "", "/first", true, 0)
	o.wantContent(t, "eve", "", "/own", true, 1)
	o.wantSaid(t, "root", "", sudo+get("/own", true, "")+"; "+get("/next", false, "")+"; muster cache verify", "Verified: 4")
	o.wantRequests(t, "GET /own", 0)
	o.wantSaid(t, "root", "/srv/apart", sudo+"muster adhoc -i h, h -c local -m muster.builtin.artifact -a 'url="+site+"/a.tar dest=/srv/a unpack=yes' || ls /root/.cache/muster/archives", "a.tar")
	o.wantOutput(t, "h1", "find /home/eve ! -user eve -o -path '*/muster/*' -perm /077; grep -rl 'content of /secret' /home/eve || true", "")
	o.wantSaid(t, "eve", "", sudo+facts+"; muster cache prune --all", "runs: 9\nRemoved: 3")

	o.Sh(t, "h1", "install -d -m 777 /srv/open")
	for _, user := range []string{"eve", "root", "eve"} {
		o.wantSaid(t, user, "/srv/open", get("/"+user, false, ""), "content of /"+user)
	}
	o.Sh(t, "h1", "chown root /srv/open/index.json")
	o.wantSaid(t, "eve", "/srv/open", "muster cache list", "index.json belongs to user 0")
}

func (o office) links(t *testing.T) {
	o.Sh(t, "h1", "mkdir /root/target")
	for link, target := range map[string]string{
		".cache": "", ".cache/muster/artifacts/ingest": "", ".cache/muster/artifacts/seal.key": "/key",
		".local/state/muster": "", ".local/state/muster/history.db": "/db", ".local/state/muster/history.key": "/key",
	} {
		o.as(t, "eve", "", fmt.Sprintf("rm -rf .cache .local; mkdir -p %s; ln -s /root/target%s %s", filepath.Dir(link), target, link))
		o.as(t, "root", "", `export HOME=/home/eve; muster cache list || true
			echo '[{hosts: all, gather_facts: no, tasks: [debug: ]}]' >site.yml; muster playbook -i h, -c local site.yml`)
		if made := o.Sh(t, "h1", "find /root/target -mindepth 1 -print -delete"); made != "" {
			t.Errorf("with %s a link, root made %s", link, made)
		}
	}
	o.as(t, "eve", "", "rm -rf .cache .local; mkdir disk; ln -s disk .cache")
	o.wantSaid(t, "root", "", "export HOME=/home/eve; "+get("/a", true, "")+"; ls /home/eve/disk/muster", "artifacts")
}
