// Package spec reads what users write about applications: app.yaml, channels, bases and constraints.
package spec

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/diag"
)

// DefaultTrack is the track of a channel that names none.
const DefaultTrack = "latest"

const maxNameLength = 63

// Risks returns the risks, safest first.
func Risks() []string { return []string{"stable", "candidate", "beta", "edge"} }

// Channel is a place to which revisions are released. Only Branch may be empty.
type Channel struct{ Track, Risk, Branch string }

// ParseChannel reads risk, track, track/risk, risk/branch or track/risk/branch. Empty text is latest/stable.
func ParseChannel(text string) (Channel, error) {
	if text == "" {
		return Channel{Track: DefaultTrack, Risk: Risks()[0]}, nil
	}
	bad := func(format string, args ...any) (Channel, error) {
		return Channel{}, diag.Errorf(diag.Pos{}, "%q is not a channel: %s", text, fmt.Sprintf(format, args...)).
			WithHelp("Write track/risk/branch, such as stable, 2.1/edge or 2.1/edge/fix-7. The risks are %s.", strings.Join(Risks(), ", "))
	}
	parts := strings.Split(text, "/")
	if slices.Contains(Risks(), parts[0]) {
		parts = slices.Insert(parts, 0, DefaultTrack)
	} else if len(parts) == 1 {
		parts = append(parts, Risks()[0])
	}
	for _, part := range parts {
		if !isWord(part, "._-") {
			return bad("each part has 1 to %d lower-case letters, digits, dots, dashes or underscores", maxNameLength)
		}
	}
	if len(parts) > 3 {
		return bad("it has too many parts")
	}
	parts = append(parts, "")
	c := Channel{Track: parts[0], Risk: parts[1], Branch: parts[2]}
	if !slices.Contains(Risks(), c.Risk) {
		return bad("%q is not a risk", c.Risk)
	}
	if slices.Contains(Risks(), c.Branch) {
		return bad("a branch may not have the name of a risk")
	}
	return c, nil
}

func (c Channel) String() string {
	return strings.TrimSuffix(c.Track+"/"+c.Risk+"/"+c.Branch, "/")
}

// Follows returns the channel that stands in for c while c is closed: a branch's risk, or the next safer risk.
func (c Channel) Follows() (Channel, bool) {
	if c.Branch != "" {
		return Channel{Track: c.Track, Risk: c.Risk}, true
	}
	if rank := slices.Index(Risks(), c.Risk); rank > 0 {
		return Channel{Track: c.Track, Risk: Risks()[rank-1]}, true
	}
	return Channel{}, false
}

// CheckName refuses what cannot name an application. Names are used in paths and tags.
func CheckName(name string) error {
	if isWord(name, "-") && name[0] >= 'a' && !strings.HasSuffix(name, "-") {
		return nil
	}
	return diag.Errorf(diag.Pos{}, "%q is not a name for an application", name).
		WithHelp("Use up to %d lower-case letters, digits and inner dashes, starting with a letter.", maxNameLength)
}

// isWord accepts lower-case letters and digits and, after the first character, the given punctuation.
func isWord(text, punctuation string) bool {
	for i, c := range text {
		if (c < 'a' || c > 'z') && (c < '0' || c > '9') && (i == 0 || !strings.ContainsRune(punctuation, c)) {
			return false
		}
	}
	return text != "" && len(text) <= maxNameLength
}
