// Package cases runs each folder here as a playbook, and compares what it leaves with what Ansible left.
//
// A case has site.yml and inventory, and writes what it observes under out/. For each profile it has an answer, which is
// Ansible's exit code, recap and files, or a line that says why there can be none:
//
//	expected.json or no-current           for ansible-core 2.20, and muster with --compat=current
//	expected-classic.json or no-classic   for ansible-core 2.17, and muster with --compat=classic
//
// A case that has expected-next.json also runs with --compat=next, against the answer of ansible-core 2.22.
// To give it one, make that file empty and record.
//
// Where only a part of a case meets a difference that docs/differences.md lists, that part asks ansible_version,
// under a comment that starts with "Not in classic". A case may also have:
//
//	args    more words for the command line
//	needs   what it skips without: "root", "ansible" or a program's name, one to a line
//
// `go test ./test/cases -run TestCases/NAME -record` writes the answers from Ansible; NAME/classic writes one of them.
package cases

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"muster/internal/py/shellwords"
	"muster/test/testenv"
)

var record = flag.Bool("record", false, "write the expected files from the reference Ansibles")

// outcome has its fields in the order of the recorded files.
type outcome struct {
	Exit  int               `json:"exit"`
	Files map[string]file   `json:"files"`
	Recap map[string]string `json:"recap"`
}

type file struct {
	Lines []string `json:"lines,omitempty"`
	Link  string   `json:"link,omitempty"`
	Mode  string   `json:"mode,omitempty"`
}

// profile is a behaviour profile, with the Ansible that it follows.
type profile struct {
	name, answer string
	reference    func(testing.TB) string
}

func TestCases(t *testing.T) {
	syscall.Umask(0o022)
	playbooks, _ := filepath.Glob("*/site.yml")
	if len(playbooks) == 0 {
		t.Fatal("no cases")
	}
	for _, playbook := range playbooks {
		dir := filepath.Dir(playbook)
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			for _, p := range []profile{
				{"current", "expected.json", testenv.Ansible},
				{"classic", "expected-classic.json", testenv.ClassicAnsible},
				{"next", "expected-next.json", testenv.NextAnsible},
			} {
				if _, err := os.Stat(dir + "/" + p.answer); err != nil && p.name == "next" {
					continue
				}
				if read(t, dir+"/no-"+p.name) == "" {
					t.Run(p.name, func(t *testing.T) { check(t, dir, p) })
				} else if read(t, dir+"/"+p.answer) != "" {
					t.Errorf("the case has both %s and no-%s", p.answer, p.name)
				}
			}
		})
	}
}

func check(t *testing.T, dir string, p profile) {
	t.Parallel()
	path := dir + "/" + p.answer
	if *record {
		got, console := run(t, dir, p)
		t.Log(console)
		write(t, path, got)
		return
	}
	answer := read(t, path)
	if answer == "" {
		t.Fatalf("no %s: record it with -record, or say in %s/no-%s why Ansible cannot give one", path, dir, p.name)
	}
	var want outcome
	if err := json.Unmarshal([]byte(answer), &want); err != nil {
		t.Fatal(err)
	}
	got, console := run(t, dir, p)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-Ansible +muster:\n%s\n%s", diff, console)
	}
}

// read returns "" for a file that does not exist.
func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path string, o outcome) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	if err := errors.Join(encoder.Encode(o), os.WriteFile(path, []byte(text.String()), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// engine returns the command that runs a playbook, and what it adds to the environment.
func engine(t *testing.T, dir string, p profile) (command, env []string) {
	for need := range strings.FieldsSeq(read(t, dir+"/needs")) {
		switch need {
		case "root":
			testenv.NeedRoot(t)
		case "ansible":
			env = append(env, "MUSTER_ANSIBLE_PYTHON="+p.reference(t)+"/python", collectionsSetting(t))
		default:
			testenv.NeedProgram(t, need)
		}
	}
	if *record {
		return []string{p.reference(t) + "/ansible-playbook"}, []string{collectionsSetting(t)}
	}
	return []string{testenv.Muster(t), "playbook", "--compat=" + p.name}, append(env, testenv.WatchRaces(t))
}

// collectionsSetting gives both references the same collections. Only the current one has any installed.
func collectionsSetting(t *testing.T) string {
	found, _ := filepath.Glob(testenv.Ansible(t) + "/../lib/python3.*/site-packages/ansible_collections")
	if len(found) == 0 {
		t.Fatal("the reference Ansible has no collections")
	}
	return "ANSIBLE_COLLECTIONS_PATH=" + found[0]
}

func run(t *testing.T, dir string, p profile) (outcome, string) {
	command, env := engine(t, dir, p)
	scratch := t.TempDir()
	work, home := scratch+"/case", scratch+"/home"
	args, err := shellwords.Split(read(t, dir+"/args"))
	if err = errors.Join(err, os.CopyFS(work, os.DirFS(dir)), os.Mkdir(work+"/out", 0o777), os.Mkdir(home, 0o777)); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], append(append(command[1:], "-i", "inventory", "site.yml"), args...)...)
	cmd.Dir, cmd.Env = work, append(env, "PATH=/usr/sbin:/usr/bin:/bin", "HOME="+home, "LC_ALL=C.UTF-8", "USER=root", "ANSIBLE_REMOTE_TMP="+home+"/tmp")
	console, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	got := outcome{Exit: cmd.ProcessState.ExitCode(), Files: filesUnder(t, work+"/out"), Recap: map[string]string{}}
	for _, line := range regexp.MustCompile(`(?m)^(\S+)\s+: (ok=\d+.*ignored=\d+)`).FindAllStringSubmatch(string(console), -1) {
		got.Recap[line[1]] = strings.Join(strings.Fields(line[2]), " ")
	}
	return got, string(console)
}

func filesUnder(t *testing.T, root string) map[string]file {
	files := map[string]file{}
	err := filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == root {
			return err
		}
		var f file
		if info.Mode()&fs.ModeSymlink != 0 {
			f.Link, err = os.Readlink(path)
		} else {
			f.Mode = fmt.Sprintf("%04o", info.Sys().(*syscall.Stat_t).Mode&0o7777)
		}
		if info.Mode().IsRegular() {
			f.Lines = strings.Split(escapeInvalid(read(t, path)), "\n")
		}
		files[path[len(root)+1:]] = f
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// escapeInvalid spells out the bytes that JSON cannot hold.
func escapeInvalid(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, `\x%02x`, text[0])
		} else {
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}
