package check

import (
	"crypto/sha256"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"muster/internal/artifact"
	. "muster/internal/artifact/imagetest"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/registry"
	"muster/internal/artifact/store"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/git"
	"muster/internal/host/module/network"
	"muster/internal/inspect/preflight"
	"muster/internal/inspect/preflight/preflighttest"
	"muster/internal/project/config"
	"muster/internal/run/action/artifacts"
)

func fileWant(url, checksum string) *preflight.Want {
	file := artifacts.FileOf(download.File{Request: download.Get(url, true), Checksum: checksum})
	return &preflight.Want{Ref: store.Ref{Kind: store.File, Reference: url}, File: &file}
}

func imageWant(reference, platform string) *preflight.Want {
	request := artifact.ImageRequest{Reference: Must(registry.Parse(reference)), Platform: platform}
	return &preflight.Want{Ref: request.Ref(), Image: &request}
}

func unmasked(text string) string { return text }

// verdicts checks the wants with an empty store.
func verdicts(t *testing.T, o Options, wants ...*preflight.Want) string {
	t.Helper()
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	o.Fetching, o.Mask = artifact.OptionsFrom(config.Default()), unmasked
	if err := Wants(t.Context(), wants, o); err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, w := range wants {
		all = append(all, strings.TrimSpace(string(w.Outcome.Verdict)+" "+w.Outcome.Reason))
	}
	return strings.Join(all, "; ")
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestVerdictsOnFiles(t *testing.T) {
	s := preflighttest.NewServer(t, map[string]string{"a": "a", "b": "b", "sums": "aa  other\n"})
	expect(t, verdicts(t, Options{},
		fileWant(s.URL+"/a", ""), fileWant(s.URL+"/gone", ""), fileWant(s.URL+"/private/a", ""), fileWant(s.URL+"/b", "sha256:"+s.URL+"/sums"),
	), "found; missing; cannot verify denied; missing invalid")
}

func TestVerdictsOnImages(t *testing.T) {
	s := preflighttest.NewServer(t, nil)
	Must(0, remote.WriteIndex(Must(name.ParseReference(s.Host+"/app:1.10")), Index(Image("linux/amd64", "one"))))
	other, absent := imageWant(s.Host+"/app:1.10", "linux/arm64"), imageWant(s.Host+"/app:1.9", "linux/amd64")
	expect(t, verdicts(t, Options{}, imageWant(s.Host+"/app:1.10", "linux/amd64"), other, absent), "found; not for this platform; missing")
	expect(t, fmt.Sprint(other.Outcome.Platforms, absent.Outcome.NearestTags), "[linux/amd64] [1.10]")
}

func TestOneRequestAnswersEqualWants(t *testing.T) {
	s := preflighttest.NewServer(t, map[string]string{"a": "a"})
	settled := fileWant(s.URL+"/b", "")
	settled.Outcome.Verdict = preflight.Unknown
	expect(t, verdicts(t, Options{}, fileWant(s.URL+"/a", ""), fileWant(s.URL+"/a", ""), settled), "found; found; unknown until run")
	expect(t, fmt.Sprint(s.Requests()), "[/a]")
}

func TestAFailureThatProvesNothingGivesWay(t *testing.T) {
	s := preflighttest.NewServer(t, map[string]string{"a": "a"})
	found, missing := fileWant(s.URL+"/a", ""), fileWant(s.URL+"/gone", "")
	otherwise := &preflight.Outcome{Verdict: preflight.Unknown, Reason: "may be made"}
	found.Otherwise, missing.Otherwise = otherwise, otherwise
	expect(t, verdicts(t, Options{}, found, missing), "found; unknown until run may be made")
}

func TestALockHoldsWantsToItsDigests(t *testing.T) {
	s := preflighttest.NewServer(t, map[string]string{"same": "a", "changed": "b", "new": "c"})
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("a")))
	same, changed, exempt := fileWant(s.URL+"/same", ""), fileWant(s.URL+"/changed", ""), fileWant(s.URL+"/new", "")
	exempt.Unlockable = true
	lock := lockfile.New("muster.lock", lockfile.Entry{Ref: same.Ref, Digest: digest}, lockfile.Entry{Ref: changed.Ref, Digest: digest})
	expect(t, verdicts(t, Options{Lock: lock}, same, changed, fileWant(s.URL+"/new", ""), exempt), "found; missing changed; missing not listed; found")
}

func TestLockingListsWhatWasFoundAndCanBeLocked(t *testing.T) {
	s := preflighttest.NewServer(t, map[string]string{"a": "a", "b": "b"})
	wants := []*preflight.Want{fileWant(s.URL+"/a", ""), fileWant(s.URL+"/b", ""), fileWant(s.URL+"/gone", "")}
	wants[1].Unlockable = true
	verdicts(t, Options{Lock: lockfile.New("muster.lock"), Adds: true, Locking: true}, wants...)
	want := []lockfile.Entry{{Ref: wants[0].Ref, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("a")))}}
	if got := Entries(wants, unmasked); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestVersionsOfARepository(t *testing.T) {
	const listing = "0123456789ab\tHEAD\n0123456789ab\trefs/heads/main\nba9876543210\trefs/tags/v1\nba9876543210\trefs/heads/origin/odd\n"
	for version, want := range map[string]preflight.Verdict{
		"HEAD": preflight.Found, "main": preflight.Found, "refs/tags/v1": preflight.Found, "0123456": preflight.Found,
		"origin/main": preflight.Found, "origin/odd": preflight.Found, "v1^": preflight.Found, "HEAD~2": preflight.Found,
		"abcdef9": preflight.Unverified, "v2": preflight.Missing, "v2~1": preflight.Missing, "upstream/main": preflight.Missing,
	} {
		if got := findVersion(git.Repository{Version: version, Remote: "origin"}, listing).Verdict; got != want {
			t.Errorf("%s is %s, want %s", version, got, want)
		}
	}
}

func TestNearestTags(t *testing.T) {
	expect(t, fmt.Sprint(nearestTags("1.9", []string{"2.0", "1.10", "sha256-ab.sig", "v1.8"})), "[1.10 v1.8 2.0]")
	expect(t, nearestTags("lastest", []string{"1.0", "latest"})[0], "latest")
}

func TestTheHostIsAskedAboutPathsAsAModuleReadsThem(t *testing.T) {
	dir := t.TempDir()
	preflighttest.Write(t, dir, map[string]string{"sub/it's 1": "a", "$UNSET": ""})
	sum := network.Checksum{Algorithm: "sha256", Hex: fmt.Sprintf("%x", sha256.Sum256([]byte("a")))}
	for unless, want := range map[module.Unless]bool{
		{Exists: "~/sub/it's 1"}:                           true,
		{Exists: "${HOME}/sub"}:                            true,
		{Exists: "$UNSET"}:                                 true,
		{Exists: "sub/it*"}:                                false,
		{Exists: "sub/it?s [0-9]", Glob: true}:             true,
		{Exists: "it*", Dir: "sub", Glob: true}:            true,
		{Exists: "$(echo sub)"}:                            false,
		{Exists: "gone; true"}:                             false,
		{Missing: "gone"}:                                  true,
		{Missing: "sub"}:                                   false,
		{Matches: "sub/it's 1"}:                            true,
		{Matches: "$UNSET"}:                                false,
		{Exists: "gone", Succeeds: "false || test -d sub"}: true,
	} {
		command := exec.Command("sh", "-c", shellTest(unless, sum))
		command.Dir, command.Env = dir, []string{"HOME=" + dir, "PATH=/usr/bin:/bin"}
		if got := command.Run() == nil; got != want {
			t.Errorf("%s gave %t", command.Args[2], got)
		}
	}
}
