package repository

import (
	"strings"
	"testing"

	"muster/internal/artifact/store"
	"muster/internal/host/module/git"
	"muster/internal/host/module/git/snapshot"
)

func TestReferencesReadBack(t *testing.T) {
	for want, r := range map[string]git.Repository{
		"https://h/r.git#v1":                       {URL: "https://me:word@h/r.git", Version: "v1", Remote: "up"},
		"ssh://git@h:22/r#a#b%3Ac%25":              {URL: "ssh://git:word@h:22/r", Version: "a#b:c%"},
		"git@h:r#up/dev:submodules=none:remote=up": {URL: "git@h:r", Version: "up/dev", Remote: "up", Submodules: git.NoSubmodules},
		"git://h/r#pr:depth=2:refspec=+a/*:b/*":    {URL: "git://h/r", Version: "pr", Depth: 2, Refspec: "+a/*:b/*"},
	} {
		back, err := Parse(want)
		if got := Ref(r).Reference; got != want || err != nil || back.Version != r.Version || back.Refspec != r.Refspec {
			t.Errorf("%s: got %s, and back %+v, %v", want, got, back, err)
		}
	}
	for _, bad := range []string{"https://h/r", "/srv/r#v1", "file:///r#v1", "ext::sh -c x#v1", "-h:r#v1", "h:r#v1:depth=x", "h:r#v1:colour=red"} {
		if _, err := Parse(bad); err == nil {
			t.Errorf("%s is taken for a repository", bad)
		}
	}
}

// The answers are git's, from `git submodule init`.
func TestRelativeSubmodules(t *testing.T) {
	for _, c := range [][3]string{
		{"https://me:word@h/a/top.git/", "../lib.git", "https://me:word@h/a/lib.git"},
		{"https://h/a/top", "./.././../b/lib/", "https://h/b/lib"},
		{"git@h:top", "../lib", "git@h:lib"},
		{"git@h:top", "https://other/lib", "https://other/lib"},
	} {
		if got := (snapshot.Submodule{URL: c[1]}).Address(c[0]); got != c[2] {
			t.Errorf("%s from %s: got %s", c[1], c[0], got)
		}
	}
}

func TestOnlyThePinDecides(t *testing.T) {
	locked, other := strings.Repeat("a", 40), strings.Repeat("b", 40)
	pin := snapshot.Pin{Ref: "refs/tags/v1", Commit: locked}
	stored := func(taken snapshot.Pin) Fetched {
		return Fetched{
			Entry:    store.Entry{Digest: store.DigestOf(document(pin)), About: aboutOf(pin)},
			Snapshot: &snapshot.Snapshot{Pin: taken, Refs: map[string]string{"refs/tags/v1": other, "refs/heads/v1": other}},
		}
	}
	if f := stored(pin); f.hold("v1") != nil || len(f.Refs) != 1 || f.Refs["refs/tags/v1"] != locked {
		t.Errorf("the version can still mean something else: %v", f.Refs)
	}
	if err := stored(snapshot.Pin{Ref: pin.Ref, Commit: other}).hold("v1"); err == nil {
		t.Error("another commit is taken")
	}
	// Lock files hold this digest, so it may never change.
	if got := store.DigestOf(document(pin)); got != store.DigestOf([]byte("commit "+locked+"\nref refs/tags/v1\nobject \n")) {
		t.Errorf("the digest is now %s", got)
	}
}
