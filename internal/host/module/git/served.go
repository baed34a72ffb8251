package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/git/snapshot"
	"muster/internal/host/module/git/standin"
	"muster/internal/py/pypath"
)

// PinnedInput is present, and empty, in a call that a lock file or a bundle holds.
const PinnedInput = "pinned"

// serve starts the stand-in for the remote, if the controller has the repository. name is the version that is followed.
func (c *checkout) serve(ctx context.Context, name string) error {
	if !c.host.HasInput(standin.OffersInput) {
		return nil
	}
	offers, err := standin.Ask(ctx, c.host, "")
	// HEAD follows the clone's own branch, which has its own commit and submodules.
	elsewhere := err == nil && len(offers) > 0 && name != c.Version && offers[0].Ref != "refs/heads/"+name
	if elsewhere && (offers[0].Pinned || c.host.HasInput(standin.PackInput)) {
		offers, err = standin.Ask(ctx, c.host, name)
	}
	if err != nil || len(offers) == 0 {
		return err
	}
	if offers[0].Pinned && c.dir != "" && !c.Bare && !c.host.Check {
		if err := c.settleTags(ctx, offers[0]); err != nil {
			return err
		}
	}
	options := standin.Options{Git: snapshot.Git{Host: c.host, Program: c.base.Argv[0]}, Clone: c.dir, Open: standin.FromController(c.host)}
	if c.standIn, err = standin.Start(ctx, options); err == nil {
		c.offer = offers[0]
		c.standIn.Add(offers...)
	}
	return err
}

// settleTags keeps a tag that has been moved from failing the fetch, as it would without a lock. The pinned tag
// takes the place of one that names another commit, and any other stays as the clone has it.
func (c *checkout) settleTags(ctx context.Context, offer standin.Offer) error {
	for line := range strings.Lines(c.ask(ctx, "show-ref", "--tags")) {
		own, tag, _ := strings.Cut(strings.TrimSpace(line), " ")
		offered, target := offer.Refs[tag], cmp.Or(offer.Refs[tag+"^{}"], offer.Refs[tag])
		switch {
		case offered == "" || offered == own:
		case tag != offer.Ref:
			delete(offer.Refs, tag)
			delete(offer.Refs, tag+"^{}")
		case offer.Object == "" && c.ask(ctx, "rev-parse", own+"^{}") == target:
			// The clone has the annotation that the repository has lost.
			offer.Refs[tag], offer.Refs[tag+"^{}"] = own, target
		default:
			if _, err := c.must(ctx, "update-ref", "-d", tag); err != nil {
				return err
			}
		}
	}
	return nil
}

// fetchPinned brings a pinned commit that no branch or tag leads to any more.
func (c *checkout) fetchPinned(ctx context.Context) error {
	if !c.offer.Pinned || c.offer.Ref != "" || c.ask(ctx, "cat-file", "-t", c.offer.Commit) != "" {
		return nil
	}
	_, err := c.must(ctx, "fetch", c.Repo, c.offer.Commit)
	return err
}

// confirmPinned fails when the version means something else in this clone, such as a local branch.
func (c *checkout) confirmPinned(ctx context.Context) error {
	if !c.offer.Pinned || c.Bare {
		return nil
	}
	if head := c.head(ctx); head != c.offer.Commit {
		return fmt.Errorf("%s is locked to %s, but in %s it means %s; remove the clone's own branch or tag of that name", c.Version, c.offer.Commit, c.dir, head)
	}
	return nil
}

// endServing leaves no trace of the stand-in, in the clone or in the call's failure.
func (c *checkout) endServing(ctx context.Context, outcome error) error {
	if c.standIn == nil {
		return outcome
	}
	defer c.standIn.Close()
	if c.dir != "" {
		if gitDir := c.ask(context.WithoutCancel(ctx), "rev-parse", "--git-dir"); gitDir != "" {
			if err := c.standIn.Tidy(pypath.Join(c.dir, gitDir)); outcome == nil {
				return err
			}
		}
	}
	if outcome == nil || errors.Is(outcome, context.Cause(ctx)) {
		return outcome
	}
	result := module.FailedResult(outcome)
	for _, key := range []string{"msg", "stdout", "stderr"} {
		if result.Has(key) {
			result.Set(key, value.String(c.standIn.Restore(result.Text(key))))
		}
	}
	msg := result.Text("msg")
	if cause := c.standIn.Failure(); cause != nil {
		msg = strings.TrimSpace(cause.Error() + "\n" + msg)
	}
	return module.Failf("%s", msg).With(result)
}
