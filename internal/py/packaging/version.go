// Package packaging reads what Python's packages are chosen by: versions (PEP 440), requirements and their markers
// (PEP 508), and the names of wheels (PEP 427).
package packaging

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Version is a release of a project.
type Version struct {
	epoch   int
	release []int
	// phase is one of those below, and candidate its number. post and dev are -1 when absent.
	phase, candidate, post, dev int
	local                       string
}

const (
	alpha = iota + 1
	beta
	releaseCandidate
	final
)

var versionForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)` + `(?:[-_.]?(alpha|a|beta|b|preview|pre|rc|c)[-_.]?(\d*))?` +
		`(-\d+|[-_.]?(?:post|rev|r)[-_.]?\d*)?` + `([-_.]?dev[-_.]?\d*)?` + `(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?$`)
})

// ParseVersion returns false for text that is no version.
func ParseVersion(text string) (Version, bool) {
	parts := versionForm().FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return Version{}, false
	}
	// A part that is absent is -1, one without digits 0, and one too large for an int the largest.
	number := func(part string) int {
		if part == "" {
			return -1
		}
		n, _ := strconv.Atoi(strings.TrimLeftFunc(part, func(c rune) bool { return c < '0' || c > '9' }))
		return n
	}
	v := Version{epoch: max(number(parts[1]), 0), phase: final, candidate: max(number(parts[4]), 0), post: number(parts[5]), dev: number(parts[6])}
	for part := range strings.SplitSeq(parts[2], ".") {
		v.release = append(v.release, number(part))
	}
	if parts[3] != "" {
		v.phase = cmp.Or(map[byte]int{'a': alpha, 'b': beta}[parts[3][0]], releaseCandidate)
	}
	v.local = strings.NewReplacer("-", ".", "_", ".").Replace(parts[7])
	return v, true
}

// IsPrerelease reports whether pip takes the version only when it has to.
func (v Version) IsPrerelease() bool { return v.phase != final || v.dev >= 0 }

func (v Version) part(i int) int {
	if i < len(v.release) {
		return v.release[i]
	}
	return 0
}

// compareRelease looks at the epoch, and at so many of the numbers.
func (v Version) compareRelease(other Version, count int) int {
	order := cmp.Compare(v.epoch, other.epoch)
	for i := 0; order == 0 && i < count; i++ {
		order = cmp.Compare(v.part(i), other.part(i))
	}
	return order
}

func (v Version) compareBase(other Version) int {
	return v.compareRelease(other, max(len(v.release), len(other.release)))
}

// Compare orders versions, but for their local labels.
func (v Version) Compare(other Version) int {
	key := func(v Version) []int {
		if v.dev < 0 {
			v.dev = math.MaxInt
		} else if v.phase == final && v.post < 0 {
			v.phase = 0 // 1.0.dev1 comes before 1.0a1
		}
		return []int{v.phase, v.candidate, v.post, v.dev}
	}
	return cmp.Or(v.compareBase(other), slices.Compare(key(v), key(other)))
}

// Specifier is a list of conditions on a version, such as ">=2,!=2.1.*". The empty one allows any.
type Specifier string

// Allows reports whether a version meets every condition. A pre-release can.
func (s Specifier) Allows(version string) bool {
	v, valid := ParseVersion(version)
	for condition := range strings.SplitSeq(string(s), ",") {
		operator, operand := splitCondition(condition)
		if operator == "===" && !strings.EqualFold(operand, version) || operator != "===" && operator+operand != "" && (!valid || !v.meets(operator, operand)) {
			return false
		}
	}
	return true
}

// Valid reports whether each condition is an operator and a version.
func (s Specifier) Valid() bool {
	for condition := range strings.SplitSeq(string(s), ",") {
		operator, operand := splitCondition(condition)
		_, isVersion := ParseVersion(strings.TrimSuffix(operand, ".*"))
		if operator+operand != "" && operator != "===" && (!isVersion || !slices.Contains([]string{"==", "!=", "<", "<=", ">", ">=", "~="}, operator)) {
			return false
		}
	}
	return true
}

// IsExact reports whether the specifier names one version, for which pip also takes a file that has been yanked.
func (s Specifier) IsExact() bool {
	return slices.ContainsFunc(strings.Split(string(s), ","), func(condition string) bool {
		operator, operand := splitCondition(condition)
		return strings.HasPrefix(operator, "==") && !strings.HasSuffix(operand, ".*")
	})
}

func splitCondition(condition string) (operator, operand string) {
	condition = strings.TrimSpace(condition)
	operand = strings.TrimLeft(condition, "<>=!~")
	return condition[:len(condition)-len(operand)], strings.TrimSpace(operand)
}

func (v Version) meets(operator, operand string) bool {
	text, wild := strings.CutSuffix(operand, ".*")
	bound, valid := ParseVersion(text)
	order, sameBase := v.Compare(bound), v.compareBase(bound) == 0
	equal := order == 0 && (bound.local == "" || bound.local == v.local)
	if wild {
		equal = v.compareRelease(bound, len(bound.release)) == 0
	}
	return valid && map[string]bool{
		"==": equal, "!=": !equal, "<=": order <= 0, ">=": order >= 0,
		// Neither takes in what only leads up to the bound, or only amends it.
		"<":  order < 0 && (!sameBase || !v.IsPrerelease() || bound.IsPrerelease() || bound.post > v.post),
		">":  order > 0 && (!sameBase || v.post < 0 || bound.post >= 0 || bound.dev >= 0 || v.phase != bound.phase || v.candidate != bound.candidate),
		"~=": order >= 0 && v.compareRelease(bound, len(bound.release)-1) == 0,
	}[operator]
}
