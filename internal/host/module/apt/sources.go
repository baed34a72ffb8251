package apt

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

const (
	mainSourceList = "/etc/apt/sources.list"
	sourcesDir     = "/etc/apt/sources.list.d"
)

// sourceLine is a line of a one-line-style source list. One that is commented out is disabled.
type sourceLine struct {
	disabled      bool
	text, comment string
}

func parseSourceLine(line string) sourceLine {
	var s sourceLine
	line, s.disabled = strings.CutPrefix(strings.TrimSpace(line), "#")
	if i := strings.IndexByte(line, '#'); i > 0 {
		line, s.comment = line[:i], strings.TrimSpace(line[i+1:])
	}
	if s.text = strings.TrimSpace(line); s.isSource() {
		s.text = strings.Join(strings.Fields(line), " ")
	}
	return s
}

func (s sourceLine) isSource() bool {
	words := strings.Fields(s.text)
	return len(words) > 1 && (words[0] == "deb" || words[0] == "deb-src")
}

func (s sourceLine) String() string {
	line := s.text
	if s.disabled {
		line = "# " + line
	}
	if s.comment != "" {
		line += " # " + s.comment
	}
	return line + "\n"
}

// suggestedName makes a file name from the source's address, without its scheme or credentials.
func (s sourceLine) suggestedName() string {
	_, rest, _ := strings.Cut(s.text, " ")
	if strings.HasPrefix(rest, "[") {
		_, rest, _ = strings.Cut(rest, "]")
	}
	address, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	for _, prefixEnd := range []string{"://", "@"} {
		if _, after, found := strings.Cut(address, prefixEnd); found {
			address = after
		}
	}
	return strings.Join(strings.FieldsFunc(address, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), "_")
}

// sourceFiles maps the paths of source lists to their text.
type sourceFiles map[string]string

func readSourceFiles() (sourceFiles, error) {
	paths, _ := filepath.Glob(sourcesDir + "/*.list")
	files := sourceFiles{}
	for _, path := range append(paths, mainSourceList) {
		if text, err := os.ReadFile(path); err == nil {
			files[path] = string(text)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

// edited passes each file's lines through edit, and writes them in one style. Files left empty are dropped.
func (f sourceFiles) edited(edit func([]sourceLine) []sourceLine) sourceFiles {
	result := sourceFiles{}
	for path, text := range f {
		var lines []sourceLine
		for line := range strings.Lines(text) {
			lines = append(lines, parseSourceLine(line))
		}
		var out strings.Builder
		for _, line := range edit(lines) {
			out.WriteString(line.String())
		}
		if out.Len() > 0 {
			result[path] = out.String()
		}
	}
	return result
}

func (f sourceFiles) tidied() sourceFiles {
	return f.edited(func(lines []sourceLine) []sourceLine { return lines })
}

// with enables the source wherever it is listed, or else adds it to the file at path.
func (f sourceFiles) with(source sourceLine, path string) sourceFiles {
	listed := false
	result := f.edited(func(lines []sourceLine) []sourceLine {
		for i := range lines {
			if lines[i].text == source.text {
				lines[i].disabled, listed = false, true
			}
		}
		return lines
	})
	if !listed {
		result[path] += source.text + "\n"
	}
	return result
}

func (f sourceFiles) without(source sourceLine) sourceFiles {
	return f.edited(func(lines []sourceLine) []sourceLine {
		return slices.DeleteFunc(lines, func(line sourceLine) bool { return line.text == source.text && !line.disabled })
	})
}

// missingFrom lists the paths that other lacks.
func (f sourceFiles) missingFrom(other sourceFiles) []string {
	var paths []string
	for path := range f {
		if _, ok := other[path]; !ok {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}
