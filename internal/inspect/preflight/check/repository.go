package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"muster/internal/artifact"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/repository"
	"muster/internal/artifact/web"
	"muster/internal/host/module/download"
	"muster/internal/host/module/git"
	"muster/internal/inspect/preflight"
	"muster/internal/py/shellwords"
)

// maxRefs bounds the list of a repository's branches and tags.
const maxRefs = 64 << 20

// repository looks for a version among a repository's refs. Over HTTP that needs no git, which a new host may lack.
func (c *checker) repository(ctx context.Context, w *preflight.Want, use artifact.Use) preflight.Outcome {
	client := w.RepoClient
	client.Fetcher, client.Use, client.Locked = c.pinned, use, lockfile.AboutIn(c.Lock)
	if w.Served && c.Lock != nil {
		if _, listed := c.Lock.Find(w.Ref); listed || c.Locking || !c.Adds {
			return c.lockedRepository(ctx, client, w)
		}
	}
	list := c.refsByGit
	if w.Served {
		list = func(ctx context.Context, w *preflight.Want, _ artifact.Use) (string, error) {
			listing, err := client.List(ctx, *w.Repo)
			return listing.String(), err
		}
	} else if web.IsWeb(w.Repo.URL) {
		list = refsByHTTP
	}
	listing, err := list(ctx, w, use)
	if err != nil {
		return outcomeOf("", err)
	}
	return findVersion(*w.Repo, listing)
}

// lockedRepository fetches a repository and its submodules as the run would, unless the store or the bundle has them.
func (c *checker) lockedRepository(ctx context.Context, client repository.Client, w *preflight.Want) preflight.Outcome {
	tree, err := client.Tree(ctx, *w.Repo)
	outcome := outcomeOf("", err)
	if lacking, ok := errors.AsType[*repository.NoVersionError](err); ok && len(tree) == 0 {
		outcome.NearestTags = findVersion(*w.Repo, lacking.String()).NearestTags
	} else if errors.Is(err, lockfile.ErrNotListed) {
		outcome = c.notListed()
	}
	if named, ok := errors.AsType[*artifact.Error](err); ok && len(tree) > 0 {
		outcome.Detail = fmt.Sprintf("its submodule %s: %s", named.Ref, outcome.Detail)
	} else if err == nil {
		outcome.Digest = tree[0].Entry.Digest
		for _, found := range tree {
			if outcome.Entries = append(outcome.Entries, found.Entry); found.LFS {
				outcome.Obstacle = "the files that it keeps in Git LFS"
			}
		}
	}
	return outcome
}

// findVersion looks through a list of refs for whatever `git checkout` would take in a new clone.
func findVersion(repo git.Repository, listing string) preflight.Outcome {
	version := strings.TrimPrefix(strings.TrimPrefix(repo.Version, "refs/remotes/"), repo.Remote+"/")
	// No ref has these signs, by which a version names an ancestor of one.
	if end := strings.IndexAny(version, "~^"); end > 0 {
		version = version[:end]
	}
	spellings := []string{version, "refs/heads/" + version, "refs/tags/" + version, "refs/heads/" + repo.Version, "refs/tags/" + repo.Version}
	var names []string
	for word := range strings.FieldsFuncSeq(listing, func(c rune) bool { return c <= ' ' }) {
		for _, prefix := range []string{"refs/heads/", "refs/tags/"} {
			if name, ok := strings.CutPrefix(word, prefix); ok && !strings.HasSuffix(name, "^{}") {
				names = append(names, name)
			}
		}
		if slices.Contains(spellings, word) || version == "HEAD" && len(names) > 0 {
			return preflight.Outcome{Verdict: preflight.Found}
		}
	}
	switch commit := len(version) >= 7 && strings.Trim(version, "0123456789abcdef") == ""; {
	case commit && strings.Contains(listing, version):
		return preflight.Outcome{Verdict: preflight.Found}
	case commit:
		return preflight.Outcome{Verdict: preflight.Unverified, Reason: "commit", Detail: "the repository exists, but only a clone can show a commit that is not the tip of a branch or a tag"}
	case repo.Refspec != "":
		return preflight.Outcome{Verdict: preflight.Unverified, Reason: "refspec", Detail: "the repository has no such branch or tag, but the task's refspec may bring it"}
	case names == nil:
		return preflight.Outcome{Verdict: preflight.Unverified, Reason: "no refs", Detail: "the answer lists no branch and no tag"}
	}
	return preflight.Outcome{Verdict: preflight.Missing, Detail: "the repository has no such branch or tag", NearestTags: nearestTags(version, names)}
}

func refsByHTTP(ctx context.Context, w *preflight.Want, use artifact.Use) (string, error) {
	request := download.Get(strings.TrimSuffix(w.Repo.URL, "/")+"/info/refs?service=git-upload-pack", true)
	// Some servers speak git's protocol only to git.
	request.Agent, request.Dial = "git/2", use.Route.Dial
	reply, err := request.Do(ctx, use.Route.Environment())
	if err != nil {
		return "", err
	}
	defer reply.Close()
	if !reply.OK() {
		return "", origin.Refusal(reply.Status, reply.Header, fmt.Errorf("HTTP Error %d: %s", reply.Status, reply.Reason))
	}
	listing, err := io.ReadAll(io.LimitReader(reply, maxRefs))
	return string(listing), err
}

// refsByGit asks from the host, with nothing added to its known hosts. A failure proves nothing, since an earlier
// task may install git, a key or the repository itself.
func (c *checker) refsByGit(ctx context.Context, w *preflight.Want, _ artifact.Use) (string, error) {
	ssh := "ssh -o BatchMode=yes -o StrictHostKeyChecking=yes -o UpdateHostKeys=no -o ConnectTimeout=10 " + w.Repo.SSHOptions
	if w.Repo.KeyFile != "" {
		ssh += " -i " + shellwords.Quote(w.Repo.KeyFile)
	}
	answer, err := c.onHost(ctx, w, shellwords.Join([]string{"env", "GIT_TERMINAL_PROMPT=0", "GIT_SSH_COMMAND=" + ssh, "git", "ls-remote", "--", w.Repo.URL}))
	if err == nil && answer.RC != 0 {
		cause, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(answer.Stderr, answer.Stdout)), "\n")
		err = fmt.Errorf("git ls-remote failed on %s: %s", w.Use.Host, cause)
	}
	return answer.Stdout, err
}
