package snapshot

import (
	"cmp"
	"context"
	"io"
	"slices"
)

// mostPacks is how many may build on one another, before one takes the place of all but the first.
const mostPacks = 16

// Sink takes the packs of a snapshot.
type Sink struct {
	// Keep has one written, and returns its digest and size.
	Keep func(write func(io.Writer) error) (Pack, error)
	// Single asks for all in one.
	Single bool
}

// pack keeps the earlier packs only while all that they hold is still history, so what was withdrawn travels no further.
// The version's own history gets a pack apart from the other branches, which come and go.
func (t *taker) pack(ctx context.Context, s *Snapshot, earlier []Pack, out Sink) error {
	tips := s.tips()
	if source, _ := splitRefspec(t.Refspec); IsID(source) {
		tips = append(tips, source)
	}
	if len(earlier) >= mostPacks {
		earlier = earlier[:1]
	}
	var covered []string
	for _, pack := range earlier {
		if t.goBeyond(ctx, pack.Tips, tips) {
			break
		}
		s.Packs, covered = append(s.Packs, pack), append(covered, pack.Tips...)
	}
	groups := [][]string{tips}
	if s.Commit != "" && !out.Single {
		groups = [][]string{{s.Commit}, tips}
	}
	for _, group := range groups {
		slices.Sort(covered)
		fresh := slices.DeleteFunc(slices.Clone(group), func(tip string) bool { _, found := slices.BinarySearch(covered, tip); return found })
		if len(fresh) == 0 || !t.goBeyond(ctx, fresh, covered) {
			continue
		}
		pack, err := out.Keep(func(w io.Writer) error {
			command, watched := t.Command("pack-objects", "--quiet", "--revs", "--stdout", "--delta-base-offset"), &watchedStream{writer: w}
			command.Stdin, command.Stdout, command.StreamOnly = linesOf(slices.Concat(fresh, negated(covered))), watched, true
			_, err := t.finish(ctx, "pack-objects", command)
			return cmp.Or(watched.err, err)
		})
		if pack.Tips = fresh; err != nil {
			return err
		}
		s.Packs, covered = append(s.Packs, pack), append(covered, fresh...)
	}
	return nil
}

// goBeyond reports whether some objects lead to any that the others do not, or may.
func (s *Scratch) goBeyond(ctx context.Context, ids, others []string) bool {
	if len(others) == 0 {
		return true
	}
	found, err := s.run(ctx, slices.Concat(ids, negated(others)), "rev-list", "--objects", "--max-count=1", "--stdin")
	return err != nil || found != ""
}

func negated(ids []string) []string {
	excluded := make([]string, len(ids))
	for i, id := range ids {
		excluded[i] = "^" + id
	}
	return excluded
}
