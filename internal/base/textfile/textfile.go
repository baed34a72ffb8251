// Package textfile tells the UTF-8 that muster reads from the UTF-16 and UTF-32 that some editors and shells save.
package textfile

import (
	"regexp"
	"strings"
	"sync"

	"muster/internal/base/diag"
)

// BOM is the byte order mark, which may stand before the text of any file.
const BOM = "\ufeff"

// EncodingError says that a file is text, but in an encoding that is not read.
type EncodingError struct{ Path, Encoding string }

func (e EncodingError) Error() string {
	return e.Path + " is encoded as " + e.Encoding + ", and only UTF-8 is read."
}

// Check returns an error that wraps an EncodingError if src is UTF-16 or UTF-32.
func Check(src *diag.Source) error {
	name := encoding(src.Text)
	if name == "" {
		return nil
	}
	return &diag.Error{
		Pos: diag.Pos{Src: &diag.Source{Path: src.Path}}, Err: EncodingError{src.Path, name},
		Help: "Save the file as UTF-8.",
	}
}

// wide finds two ASCII characters with the zero bytes that a wider encoding puts between and around them.
var wide = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\t-~]\x00\x00\x00[\t-~]|[\t-~]\x00[\t-~]\x00|\x00[\t-~]\x00[\t-~]`)
})

func encoding(text string) string {
	switch {
	case strings.HasPrefix(text, "\xff\xfe\x00\x00"), strings.HasPrefix(text, "\x00\x00\xfe\xff"):
		return "UTF-32"
	case strings.HasPrefix(text, "\xff\xfe"), strings.HasPrefix(text, "\xfe\xff"):
		return "UTF-16"
	case !strings.Contains(text, "\x00"), strings.Contains(text, "\x00\x00\x00\x00\x00\x00\x00\x00"): // plain, or binary
		return ""
	}
	// Without a mark such text is often valid UTF-8, in which Jinja would find no braces to render.
	// The search covers the whole file, since PowerShell's >> appends UTF-16 to UTF-8.
	switch found := wide().FindString(text); {
	case found == "":
		return ""
	case strings.Contains(found, "\x00\x00"):
		return "UTF-32"
	}
	return "UTF-16"
}
