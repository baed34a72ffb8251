package playbook

import "slices"

// TagFilter is what --tags and --skip-tags ask for. An empty Only means all.
type TagFilter struct{ Only, Skip []string }

// Selects reports whether a task with these tags runs.
func (f TagFilter) Selects(tags []string) bool {
	has := func(tag string) bool { return slices.Contains(tags, tag) }
	named := func(list []string) bool {
		return slices.ContainsFunc(list, has) || len(tags) == 0 && slices.Contains(list, "untagged")
	}
	broadly := len(f.Only) == 0 || slices.Contains(f.Only, "all") || slices.Contains(f.Only, "tagged") && len(tags) > 0
	if wanted := has("always") || named(f.Only) || broadly && !has("never"); !wanted {
		return false
	}
	if slices.Contains(f.Skip, "all") {
		return has("always") && !slices.Contains(f.Skip, "always")
	}
	return !named(f.Skip) && (len(tags) == 0 || !slices.Contains(f.Skip, "tagged"))
}
