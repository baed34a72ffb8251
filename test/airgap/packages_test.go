//go:build integration

package airgap

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"muster/internal/py/shellwords"
	"muster/test/testenv"
)

// shop is a fleet and a server with two repositories: the hosts have `base`, and the play adds `vendor`.
type shop struct {
	*desk
	*upstream
	// script builds the repositories, on the host h1.
	script string
}

// The vendor wants a login, and has a word in its address that only no_log marks as a secret.
const vendorPassword, vendorToken = "s3same", "customer7"

func newShop(t *testing.T, script string, hosts ...string) *shop {
	fleet := testenv.Lab(t, hosts...)
	text, err := os.ReadFile("testdata/" + script)
	if err != nil {
		t.Fatal(err)
	}
	files := func(dir string) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); strings.HasPrefix(r.URL.Path, "/vendor/") && password != vendorPassword {
				http.Error(w, "log in", http.StatusUnauthorized)
				return
			}
			r.URL.Path = strings.Replace(r.URL.Path, vendorToken+"/", "", 1)
			http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
		})
	}
	s := &shop{newDesk(t, fleet), newUpstream(t, fleet.Listen(t, 8000), files), string(text)}
	s.publish()
	return s
}

func (s *shop) publish(more ...string) {
	s.Helper()
	s.fleet.Sh(s, "h1", shellwords.Join(append([]string{"sh", "-ec", s.script, "publish"}, more...)))
	shellIn(s.T, s.upstream.dir, s.fleet.ShLine("h1")+" tar -cC /srv/www . | tar -x")
}

func (s *shop) wantOn(host, command, want string) {
	s.Helper()
	if got := strings.Join(strings.Fields(s.fleet.Sh(s, host, command)), " "); got != want {
		s.Errorf("%s has %q, want %q", host, got, want)
	}
}

// crossesTheGap has one host record a play that another then gets from a bundle. That one has no source.
func (s *shop) crossesTheGap(near, far string, tasks []string, query, want string) {
	s.Helper()
	s.tasks(tasks...)
	s.play("-l", near, "--record-lock")
	s.wantOn(near, query, want)
	fresh := s.read("muster.lock")

	// A host that has everything already records the same.
	s.play("-l", near, "--record-lock", "--lock-file", "again.lock")
	if again := s.read("again.lock"); again != fresh {
		s.Errorf("a converged host recorded\n%s\nand a fresh one\n%s", again, fresh)
	}
	s.elsewhere().muster("bundle", "create").want(1, "only come from the store")
	s.muster("bundle", "create").want(0).lacks("need a network")
	if bundle := s.read("muster-bundle.tar"); strings.Contains(bundle, vendorPassword) || strings.Contains(bundle, vendorToken) {
		s.Errorf("the bundle has a secret of the repository's:\n%s", fresh)
	}

	s.publish("quill", "1.2")
	s.setGone(true)
	there := s.elsewhere()
	there.on("preflight", "-l", far, "--bundle=muster-bundle.tar", "--strict").want(0, "found", "quill")
	there.play("-l", far, "--bundle=muster-bundle.tar")
	s.wantOn(far, query, want)
	there.play("-l", far, "--bundle=muster-bundle.tar").wantChanged(false).wantNothingSent()
	s.wantAsked(s.T, "GET", 0)
	s.setGone(false)
}

const debsQuery = `dpkg-query -Wf '${Package}=${Version} ' chalk ink quill ribbon stamp 2>/dev/null || true`

func TestAptPackages(t *testing.T) {
	t.Parallel()
	s := newShop(t, "debs.sh", "3", "1:debian13")
	base := "deb " + s.url + "/base lab main"
	for _, host := range []string{"h1", "h2", "h3", "h4"} {
		s.fleet.Sh(t, host, "curl -fsSo /etc/apt/trusted.gpg.d/base.asc "+s.url+"/base.asc; echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/lab\n"+
			"echo machine "+s.url+"/vendor login me password "+vendorPassword+" >/etc/apt/auth.conf")
	}
	s.fleet.Sh(t, "h1", "echo "+base+" >/etc/apt/sources.list; apt-get update")
	// To the far host, the indexes have expired on their way.
	s.fleet.Sh(t, "h2", `echo 'Acquire::Max-ValidTime "1"; Acquire::Check-Valid-Until "true";' >/etc/apt/apt.conf`)
	tasks := []string{
		"package: {name: quill}",
		"get_url: {url: '" + s.url + "/vendor.asc', dest: /etc/apt/keyrings/}",
		"{apt_repository: {repo: 'deb [signed-by=/etc/apt/keyrings/vendor.asc] " + s.url + "/vendor/" + vendorToken + " lab main'}, no_log: true}",
		"{apt: {name: [stamp, pen], state: latest}, async: 600, poll: 1}",
		"{shell: 'apt-cache madison stamp | grep 2.0', changed_when: false}",
	}
	s.env = []string{"ANSIBLE_BECOME=true"}
	s.crossesTheGap("h1", "h2", tasks, debsQuery, "chalk=1.0 ink=1:1.0+lab~1 quill=1.1 ribbon=1.0 stamp=2.0")
	bundled := []string{"--bundle=muster-bundle.tar", "-l", "h3"}

	// What the bundle lacks stops the run before it changes anything.
	s.tasks("file: {path: /root/touched, state: touch}", "apt: {name: [ink, quill=1.0, eraser]}")
	s.on("playbook", bundled...).want(10, "missing: package apt quill=1.0", "missing: package apt eraser", "--record-lock").lacks("package apt ink")
	s.wantOn("h3", "ls /root", "")
	s.tasks("apt: {name: quill}")
	s.on("playbook", "--bundle=muster-bundle.tar", "-l", "h4").want(10, "has no packages for debian-13-amd64")

	// Only a run can list packages, so `lock` keeps them until it is told to drop them.
	recorded := s.read("muster.lock")
	s.muster("lock", "--update").want(0, "0 changes", "Packages stay")
	s.on("lock", "-l", "h3", "--prune").want(0, "1 change").lacks("will fetch")
	s.muster("lock", "--update", "apt").want(0, "lists 0 artifacts")
	s.on("lock", "-l", "h3").want(0, "will fetch apt quill")
	s.muster("bundle", "create", "empty.tar").want(0, "will fetch apt quill")
	s.on("playbook", "--bundle=empty.tar", "-l", "h3").want(10, "will fetch apt quill")
	s.on("playbook", "--bundle=empty.tar", "-l", "h1").want(0)
	testenv.WriteFile(t, s.desk.dir+"/muster.lock", recorded)

	// The host's own keys still decide.
	s.fleet.Sh(t, "h3", "mv /etc/apt/trusted.gpg.d/base.asc /etc/apt/keyrings/")
	s.on("playbook", bundled...).want(10, "NO_PUBKEY")
	s.tasks("file: {path: /etc/apt/keyrings, state: directory}", "apt: {name: quill}")
	s.on("playbook", bundled...).want(2, "NO_PUBKEY")
	s.wantOn("h3", debsQuery, "")

	// Without a lock, preflight asks the sources that the host has and those that the play adds.
	s.fleet.Sh(t, "h3", "printf '%s\n' 'Types: deb' 'URIs: "+s.url+"/base' 'Suites: lab' 'Components: main' 'Signed-By: /etc/apt/keyrings/base.asc' >/etc/apt/sources.list.d/base.sources")
	s.fleet.Sh(t, "h4", "echo "+s.url+"/base >/etc/apt/mirrors; echo deb mirror+file:/etc/apt/mirrors lab main >/etc/apt/sources.list")
	s.tasks("apt: {name: [quill=1.3, stamp, 'ch*', bash], update_cache: true}", tasks[2], "apt: {name: [stamp=2.0, eraser]}")
	s.on("preflight", "-l", "h3,h4").want(10, "missing: package apt quill=1.3", "1.2, 1.1, 1.0", "missing: package apt stamp\n", "missing: package apt eraser", "3 found, 3 missing")
	s.wantOn("h3", "ls /var/lib/apt/lists /etc/apt/sources.list.d/*.list 2>/dev/null || true", "/var/lib/apt/lists: lock partial")
	s.tasks("copy: {content: '', dest: /etc/apt/sources.list.d/more.list}", "apt: {name: eraser, update_cache: true}")
	s.on("preflight", "-l", "h3").want(11, "it depends on \"copy\"")

	// Through the controller, each file is downloaded once, and no host asks.
	s.setGone(false)
	s.tasks(append([]string{"apt: {update_cache: true}"}, tasks...)...)
	s.elsewhere().play("-l", "h3,h4", "--fetch-via=controller")
	for _, host := range []string{"h3", "h4"} {
		s.wantOn(host, debsQuery, "chalk=1.0 quill=1.2 stamp=2.0")
	}
	s.wantAsked(t, "GET /base/pool/quill_1.2.deb", 1)
	s.wantAsked(t, "from 10.213.1.", 0)
}

func TestDnfPackages(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"rpm", "dnf5"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			testDnf(t, newShop(t, "rpms.sh", "1:rpm", "3:"+kind))
		})
	}
}

const rpmsQuery = `rpm -qa --qf '%{name}=%{evr}\n' chalk ink quill ribbon stamp | sort`

func testDnf(t *testing.T, s *shop) {
	// The first mirror is behind, which only the metalink's checksum shows.
	metalink := func() {
		index, err := os.ReadFile(s.upstream.dir + "/base/repodata/repomd.xml")
		if err != nil {
			t.Fatal(err)
		}
		testenv.WriteFile(t, s.upstream.dir+"/metalink", fmt.Sprintf(`<?xml version="1.0"?><metalink version="3.0" xmlns="http://www.metalinker.org/">
<files><file name="repomd.xml"><verification><hash type="sha256">%x</hash></verification><resources>
<url protocol="http" preference="100">%s/behind/repodata/repomd.xml</url><url protocol="http" preference="99">%[2]s/base/repodata/repomd.xml</url>
</resources></file></files></metalink>`, sha256.Sum256(index), s.url))
	}
	metalink()
	testenv.WriteFile(t, s.upstream.dir+"/behind/repodata/repomd.xml", "<repomd/>")
	addBase := "printf '%s\n' '[base]' name=base 'metalink=" + s.url + "/metalink?arch=$basearch' gpgcheck=1 gpgkey=" + s.url + "/key.asc >/etc/yum.repos.d/base.repo"
	s.fleet.Sh(t, "h2", addBase)
	tasks := []string{
		"package: {name: quill}",
		"{no_log: true, yum_repository: {name: vendor, description: v, baseurl: '" + s.url + "/vendor/" + vendorToken + "', gpgkey: '" + s.url + "/key.asc', gpgcheck: true, repo_gpgcheck: true," +
			" enabled: false, username: me, password: " + vendorPassword + "}}",
		"dnf: {name: [stamp, quill], state: latest, enablerepo: vendor}",
	}
	s.env = []string{"ANSIBLE_BECOME=true"}
	s.crossesTheGap("h2", "h3", tasks, rpmsQuery, "chalk=1.0-1 ink=1:1.0-1 quill=1.1-1 ribbon=1.0-1 stamp=2.0-1")
	metalink()

	s.tasks("dnf: {name: [ink, quill-1.0, eraser, '@The Desk']}")
	s.on("playbook", "--bundle=muster-bundle.tar", "-l", "h4").want(10, "missing: package dnf quill-1.0", "missing: package dnf eraser", "No package ruler", "--record-lock").lacks("package dnf ink")

	// The host's own settings still decide who has to have signed.
	s.fleet.Sh(t, "h4", addBase+"; sed -i /gpgkey/d /etc/yum.repos.d/base.repo")
	s.tasks("dnf: {name: chalk}")
	s.on("playbook", "--bundle=muster-bundle.tar", "-l", "h4").want(2, "GPG")
	s.wantOn("h4", rpmsQuery, "")

	s.fleet.Sh(t, "h4", addBase)
	s.tasks("dnf: {name: [quill-1.3, pen]}", tasks[1], "dnf: {name: stamp, enablerepo: vendor}")
	s.on("preflight", "-l", "h4").want(10, "missing: package dnf quill-1.3", "1.2-1", "2 found, 1 missing")

	s.setGone(false)
	s.fleet.Sh(t, "h3", addBase+"; rpm -e chalk stamp quill")
	s.tasks(tasks...)
	s.elsewhere().play("-l", "h3,h4", "--fetch-via=controller")
	s.wantOn("h4", rpmsQuery, "chalk=1.0-1 quill=1.2-1 stamp=2.0-1")
	s.wantAsked(t, "GET /vendor/"+vendorToken+"/stamp", 1)
	s.wantAsked(t, "from 10.213.1.", 0)
}
