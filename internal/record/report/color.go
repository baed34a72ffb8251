package report

import (
	"fmt"
	"strings"
)

// tone is the purpose of a piece of text, which decides its colour and its level in the log.
type tone int

const (
	plain tone = iota
	toneOK
	toneChanged
	toneError
	// toneCause is for the account of an error, which the log ranks above the line of a failed result.
	toneCause
	toneUnreachable
	toneSkip
	toneIncluded
	toneWarn
	toneDeprecate
	toneVerbose
	toneDebug
	toneAdded
	toneRemoved
	toneHunk
	toneCount
)

// Colors holds the terminal's code for each tone.
type Colors [toneCount]string

// NewColors returns Ansible's colours. chosen gives the user's choice for a key of the [colors] section, or "".
func NewColors(chosen func(key string) string) (*Colors, error) {
	settings := [toneCount]struct{ key, name string }{
		toneOK: {"ok", "green"}, toneChanged: {"changed", "yellow"}, toneError: {"error", "red"}, toneCause: {"error", "red"},
		toneUnreachable: {"unreachable", "bright red"}, toneSkip: {"skip", "cyan"}, toneIncluded: {"included", "cyan"},
		toneWarn: {"warn", "bright purple"}, toneDeprecate: {"deprecate", "purple"}, toneVerbose: {"verbose", "blue"},
		toneDebug: {"debug", "dark gray"}, toneAdded: {"diff_add", "green"}, toneRemoved: {"diff_remove", "red"},
		toneHunk: {"diff_lines", "cyan"},
	}
	var colors Colors
	for t := toneOK; t < toneCount; t++ {
		name := chosen(settings[t].key)
		if name == "" {
			name = settings[t].name
		}
		if colors[t] = colorCode(name); colors[t] == "" {
			return nil, fmt.Errorf("unknown colour %q for %s: use a name such as \"bright blue\", or color0-255, rgb000-555 or gray0-23",
				name, settings[t].key)
		}
	}
	return &colors, nil
}

func colorCode(name string) string {
	var n, red, green, blue uint8
	scan := func(format string, into ...any) bool {
		_, err := fmt.Sscanf(name, format, into...)
		return err == nil
	}
	switch {
	case scan("color%d", &n):
		return fmt.Sprintf("38;5;%d", n)
	case scan("gray%d", &n):
		return fmt.Sprintf("38;5;%d", 232+int(n))
	case scan("rgb%1d%1d%1d", &red, &green, &blue):
		return fmt.Sprintf("38;5;%d", 16+36*int(red)+6*int(green)+int(blue))
	}
	return map[string]string{
		"normal": "0", "black": "0;30", "dark gray": "1;30", "bright gray": "0;37", "white": "1;37",
		"red": "0;31", "green": "0;32", "yellow": "0;33", "blue": "0;34", "purple": "0;35", "magenta": "0;35", "cyan": "0;36",
		"bright red": "1;31", "bright green": "1;32", "bright yellow": "1;33", "bright blue": "1;34",
		"bright purple": "1;35", "bright magenta": "1;35", "bright cyan": "1;36",
	}[name]
}

// paint colours each line on its own, so that pagers and CI logs that reset at a newline keep the colour.
func (c *Colors) paint(t tone, text string) string {
	if c == nil || t == plain {
		return text
	}
	const reset = "\x1b[0m"
	start := "\x1b[" + c[t] + "m"
	return start + strings.ReplaceAll(text, "\n", reset+"\n"+start) + reset
}
