package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"muster/internal/artifact"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
	"muster/internal/base/value"
	"muster/internal/host/module/download"
	"muster/internal/inspect/preflight"
	"muster/internal/py/shellwords"
	"muster/internal/run/action/artifacts"
)

// credentials returns what, beside its reference, may change the answer to a want.
func credentials(w *preflight.Want) string {
	switch {
	case w.File != nil:
		f := w.File
		return fmt.Sprintf("%q %t %t", []any{f.URL, f.Username, f.Password, value.Repr(f.Headers.Copy()), f.Mirrors, f.Checksum.Hex, f.ChecksumsURL}, f.ValidateCerts, f.UseProxy)
	case w.Image != nil:
		return fmt.Sprintf("%#v", w.Image.Access)
	}
	return fmt.Sprint(*w.Repo)
}

// meansItself reports whether a want's address leads to a different place from each host.
func meansItself(w *preflight.Want) bool {
	address := w.Reference
	if w.Image != nil {
		address = "//" + w.Image.Reference.Host()
	}
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Host == "" || origin.IsLoopback(parsed.Hostname()))
}

// ask returns the digest of a file or an image. A file has one only if it is fetched whole.
func (c *checker) ask(ctx context.Context, fetcher *artifact.Fetcher, w *preflight.Want, use artifact.Use, whole bool) (string, error) {
	if w.Image != nil {
		// A copy in the store is of no use to a host that fetches for itself.
		request := *w.Image
		request.Confirm = !w.Served && !c.Locking
		entry, err := fetcher.Image(ctx, use, request)
		private := w.Image.Access.Username != "" || w.Use.Route.Dial != nil || Listed(w, c.Mask).IsHidden()
		if err == nil && c.Locking && private {
			err = fetcher.Layers(ctx, use, request, entry)
		}
		return entry.Digest, err
	}
	request, err := withChecksum(ctx, fetcher, *w.File, use)
	if err != nil {
		return "", err
	}
	if !w.Served && !c.Locking {
		if _, err := (web.Client{Route: use.Route, Patience: impatient()}).Probe(ctx, request.Request); err != nil {
			return "", err
		}
	}
	var entry store.Entry
	if whole || c.Fetching.Bundle == nil && fetcher.Contradicts(request) {
		entry, err = fetcher.File(ctx, use, request)
	} else if w.Served {
		entry, err = fetcher.Describe(ctx, use, request)
	}
	return entry.Digest, err
}

// withChecksum looks a file's checksum up in its list. A list that cannot be had is a want of its own, and fails there.
func withChecksum(ctx context.Context, fetcher *artifact.Fetcher, file artifacts.File, use artifact.Use) (artifact.FileRequest, error) {
	if file.ChecksumsURL == "" {
		return file.FileRequest, nil
	}
	list, err := fetcher.File(ctx, use, file.Checksums())
	if err != nil {
		return file.FileRequest, nil //nolint:nilerr // as said above
	}
	if file.Checksum, err = file.ChecksumIn(fetcher, list); err != nil {
		err = &origin.Error{Problem: origin.Invalid, Err: errors.New("its list of checksums has none for it")}
	}
	return file.FileRequest, err
}

func (c *checker) nearestTags(ctx context.Context, w *preflight.Want, use artifact.Use) []string {
	if w.Image.Reference.Tag == "" || c.Fetching.Bundle != nil {
		return nil
	}
	tags, _ := c.live.Registry(use, w.Image.Access).Tags(ctx, w.Image.Reference) // they are only a hint
	return nearestTags(w.Image.Reference.Tag, tags)
}

// maxRefs bounds the list of a repository's branches and tags.
const maxRefs = 64 << 20

// repository looks for a version among a repository's refs. Over HTTP that needs no git, which a new host may lack.
func (c *checker) repository(ctx context.Context, w *preflight.Want, use artifact.Use) preflight.Outcome {
	list := c.refsByGit
	if web.IsWeb(w.Repo.URL) {
		list = refsByHTTP
	}
	listing, err := list(ctx, w, use)
	if err != nil {
		return outcomeOf("", err)
	}
	version := w.Repo.Version
	var names []string
	for word := range strings.FieldsFuncSeq(listing, func(c rune) bool { return c <= ' ' }) {
		for _, prefix := range []string{"refs/heads/", "refs/tags/"} {
			if name, ok := strings.CutPrefix(word, prefix); ok && !strings.HasSuffix(name, "^{}") {
				names = append(names, name)
			}
		}
		if word == version || word == "refs/heads/"+version || word == "refs/tags/"+version || version == "HEAD" && len(names) > 0 {
			return preflight.Outcome{Verdict: preflight.Found}
		}
	}
	switch commit := len(version) >= 7 && strings.Trim(version, "0123456789abcdef") == ""; {
	case commit && strings.Contains(listing, version):
		return preflight.Outcome{Verdict: preflight.Found}
	case commit:
		return preflight.Outcome{Verdict: preflight.Unverified, Reason: "commit", Detail: "the repository exists, but only a clone can show a commit that is not the tip of a branch or a tag"}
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
		cause, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(string(answer.Stderr), string(answer.Stdout))), "\n")
		err = fmt.Errorf("git ls-remote failed on %s: %s", w.Use.Host, cause)
	}
	return string(answer.Stdout), err
}
