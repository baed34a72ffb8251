package artifacts

import (
	"context"
	"slices"

	"muster/internal/artifact/cmdline"
	"muster/internal/host/module/git"
	"muster/internal/host/module/hook"
)

// expectClones readies the repositories, if the command clones any and the lock file can list them.
func (h *hooks) expectClones() (err error) {
	var named []git.Repository
	for _, m := range slices.Concat(h.sites...) {
		if m.Verb == cmdline.Clone {
			named = append(named, *m.Repository)
		}
	}
	if named != nil {
		h.repositories, err = NewRepositories(h.t, named...)
	}
	return err
}

// clone has git ask a stand-in for the repository.
func (h *hooks) clone(ctx context.Context, m cmdline.Mention) (answer hook.Answer, err error) {
	if h.repositories == nil {
		return answer, nil
	}
	if answer.Repositories, err = h.repositories.Offers(ctx, *m.Repository); answer.Repositories != nil {
		// The second edit changes nothing, but tells a background job's answers apart.
		answer.Edits = []hook.Edit{
			{At: m.Holder, Old: m.Written, New: []string{hook.GitOptions, m.Written}},
			{At: slices.Index(m.Words, m.Reference), Old: m.Reference, New: []string{m.Reference}},
		}
	}
	return answer, err
}
