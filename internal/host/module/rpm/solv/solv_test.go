package solv

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"muster/internal/host/module/rpm"
)

// The samples are the caches that dnf 4.5 and dnf5 5.4 made of the repositories of test/parity/rpm-repository.sh.
func read(t *testing.T, name string) *Repository {
	t.Helper()
	repository, err := new(Cache).Read("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return repository
}

func TestPackagesAndAdvisories(t *testing.T) {
	for _, version := range []string{"version8", "version9"} {
		main := read(t, version+".solv")
		got := fmt.Sprint(len(main.Packages), main.Named("ruler"), main.Named("stamp"))
		if want := "19 [ruler-1:3.0-1.noarch ruler-4.0-1.noarch] [stamp-1.0-1.i686 stamp-1.0-1.x86_64]"; got != want {
			t.Errorf("%s has %s", version, got)
		}
		var advised []string
		for _, advisory := range read(t, version+"-updateinfo.solvx").Advisories {
			advised = append(advised, fmt.Sprint(advisory.Type, slices.CompactFunc(advisory.Packages, func(a, b rpm.Package) bool { return a.Name == b.Name })))
		}
		if want := []string{"security[quill-1.10-1.noarch]", "bugfix[ink-1.1-1.noarch]"}; !slices.Equal(advised, want) {
			t.Errorf("%s advises %q", version, advised)
		}
	}
	want := []rpm.Capability{rpm.ParseCapability("chalk < 2")}
	if got := read(t, "version9-extra.solv").Obsoleting(read(t, "version9.solv").Named("chalk")[0]); len(got) != 1 || !reflect.DeepEqual(got[0].Obsoletes, want) {
		t.Errorf("chalk is replaced by %#v", got)
	}
}

func TestADamagedFileNeverPanics(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	paths, _ := filepath.Glob("testdata/*")
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		whole, _ := parse(content)
		for length := range content {
			if part, ok := parse(content[:length]); ok && !reflect.DeepEqual(part, whole) {
				t.Fatalf("the first %d bytes of %s pass for all of it", length, path)
			}
		}
		for range 1000 {
			damaged := slices.Clone(content)
			for range 3 {
				damaged[random.IntN(len(damaged))] = byte(random.Uint32())
			}
			parse(damaged)
		}
	}
}

func TestAReplacedFileIsReadAgain(t *testing.T) {
	var cache Cache
	path := filepath.Join(t.TempDir(), "lab.solv")
	for sample, want := range map[string]int{"version9.solv": 19, "version9-extra.solv": 2} {
		content, _ := os.ReadFile("testdata/" + sample)
		if os.WriteFile(path+".new", content, 0o600) != nil || os.Rename(path+".new", path) != nil {
			t.Fatal("cannot write " + path)
		}
		if got, err := cache.Read(path); err != nil || len(got.Packages) != want {
			t.Errorf("%s gave %v, %v", sample, got, err)
		}
	}
}
