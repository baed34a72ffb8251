package generated

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/test/testenv"
)

// The exit codes of a run that cannot be resumed, and of one that is interrupted.
const (
	refused     = 5
	interrupted = 99
)

// TestResuming interrupts each project again and again, and resumes it. It must leave the files of an undisturbed run.
func TestResuming(t *testing.T) {
	var resumed atomic.Int64
	t.Run("seeds", func(t *testing.T) {
		for seed := *first; seed < *first+*countOnHosts; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				p := OnHosts(seed)
				for name, text := range p.Files {
					// An interrupt kills a lookup's command, which may have done its work.
					p.Files[name] = strings.ReplaceAll(text, "'echo piped >>'", "'true '")
				}
				p.Files["hosts.yml"] = fmt.Sprintf("all: {vars: {in_step: %t, own: '{{ playbook_dir }}/state/{{ inventory_hostname }}', shared: '{{ playbook_dir }}/state/shared'}}\n", !p.Free)
				r := disturbed{t: t, dir: write(t, t.TempDir(), p), runtime: t.TempDir()}
				r.reset()
				whole := r.run(-1)
				// A failure that ends a host's run is tried again, which a run that goes on does not do.
				if whole.Exit != 0 {
					for last, tries := whole, 0; strings.Contains(last.Console, "--resume j") && tries < 2; tries++ {
						if last = r.run(-1, "--resume", "last"); last.Exit == refused || strings.Contains(last.Console, "bug in muster") {
							t.Errorf("nothing has changed, and yet:\n%s\n%s\n%s", last.Console, p, whole.Console)
						}
					}
					return
				}
				want, random := describe(t, r.dir+"/state"), rand.New(rand.NewPCG(seed, 1))
				r.reset()
				lines := strings.Count(whole.Console, "\n")
				last := r.run(1 + random.IntN(lines))
				consoles := last.Console
				for again := 0; strings.Contains(last.Console, "--resume j"); again++ {
					if resumed.Add(1); again == 3 {
						lines *= 1000
					}
					last = r.run(1+random.IntN(lines), "--resume", "last")
					if consoles += last.Console; last.Exit != interrupted {
						break
					}
				}
				// The run had not begun, or had ended and was not yet gone.
				if last.Exit == interrupted && !strings.Contains(consoles, "--resume j") || last.Exit == -1 {
					return
				}
				if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(describe(t, r.dir+"/state"), "\n")); diff != "" || last.Exit != 0 {
					t.Errorf("exit code %d; -undisturbed +resumed:\n%s\n%s\n%s", last.Exit, diff, p, consoles)
				}
			})
		}
	})
	t.Log(resumed.Load(), "runs were resumed")
}

type disturbed struct {
	t            *testing.T
	dir, runtime string
}

func (r disturbed) reset() {
	if err := os.RemoveAll(r.dir + "/state"); err != nil {
		r.t.Fatal(err)
	}
	for _, folder := range []string{"h1", "h2", "h3", "h4", "shared"} {
		testenv.WriteFile(r.t, filepath.Join(r.dir, "state", folder, "a"), "one\n")
	}
}

// run interrupts muster once it has shown some events.
func (r disturbed) run(after int, args ...string) answer {
	cmd := command(r.t.Context(), r.dir, append([]string{testenv.Muster(r.t), "playbook", "--output=json", "-i", "hosts.yml"}, args...)...)
	cmd.Env = append(cmd.Env, "MUSTER_HISTORY=false", "XDG_RUNTIME_DIR="+r.runtime, testenv.WatchRaces(r.t))
	var console, problems strings.Builder
	cmd.Stderr = &problems
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		r.t.Fatal(err)
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if console.WriteString(lines.Text() + "\n"); after == 1 {
			_ = cmd.Process.Signal(syscall.SIGINT) // it may have ended
		}
		after--
	}
	_ = cmd.Wait() // the exit code tells
	return answer{cmd.ProcessState.ExitCode(), console.String() + problems.String()}
}
