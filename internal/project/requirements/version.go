package requirements

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"muster/internal/base/diag"
)

// AnyVersion is a range that allows all, and the version of a collection that states none.
const AnyVersion = "*"

// Range is a condition on a collection's version, such as `>=1.2,<2`. The zero value allows all.
type Range struct {
	text   string
	bounds []bound
}

type bound struct{ operator, version string }

// ParseRange reads comparisons that are joined by commas. A version may lack its later numbers.
func ParseRange(text string) (Range, error) {
	r := Range{text: strings.TrimSpace(text)}
	for part := range strings.SplitSeq(r.String(), ",") {
		part = strings.TrimSpace(part)
		version := strings.TrimLeft(part, "<>=!")
		operator := cmp.Or(part[:len(part)-len(version)], "=")
		if version = strings.TrimSpace(version); version == AnyVersion {
			continue
		}
		end := strings.IndexAny(version+"-", "-+")
		version = version[:end] + strings.Repeat(".0", max(0, 2-strings.Count(version[:end], "."))) + version[end:]
		if !IsVersion(version) || !slices.Contains([]string{"=", "==", "!=", "<", "<=", ">", ">="}, operator) {
			return r, diag.Errorf(diag.Pos{}, "'%s' is not a version or a range of versions.", text).WithHelp("Write one like '1.2.0', '>=1.2.0,<2.0.0' or '*'.")
		}
		r.bounds = append(r.bounds, bound{operator, version})
	}
	return r, nil
}

func (r Range) String() string { return cmp.Or(r.text, AnyVersion) }

// Allows reports whether a version is in the range.
func (r Range) Allows(version string) bool {
	return version == AnyVersion || !slices.ContainsFunc(r.bounds, func(b bound) bool {
		order := Compare(version, b.version)
		if b.operator == "!=" {
			return order == 0
		}
		return !strings.Contains(b.operator, string("<=>"[order+1]))
	})
}

// Exact returns the one version that the range names, or "".
func (r Range) Exact() string {
	if len(r.bounds) == 1 && r.bounds[0].operator[0] == '=' {
		return r.bounds[0].version
	}
	return ""
}

// IsVersion reports whether text is a whole semantic version.
func IsVersion(text string) bool { return semver.IsValid("v"+text) && strings.Count(text, ".") >= 2 }

// Compare orders semantic versions.
func Compare(a, b string) int { return semver.Compare("v"+a, "v"+b) }

// IsPrerelease reports whether a version is one like 2.0.0-rc1.
func IsPrerelease(version string) bool { return semver.Prerelease("v"+version) != "" }
