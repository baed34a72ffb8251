package compat

import (
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// sources returns the product's Go files by path, without the tests and this package.
func sources(t *testing.T) map[string]string {
	internal, files := os.DirFS("../.."), map[string]string{}
	err := fs.WalkDir(internal, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.HasPrefix(path, "base/compat/") {
			return err
		}
		text, err := fs.ReadFile(internal, path)
		files[path] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// switchesOf returns the names of the switches that are on, and of those that are off.
func switchesOf(v reflect.Value) (on, off []string) {
	for i := range v.NumField() {
		switch field, name := v.Field(i), v.Type().Field(i).Name; {
		case field.Kind() == reflect.Struct:
			innerOn, innerOff := switchesOf(field)
			on, off = append(on, innerOn...), append(off, innerOff...)
		case field.Kind() != reflect.Bool:
		case field.Bool():
			on = append(on, name)
		default:
			off = append(off, name)
		}
	}
	return on, off
}

func TestEverySwitchIsSetAndRead(t *testing.T) {
	var set []string
	for _, r := range table() {
		on, _ := switchesOf(reflect.ValueOf(*r.profile))
		set = append(set, on...)
	}
	var code strings.Builder
	for _, text := range sources(t) {
		code.WriteString(text)
	}
	_, all := switchesOf(reflect.ValueOf(Profile{}))
	for _, name := range all {
		if !slices.Contains(set, name) {
			t.Errorf("no profile sets %s", name)
		}
		if !regexp.MustCompile(`\.` + name + `\b`).MatchString(code.String()) {
			t.Errorf("nothing reads %s", name)
		}
	}
}

func TestOnlyTheTableKnowsTheProfiles(t *testing.T) {
	const identity, comparison = `(?:[pP]rofile\.(?:Name|Version)|[cC]ore(?:\(\))?\.(?:Major|Minor))`, ` (?:[=!<>]=|[<>]) `
	asks := regexp.MustCompile(`compat\.Classic\(|"classic"|` + identity + comparison + `|` + comparison + `[\w.]*` + identity +
		`|(?:switch |(?:HasPrefix|Contains|Compare)\()[\w.]*` + identity)
	// This file says which releases the bridge works with, and chooses no behaviour.
	const supported = "run/bridge/release.go"
	for path, text := range sources(t) {
		if found := asks.FindString(text); found != "" && path != supported {
			t.Errorf("%s asks which profile it has (%s): add a switch to Profile", path, found)
		}
	}
}

func TestReleasesFindTheirRow(t *testing.T) {
	for _, c := range []struct {
		major, minor   int
		name           string
		strictIntegers bool
	}{{2, 14, "classic", true}, {2, 17, "classic", true}, {2, 18, "classic", false}, {2, 19, "current", false}, {2, 20, "current", false}, {2, 21, "next", false}, {3, 0, "next", false}} {
		if p := ForCore(c.major, c.minor); p.Name != c.name || p.StrictIntegers != c.strictIntegers {
			t.Errorf("%d.%d: got %s, StrictIntegers %v", c.major, c.minor, p.Name, p.StrictIntegers)
		}
	}
	if p, err := Named("classic"); err != nil || *p != *Classic() {
		t.Errorf("got %v, %v", p, err)
	}
	if _, err := Named("newest"); err == nil || !strings.Contains(err.Error(), "choose one of next, current, classic") {
		t.Errorf("got %v", err)
	}
}

func TestEveryModuleSwitchTravels(t *testing.T) {
	for i := range reflect.TypeFor[Modules]().NumField() {
		var sent, received Modules
		reflect.ValueOf(&sent).Elem().Field(i).SetBool(true)
		if received.SetBits(sent.Bits()); received != sent {
			t.Errorf("sent %+v, received %+v", sent, received)
		}
	}
}
