package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"muster/internal/artifact/galaxy/hub"
	"muster/internal/base/credential"
	"muster/internal/base/diag"
)

// clone is a repository on this machine, and the commit that was asked for.
type clone struct {
	sources     *Sources
	dir, commit string
}

func (s *Sources) git(ctx context.Context, out io.Writer, args ...string) error {
	cmd := s.Config.Process.Command(ctx, "git", args...)
	// In a hook, these would turn each command on the project's own repository.
	cmd.Env = slices.DeleteFunc(s.Config.Process.With("LC_ALL=C"), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	var stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = out, &stderr, time.Second
	err := cmd.Run()
	if errors.Is(err, exec.ErrNotFound) {
		return diag.Errorf(diag.Pos{}, "git is not installed").WithHelp("Install it, or take the content from a bundle.")
	} else if err == nil || errors.Is(err, exec.ErrWaitDelay) { // an ssh that stays on keeps the pipe
		return nil
	}
	return errors.New(cmp.Or(credential.MaskText(strings.TrimSpace(stderr.String())), err.Error()))
}

// cloneInto makes a repository with no files checked out. With no ref, the commit is the default branch's.
// shallow leaves the history out, if the server can.
func (s *Sources) cloneInto(ctx context.Context, dir, address, ref string, shallow bool) (clone, error) {
	s.slots <- struct{}{}
	defer func() { <-s.slots }()
	if s.Interactive {
		s.asking.Lock()
		defer s.asking.Unlock()
	}
	// Line ends and modes must not follow a user's settings, or one commit would have several digests.
	args := []string{"clone", "--quiet", "--no-checkout", "--origin=origin", "-c", "core.autocrlf=false", "-c", "tar.umask=0022"}
	if s.Settings.IgnoreCerts {
		args = append(args, "-c", "http.sslVerify=false")
	}
	var err error
	if shallow {
		err = s.git(ctx, nil, append(args, "--depth=1", "--", address, dir)...)
	}
	if !shallow || err != nil && strings.Contains(err.Error(), "shallow") {
		err = s.git(ctx, nil, append(args, "--", address, dir)...)
	}
	if err != nil {
		return clone{}, fmt.Errorf("cannot clone %s: %w", hub.Public(address), err)
	}
	ref = cmp.Or(ref, "HEAD")
	for _, name := range []string{ref, "origin/" + ref} {
		var commit strings.Builder
		if s.git(ctx, &commit, "-C", dir, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}") == nil {
			return clone{s, dir, strings.TrimSpace(commit.String())}, nil
		}
	}
	return clone{}, diag.Errorf(diag.Pos{}, "%s has no branch, tag or commit '%s'", hub.Public(address), ref).WithHelp("`git ls-remote` lists its branches and tags.")
}

// withClone calls use with a clone that lasts no longer.
func (s *Sources) withClone(ctx context.Context, address, ref string, shallow bool, use func(clone) error) error {
	if kept, err := s.Store(); err != nil {
		return err
	} else if s.fetcher.Bundled() {
		return fmt.Errorf("it is not in the bundle %s", kept.Path())
	}
	dir, err := os.MkdirTemp("", "muster-git-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	c, err := s.cloneInto(ctx, dir, address, ref, shallow)
	if err != nil {
		return err
	}
	return use(c)
}

func (c clone) checkOut(ctx context.Context, ref string) error {
	return c.sources.git(ctx, nil, "-C", c.dir, "checkout", "--quiet", "--force", ref, "--")
}

// WorkingCopy makes a folder that is a repository too. It bypasses the store, since a repository's settings may hold a login.
func (s *Sources) WorkingCopy(ctx context.Context, dir, address, ref string) error {
	c, err := s.cloneInto(ctx, dir, s.spelled(address), ref, false)
	if err != nil {
		return err
	}
	return c.checkOut(ctx, cmp.Or(ref, "HEAD"))
}
