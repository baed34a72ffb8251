package snapshot

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// submodules returns those that `git submodule update --init` would clone in a checkout of a commit.
func (s *Scratch) submodules(ctx context.Context, commit string) (found []Submodule, _ error) {
	blob := s.object(ctx, commit+":.gitmodules")
	if blob == "" {
		return nil, nil
	}
	// A file that git cannot read names none, and the host's git says so in its own words.
	text, _ := s.run(ctx, nil, "config", "--null", "--no-includes", "--list", "--blob", blob)
	sections := map[string]map[string]string{}
	for setting := range strings.SplitSeq(text, "\x00") {
		key, content, _ := strings.Cut(setting, "\n")
		if dot := strings.LastIndexByte(key, '.'); strings.HasPrefix(key, "submodule.") {
			if sections[key[:dot]] == nil {
				sections[key[:dot]] = map[string]string{}
			}
			sections[key[:dot]][key[dot+1:]] = content
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		section := sections[name]
		if section["path"] == "" || section["url"] == "" || section["update"] == "none" {
			continue
		}
		// Git passes over a section whose path holds no submodule, or leaves the tree.
		entry, _ := s.run(ctx, nil, "ls-tree", commit, "--", ":(literal)"+section["path"])
		if words := strings.Fields(entry); len(words) > 2 && words[1] == "commit" {
			found = append(found, Submodule{section["path"], section["url"], section["branch"], words[2]})
		}
	}
	return found, ctx.Err()
}

// Address returns where a submodule is cloned from, when its parent came from the given address.
func (s Submodule) Address(parent string) string {
	rest, separator := s.URL, "/"
	if !strings.HasPrefix(rest, "./") && !strings.HasPrefix(rest, "../") {
		return rest
	}
	for parent = strings.TrimSuffix(parent, "/"); ; {
		if after, stays := strings.CutPrefix(rest, "./"); stays {
			rest = after
			continue
		}
		after, climbs := strings.CutPrefix(rest, "../")
		if !climbs {
			return strings.TrimSuffix(parent+separator+rest, "/")
		}
		rest = after
		if slash := strings.LastIndexByte(parent, '/'); slash >= 0 {
			parent = parent[:slash]
		} else if colon := strings.LastIndexByte(parent, ':'); colon >= 0 {
			parent, separator = parent[:colon], ":"
		}
	}
}
