package generated

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/test/testenv"
)

var countOnHosts = flag.Uint64("seeds-on-hosts", 16, "how many seeds TestLookingAhead takes")

var (
	tripsLine   = regexp.MustCompile(`(\d+)  in all, after the login`)
	journalName = regexp.MustCompile(`\bj[0-9a-f]{8}\b`)
)

// TestLookingAhead runs each project twice with looking ahead and twice without. Output and files must be the same.
func TestLookingAhead(t *testing.T) {
	login := testenv.FakeSSH(t)
	var with, without atomic.Int64
	t.Run("seeds", func(t *testing.T) {
		for seed := *first; seed < *first+*countOnHosts; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				p := OnHosts(seed)
				p.Files["hosts.yml"] = fmt.Sprintf("all: {vars: {ansible_connection: ssh, ansible_ssh_executable: %s, in_step: %t, "+
					"own: '{{ playbook_dir }}/state/{{ inventory_hostname }}', shared: '{{ playbook_dir }}/state/shared'}}\n", login, !p.Free)
				dir := write(t, t.TempDir(), p)
				want, got := converge(t, dir, p, seed, false, &without), converge(t, dir, p, seed, true, &with)
				if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")); diff != "" {
					t.Errorf("-off +on:\n%s\n%s", diff, p)
				}
			})
		}
	})
	if t.Log("round trips:", with.Load(), "against", without.Load()); with.Load() >= without.Load() {
		t.Error("looking ahead has saved no round trip, so nothing is proved")
	}
}

// converge starts from empty folders, and returns what two runs have shown and left.
func converge(t *testing.T, dir string, p Project, seed uint64, lookAhead bool, trips *atomic.Int64) string {
	state := filepath.Join(dir, "state")
	if err := os.RemoveAll(state); err != nil {
		t.Fatal(err)
	}
	for _, folder := range []string{"h1", "h2", "h3", "h4", "shared"} {
		testenv.WriteFile(t, filepath.Join(state, folder, "a"), "one\n")
	}
	// With one fork the hosts answer in their order, and every byte of the output can be compared.
	inOrder := seed%2 == 0 && !p.Free
	var record strings.Builder
	own := []string{"XDG_STATE_HOME=" + t.TempDir(), "XDG_RUNTIME_DIR=" + t.TempDir()}
	for range 2 {
		cmd := command(t.Context(), dir, testenv.Muster(t), "playbook", "--profile", "--diff", "-i", "hosts.yml")
		cmd.Env = append(append(cmd.Env, own...), "MUSTER_HISTORY=false", fmt.Sprint("MUSTER_LOOK_AHEAD=", lookAhead), testenv.WatchRaces(t))
		if inOrder {
			cmd.Env = append(cmd.Env, "ANSIBLE_FORKS=1")
		}
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState == nil {
			t.Fatal(err)
		}
		console, _, _ := strings.Cut(journalName.ReplaceAllString(string(output), "RUN"), "\nSLOWEST TASKS")
		console, profile, _ := strings.Cut(console, "\nROUND TRIPS")
		if match := tripsLine.FindStringSubmatch(profile); match != nil {
			made, _ := strconv.Atoi(match[1])
			trips.Add(int64(made))
		}
		if record.WriteString(trace(answer{cmd.ProcessState.ExitCode(), console}, p.Free) + describe(t, state)); inOrder {
			record.WriteString(console)
		}
	}
	return record.String()
}

func describe(t *testing.T, dir string) string {
	var text strings.Builder
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		fmt.Fprintf(&text, "%s %q\n", path, content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return text.String()
}
