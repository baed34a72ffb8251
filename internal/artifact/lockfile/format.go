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

	"muster/internal/base/atomicfile"
	"muster/internal/base/diag"
	"muster/internal/base/textfile"
)

const (
	version = 2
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
	return ReadFrom(file)
}

// ReadFrom is Read for a file that is open.
func ReadFrom(file *os.File) (*Lock, error) {
	path := file.Name()
	text, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return nil, fmt.Errorf("Cannot read the lock file: %w", err)
	}
	if len(text) > maxSize {
		return nil, diag.Errorf(diag.Pos{}, "The lock file %s is larger than %d MiB.", path, maxSize>>20).WithHelp(repair)
	}
	return Parse(&diag.Source{Path: path, Text: strings.TrimPrefix(string(text), "\uFEFF")})
}

// ReadOrNew is Read for a lock file that need not exist yet.
func ReadOrNew(path string) (*Lock, error) {
	l, err := Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return New(path), nil
	}
	return l, err
}

// Parse reads the text of a lock file.
func Parse(src *diag.Source) (*Lock, error) {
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
			err = l.parseLine(line)
		} else if found, ok := parseVersion(line); ok && found > version {
			return nil, diag.Errorf(pos, "The lock file %s has version %d, and this muster reads up to version %d.", src.Path, found, version).WithHelp("Use a newer muster.")
		} else if versioned, l.First = found >= 1, found == 1; !versioned {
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

func (l *Lock) parseLine(line string) error {
	words, err := split(line)
	if err != nil {
		return err
	}
	if kind := NoteKind(words[0]); kind == Source || kind == Needs {
		if len(words) != 4 {
			return fmt.Errorf("a line that begins with `%s` must have four words", kind)
		}
		l.AddNotes(Note{kind, words[1], words[2], words[3]})
		return nil
	}
	e, err := parseEntry(words)
	if err != nil {
		return err
	}
	if other, listed := l.Find(e.Ref); listed && other.Digest != e.Digest {
		return fmt.Errorf("%q is listed twice, with different digests", e.Reference)
	}
	l.Set(e)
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

// quoted returns text as one word for split.
func quoted(text string) string {
	if escaped := strconv.Quote(text); text == "" || escaped[1:len(escaped)-1] != text || strings.Contains(text, " ") {
		return escaped
	}
	return text
}

// String returns the text of the file.
func (l *Lock) String() string {
	return l.text(version)
}

// AsRead returns the text in the version that the lock was read in, so that a copy holds a run to no more than it does.
func (l *Lock) AsRead() string {
	if l.First {
		return l.text(1)
	}
	return l.String()
}

func (l *Lock) text(version int) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%sversion %d\n\n", heading, version)
	for _, e := range l.Entries() {
		fmt.Fprintln(&out, e.line())
	}
	for _, n := range l.Notes("") {
		fmt.Fprintln(&out, n.Kind, quoted(n.Topic), quoted(n.Scope), quoted(n.Text))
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
