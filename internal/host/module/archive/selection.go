package archive

import (
	"slices"
	"strconv"
	"strings"

	"muster/internal/host/module"
	"muster/internal/py/pyregex"
)

// selection says which members are unpacked, under what names, and for whom.
type selection struct {
	include, exclude []string
	strip            int
	wildcards        bool
	noSameOwner      bool
	// found has the includes that have matched.
	found map[string]bool
}

// newSelection understands the usual extra_opts of tar, and leaves the others to Python and tar itself.
func newSelection(a unarchiveArgs) (*selection, error) {
	s := &selection{include: a.Include, exclude: slices.Clone(a.Exclude), found: map[string]bool{}}
	for i := 0; i < len(a.ExtraOpts); i++ {
		option, content, inline := strings.Cut(a.ExtraOpts[i], "=")
		strips := strings.HasPrefix(option, "--strip") && strings.HasPrefix("--strip-components", option)
		if (strips || option == "--exclude") && !inline && i+1 < len(a.ExtraOpts) {
			i++
			content = a.ExtraOpts[i]
		}
		count, err := strconv.Atoi(strings.TrimSpace(content))
		switch {
		case strips && err == nil && count >= 0:
			s.strip = count
		case option == "--exclude":
			s.exclude = append(s.exclude, content)
		case option == "--wildcards":
			s.wildcards = true
		case option == "--no-same-owner":
			s.noSameOwner = true
		default:
			return nil, module.UsePython("the extra option " + option)
		}
	}
	return s, nil
}

// admitsInZip matches whole names, as unzip does.
func (s *selection) admitsInZip(name string) bool {
	matches := func(pattern string) bool { return pyregex.Fnmatch(pattern, name) }
	return s.included(matches) && !slices.ContainsFunc(s.exclude, matches)
}

// admitsInTar follows GNU tar: naming a directory names what it holds, and an exclusion may start at any depth.
func (s *selection) admitsInTar(name string) bool {
	name = strings.TrimRight(name, "/")
	covers := func(pattern, name string) bool {
		return pyregex.Fnmatch(pattern, name) || pyregex.Fnmatch(pattern+"/*", name)
	}
	for _, pattern := range s.exclude {
		for rest, more := name, true; more; _, rest, more = strings.Cut(rest, "/") {
			if covers(strings.TrimRight(pattern, "/"), rest) {
				return false
			}
		}
	}
	return s.included(func(pattern string) bool {
		pattern = strings.TrimRight(pattern, "/")
		return strings.HasPrefix(name+"/", pattern+"/") || s.wildcards && covers(pattern, name)
	})
}

func (s *selection) included(matches func(pattern string) bool) bool {
	included := len(s.include) == 0
	for _, pattern := range s.include {
		if matches(pattern) {
			s.found[pattern], included = true, true
		}
	}
	return included
}

// missing returns an include that has matched nothing, or "".
func (s *selection) missing() string {
	if i := slices.IndexFunc(s.include, func(pattern string) bool { return !s.found[pattern] }); i >= 0 {
		return s.include[i]
	}
	return ""
}

// rename returns a member's name under dest, or "" when nothing is left of it.
func (s *selection) rename(name string) string {
	name = strings.TrimLeft(name, "/")
	for i := 0; i < s.strip && name != ""; i++ {
		_, name, _ = strings.Cut(name, "/")
		name = strings.TrimLeft(name, "/")
	}
	return name
}
