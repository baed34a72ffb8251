package generated

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/test/testenv"
)

var (
	record = flag.Bool("record", false, "write the sample's answers from the reference Ansibles")
	first  = flag.Uint64("first", 0, "the first seed of TestAgainstAnsible")
	count  = flag.Uint64("seeds", 3, "how many seeds TestAgainstAnsible takes in each profile")
)

// sampleSize is how many seeds have their answers in testdata.
const sampleSize = 100

// ansibleCrashed is the exit code after an exception that Ansible did not expect.
const ansibleCrashed = 250

type profile struct {
	name      string
	reference func(testing.TB) string
}

func (p profile) project(seed uint64) Project { return New(seed, p.name == "classic") }

func eachProfile(t *testing.T, test func(*testing.T, profile)) {
	for _, p := range []profile{{"current", testenv.Ansible}, {"classic", testenv.ClassicAnsible}} {
		t.Run(p.name, func(t *testing.T) { test(t, p) })
	}
}

func compare(t *testing.T, p profile, project Project, want string) {
	got := runMuster(t, p.name, project)
	if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(trace(got, project.Free), "\n")); diff != "" {
		t.Errorf("-Ansible +muster:\n%s\n%s\n%s", diff, project, got.Console)
	}
}

// TestAgainstAnsible asks Ansible about each seed that it has not answered on this machine yet.
func TestAgainstAnsible(t *testing.T) {
	eachProfile(t, func(t *testing.T, p profile) {
		ansible := newOracle(t, p.reference(t))
		for seed := *first; seed < *first+*count; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				project := p.project(seed)
				want := ansible.ask(t, project)
				if want.Exit == ansibleCrashed {
					t.Skip("Ansible crashes on this playbook")
				}
				t.Parallel()
				compare(t, p, project, trace(want, project.Free))
			})
		}
	})
}

// TestSample needs no Ansible.
func TestSample(t *testing.T) {
	eachProfile(t, func(t *testing.T, p profile) {
		path := "testdata/" + p.name + ".txt"
		if *record {
			recordSample(t, p, path)
		}
		data, err := os.ReadFile(path)
		answers := strings.Split(string(data), "# ")[1:]
		if err != nil || len(answers) != sampleSize {
			t.Fatalf("%s has %d answers, and the error %v", path, len(answers), err)
		}
		for seed, answer := range answers {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				project := p.project(uint64(seed))
				want, same := strings.CutPrefix(answer, heading(seed, project))
				if !same {
					t.Fatal("the generator has changed: run this test with -record")
				}
				compare(t, p, project, want)
			})
		}
	})
}

func heading(seed int, project Project) string { return fmt.Sprintln(seed, project.Hash()) }

func recordSample(t *testing.T, p profile, path string) {
	ansible := newOracle(t, p.reference(t))
	var text strings.Builder
	for seed := range sampleSize {
		project := p.project(uint64(seed))
		text.WriteString("# " + heading(seed, project) + trace(ansible.ask(t, project), project.Free))
	}
	testenv.WriteFile(t, path, text.String())
}
