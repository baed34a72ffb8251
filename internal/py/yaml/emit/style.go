package emit

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"muster/internal/base/value"
)

type scalar struct {
	text string
	// typed is set for a number, boolean, date or null, which would read as a string once quoted.
	typed   bool
	vaulted bool
}

func scalarOf(v value.Value) (scalar, error) {
	switch v := v.(type) {
	case value.Str:
		if !utf8.ValidString(v.S) {
			return scalar{}, errors.New("cannot write text that is not valid UTF-8 as YAML")
		}
		return scalar{text: v.S}, nil
	case value.Vaulted:
		return scalar{text: v.Ciphertext, vaulted: true}, nil
	case value.NoneType:
		return scalar{text: "null", typed: true}, nil
	case value.Bool:
		return scalar{text: strings.ToLower(value.Text(v)), typed: true}, nil
	case value.Int, value.BigInt, value.Time:
		return scalar{text: value.Text(v), typed: true}, nil
	case value.Float:
		return scalar{text: floatText(value.Text(v)), typed: true}, nil
	case *value.Undefined:
		return scalar{}, v.Err
	}
	return scalar{}, fmt.Errorf("cannot represent an object of type '%s' as YAML", v.TypeName())
}

func floatText(python string) string {
	if strings.Contains(python, ".") {
		return python
	}
	return strings.NewReplacer("e", ".0e", "inf", ".inf", "nan", ".nan").Replace(python)
}

// typedText matches what YAML 1.1 reads as something other than a string.
var typedText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join([]string{
		`|~|null|Null|NULL|<<|=`,
		`yes|Yes|YES|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF`,
		`[-+]?(?:0b[01_]+|0[0-7_]*|0x[\da-fA-F_]+|[1-9][\d_]*(?::[0-5]?\d)*)`,
		`(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?`,
		`[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)`,
		`\d{4}-\d\d-\d\d`,
		`\d{4}-\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?`,
	}, "|") + `)$`)
})

func isBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029
}

func (e *emitter) mustEscape(r rune) bool {
	if r < utf8.RuneSelf {
		return r != '\n' && (r < ' ' || r == 0x7f)
	}
	return e.ASCII || r < 0xa0 || r == 0xfeff || r > 0xfffd
}

// style returns the preferred style, or else the nearest one that can hold the text at p.
func (e *emitter) style(s scalar, p place) byte {
	style, text := e.Style, s.text
	if s.vaulted || e.LiteralLines && strings.ContainsFunc(text, isBreak) {
		style = '|'
	}
	spaceThenBreak, breakThenSpace, previous := false, false, rune(0)
	for _, r := range text {
		spaceThenBreak = spaceThenBreak || previous == ' ' && isBreak(r)
		breakThenSpace = breakThenSpace || isBreak(previous) && r == ' '
		previous = r
	}
	switch {
	case spaceThenBreak || strings.ContainsFunc(text, e.mustEscape):
		return '"'
	case style == '|' || style == '>':
		if text == "" || previous == ' ' || p.inFlow || p.simple {
			return '"'
		}
		return style
	case style == '"' || breakThenSpace:
		return '"'
	case style == 0 && canBePlain(text, p.inFlow) && (s.typed || !typedText().MatchString(text)):
		return 0
	}
	return '\''
}

func canBePlain(text string, inFlow bool) bool {
	if text == "" || strings.ContainsFunc(text, isBreak) || inFlow && strings.ContainsAny(text, ",?[]{}:") {
		return false
	}
	padded := text + " "
	for _, start := range []string{"---", "...", "- ", "? "} {
		if strings.HasPrefix(padded, start) {
			return false
		}
	}
	return !strings.ContainsAny(text[:1], " #,[]{}&*!|>'\"%@`") && !strings.HasSuffix(text, " ") &&
		!strings.Contains(padded, ": ") && !strings.Contains(text, " #")
}
