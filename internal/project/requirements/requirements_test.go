package requirements

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/base/diag"
)

func read(t *testing.T, text string) (File, error) {
	path := filepath.Join(t.TempDir(), "requirements.yml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path, filepath.Dir(path))
}

func TestForms(t *testing.T) {
	for text, want := range map[string]string{
		"- acme.app,1.0,app":                                        "app||acme.app|1.0",
		"- git+https://h/x/web.git,v1":                              "web|git|https://h/x/web.git|v1",
		"- {src: 'https://github.com/x/web'}":                       "web|git|https://github.com/x/web|",
		"- {src: 'https://h/web-1+2.tar.gz?token=x'}":               "web-1+2||https://h/web-1+2.tar.gz?token=x|",
		"- {src: 'git@h:x/web.git', scm: git, version: 1.10}":       "web|git|git@h:x/web.git|1.10",
		"\ufeffroles:\r\n- name: a.b\r\n  version: 0123456 # é\r\n": "a.b||a.b|0123456",
		"roles: [{role: a.b}]\ncollections:":                        "a.b||a.b|",
		"collections: [{name: a.b, version: 1.10}]":                 "galaxy|a.b||1.10||",
		"collections: ['a.b:>=1,<2']":                               "galaxy|a.b||>=1,<2||",
		"collections: ['git+https://h/r.git#/x/y/,dev']":            "git||https://h/r.git|*|dev|x/y",
		"collections: [{name: a.b, source: 'h:r', type: git}]":      "git||h:r|*||.",
	} {
		file, err := read(t, text)
		var got string
		for _, r := range file.Roles {
			got += strings.Join([]string{r.Name, r.SCM, r.Src, r.Version}, "|")
		}
		for _, c := range file.Collections {
			got += strings.Join([]string{string(c.Type), c.Name, c.Source, c.Range.String(), c.Ref, c.Subdir}, "|")
		}
		if err != nil || got != want {
			t.Errorf("%s: got %q, %v, want %q", text, got, err, want)
		}
	}
}

func TestMistakesHaveTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"roles: []\ncollection: []":                      "2 A requirements file cannot have the key 'collection'",
		"\ncollections: a.b":                             "2 'collections' must be a list",
		"roles:\n- a.b\n- {version: 1}":                  "3 This role has no name",
		"- a.b\n- {src: a.b, name: ../up}":               "2 The role '../up' would be installed outside",
		"- {src: a.b, scm: svn}":                         "1 The scm 'svn'",
		"- a,b,c,d":                                      "1 The role 'a,b,c,d' has too many commas",
		"- a.b\n- include: none.yml":                     "2 The included file 'none.yml' does not exist",
		"- include: requirements.yml":                    "1 An included file cannot include another",
		"collections:\n- a.b\n- {name: a.c, version: x}": "3 'x' is not a version",
		"collections:\n- name: a.c\n  version: [1]":      "3 'version' must be text",
		"collections:\n- a-b.c":                          "2 'a-b.c' is neither",
		"collections:\n- {name: a.b, type: svn}":         "2 A collection cannot have the type 'svn'",
		"collections:\n- git+https://h/r#../x":           "2 The folder '../x' is outside",
	} {
		if _, err := read(t, text); !strings.HasPrefix(fmt.Sprint(diag.PosOf(err).Line, " ", err), want) {
			t.Errorf("%s: got %v at %v, want %q", text, err, diag.PosOf(err), want)
		}
	}
}

func TestRanges(t *testing.T) {
	for text, want := range map[string]string{
		"": "1.0.0 1.9.0 1.10.0 2.0.0-rc1 2.0.0", "1": "1.0.0", "==1.10": "1.10.0", ">1.9, <2": "1.10.0 2.0.0-rc1", ">=1.9,!=1.10.0,<=2.0.0-rc1": "1.9.0 2.0.0-rc1",
	} {
		r, err := ParseRange(text)
		var got []string
		for version := range strings.FieldsSeq("1.0.0 1.9.0 1.10.0 2.0.0-rc1 2.0.0") {
			if r.Allows(version) {
				got = append(got, version)
			}
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q allows %v (%v), want %s", text, got, err, want)
		}
	}
}
