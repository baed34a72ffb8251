// Package cases runs each folder here as a playbook, and compares what it leaves with what Ansible left.
//
// A case has site.yml and inventory, and writes what it observes under out/. It may also have:
//
//	args                    more words for the command line
//	needs                   what it skips without: "root", "ansible" or a program's name, one to a line
//	expected.json           the exit code, recap and files of ansible-core 2.20
//	expected-classic.json   those of ansible-core 2.17, which muster must match with --compat=classic
//
// `go test ./test/cases -run TestCases/NAME -record` fills in the expected files that exist, from Ansible.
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

func TestCases(t *testing.T) {
	syscall.Umask(0o022)
	expectations, _ := filepath.Glob("*/expected*.json")
	if len(expectations) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range expectations {
		dir, classic := filepath.Dir(path), strings.HasSuffix(path, "-classic.json")
		t.Run(strings.TrimSuffix(strings.Replace(path, "/expected", "", 1), ".json"), func(t *testing.T) {
			t.Parallel()
			got, console := run(t, dir, classic)
			if *record {
				write(t, path, got)
				return
			}
			var want outcome
			if err := json.Unmarshal([]byte(read(t, path)), &want); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("-Ansible +muster:\n%s\n%s", diff, console)
			}
		})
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
func engine(t *testing.T, dir string, classic bool) (command, env []string) {
	reference, profile := testenv.Ansible, "current"
	if classic {
		reference, profile = testenv.ClassicAnsible, "classic"
	}
	for need := range strings.FieldsSeq(read(t, dir+"/needs")) {
		switch need {
		case "root":
			testenv.NeedRoot(t)
		case "ansible":
			env = append(env, "MUSTER_ANSIBLE_PYTHON="+reference(t)+"/python")
		default:
			testenv.NeedProgram(t, need)
		}
	}
	if *record {
		return []string{reference(t) + "/ansible-playbook"}, nil
	}
	return []string{testenv.Muster(t), "playbook", "--compat=" + profile}, env
}

func run(t *testing.T, dir string, classic bool) (outcome, string) {
	command, env := engine(t, dir, classic)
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
