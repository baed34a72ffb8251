package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
)

func (c *checkout) depthOption() []string {
	return module.When(c.Depth > 0, "--depth", strconv.Itoa(c.Depth))
}

func (c *checkout) clone(ctx context.Context) error {
	if err := c.resolve(ctx); err != nil {
		return err
	}
	dest, name := c.host.Abs(string(c.Dest)), cmp.Or(c.target.branch, c.target.tag)
	shallow := c.Depth > 0 && (c.Version == "HEAD" || c.Refspec != "" || name != "")
	if c.Depth > 0 && !shallow {
		c.host.Warn("Ignoring depth argument. Shallow clones are only available for HEAD, branches, tags or in combination with refspec.")
	}
	_, err := c.must(ctx, slices.Concat([]string{"clone"},
		module.When(c.Bare, "--bare"), module.When(!c.Bare, "--origin", c.Remote),
		module.When(shallow, c.depthOption()...), module.When(c.SingleBranch, "--single-branch"),
		module.When(name != "" && (shallow && c.Refspec == "" || c.SingleBranch), "--branch", name),
		// Git LFS has to find its own server, so the files are left to the checkout that follows.
		module.When(c.standIn != nil && c.offer.LFS && !c.Bare, "--no-checkout"),
		module.When(c.Reference != "", "--reference", c.Reference),
		module.When(c.SeparateGitDir != "", "--separate-git-dir="+fileops.Realpath(c.host.Abs(string(c.SeparateGitDir)))),
		[]string{c.Repo, dest})...)
	c.dir = dest
	if err == nil && c.Bare && c.Remote != "origin" {
		_, err = c.must(ctx, "remote", "add", c.Remote, c.Repo)
	}
	if err == nil && c.Refspec != "" {
		_, err = c.must(ctx, slices.Concat([]string{"fetch"}, c.depthOption(), []string{c.Remote, c.Refspec})...)
	}
	return err
}

// prepareUpdate deals with local changes and with a remote that has moved.
func (c *checkout) prepareUpdate(ctx context.Context) error {
	c.report.Before = new(c.head(ctx))
	if !c.Bare && c.ask(ctx, "status", "--porcelain", "--untracked-files=no") != "" {
		msg := "Local modifications exist in the destination: " + c.dir
		if !c.Force {
			return module.Failf("%s (force=no).", msg).With(c.report)
		}
		if !c.host.Check {
			c.result.Changed, c.result.Msg = true, msg
			if _, err := c.must(ctx, "reset", "--hard", "HEAD"); err != nil {
				return err
			}
		}
	}
	address := c.ask(ctx, "ls-remote", "--get-url", c.Remote)
	moved := filepath.Clean(address) != filepath.Clean(c.Repo)
	c.report.RemoteURLChanged, c.result.Changed = &moved, c.result.Changed || moved
	if !moved || c.host.Check {
		return nil
	}
	if _, err := c.must(ctx, "remote", "set-url", c.Remote, c.Repo); err != nil {
		return fmt.Errorf("Failed to set a new url %s for %s: %w", c.Repo, c.Remote, err)
	}
	return nil
}

func (c *checkout) fetch(ctx context.Context) error {
	if err := c.resolve(ctx); err != nil {
		return err
	}
	if c.offer.Pinned && c.target.branch != "" {
		c.upstreamWas = c.ask(ctx, "rev-parse", "-q", "--verify", "refs/remotes/"+c.Remote+"/"+c.target.branch)
	}
	options, refspecs := c.depthOption(), c.shallowRefspecs()
	if c.Depth == 0 || refspecs == nil {
		options = module.When(!c.Bare, "--tags")
		refspecs = slices.Concat(module.When(c.Bare, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"), module.When(c.Refspec != "", c.Refspec))
	}
	words := slices.Concat([]string{"fetch"}, options, module.When(c.Force, "--force"), []string{c.Remote}, refspecs)
	out, err := c.run(ctx, words...)
	if err == nil && out.RC != 0 {
		err = module.Failf("Failed to download remote objects and refs: %s %s", out.Stdout, out.Stderr).Set("cmd", c.command(words).Argv)
	}
	return err
}

// shallowRefspecs name what to fetch, since a shallow clone follows only the branch that it began with.
func (c *checkout) shallowRefspecs() []string {
	switch t := c.target; {
	case c.Refspec != "":
		return []string{c.Refspec}
	case t.branch != "" && c.Bare:
		return []string{"+refs/heads/" + t.branch + ":refs/heads/" + t.branch}
	case t.branch != "":
		return []string{"+refs/heads/" + t.branch + ":refs/remotes/" + c.Remote + "/" + t.branch}
	case t.tag != "":
		return []string{"+refs/tags/" + t.tag + ":refs/tags/" + t.tag}
	}
	return nil
}

func (c *checkout) switchVersion(ctx context.Context) error {
	if c.Bare {
		return nil
	}
	branch := c.target.branch
	if c.Version == "HEAD" && branch == "" {
		branch = c.headBranch(ctx)
	}
	if branch == "" {
		_, err := c.mustOr(ctx, "Failed to checkout "+c.Version, "checkout", "--force", c.Version)
		return err
	}
	upstream := "refs/remotes/" + c.Remote + "/" + branch
	// A commit that came from the remote is not local, though a lock file leads back to before it.
	local := slices.Concat([]string{"rev-list", "-1", upstream + "..refs/heads/" + branch}, module.When(c.upstreamWas != "", "^"+c.upstreamWas), []string{"--"})
	if c.host.Compat.KeepsLocalCommits && !c.Force && c.Version != "HEAD" && c.ask(ctx, local...) != "" {
		return module.Failf("Unable to advance to %s/%s because local commits will be lost. Use `force: yes` to overwrite local commits.", c.Remote, branch)
	}
	_, err := c.mustOr(ctx, "Failed to checkout branch "+branch, "checkout", "--force", "-B", branch, upstream, "--")
	return err
}

func (c *checkout) verify(ctx context.Context) error {
	if !c.VerifyCommit {
		return nil
	}
	verb := "verify-commit"
	if c.ask(ctx, "cat-file", "-t", "refs/tags/"+c.Version) == "tag" {
		verb = "verify-tag"
	}
	out, err := c.mustOr(ctx, fmt.Sprintf(`Failed to verify GPG signature of commit/tag "%s"`, c.Version), verb, "--raw", c.Version)
	if signer := signerOf(out.Stderr); err == nil && len(c.GPGAllowlist) > 0 && (signer == "" || !slices.Contains(c.GPGAllowlist, signer)) {
		err = module.Failf(`The gpg_allowlist does not include the public key "%s" for this commit`, signer).With(out)
	}
	return err
}

// signerOf returns the fingerprint of the key that made a valid signature, from gpg's status lines.
func signerOf(status string) string {
	for line := range strings.Lines(status) {
		if words := strings.Fields(line); len(words) > 2 && words[0] == "[GNUPG:]" && words[1] == "VALIDSIG" {
			return words[2]
		}
	}
	return ""
}

func (c *checkout) updateSubmodules(ctx context.Context) error {
	if c.Bare || !c.Recursive || !fileops.Exists(filepath.Join(c.dir, ".gitmodules")) {
		return nil
	}
	before, err := c.must(ctx, "submodule", "status")
	// A status line starts with a space when its submodule is at the recorded commit.
	inStep := strings.Count("\n"+before, "\n ") == strings.Count(before, "\n")
	if err != nil || inStep && !c.TrackSubmodules {
		return err
	}
	if _, err := c.must(ctx, "submodule", "sync"); err != nil {
		return err
	}
	update := slices.Concat([]string{"submodule", "update", "--init", "--recursive"}, module.When(c.TrackSubmodules, "--remote"), module.When(c.Force, "--force"))
	if _, err := c.must(ctx, update...); err != nil {
		return fmt.Errorf("Failed to init/update submodules: %w", err)
	}
	after, err := c.must(ctx, "submodule", "status")
	if after != before {
		c.result.Changed, c.report.SubmodulesChanged = true, true
	}
	return err
}

// archive writes the version to a file. Whether that file changed is then the task's whole answer.
func (c *checkout) archive(ctx context.Context) error {
	if c.Archive == "" {
		return nil
	}
	if c.result.Changed = true; c.host.Check {
		return nil
	}
	path := pypath.Join(c.dir, string(c.Archive))
	format, ok := map[string]string{".zip": "zip", ".gz": "tar.gz", ".tar": "tar", ".tgz": "tgz"}[filepath.Ext(path)]
	if !ok {
		return fmt.Errorf("Unable to get file extension from archive file name : %s", c.Archive)
	}
	staging, err := os.MkdirTemp(filepath.Dir(path), ".muster")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	fresh := filepath.Join(staging, "archive")
	words := slices.Concat([]string{"archive", "--format", format, "--output", fresh}, module.When(c.ArchivePrefix.Set, "--prefix", c.ArchivePrefix.Value))
	if _, err := c.mustOr(ctx, "Failed to perform archive operation", append(words, c.Version)...); err != nil {
		return err
	}
	o := fileops.New(c.host)
	old, _ := o.Digest(ctx, path, "sha256")
	if digest, err := o.Digest(ctx, fresh, "sha256"); err != nil || digest == old {
		c.result.Changed = false
		return err
	}
	return os.Rename(fresh, path)
}
