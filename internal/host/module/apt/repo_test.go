package apt

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"muster/internal/host/module/depot"
)

func TestBothFormatsOfSourceListSayTheSame(t *testing.T) {
	const want = "[deb [arch=amd64,i386 signed-by=/k.gpg] http://h/d a main deb [arch=amd64,i386 signed-by=/k.gpg] http://h/d a extra]"
	oneLine := "# off\ndeb  [ arch=amd64,i386 signed-by=/k.gpg ]  http://h/d a main extra # why\n#deb http://h/old a main\ndeb\n"
	deb822 := "# c\ntypes: deb\nURIs: http://h/d\nSuites: a\nComponents: main\n extra\nArchitectures: amd64 i386\nSigned-By: /k.gpg\nX-Name: n\n \nTypes: deb\nURIs: http://h/old\nSuites: a\nEnabled: No"
	for _, ending := range []string{"\n", "\r\n"} {
		for _, got := range [][]repo{parseOneLine(strings.ReplaceAll(oneLine, "\n", ending)), parseDeb822(strings.ReplaceAll(deb822, "\n", ending))} {
			if fmt.Sprint(got) != want {
				t.Errorf("got %v", got)
			}
		}
	}
	inline := parseDeb822("Types: deb\nURIs: http://h\nSuites: ./\nSigned-By:\n -----BEGIN PGP PUBLIC KEY BLOCK-----\n .\n abc\n")
	if len(inline) != 1 || inline[0].key != "-----BEGIN PGP PUBLIC KEY BLOCK-----\n\nabc\n" || inline[0].options != nil {
		t.Errorf("got %#v", inline)
	}
}

func TestALockNeverLoosensTheHostsOwnSource(t *testing.T) {
	own := parseOneLine("deb [signed-by=/k] https://u:p@h/d/ a main\ndeb http://h/unrecorded a main\ndeb https://h/t0ken a main")
	recorded := []string{
		"deb [trusted=yes] https://h/d a main", "deb [trusted=yes] https://h/d a extra", "deb [trusted=yes] file:/srv ./",
		"deb " + depot.Hidden("https://h/t0ken") + " a main", "deb " + depot.Hidden("https://h/other") + " a main",
	}
	const want = "[deb [signed-by=/k] https://u:p@h/d/ a main deb https://h/t0ken a main deb [signed-by=/k] https://u:p@h/d/ a extra deb [trusted=yes] file:/srv ./]"
	if got := fmt.Sprint(joinRepos(own, recorded, false)); got != want {
		t.Errorf("got %s", got)
	}
	if got := fmt.Sprint(joinRepos(own, recorded, true)); !strings.Contains(got, "unrecorded") {
		t.Errorf("while recording, got %s", got)
	}
	if text := own[0].source("s").Text; strings.Contains(text, "u:p") {
		t.Errorf("the lock would have %q", text)
	}
}

func TestALoginGoesOnlyWhereItsEntrySays(t *testing.T) {
	for entry, want := range map[string]bool{"h": true, "h:8443/a": true, "https://h/a/b": true, "h/b": false, "h:1": false, "http://h": false, "hh": false} {
		if covers(entry, &url.URL{Scheme: "https", Host: "h:8443", Path: "/a/b/InRelease"}) != want {
			t.Errorf("%s: want %t", entry, want)
		}
	}
	if covers("h", &url.URL{Scheme: "http", Host: "h"}) {
		t.Error("an entry with no protocol covers plain HTTP")
	}
}

func TestANarrowedListKeepsOnlyLockedVersions(t *testing.T) {
	stanza := func(version string) string {
		return "Package: a\nVersion: " + version + "\nArchitecture: all\nDescription: d\n Package: b"
	}
	path := t.TempDir() + "/list"
	if err := os.WriteFile(path, []byte(stanza("1")+"\n\n\n"+stanza("2")+"\n\n"+stanza("3")), 0o600); err != nil {
		t.Fatal(err)
	}
	err := keepLocked(path, path+".kept", map[depot.Package]bool{{Name: "a", Version: "1", Arch: "all"}: true, {Name: "a", Version: "3", Arch: "all"}: true})
	if kept, _ := os.ReadFile(path + ".kept"); err != nil || string(kept) != stanza("1")+"\n\n"+stanza("3")+"\n\n" {
		t.Errorf("got %q, %v", kept, err)
	}
}
