package git

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/py/shellwords"
)

func (c *checkout) command(words []string) module.Command {
	command := c.base
	command.Argv, command.Dir = slices.Concat(c.base.Argv, words), c.dir
	if c.standIn != nil && !slices.Contains(words, "--get-url") && slices.Contains([]string{"ls-remote", "clone", "fetch", "submodule"}, words[0]) {
		command.Env = slices.Concat(command.Env, c.standIn.Env())
	}
	return command
}

func (c *checkout) run(ctx context.Context, words ...string) (module.Outcome, error) {
	return c.host.Run(ctx, c.command(words))
}

// must runs git, and fails with git's own message.
func (c *checkout) must(ctx context.Context, words ...string) (string, error) {
	out, err := c.host.MustRun(ctx, c.command(words))
	return out.Stdout, err
}

// mustOr runs git, and fails with msg.
func (c *checkout) mustOr(ctx context.Context, msg string, words ...string) (module.Outcome, error) {
	out, err := c.run(ctx, words...)
	if err == nil && out.RC != 0 {
		err = module.Failf("%s", msg).With(out).Set("cmd", shellwords.Join(c.command(words).Argv))
	}
	return out, err
}

// ask returns git's one-line answer, or nothing when it has none.
func (c *checkout) ask(ctx context.Context, words ...string) string {
	out, _ := c.run(ctx, words...)
	return strings.TrimSpace(out.Stdout)
}

func (c *checkout) head(ctx context.Context) string { return c.ask(ctx, "rev-parse", "HEAD") }

// headBranch is the branch that `version: HEAD` follows: the current one, or else the remote's default.
func (c *checkout) headBranch(ctx context.Context) string {
	if ref := c.ask(ctx, "symbolic-ref", "-q", "HEAD"); ref != "" {
		return strings.TrimPrefix(ref, "refs/heads/")
	}
	prefix := "refs/remotes/" + c.Remote + "/"
	return strings.TrimPrefix(c.ask(ctx, "symbolic-ref", "-q", prefix+"HEAD"), prefix)
}

// revision is what `version` means to the remote. A commit's hash is neither a branch nor a tag.
type revision struct {
	branch, tag, commit string
}

// resolve asks the remote once.
func (c *checkout) resolve(ctx context.Context) error {
	name := c.Version
	if name == "HEAD" && c.dir != "" {
		name = cmp.Or(c.headBranch(ctx), name)
	}
	if err := c.serve(ctx, name); err != nil {
		return err
	}
	// A clone that was served only a tag does not know the remote's default branch.
	if name == "HEAD" && c.dir != "" && c.offer.Snapshot != nil {
		name = cmp.Or(strings.TrimPrefix(c.offer.Head, "refs/heads/"), name)
	}
	branch, tag := "refs/heads/"+name, "refs/tags/"+name
	listing, err := c.must(ctx, "ls-remote", c.Repo, "HEAD", branch, tag, tag+"^{}")
	commits := map[string]string{}
	for line := range strings.Lines(listing) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		commits[ref] = commit
	}
	switch {
	case commits[branch] != "":
		c.target = revision{branch: name, commit: commits[branch]}
	case commits[tag] != "":
		c.target = revision{tag: name, commit: cmp.Or(commits[tag+"^{}"], commits[tag])}
	default:
		c.target = revision{commit: cmp.Or(commits[name], name)}
	}
	return err
}
