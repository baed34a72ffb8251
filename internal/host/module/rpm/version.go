package rpm

import (
	"cmp"
	"strings"
)

// EVR is a package's epoch, version and release. A missing epoch counts as 0.
type EVR struct{ Epoch, Version, Release string }

// ParseEVR reads [EPOCH:]VERSION[-RELEASE].
func ParseEVR(text string) EVR {
	var e EVR
	if epoch, rest, ok := strings.Cut(text, ":"); ok {
		e.Epoch, text = epoch, rest
	}
	e.Version = text
	if dash := strings.LastIndexByte(text, '-'); dash >= 0 {
		e.Version, e.Release = text[:dash], text[dash+1:]
	}
	return e
}

// EpochOrZero is the epoch as it counts.
func (e EVR) EpochOrZero() string { return cmp.Or(e.Epoch, "0") }

// String leaves out an epoch of 0, as dnf does.
func (e EVR) String() string {
	text := e.Version
	if e.EpochOrZero() != "0" {
		text = e.Epoch + ":" + text
	}
	if e.Release != "" {
		text += "-" + e.Release
	}
	return text
}

// Compare orders two versions. If either has no release, releases do not count.
func (e EVR) Compare(other EVR) int {
	order := cmp.Or(compareParts(e.EpochOrZero(), other.EpochOrZero()), compareParts(e.Version, other.Version))
	if order != 0 || e.Release == "" || other.Release == "" {
		return order
	}
	return compareParts(e.Release, other.Release)
}

// What can come next in a version, from the oldest to the newest: 1~rc < 1 < 1^git < 1a < 1.1.
const (
	tilde = iota
	end
	caret
	letters
	digits
)

func kindOf(c byte) int {
	switch {
	case c == '~':
		return tilde
	case c == '^':
		return caret
	case '0' <= c && c <= '9':
		return digits
	case 'a' <= c|0x20 && c|0x20 <= 'z':
		return letters
	}
	return end
}

// nextPart skips separators, which all count the same.
func nextPart(text string) (kind int, part, rest string) {
	for text != "" && kindOf(text[0]) == end {
		text = text[1:]
	}
	if text == "" {
		return end, "", ""
	}
	kind, length := kindOf(text[0]), 1
	for kind >= letters && length < len(text) && kindOf(text[length]) == kind {
		length++
	}
	return kind, text[:length], text[length:]
}

func compareParts(a, b string) int {
	for a != "" || b != "" {
		kindA, partA, restA := nextPart(a)
		kindB, partB, restB := nextPart(b)
		order := cmp.Compare(kindA, kindB)
		if order == 0 && kindA == digits {
			partA, partB = strings.TrimLeft(partA, "0"), strings.TrimLeft(partB, "0")
			order = cmp.Compare(len(partA), len(partB))
		}
		if order = cmp.Or(order, strings.Compare(partA, partB)); order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return 0
}
