//go:build integration

package airgap

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/test/testenv"
)

// gitServer speaks git's dumb protocol under /dumb/, and its smart one under /smart/ and, with a login, /private/.
func gitServer(t *testing.T) func(dir string) http.Handler {
	return func(dir string) http.Handler {
		smart := func(root string) http.Handler {
			return &cgi.Handler{Path: testenv.NeedProgram(t, "git"), Args: []string{"http-backend"}, Root: root, Stderr: io.Discard, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}}
		}
		mux := http.NewServeMux()
		mux.Handle("/dumb/", http.StripPrefix("/dumb", http.FileServer(http.Dir(dir))))
		mux.Handle("/smart/", smart("/smart"))
		mux.HandleFunc("/private/", func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != "s3same-open" {
				w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			smart("/private").ServeHTTP(w, r)
		})
		return mux
	}
}

// gitTools are shell functions for the scripts that make and move repositories.
const gitTools = `
commit() { echo "$2" >"$1/file"; git -C "$1" add file; git -C "$1" commit -qm "$2"; }
link() {
  git -C "$1" config -f .gitmodules "submodule.$2.path" "$2"; git -C "$1" config -f .gitmodules "submodule.$2.url" "../$2.git"
  git -C "$1" add .gitmodules; git -C "$1" update-index --add --cacheinfo "160000,$(git -C "$2" rev-parse HEAD),$2"; commit "$1" "with $2"
}
publish() { for r; do rm -rf "$r.git"; git clone -q --mirror --no-local "$r" "$r.git"; git -C "$r.git" update-server-info; done; }
`

const gitRepositories = gitTools + `
for r in app top lib leaf; do git init -qb main $r; commit $r "$r one"; done
head -c 100000 /dev/urandom >app/ballast; git -C app add ballast; commit app two; git -C app tag light
ssh-keygen -q -t ed25519 -N '' -f key; echo "lab@example.invalid $(cat key.pub)" >signers
commit app three; git -C app -c gpg.format=ssh -c user.signingKey="$PWD/key" tag -sm signed v1
git -C app checkout -qb dev; commit app dev; git -C app checkout -q --detach main
commit app review; git -C app update-ref refs/pull/1/head HEAD; git -C app checkout -q main; commit app four
link lib leaf; link top lib; commit lib later; commit leaf later
publish app top lib leaf`

// gitMoves moves a branch on, another off its history, and a submodule.
const gitMoves = gitTools + `
commit app five; git -C app branch kept dev; git -C app branch -f dev main; link top lib; publish top`

// gitRecords prints all that clones hold, but for how their objects are packed.
const gitRecords = `for d in *; do (cd $d; echo "== $d"
  git for-each-ref; git rev-list --count HEAD; git status --short --branch 2>&1 || true
  find . -type f \( -name file -o -name config -o -name shallow -o -name HEAD -o -name FETCH_HEAD -o -name alternates \) | sort |
    xargs grep '' | sed -E 's/> [0-9]+ [-+][0-9]+/>/'
) done`

func gitCases(u *upstream, head string) (tasks []string) {
	for i, options := range []string{
		"smart/app.git", "dumb/app.git, version: v1, verify_commit: true", "smart/app.git, version: '" + head[:9] + "'", "smart/app.git, version: origin/dev~1",
		"smart/app.git, version: v1, depth: 2", "smart/app.git, version: dev, single_branch: true, remote: up", "smart/app.git, bare: true",
		"smart/app.git, version: FETCH_HEAD, refspec: refs/pull/1/head, depth: 1", "smart/app.git, version: light, clone: false",
		"smart/top.git", "dumb/lib.git, track_submodules: true, force: true",
	} {
		path, rest, _ := strings.Cut(options+", ", ", ")
		tasks = append(tasks, fmt.Sprintf(`{git: {repo: "%s/%s", %s dest: "{{ playbook_dir }}/clones/%02d"}, environment: {GIT_CONFIG_GLOBAL: %s/settings}}`, u.url, path, rest, i, u.dir))
	}
	return tasks
}

// The oracle is the same module with no help, which test/parity holds to Ansible's.
func TestGitClonesAreTheSameWhoeverFetches(t *testing.T) {
	t.Parallel()
	u := newUpstream(t, nil, gitServer(t))
	head := shellIn(t, u.dir, gitRepositories+"; git config -f settings gpg.ssh.allowedSignersFile $PWD/signers; git -C app rev-parse main~2")
	plain, served := newDesk(t, nil), newDesk(t, nil)
	var results []map[string]any
	var records string
	observe := func(out told) { results, records = out.results, shellIn(t, plain.dir+"/clones", gitRecords) }
	compare := func(what string, out told) told {
		t.Helper()
		if diff := cmp.Diff(results, out.results) + cmp.Diff(records, shellIn(t, served.dir+"/clones", gitRecords)); diff != "" {
			t.Errorf("%s differs from a plain run:\n%s", what, diff)
		}
		return out
	}
	plain.tasks(gitCases(u, head)...)
	served.tasks(gitCases(u, head)...)
	served.on("lock").want(0, "app.git#v1 sha256:", "leaf.git#")
	served.elsewhere().muster("bundle", "create", "site.tar").want(0)

	predicted := plain.play("--check")
	observe(plain.play())
	u.setGone(true)
	far := served.elsewhere()
	if diff := cmp.Diff(predicted.results, far.play("--bundle", "site.tar", "--check").wantNothingSent().results); diff != "" {
		t.Errorf("check mode differs:\n%s", diff)
	}
	compare("a run from the bundle", far.play("--bundle", "site.tar"))
	u.wantAsked(t, "", 0)

	u.setGone(false)
	observe(plain.play())
	compare("a second run", served.play("--fetch-via=controller")).wantNothingSent()

	shellIn(t, u.dir, gitMoves+"; git -C app tag -am new v2; publish app")
	observe(plain.play("--diff"))
	if out := compare("an update", served.play("--fetch-via=controller", "--diff")); out.sent > 200_000 {
		t.Errorf("the update sent %d bytes, though only the clone of a single branch may lack a part of the first pack", out.sent)
	}
}

func TestGitIsHeldToTheLock(t *testing.T) {
	t.Parallel()
	u := newUpstream(t, nil, gitServer(t))
	shellIn(t, u.dir, gitRepositories)
	d := newDesk(t, nil)
	private := strings.Replace(u.url, "://", "://me:s3same-open@", 1) + "/private"
	d.tasks(
		`git: {repo: "`+u.url+`/dumb/app.git", dest: clones/branch, version: dev}`,
		`git: {repo: "`+u.url+`/smart/app.git", dest: clones/tag, version: v1}`,
		`git: {repo: "`+u.url+`/smart/app.git", dest: clones/shallow, depth: 1}`,
		`git: {repo: "`+u.url+`/smart/top.git", dest: clones/top}`,
		`git: {repo: "`+u.dir+`/leaf.git", dest: clones/path}`,
	)
	const files = "cat clones/*/file clones/top/lib/file; git -C clones/shallow rev-list --count HEAD"
	d.play()
	locked := shellIn(t, d.dir, files)
	d.play("--record-lock").wantChanged(false).wantNothingSent()
	lock := d.read("muster.lock")
	if found := regexp.MustCompile(`(?m)^git `).FindAllString(lock, -1); len(found) != 6 {
		t.Errorf("want four repositories and two submodules, and no path:\n%s", lock)
	}

	d.muster("bundle", "create", "old.tar").want(0)
	shellIn(t, u.dir, gitMoves+"; git -C app tag -fam moved v1; git -C app tag -f light; publish app")
	d.elsewhere().muster("bundle", "create", "site.tar").want(0)
	for _, words := range [][]string{{"--locked"}, {"--bundle", "site.tar"}} {
		os.RemoveAll(d.dir + "/clones")
		d.elsewhere().play(words...)
		if got := shellIn(t, d.dir, files); got != locked {
			t.Errorf("%s delivered:\n%s\nwant:\n%s", words, got, locked)
		}
	}

	d.muster("lock", "--update", u.url+"/smart/top.git", u.url+"/dumb/app.git#dev").want(0, "~ "+u.url+"/dumb/app.git#dev", "+ "+u.url+"/smart/lib.git#").lacks("#v1")
	d.muster("bundle", "create", "new.tar", "--since", "old.tar").want(0)
	shellIn(t, d.dir, "test $(wc -c <new.tar) -lt 100000; rm -rf clones/branch")
	d.elsewhere().play("--bundle", "old.tar", "--bundle", "new.tar")
	if got := shellIn(t, d.dir, "cat clones/branch/file clones/tag/file clones/top/lib/file"); got != "five\nthree\nlater" {
		t.Errorf("after the update the files say %q", got)
	}

	commit := regexp.MustCompile(`commit=\w+`)
	testenv.WriteFile(t, d.dir+"/muster.lock", commit.ReplaceAllString(lock, "commit="+strings.Repeat("a", 40)))
	d.on("playbook", "--locked").want(4, "the digest is not that of the commit")
	testenv.WriteFile(t, d.dir+"/muster.lock", lock)
	shellIn(t, u.dir, gitTools+"rm -rf app; git init -qb dev app; commit app rewritten; publish app")
	d.elsewhere().muster("bundle", "create", "other.tar").want(1, "no longer has the locked commit")
	d.elsewhere().on("preflight", "--locked").want(10, "no longer has the locked commit")

	d.tasks(`{git: {repo: "` + private + `/top.git", dest: "{{ playbook_dir }}/clones/private", version: "{{ version | default('main') }}"}, async: 600, poll: 1}`)
	d.on("preflight", "--bundle", "site.tar").want(10, "does not list it")
	os.Remove(d.dir + "/muster.lock")
	d.on("lock", "-e", "version=mian").want(10, "no such branch", "nearest tags: main")
	d.on("lock").want(0).lacks("s3same")
	d.muster("bundle", "create", "site.tar").want(0)
	shellIn(t, d.dir, "if grep -r s3same muster.lock site.tar "+d.home+"; then false; fi")
	u.setGone(true)
	d.elsewhere().play("--bundle", "site.tar")
	if got := shellIn(t, d.dir, "git -C clones/private/lib/leaf config remote.origin.url"); got != private+"/leaf.git" {
		t.Errorf("the submodule's remote is %s", got)
	}
}

func TestGitCloneInACommandIsServed(t *testing.T) {
	t.Parallel()
	u := newUpstream(t, nil, gitServer(t))
	shellIn(t, u.dir, gitRepositories)
	d := newDesk(t, nil)
	d.tasks(
		`command: git clone --depth 1 -b dev `+u.url+`/smart/app.git clones/a creates=clones/a`,
		`{shell: "cd {{ playbook_dir }} && git -c advice.x=no clone --recursive `+u.url+`/smart/top.git clones/b && git -C clones/b remote -v", async: 600, poll: 1}`,
	)
	shellIn(t, d.dir, "mkdir -p clones/a")
	d.play("--record-lock")
	d.muster("bundle", "create", "site.tar").want(0)
	u.setGone(true)
	os.RemoveAll(d.dir + "/clones")
	results := d.elsewhere().play("--bundle", "site.tar", "--preflight=strict").results
	if got := shellIn(t, d.dir, "cat clones/a/file clones/b/lib/leaf/file; git -C clones/a rev-list --count HEAD"); got != "dev\nleaf one\n1" {
		t.Errorf("the clones have %q", got)
	}
	if said := fmt.Sprint(results); !strings.Contains(said, u.url+"/smart/top.git (fetch)") || strings.Contains(said, "git://") {
		t.Errorf("the results show the stand-in: %s", said)
	}
}
