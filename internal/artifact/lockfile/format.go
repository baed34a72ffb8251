package lockfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"muster/internal/artifact/registry"
	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
	"muster/internal/base/atomicfile"
	"muster/internal/base/diag"
	"muster/internal/base/textfile"
)

const (
	version = 1
	maxSize = 16 << 20
	heading = "# Written by `muster lock`. Keep it in version control; `muster lock --update` refreshes it.\n"
	repair  = "Restore the file from version control, or delete it and run `muster lock` again."
)

// Read reads a lock file. The error for one that does not exist matches fs.ErrNotExist.
func Read(path string) (*Lock, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "Cannot read the lock file: %w", err).WithHelp("`muster lock PLAYBOOK` writes one.")
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return nil, fmt.Errorf("Cannot read the lock file: %w", err)
	}
	if len(text) > maxSize {
		return nil, diag.Errorf(diag.Pos{}, "The lock file %s is larger than %d MiB.", path, maxSize>>20).WithHelp(repair)
	}
	return parse(&diag.Source{Path: path, Text: strings.TrimPrefix(string(text), "\uFEFF")})
}

// ReadOrNew is Read for a lock file that need not exist yet.
func ReadOrNew(path string) (*Lock, error) {
	l, err := Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return New(path), nil
	}
	return l, err
}

func parse(src *diag.Source) (*Lock, error) {
	if err := textfile.Check(src); err != nil {
		return nil, err
	}
	l, pos, versioned := New(src.Path), diag.Pos{Src: src, Col: 1}, false
	for line := range strings.Lines(src.Text) {
		pos.Line++
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		var err error
		if versioned {
			err = l.parseEntry(line)
		} else if found, ok := parseVersion(line); ok && found > version {
			return nil, diag.Errorf(pos, "The lock file %s has version %d, and this muster reads version %d.", src.Path, found, version).WithHelp("Use a newer muster.")
		} else if versioned = found == version; !versioned {
			err = errors.New("it does not begin with its version")
		}
		if err != nil {
			return nil, diag.Errorf(pos, "The lock file %s is damaged: %w.", src.Path, err).WithHelp(repair)
		}
	}
	if !versioned {
		return nil, diag.Errorf(diag.Pos{}, "The lock file %s is damaged: it is empty.", src.Path).WithHelp(repair)
	}
	return l, nil
}

func parseVersion(line string) (int, bool) {
	words := strings.Fields(line)
	if len(words) != 2 || words[0] != "version" {
		return 0, false
	}
	number, err := strconv.Atoi(words[1])
	return number, err == nil
}

func (l *Lock) parseEntry(line string) error {
	words, err := split(line)
	if err != nil {
		return err
	}
	e := Entry{Ref: store.Ref{Kind: store.Kind(words[0])}}
	if e.Insecure = words[len(words)-1] == "insecure"; e.Insecure {
		words = words[:len(words)-1]
	}
	switch {
	case e.Kind == store.File && len(words) == 3:
		e.Reference, e.Digest = words[1], words[2]
	case e.Kind == store.Image && len(words) == 4:
		e.Reference, e.Platform, e.Digest = words[1], words[2], words[3]
	default:
		return errors.New("a line must be `file URL DIGEST` or `image NAME PLATFORM DIGEST`")
	}
	if err := e.validate(); err != nil {
		return err
	}
	if other, listed := l.Find(e.Ref); listed && other.Digest != e.Digest {
		return fmt.Errorf("%q is listed twice, with different digests", e.Reference)
	}
	l.Set(e)
	return nil
}

func (e Entry) validate() error {
	if !store.IsDigest(e.Digest) {
		return errors.New("a digest must be sha256: and 64 hexadecimal digits")
	}
	if e.Kind == store.File {
		if !e.IsHidden() && !web.IsWeb(e.Reference) {
			return fmt.Errorf("%q is not an http or https address", e.Reference)
		}
		return nil
	}
	if name, err := registry.Parse(e.Reference); !e.IsHidden() && (err != nil || name.String() != e.Reference) {
		return fmt.Errorf("%q is not an image's full name", e.Reference)
	}
	if platform, err := registry.Platform(e.Platform); err != nil || platform != e.Platform {
		return fmt.Errorf("%q is not a platform such as linux/arm64", e.Platform)
	}
	return nil
}

// split cuts a line into words, of which those in double quotes may hold anything.
func split(line string) (words []string, err error) {
	if !utf8.ValidString(line) {
		return nil, errors.New("it is not UTF-8")
	}
	for ; line != ""; line = strings.TrimSpace(line) {
		word := line
		if line[0] == '"' {
			if word, err = strconv.QuotedPrefix(line); err != nil {
				return nil, errors.New("a quotation does not end")
			}
			line = line[len(word):]
			word, _ = strconv.Unquote(word) // QuotedPrefix has checked it
		} else {
			if end := strings.IndexFunc(line, unicode.IsSpace); end >= 0 {
				word = line[:end]
			}
			line = line[len(word):]
		}
		words = append(words, word)
	}
	return words, nil
}

// String returns the text of the file.
func (l *Lock) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%sversion %d\n\n", heading, version)
	for _, e := range l.Entries() {
		reference := e.Reference
		if quoted := strconv.Quote(reference); quoted[1:len(quoted)-1] != reference || strings.Contains(reference, " ") {
			reference = quoted
		}
		fmt.Fprintf(&out, "%s %s %s", e.Kind, reference, strings.TrimSpace(e.Platform+" "+e.Digest))
		if e.Insecure {
			out.WriteString(" insecure")
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// Write replaces the file in one step.
func (l *Lock) Write() error {
	err := atomicfile.Write(l.Path, []byte(l.String()), atomicfile.Options{Mode: 0o644, Durability: atomicfile.SyncFile, FollowLinks: true})
	if err != nil {
		return fmt.Errorf("Cannot write the lock file %s: %w", l.Path, err)
	}
	return nil
}
