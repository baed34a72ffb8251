package packaging

import (
	"regexp"
	"strings"
	"sync"
)

// Requirement is a project that is asked for by name.
type Requirement struct {
	// Name and Extras are as Normalize gives them.
	Name      string
	Extras    []string
	Specifier Specifier
	// URL is set in the place of a specifier, as in "name @ https://...".
	URL    string
	Marker Marker
}

// Normalize returns the form in which the names of projects are compared.
func Normalize(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return c == '-' || c == '_' || c == '.' }), "-")
}

var requirementForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?)\s*(?:\[([\w.,\s-]*)\])?\s*(?:@\s*(\S+?)(?:\s+;|;\s|$)|\(?([^;()@]*)\)?\s*(?:;|$))(.*)$`)
})

// ParseRequirement returns false for anything else that pip takes, such as a path or a bare URL.
func ParseRequirement(text string) (Requirement, bool) {
	parts := requirementForm().FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return Requirement{}, false
	}
	r := Requirement{Name: Normalize(parts[1]), URL: parts[3], Specifier: Specifier(strings.TrimSpace(parts[4])), Marker: Marker(strings.TrimSpace(parts[5]))}
	for _, extra := range strings.Fields(strings.ReplaceAll(parts[2], ",", " ")) {
		r.Extras = append(r.Extras, Normalize(extra))
	}
	return r, r.Specifier.Valid() && (r.URL != "" || archiveSuffix(parts[1]) == "")
}
