// Package parity holds each native module to the behaviour of Ansible's own.
//
// A file in testdata is named after a module and lists its cases. Each case starts from an empty folder, which
// @DIR@ stands for; @URL@ is a web server that serves that folder, and @DATA@ is testdata. See testCase for the keys.
package parity

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/builtin"
)

type testCase struct {
	Name string `arg:"name,required"`
	// Setup is a shell script that makes the starting state, from whatever an earlier run left.
	Setup string      `arg:"setup"`
	Args  *value.Dict `arg:"args,required"`
	// State is a shell script that prints what the module may have changed outside the folder.
	State string `arg:"state"`
	// Ignore lists result keys, at any depth, that are allowed to differ.
	Ignore []string `arg:"ignore"`
	// Unordered lists the keys of a result whose lists Ansible makes from a set.
	Unordered []string `arg:"unordered"`
	// Restless cases report a change every time, and Unpredicted ones are not foreseen by check mode.
	Restless    bool `arg:"restless"`
	Unpredicted bool `arg:"unpredicted"`
	// Root cases need root. System cases change the machine, and so run only on a lab host.
	Root   bool `arg:"root"`
	System bool `arg:"system"`
	// Hosts are the kinds of lab host that the case runs on, when it is not one for Debian.
	Hosts []string `arg:"hosts"`
	// Idle cases find, at their second run, that there is nothing to do without starting a program.
	Idle bool `arg:"idle"`
	// At their second run, InTurn cases only look but may not do so ahead, and Acts cases do more though nothing changes.
	InTurn bool `arg:"in_turn"`
	Acts   bool `arg:"acts"`
	// Helper names a program, such as chattr, that a module which only writes files starts in this case.
	Helper string `arg:"helper"`
	// Alone says why Ansible's module cannot play the case here, which leaves only the test of convergence.
	Alone string `arg:"alone"`

	module, dir string
	lastLook    look
}

// On a lab host, the test binary's environment has the host's kind and the reference's bin folder.
const hostKind, hostReference = "MUSTER_PARITY_KIND", "MUSTER_PARITY_REFERENCE"

// belongsOn takes a kind of lab host, or "" for the machine that runs the tests.
func (c *testCase) belongsOn(kind string) bool {
	switch {
	case c.Hosts != nil:
		return slices.Contains(c.Hosts, kind)
	case kind == "":
		return !c.System && (!c.Root || os.Geteuid() == 0)
	case kind == "debian12":
		return c.System
	}
	// Debian unstable's systemd does not start on a machine with cgroup v1.
	needsSystemd := regexp.MustCompile(`service|hostname|timezone`).MatchString(c.module)
	return kind == "debian11" || kind == "debian13" || kind == "rust" && !needsSystemd
}

// eachCase runs test for every case that belongs on this machine.
func eachCase(t *testing.T, test func(*testing.T, *testCase)) {
	dir := filepath.Join(t.TempDir(), "case")
	server := httptest.NewServer(site(dir))
	defer server.Close()
	data, err := filepath.Abs("testdata")
	must(t, err)
	paths, _ := filepath.Glob("testdata/*.yml")
	places := strings.NewReplacer("@DIR@", dir, "@URL@", server.URL, "@DATA@", data)
	more := metadataCases(t, places)
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".yml")
		for _, c := range append(readList[testCase](t, path, places), more[name]...) {
			c.module, c.dir = name, dir
			if name == "ansible.builtin.dnf" && os.Getenv(hostKind) == "dnf5" {
				c.module += "5" // as the action chooses
			}
			if c.belongsOn(os.Getenv(hostKind)) {
				t.Run(name[strings.LastIndexByte(name, '.')+1:]+"/"+c.Name, func(t *testing.T) { test(t, &c) })
			}
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site serves dir, /redirect/PATH, /private/PATH for the login u:secret, and /echo.
func site(dir string) http.Handler {
	files, mux := http.FileServer(http.Dir(dir)), http.NewServeMux()
	mux.Handle("/", files)
	mux.HandleFunc("/redirect/{path...}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/"+r.PathValue("path"), http.StatusFound)
	})
	mux.HandleFunc("/private/", func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "u" || password != "secret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="site"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.StripPrefix("/private", files).ServeHTTP(w, r)
	})
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		body := make([]byte, max(r.ContentLength, 0))
		_, _ = r.Body.Read(body)
		http.SetCookie(w, &http.Cookie{Name: "visit", Value: "1"})
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"method": %q, "type": %q, "agent": %q, "extra": %q, "body": %q}`,
			r.Method, r.Header.Get("Content-Type"), r.UserAgent(), r.Header.Get("X-Extra"), body)
	})
	return mux
}

func (c *testCase) shell(t *testing.T, script string) string {
	if script == "" {
		return ""
	}
	command := exec.Command("sh", "-ec", script)
	command.Dir = c.dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// runner calls the case's module, always with --diff.
type runner func(t *testing.T, c *testCase, check bool) *value.Dict

func runNative(t *testing.T, c *testCase, check bool) *value.Dict {
	response, look := c.callBothWays(t, module.Request{Module: c.module, Args: c.Args, Check: check, Diff: true})
	if c.lastLook = look; look.declined == "" && os.Getenv(hostKind) == "" {
		c.callBothWays(t, module.Request{Module: c.module, Args: c.Args, Check: check})
	}
	if response.Declined != "" {
		t.Fatalf("left to Python: %s", response.Declined)
	}
	return response.Result
}

// step is one call and the state after it.
type step struct {
	name   string
	result *value.Dict
	state  string
	// ranProgram is true when the call started one.
	ranProgram bool
	look
}

// play makes the starting state, and calls the module in check mode, for real, and once more.
func (c *testCase) play(t *testing.T, run runner) (start string, steps [3]step) {
	must(t, os.RemoveAll(c.dir))
	must(t, os.Mkdir(c.dir, 0o755))
	c.shell(t, c.Setup)
	start = c.observe(t)
	for i, name := range []string{"check mode", "first run", "second run"} {
		if c.Idle && c.Hosts != nil {
			// Only rpm can say what is installed, and is asked once after each change.
			runInTurn(t, &testCase{module: "ansible.builtin.package_facts", Args: value.NewDict()}, false)
		}
		faults := childFaults(t)
		result := run(t, c, i == 0)
		ranProgram := childFaults(t) != faults
		steps[i] = step{name, result, c.observe(t), ranProgram, c.lastLook}
	}
	return start, steps
}

// generated matches the parts of names that differ from run to run: a backup's, and a temporary file's.
var generated = regexp.MustCompile(`\.\d+\.\d{4}-\d\d-\d\d@[\d:]{8}~|ansible\.\w{8}\b`)

// observe describes everything in the folder. A time is shown only if it is old, and so was set on purpose.
func (c *testCase) observe(t *testing.T) string {
	var state strings.Builder
	must(t, filepath.Walk(c.dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		stat := info.Sys().(*syscall.Stat_t)
		fmt.Fprintf(&state, "%s %s %d:%d", strings.TrimPrefix(path, c.dir), info.Mode(), stat.Uid, stat.Gid)
		if info.ModTime().Year() < 2020 {
			fmt.Fprintf(&state, " @%d", info.ModTime().Unix())
		}
		if target, err := os.Readlink(path); err == nil {
			state.WriteString(" -> " + target)
		} else if content, _ := os.ReadFile(path); info.Mode().IsRegular() && !strings.HasPrefix(info.Name(), "archive") {
			fmt.Fprintf(&state, " x%d %s", stat.Nlink, strconv.Quote(string(content)))
		}
		state.WriteString(metadata(path) + "\n")
		return nil
	}))
	return generated.ReplaceAllString(state.String(), "*") + c.shell(t, c.State)
}

// TestConvergence needs no Ansible. On a lab host, where cases are slow, TestParity does its work for most.
func TestConvergence(t *testing.T) {
	eachCase(t, func(t *testing.T, c *testCase) {
		if os.Getenv(hostKind) == "" || c.Alone != "" {
			start, steps := c.play(t, runNative)
			c.checkConvergence(t, start, steps)
		}
	})
}

// checkConvergence wants check mode to change nothing and tell the truth, and a second run to be idle.
func (c *testCase) checkConvergence(t *testing.T, start string, steps [3]step) {
	c.checkLooks(t, start, steps)
	check, first, second := steps[0], steps[1], steps[2]
	changed := first.result.Flag("changed")
	if check.state != start {
		t.Errorf("check mode changed\n%sto\n%s", start, check.state)
	}
	if !changed && !first.result.Flag("failed") && first.state != start {
		t.Errorf("no change was reported from\n%sto\n%s", start, first.state)
	}
	comparable := !c.Unpredicted && !check.result.Flag("skipped") && !first.result.Flag("failed")
	if comparable && check.result.Flag("changed") != changed {
		t.Errorf("check mode gave %s, and the run %s", value.Repr(check.result), value.Repr(first.result))
	}
	if c.Idle && second.ranProgram {
		t.Error("the second run started a program")
	}
	if !c.Restless && (second.result.Flag("changed") || second.state != first.state) {
		t.Errorf("the second run gave %s and changed\n%sto\n%s", value.Repr(second.result), first.state, second.state)
	}
}

func TestEveryModuleHasCases(t *testing.T) {
	testedElsewhere := []string{
		"ansible.builtin.systemd",      // another name of systemd_service
		"ansible.builtin.async_status", // needs a job, and so a playbook: test/cases
		"ansible.posix.synchronize",    // takes its arguments from its action: test/artifacts
	}
	for name := range builtin.Table() {
		isAnsibles := strings.HasPrefix(name, "ansible.") || strings.HasPrefix(name, "community.")
		if _, err := os.Stat("testdata/" + name + ".yml"); err != nil && isAnsibles && !slices.Contains(testedElsewhere, name) {
			t.Errorf("%s has no cases: %v", name, err)
		}
	}
}
