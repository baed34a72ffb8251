// Package rpm knows what is installed on a host that has rpm, and how its tools name packages.
package rpm

import (
	"regexp"
	"strings"
	"sync"
)

// Package is one that is installed, in a file or in a repository.
type Package struct {
	Name, Arch string
	EVR
	Provides, Obsoletes []Capability
}

// String is NAME-[EPOCH:]VERSION-RELEASE.ARCH.
func (p Package) String() string { return p.Name + "-" + p.EVR.String() + "." + p.Arch }

// Capability is a name with a range of versions, such as `libc >= 2`. Without an operator it takes every version.
type Capability struct {
	Name, Operator string
	EVR            EVR
}

var ranged = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([^\s<=>]+)\s*(<=|>=|==?|<|>)\s*(\S+)$`) })

// ParseCapability reads NAME, or NAME OPERATOR VERSION.
func ParseCapability(text string) Capability {
	if parts := ranged().FindStringSubmatch(text); parts != nil {
		return Capability{parts[1], parts[2], ParseEVR(parts[3])}
	}
	return Capability{Name: text}
}

// Overlaps reports whether some version is in both ranges. It does not look at the names.
func (c Capability) Overlaps(other Capability) bool {
	if c.Operator == "" || other.Operator == "" {
		return true
	}
	switch order := c.EVR.Compare(other.EVR); {
	case order < 0:
		return strings.Contains(c.Operator, ">") || strings.Contains(other.Operator, "<")
	case order > 0:
		return strings.Contains(c.Operator, "<") || strings.Contains(other.Operator, ">")
	}
	return strings.ContainsAny(c.Operator, other.Operator)
}

// Within reports whether the package's own name and version meet a capability.
func (p Package) Within(c Capability) bool {
	return p.Name == c.Name && c.Overlaps(Capability{Operator: "=", EVR: p.EVR})
}
