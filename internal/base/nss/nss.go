// Package nss finds accounts and host names as the C library would at that moment. A static binary cannot load
// name service modules, so it reads the files where nsswitch.conf puts them first, and asks getent for the rest.
package nss

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"muster/internal/base/slack"
	"muster/internal/base/smallfile"
)

// System is a machine's name service. It keeps no answers. The zero value is this machine's.
type System struct {
	// Env holds NAME=value entries, such as RES_OPTIONS, laid over the process's own.
	Env []string
	// Root is put before every path; tests point it at a folder of fixtures.
	Root string
	// MayAsk, when set, is called before a question goes beyond the files. If it says no, the name is unknown.
	MayAsk func() bool
}

// read returns nothing for a file that is missing or closed, as the C library does.
func (s System) read(path string) string {
	if path == "/etc/shadow" {
		return smallfile.Text(s.Root + path) // its hashes are not kept
	}
	return files.Text(s.Root + path)
}

// files holds what nearly every call reads.
var files smallfile.Memo

// sources is a database's line in nsswitch.conf: services, and actions such as [NOTFOUND=return].
type sources []string

// unlisted stands for the services that a C library has without nsswitch.conf.
const unlisted = "(default)"

func (s System) sources(database string) sources {
	text := s.read("/etc/nsswitch.conf")
	if text == "" {
		// SUSE keeps the vendor's copy here.
		text = s.read("/usr/etc/nsswitch.conf")
	}
	found := sources{"files", unlisted}
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		if name, rest, ok := strings.Cut(line, ":"); ok && strings.TrimSpace(name) == database {
			found = parseSources(rest)
		}
	}
	return found
}

func parseSources(text string) (parsed sources) {
	for text != "" {
		services, rest, hasAction := strings.Cut(text, "[")
		parsed = append(parsed, strings.Fields(services)...)
		var action string
		if action, text, _ = strings.Cut(rest, "]"); hasAction {
			parsed = append(parsed, "["+strings.ToLower(strings.Join(strings.Fields(action), "")))
		}
	}
	return parsed
}

// fileWins reports whether what the file holds is the answer. A merge adds only a group's members.
func (list sources) fileWins() bool {
	if len(list) == 0 || list[0] != "files" {
		return false
	}
	return len(list) == 1 || !strings.Contains(list[1], "success=continue") && !strings.Contains(list[1], "!")
}

// only reports whether there is no service but these.
func (list sources) only(services ...string) bool {
	return !slices.ContainsFunc(list, func(source string) bool { return source[0] != '[' && !slices.Contains(services, source) })
}

// getent returns what the program prints, which is nothing for an unknown key. It is not ok where it cannot tell.
func (s System) getent(ctx context.Context, database string, key ...string) (output string, ok bool) {
	// musl's getent takes no options, and would look for "--".
	if len(key) > 0 && strings.HasPrefix(key[0], "-") {
		key = []string{"--", key[0]}
	}
	output, err := s.run(ctx, "getent", append([]string{database}, key...)...)
	const unknownKey = 2
	exit, exited := errors.AsType[*exec.ExitError](err)
	return output, err == nil || errors.Is(err, errNotAsked) || exited && exit.ExitCode() == unknownKey
}

var errNotAsked = errors.New("only the files may be read")

// run looks in the system's folder first: the C library needs no PATH, so that must not matter.
func (s System) run(ctx context.Context, program string, args ...string) (string, error) {
	if s.MayAsk != nil && !s.MayAsk() {
		return "", errNotAsked
	}
	path, err := exec.LookPath(s.Root + "/usr/bin/" + program)
	if err != nil {
		path = s.Root + program
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = append(os.Environ(), s.Env...), "/", time.Second
	// Ctrl-C must not turn an account into an unknown one.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var out strings.Builder
	cmd.Stdout = &out
	if err = slack.Start(cmd); err == nil {
		err = cmd.Wait()
	}
	return out.String(), err
}
