// Package yaml loads YAML 1.1 as Ansible does, into values that know where they were written.
//
// The scanner turns text into tokens, making indentation explicit, and the parser builds values from them.
package yaml

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/textfile"
	"muster/internal/base/value"
)

// MaxFileSize is the largest file that is loaded.
const MaxFileSize = 256 << 20

// Options say how a source is loaded.
type Options struct {
	// Trusted lets the strings be evaluated as templates.
	Trusted bool
	// YAMLOnly skips the attempt to read the text as JSON, in which 1e3 is a number.
	YAMLOnly bool
	// Profile is the current one when left out.
	Profile compat.Profile
	// DuplicateKeys is "warn" (or ""), "error" or "ignore".
	DuplicateKeys string
	Warn          diag.Warner
}

func (o Options) marks(src *diag.Source) (marks value.Marks) {
	if o.Trusted {
		marks |= value.Trusted
	}
	if src.Secret {
		marks |= value.Secret
	}
	return marks
}

// ReadSource reads a file as it is.
func ReadSource(path string) (*diag.Source, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, MaxFileSize>>20)
	}
	return &diag.Source{Path: path, Text: string(data)}, nil
}

// Load returns the one document in src, which may also be JSON, or None when there is none.
func Load(src *diag.Source, options Options) (value.Value, error) {
	if err := textfile.Check(src); err != nil {
		return nil, err
	}
	var asJSON error
	if !options.YAMLOnly {
		v, err := LoadJSON(src, options)
		if asJSON = err; err == nil {
			return v, nil
		}
	}
	documents, err := parse(src, options, true)
	if syntax, ok := errors.AsType[*value.JSONError](asJSON); ok && err != nil && strings.HasSuffix(src.Path, ".json") {
		return nil, diag.Errorf(diag.PosOf(asJSON), "The file is neither YAML nor JSON: %w", syntax)
	}
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		return value.None, nil
	}
	return documents[0], nil
}

// LoadAll returns every document in src.
func LoadAll(src *diag.Source, options Options) ([]value.Value, error) {
	return parse(src, options, false)
}

func parse(src *diag.Source, options Options, single bool) ([]value.Value, error) {
	p := parser{Options: options, src: src, marks: options.marks(src)}
	return p.parse(plainLines(src.Text), single)
}

func (p *parser) parse(text string, single bool) ([]value.Value, error) {
	if err := checkCharacters(p.src, text); err != nil {
		return nil, err
	}
	p.tokens, p.scanErr = scan(p.src, text)
	return p.stream(single)
}

// plainLines returns the text that positions count in.
func plainLines(text string) string {
	text = strings.TrimPrefix(text, textfile.BOM)
	for _, lineBreak := range []string{"\r\n", "\r", "\u0085"} {
		text = strings.ReplaceAll(text, lineBreak, "\n")
	}
	return text
}

func checkCharacters(src *diag.Source, text string) error {
	pos := diag.Pos{Src: src, Line: 1}
	for i, r := range text {
		switch pos.Col++; {
		case r >= ' ' && r <= '~' || r == '\t':
		case r == '\n':
			pos.Line, pos.Col = pos.Line+1, 0
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			return syntaxError(pos, "the text is not valid UTF-8").WithHelp("Save the file as UTF-8.")
		case r < 0xa0 || r == 0xfffe || r == 0xffff:
			return syntaxError(pos, "control characters are not allowed").WithHelp("Write it as an escape, in double quotes.")
		}
	}
	return nil
}

func syntaxError(pos diag.Pos, format string, args ...any) *diag.Error {
	return diag.Errorf(pos, "YAML parsing failed: "+format, args...).WithHelp("%s", hint(pos))
}

// hint recognises the commonest slips from the line that failed.
func hint(pos diag.Pos) string {
	lines := strings.SplitN(pos.Src.Text, "\n", int(pos.Line)+1)
	if len(lines) < int(pos.Line) {
		return ""
	}
	line := strings.TrimLeft(lines[pos.Line-1], " ")
	_, rest, isPair := strings.Cut(line, ": ")
	if !isPair {
		rest = strings.TrimPrefix(line, "- ")
	}
	switch rest = strings.TrimSpace(rest); {
	case strings.HasPrefix(line, "\t"):
		return "Indent with spaces, not tabs."
	case strings.HasPrefix(rest, "{{"):
		return `A value that starts with a template needs quotes around all of it: "{{ name }}".`
	case strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, "'"):
		if rest[len(rest)-1] != rest[0] {
			return "A value that starts with a quote must end with it. Put the other kind of quotes around the whole value."
		}
	case strings.Contains(rest, ": "):
		return "A value that holds a colon and a space needs quotes around all of it."
	}
	return ""
}
