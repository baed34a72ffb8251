// Package versions compares version numbers under the schemes of Ansible's `version` test.
// Each scheme turns a version into a key, and keys compare as Python's lists do.
package versions

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/value"
)

type key = []value.Value

// Holds reports whether `a operator b` is true under a scheme.
func Holds(scheme, a, operator, b string) (bool, error) {
	parse := parser(scheme)
	if parse == nil {
		return false, fmt.Errorf("Invalid version type (%s). Must be one of 'loose', 'strict', 'semver', 'semantic', 'pep440'", scheme)
	}
	accepted := orders(operator)
	if accepted == nil {
		return false, fmt.Errorf("Invalid operator type (%s). Must be one of '==', '=', 'eq', '<', 'lt', '<=', 'le', '>', 'gt', '>=', 'ge', '!=', '<>', 'ne'", operator)
	}
	keyA, errA := parse(a)
	keyB, errB := parse(b)
	order, err := value.Compare(value.NewList(keyA...), value.NewList(keyB...))
	if err = cmp.Or(errA, errB, err); err != nil {
		return false, fmt.Errorf("Version comparison failed: %w", err)
	}
	return slices.Contains(accepted, order), nil
}

func parser(scheme string) func(string) (key, error) {
	switch scheme {
	case "loose":
		return loose
	case "strict":
		return strict
	case "semver", "semantic":
		return semantic
	case "pep440":
		return pep440
	}
	return nil
}

func orders(operator string) []int {
	switch operator {
	case "==", "=", "eq":
		return []int{0}
	case "<", "lt":
		return []int{-1}
	case "<=", "le":
		return []int{-1, 0}
	case ">", "gt":
		return []int{1}
	case ">=", "ge":
		return []int{0, 1}
	case "!=", "<>", "ne":
		return []int{-1, 1}
	}
	return nil
}

func syntax(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

const (
	semanticNumber = `(0|[1-9]\d*)`
	semanticLabel  = `(?:0|[1-9]\d*|\d*[a-zA-Z-][0-9a-zA-Z-]*)`
)

var (
	looseParts     = syntax(`\d+|[a-z]+|[^\da-z.]+`)
	strictSyntax   = syntax(`^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?\n?$`)
	semanticSyntax = syntax(`^` + semanticNumber + `\.` + semanticNumber + `\.` + semanticNumber +
		`(?:-(` + semanticLabel + `(?:\.` + semanticLabel + `)*))?(?:\+[0-9a-zA-Z-]+(?:\.[0-9a-zA-Z-]+)*)?\n?$`)
	pep440Syntax = syntax(`^\s*v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?` +
		`(-\d+|[-_.]?(?:post|rev|r)[-_.]?\d*)?([-_.]?dev[-_.]?\d*)?(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?\s*$`)
)

// part returns digits as a number, which is zero when there are none, and anything else as text.
func part(text string) value.Value {
	if n, ok := new(big.Int).SetString("0"+text, 10); ok {
		return value.Integer(n)
	}
	return value.String(text)
}

// labels makes numbers and words comparable, with the numbers first or last.
func labels(texts []string, numbersLast bool) value.Value {
	list := value.NewList()
	for _, text := range texts {
		_, isWord := part(text).(value.Str)
		list.Append(value.NewList(value.Bool(isWord != numbersLast), part(text)))
	}
	return list
}

func loose(version string) (key, error) {
	var parts key
	for _, text := range looseParts().FindAllString(version, -1) {
		parts = append(parts, part(text))
	}
	return parts, nil
}

func strict(version string) (key, error) {
	m := strictSyntax().FindStringSubmatch(version)
	if m == nil {
		return nil, fmt.Errorf("invalid version number '%s'", version)
	}
	return key{part(m[1]), part(m[2]), part(m[3]), value.String(cmp.Or(m[4], "final")), part(m[5])}, nil
}

func semantic(version string) (key, error) {
	m := semanticSyntax().FindStringSubmatch(version)
	if m == nil {
		return nil, fmt.Errorf("invalid semantic version '%s'", version)
	}
	return key{part(m[1]), part(m[2]), part(m[3]), value.Bool(m[4] == ""), labels(strings.Split(m[4], "."), false)}, nil
}

func pep440(version string) (key, error) {
	m := pep440Syntax().FindStringSubmatch(strings.ToLower(version))
	if m == nil {
		return nil, fmt.Errorf("Invalid version: '%s'", version)
	}
	epoch, stage, post, dev := part(m[1]), m[3], m[5], m[6]
	release, _ := loose(m[2])
	for len(release) > 0 && value.Equal(release[len(release)-1], value.Int(0)) {
		release = release[:len(release)-1]
	}
	// Stages sort by their names: a development release of no stage, then a, b, c and final.
	switch {
	case stage == "" && post == "" && dev != "":
	case stage == "":
		stage = "final"
	default:
		stage = min(stage[:1], "c")
	}
	local := strings.FieldsFunc(m[7], func(r rune) bool { return strings.ContainsRune("-_.", r) })
	return key{epoch, value.NewList(release...), value.String(stage), part(m[4]), suffixNumber(post, -1), suffixNumber(dev, 1), labels(local, true)}, nil
}

// suffixNumber returns the number in ".post2", or an infinity of the given sign when there is no suffix.
func suffixNumber(suffix string, absent int) value.Value {
	if suffix == "" {
		return value.Float(math.Inf(absent))
	}
	return part(strings.TrimLeftFunc(suffix, func(r rune) bool { return r < '0' || r > '9' }))
}
