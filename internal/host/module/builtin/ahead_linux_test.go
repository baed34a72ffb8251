package builtin_test

import (
	"context"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/builtin"
	"muster/internal/host/module/files"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder runs a script in a new folder.
func folder(t *testing.T, script string) string {
	command := exec.Command("sh", "-ec", script)
	command.Dir = t.TempDir()
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return command.Dir
}

// request takes a module's short name, and its arguments in JSON with @ for dir.
func request(t *testing.T, name, args, dir string) module.Request {
	parsed, err := value.ParseJSON(strings.ReplaceAll(args, "@", dir))
	must(t, err)
	for full := range builtin.Table() {
		if strings.HasSuffix(full, "."+name) {
			return module.Request{Module: full, Args: parsed.(*value.Dict)}
		}
	}
	t.Fatalf("no module is named %s", name)
	return module.Request{}
}

func call(ctx context.Context, req module.Request, ahead bool) *module.Response {
	req.Ahead = ahead
	return module.Run(ctx, builtin.Table()[req.Module], &req)
}

func TestWhatWaitsForItsTurn(t *testing.T) {
	const special, tooMuch, tooMany, kernel, timed = "special file", "too much to read", "too many files", "type proc", "depends on the time"
	dir := folder(t, `mkfifo pipe; truncate -s 17M huge; truncate -s 900K medium; truncate -s 2M large; ln -s /proc/uptime link
		mkdir many few linked; ln -s /proc/self linked/self; touch few/new; cd many; seq 4001 | xargs touch`)
	for _, c := range []struct{ module, args, why string }{
		{"slurp", `{"src": "@/pipe"}`, special},
		{"slurp", `{"src": "/dev/zero"}`, special},
		{"lineinfile", `{"path": "@/pipe", "line": "x"}`, special},
		{"file", `{"path": "@/pipe", "_diff_peek": true}`, special},
		{"assemble", `{"src": "@/few", "dest": "@/pipe"}`, special},
		{"get_url", `{"url": "http://127.0.0.1:1/", "dest": "@/pipe", "checksum": "md5:d41d8cd98f00b204e9800998ecf8427e"}`, special},
		{"mount", `{"path": "@/few", "state": "absent", "fstab": "@/pipe"}`, special},
		{"stat", `{"path": "@/huge"}`, tooMuch},
		{"replace", `{"path": "@/large", "regexp": "x"}`, tooMuch},
		{"copy", `{"src": "@/huge", "dest": "@/huge", "remote_src": true}`, tooMuch},
		{"slurp", `{"src": "@/medium"}`, "large answer"},
		{"find", `{"paths": "@/many", "patterns": "none"}`, tooMany},
		{"file", `{"path": "@/many", "state": "directory", "recurse": true}`, tooMany},
		{"command", `{"cmd": "true", "creates": "@/many/1*"}`, tooMany},
		{"stat", `{"path": "/proc/1"}`, kernel},
		{"slurp", `{"src": "@/link"}`, kernel},
		{"slurp", `{"src": "/proc/sys/kernel/random/uuid"}`, kernel},
		{"slurp", `{"src": "/proc/sys/../loadavg"}`, kernel},
		{"find", `{"paths": "@/linked"}`, kernel},
		{"find", `{"paths": "@/few", "age": "1d", "age_stamp": "atime"}`, timed},
		{"file", `{"path": "@/few/new", "access_time": "202001010000.00"}`, timed},
		{"command", `{"cmd": "touch @/ran"}`, "more than read"},
		{"command", `{"cmd": "touch @/ran", "creates": "@/ran"}`, module.HasWork},
		{"lineinfile", `{"path": "@/few/new", "line": "x", "validate": "touch @/ran %s"}`, module.HasWork},
		{"setup", `{}`, "more than read"},
	} {
		if got := call(t.Context(), request(t, c.module, c.args, dir), true); !strings.Contains(got.Declined, c.why) {
			t.Errorf("%s %s: declined with %q, want %q", c.module, c.args, got.Declined, c.why)
		}
	}
	if _, err := os.Stat(dir + "/ran"); err == nil {
		t.Error("a command ran ahead")
	}
	for _, c := range [][2]string{
		{"stat", `{"path": "@/pipe"}`},
		{"stat", `{"path": "@/huge", "get_checksum": false, "get_mime": false}`},
		{"slurp", `{"src": "/proc/sys/kernel/ostype"}`},
		{"find", `{"paths": "@/few", "age": "1d"}`},
		// The edit that was declined above has not kept the turn.
		{"lineinfile", `{"path": "@/few/new", "line": "x", "state": "absent"}`},
	} {
		for _, ahead := range []bool{true, false} {
			if got := call(t.Context(), request(t, c[0], c[1], dir), ahead); !got.OnlyLooked || got.Result.Flag("failed") {
				t.Errorf("%s, ahead %v: got %+v", c, ahead, got)
			}
		}
	}
}

func TestAnAgeThatIsAboutToBeReached(t *testing.T) {
	dir := folder(t, "touch file")
	// Whenever the call comes, one of the limits is less than the margin away.
	declined := false
	for age := module.AheadMargin / 2; age < time.Hour && !declined; age += module.AheadMargin / 2 {
		declined = call(t.Context(), request(t, "find", fmt.Sprintf(`{"paths": "@", "age": "%d"}`, int(age.Seconds())), dir), true).Declined != ""
	}
	if !declined {
		t.Error("every call was answered ahead")
	}
}

func TestAStoppedCallHasNoAnswerAhead(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := call(ctx, request(t, "stat", `{"path": "@/file"}`, folder(t, "echo text >file")), true); got.Declined == "" {
		t.Errorf("got %s", value.Repr(got.Result))
	}
}

func TestLookingAheadKeepsAccessTimes(t *testing.T) {
	dir := folder(t, "echo text >file; touch -a -t 200101010000 file .")
	for _, c := range [][2]string{
		{"stat", `{"path": "@/file"}`}, {"slurp", `{"src": "@/file"}`}, {"lineinfile", `{"path": "@/file", "line": "text"}`},
		{"find", `{"paths": "@", "contains": "t", "get_checksum": true}`},
	} {
		got := call(t.Context(), request(t, c[0], c[1], dir), true)
		for _, path := range []string{dir, dir + "/file"} {
			var stat syscall.Stat_t
			if must(t, syscall.Stat(path, &stat)); time.Unix(stat.Atim.Unix()).Year() > 2001 || got.Declined != "" {
				t.Fatalf("%s moved the access time of %s, or was declined: %q", c[0], path, got.Declined)
			}
		}
	}
}

func TestACopyIsSettledWithoutItsContent(t *testing.T) {
	dir := folder(t, "printf text >text; : >empty")
	for _, c := range []struct {
		dest, content string
		same          bool
	}{{"text", "text", true}, {"empty", "", true}, {"text", "next", false}, {"text", "", false}, {"new", "", false}} {
		item := files.Item{Path: []byte("source"), Size: int64(len(c.content)), SHA1: fmt.Sprintf("%x", sha1.Sum([]byte(c.content)))}
		manifest, err := json.Marshal(files.Manifest{Items: []files.Item{item}})
		must(t, err)
		for _, mode := range []module.Request{{}, {Diff: true}, {Check: true}, {Check: true, Diff: true}} {
			req := request(t, "copy", `{"src": "source", "dest": "@/`+c.dest+`"}`, dir)
			req.Check, req.Diff = mode.Check, mode.Diff
			req.Inputs = map[string]module.Input{files.CopyManifest: {Data: manifest}, files.CopyContent: {Open: func(context.Context) (io.ReadCloser, error) {
				t.Error("the content was opened")
				return nil, io.EOF
			}}}
			ahead := call(t.Context(), req, true)
			if answers := c.same || req.Check; answers != (ahead.Declined == "") {
				t.Errorf("%+v, check %v: declined with %q", c, req.Check, ahead.Declined)
			} else if answers && value.Repr(ahead.Result) != value.Repr(call(t.Context(), req, false).Result) {
				t.Errorf("%+v, check %v: the answer in its turn is not %s", c, req.Check, value.Repr(ahead.Result))
			}
		}
	}
}

func TestOnlyTheSystemsOwnQueriesRunAhead(t *testing.T) {
	dir := folder(t, `printf '#!/bin/sh\ntouch "$0.ran"\n' >true; chmod +x true`)
	for _, c := range []struct {
		program, variable  string
		ahead, looksInTurn bool
	}{
		{"/bin/true", "LC_ALL=C", true, true},
		{"/bin/true", "https_proxy=http://127.0.0.1:1", true, true},
		{"/bin/true", "LD_LIBRARY_PATH=" + dir, false, true},
		{"/bin/true", "LANG=" + dir, false, true},
		{"true", "PATH=" + dir, false, false},
		{dir + "/true", "LC_ALL=C", false, false},
		{"/bin/../.." + dir + "/true", "LC_ALL=C", false, false},
	} {
		m := module.Define("query", func(ctx context.Context, h *module.Host, _ struct{}) (module.Plan, error) {
			_, err := h.Query(ctx, c.program)
			return module.Plan{}, err
		}).LooksAhead()
		req := module.Request{Args: value.NewDict(), Env: []string{c.variable}, Ahead: true}
		if got := module.Run(t.Context(), m, &req); (got.Declined == "") != c.ahead || os.Remove(dir+"/true.ran") == nil {
			t.Errorf("%+v: ahead, it ran the user's program or gave %+v", c, got)
		}
		req.Ahead = false
		if got := module.Run(t.Context(), m, &req); got.OnlyLooked != c.looksInTurn {
			t.Errorf("%+v: in its turn, it gave %+v", c, got)
		}
		os.Remove(dir + "/true.ran")
	}
}

func TestGatheringOnlyLooksUnlessItRunsAScript(t *testing.T) {
	dir := folder(t, `echo {} >plain.fact; printf '#!/bin/sh\necho {}\n' >script.fact`)
	req := request(t, "setup", `{"gather_subset": "!all,!min,local", "fact_path": "@"}`, dir)
	if !call(t.Context(), req, false).OnlyLooked {
		t.Error("reading facts counts as more than looking")
	}
	must(t, os.Chmod(filepath.Join(dir, "script.fact"), 0o755))
	if call(t.Context(), req, false).OnlyLooked {
		t.Error("running a script counts as looking")
	}
}
