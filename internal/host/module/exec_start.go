package module

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"muster/internal/py/shellwords"
)

// locate finds the program that a command in dir starts. Where the search meets only files that cannot be executed,
// that is the error.
func (h *Host) locate(c Command, dir string) (string, error) {
	if slices.ContainsFunc(c.Argv, func(word string) bool { return strings.Contains(word, "\x00") }) {
		return "", errors.New("embedded null byte")
	}
	folders := []string{""}
	if !strings.Contains(c.Argv[0], "/") {
		withEnv := Host{req: &Request{Env: slices.Concat(h.req.Env, c.Env)}}
		folders = filepath.SplitList(cmp.Or(withEnv.Getenv("PATH"), "/bin:/usr/bin"))
	}
	var obstacle error
	for _, folder := range folders {
		path := c.Argv[0]
		if !filepath.IsAbs(path) {
			path = cmp.Or(folder, ".") + "/" + path
		}
		// The program is given as it is found, since a script sees that in $0.
		full := path
		if !filepath.IsAbs(path) && dir != "" {
			full = dir + "/" + path
		}
		info, err := os.Stat(full)
		if err == nil && (info.IsDir() || syscall.Access(full, 1) != nil) {
			err = syscall.EACCES
		}
		switch {
		case err == nil && folder == "" && strings.Contains(c.Argv[0], "/"):
			return c.Argv[0], nil
		case err == nil:
			return path, nil
		case obstacle == nil || errors.Is(obstacle, syscall.ENOENT) || errors.Is(obstacle, syscall.ENOTDIR):
			obstacle = err
		}
	}
	return "", obstacle
}

func (h *Host) startFailure(c Command, err error) error {
	rc, cause := 257, err.Error()
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		culprit := c.Argv[0]
		if _, err := os.Stat(h.Abs(c.Dir)); err != nil && c.Dir != "" {
			culprit = c.Dir
		}
		rc, cause = int(errno), Errno(errno)+": "+QuoteBytes(culprit)
	}
	failure := Failf("Error executing command.").Because(cause)
	if h.Compat.MessageOnlyFailures {
		failure = Failf("%s", cause)
	}
	return failure.With(Outcome{RC: rc}).Set("cmd", c.shown())
}

// shown is the command line for a failure's result, without the value of an option such as --password.
func (c Command) shown() string {
	words := slices.Clone(c.Argv)
	for i := 0; i < len(words); i++ {
		if !strings.HasPrefix(strings.TrimPrefix(strings.TrimPrefix(words[i], "-"), "-"), "pass") {
			continue
		}
		if option, _, joined := strings.Cut(words[i], "="); joined {
			words[i] = option + "=********"
		} else if i++; i < len(words) {
			words[i] = "********"
		}
	}
	return shellwords.Join(words)
}

// Errno words a system error as Python does: "[Errno 2] No such file or directory".
func Errno(errno syscall.Errno) string {
	text := errno.Error()
	return fmt.Sprintf("[Errno %d] %s%s", int(errno), strings.ToUpper(text[:1]), text[1:])
}

// QuoteBytes shows a path as Python shows bytes: b'caf\xc3\xa9'.
func QuoteBytes(path string) string {
	quote := "'"
	if strings.Contains(path, "'") && !strings.Contains(path, `"`) {
		quote = `"`
	}
	var text strings.Builder
	for _, b := range []byte(strings.NewReplacer(`\`, `\\`, quote, `\`+quote, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(path)) {
		if b < ' ' || b > '~' {
			fmt.Fprintf(&text, `\x%02x`, b)
		} else {
			text.WriteByte(b)
		}
	}
	return "b" + quote + text.String() + quote
}
