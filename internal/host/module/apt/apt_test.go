package apt

import (
	"reflect"
	"testing"

	"muster/internal/host/module"
)

func TestVersionsAreOrdered(t *testing.T) {
	ascending := []string{"1~~", "1~rc1", "1", "1-1", "1-1+deb12u1", "1a", "1+b", "1.02", "1.10", "99999999999999999999", "1:0.1"}
	for i, a := range ascending {
		for j, b := range ascending {
			if got := compareVersions(a, b); got < 0 != (i < j) || got > 0 != (i > j) {
				t.Errorf("%s against %s gave %d", a, b, got)
			}
		}
	}
}

func TestSpecsAgainstStatus(t *testing.T) {
	db := parseDatabase(`Package: dpkg
Status: install ok installed
Architecture: amd64
Version: 1.21.22

Package: libc6
Status: hold ok installed
Architecture: i386
Version: 2.36-9

Package: nginx
Status: deinstall ok config-files
Architecture: all
Version: 1.22
`)
	for text, want := range map[string]bool{
		"dpkg": true, "dpkg:amd64": true, "dpkg=1.21*": true, "dpkg=1.21": false, "dpkg>=1.9": true, "dpkg>=2": false,
		"libc6": false, "libc6:i386": true, "nginx": false, "absent": false,
	} {
		if s := parseSpec(text); s.metBy(db.find(s.name)) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}

func TestPolicy(t *testing.T) {
	got := parsePolicy(`tree:
  Installed: 2.0
  Candidate: 2.1
  Version table:
     2.1 500
        500 file:/repo ./ Packages
 *** 2.0 100
        100 /var/lib/dpkg/status
awk:
  Installed: (none)
  Candidate: (none)
  Version table:
`)
	if want := (map[string]*offer{"tree": {"2.1", []string{"2.1", "2.0"}, map[string]bool{"2.1": true}}, "awk": {fetchable: map[string]bool{}}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %+v", got["tree"], got["awk"])
	}
}

func TestSourceLists(t *testing.T) {
	source := parseSourceLine("deb  [arch=amd64] https://user:secret@repo.test/a-b stable main")
	if got := source.suggestedName(); got != "repo_test_a_b" {
		t.Errorf("suggested %q", got)
	}
	commented := sourceFiles{"a": "#" + source.text + " #why\r\n"}
	enabled := commented.with(source, "b")
	if want := (sourceFiles{"a": source.text + " # why\n"}); !reflect.DeepEqual(enabled, want) {
		t.Errorf("enabling gave %q", enabled)
	}
	if left := enabled.without(source); len(left) != 0 {
		t.Errorf("removing left %q", left)
	}
}

func TestDeb822Stanza(t *testing.T) {
	a := deb822Args{
		Name: "My  Repo_1!", Types: []string{"deb"}, URIs: module.Some([]string{"https://a.test", "https://b.test"}),
		Enabled: module.Some(false), SignedBy: module.Some("BEGIN\n\n key\nEND\n"),
	}
	const want = "Enabled: no\nX-Repolib-Name: My  Repo_1!\nSigned-By:\n    BEGIN\n    .\n    key\n    END\nTypes: deb\nURIs: https://a.test https://b.test\n"
	if got := a.stanza(); got != want || slugOf(a.Name) != "my-repo-1" {
		t.Errorf("got %s in %s", got, slugOf(a.Name))
	}
}
