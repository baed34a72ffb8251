package rpm

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"muster/internal/py/pyregex"
)

// Reading is one way to take a name such as `nginx-1.20`, whose dash may or may not start a version.
// Each part may have wildcards, and one that is empty matches anything.
type Reading struct {
	Name, Arch string
	EVR
}

// forms are in the order in which dnf tries them.
var forms = sync.OnceValue(func() (forms []*regexp.Regexp) {
	const (
		name    = `(?P<name>[^:(/=<> ]+)`
		version = `-(?:(?P<epoch>[0-9*?]+):)?(?P<version>[^-:(/=<> ]+)`
		release = `-(?P<release>[^-:(/=<> ]+)`
		arch    = `\.(?P<arch>[^-:.(/=<> ]+)`
	)
	for _, form := range []string{name + version + release + arch, name + arch, name, name + version + release, name + version} {
		forms = append(forms, regexp.MustCompile("^"+form+"$"))
	}
	return forms
})

// Readings returns none for a path, or for a capability with a range.
func Readings(spec string) (readings []Reading) {
	for _, form := range forms() {
		if parts := form.FindStringSubmatch(spec); parts != nil {
			part := func(name string) string {
				if i := form.SubexpIndex(name); i > 0 {
					return parts[i]
				}
				return ""
			}
			readings = append(readings, Reading{part("name"), part("arch"), EVR{part("epoch"), part("version"), part("release")}})
		}
	}
	return readings
}

// IsPattern reports whether text has wildcards.
func IsPattern(text string) bool { return strings.ContainsAny(text, "*?[") }

func fits(pattern, text string) bool {
	return pattern == "" || pattern == text || IsPattern(pattern) && pyregex.Fnmatch(pattern, text)
}

// Matches reports whether p fits each part.
func (r Reading) Matches(p Package) bool {
	return fits(r.Name, p.Name) && fits(r.Arch, p.Arch) &&
		fits(r.Epoch, p.EpochOrZero()) && fits(r.Version, p.Version) && fits(r.Release, p.Release)
}

// Select returns the packages that fit the first reading of spec that any fit, and that reading.
func Select(packages []Package, spec string) ([]Package, Reading) {
	for _, reading := range Readings(spec) {
		if found := Filter(packages, reading.Matches); found != nil {
			return found, reading
		}
	}
	if !IsPattern(spec) {
		return nil, Reading{}
	}
	// A wildcard may also span several parts, as in `kernel*el9*`.
	return Filter(packages, func(p Package) bool { return fits(spec, p.String()) }), Reading{}
}

// Providers returns the packages that provide spec, whose name may have wildcards.
func Providers(packages []Package, spec string) []Package {
	wanted := ParseCapability(spec)
	return Filter(packages, func(p Package) bool {
		return slices.ContainsFunc(p.Provides, func(c Capability) bool { return fits(wanted.Name, c.Name) && c.Overlaps(wanted) })
	})
}

// Filter returns the packages to keep, in a new slice.
func Filter(packages []Package, keep func(Package) bool) (kept []Package) {
	for i := range packages {
		if keep(packages[i]) {
			kept = append(kept, packages[i])
		}
	}
	return kept
}

// Succeeds reports whether the two can take each other's place in an upgrade or a downgrade.
func (p Package) Succeeds(other Package) bool {
	return p.Name == other.Name && (p.Arch == other.Arch || p.Arch == "noarch" || other.Arch == "noarch")
}
