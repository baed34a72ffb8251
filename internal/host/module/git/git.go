// Package git is the git module.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/git/standin"
	"muster/internal/py/pypath"
)

type args struct {
	Repo             string             `arg:"repo,required" alias:"name" fetch:"names"`
	Dest             module.Path        `arg:"dest" fetch:"decides"`
	Version          string             `arg:"version" default:"HEAD" fetch:"names"`
	Remote           string             `arg:"remote" default:"origin"`
	Refspec          string             `arg:"refspec" fetch:"decides"`
	Reference        string             `arg:"reference"`
	Force            bool               `arg:"force" default:"false"`
	Depth            int                `arg:"depth"`
	Clone            bool               `arg:"clone" default:"true" fetch:"decides"`
	Update           bool               `arg:"update" default:"true" fetch:"decides"`
	VerifyCommit     bool               `arg:"verify_commit" default:"false"`
	GPGAllowlist     []string           `arg:"gpg_allowlist" default:"" alias:"gpg_whitelist"`
	AcceptHostKey    bool               `arg:"accept_hostkey" default:"false"`
	AcceptNewHostKey bool               `arg:"accept_newhostkey" default:"false"`
	KeyFile          module.Path        `arg:"key_file"`
	SSHOpts          string             `arg:"ssh_opts"`
	Executable       module.Path        `arg:"executable"`
	Bare             bool               `arg:"bare" default:"false" fetch:"decides"`
	Recursive        bool               `arg:"recursive" default:"true"`
	SingleBranch     bool               `arg:"single_branch" default:"false"`
	TrackSubmodules  bool               `arg:"track_submodules" default:"false"`
	Umask            value.Value        `arg:"umask"`
	Archive          module.Path        `arg:"archive"`
	ArchivePrefix    module.Opt[string] `arg:"archive_prefix"`
	SeparateGitDir   module.Path        `arg:"separate_git_dir"`
}

func (args) Rules() module.Rules {
	return module.Rules{
		Exclusive: [][]string{{"separate_git_dir", "bare"}, {"accept_hostkey", "accept_newhostkey"}},
		By:        [][]string{{"archive_prefix", "archive"}},
	}
}

type report struct {
	Before            *string      `key:"before"`
	After             string       `key:"after,omitempty"`
	RemoteURLChanged  *bool        `key:"remote_url_changed,omitempty"`
	SubmodulesChanged bool         `key:"submodules_changed,omitempty"`
	Diff              *module.Diff `key:"diff,omitempty"`
}

// checkout is one call of the git module.
type checkout struct {
	args
	host *module.Host
	// base is the program, the environment and the umask of every command.
	base module.Command
	// dir is the work tree, or the repository when it is bare. It is empty until there is one.
	dir    string
	target revision
	report *report
	result *module.Result
	// standIn is nil unless the controller serves the repository, as offer describes.
	standIn *standin.Server
	offer   standin.Offer
	// upstreamWas is where the remote's branch stood before a pinned fetch.
	upstreamWas string
}

// Git clones a repository, or brings a clone to a version.
func Git() *module.Module {
	return module.Define("ansible.builtin.git", plan).Forked().Delivered(module.ByEither)
}

func plan(_ context.Context, h *module.Host, a args) (module.Plan, error) {
	if a.Dest == "" && a.Clone {
		return module.Plan{}, errors.New("the destination directory must be specified unless clone=no")
	}
	for _, word := range []string{a.Repo, a.Version, a.Remote, a.Refspec} {
		if strings.HasPrefix(word, "-") {
			return module.Plan{}, fmt.Errorf("%q starts with a dash, so git would take it for an option", word)
		}
	}
	if path := h.ExpandUser(a.Repo); filepath.IsAbs(path) {
		a.Repo = "file://" + path
	}
	base, err := a.baseCommand(h)
	if err != nil {
		return module.Plan{}, err
	}
	c := &checkout{args: a, host: h, base: base, report: &report{}}
	if a.Dest != "" {
		if err := c.findClone(); err != nil {
			return module.Plan{}, err
		}
	}
	if asksNobody := c.dir != "" && !a.Update && a.Archive == ""; !asksNobody {
		if err := h.NeedFork(); err != nil {
			return module.Plan{}, err
		}
	}
	return module.Steps(c.report, func(ctx context.Context, result *module.Result) error {
		return c.endServing(ctx, c.converge(ctx, result))
	}), nil
}

func (a args) baseCommand(h *module.Host) (module.Command, error) {
	program, err := string(a.Executable), error(nil)
	if program == "" {
		program, err = h.LookPath("git")
	}
	umask, quoted := value.AsString(a.Umask)
	if a.Umask != nil && !quoted {
		err = errors.New("umask must be defined as a quoted octal integer")
	} else if _, parseErr := strconv.ParseUint(umask, 8, 12); quoted && parseErr != nil {
		err = errors.New("umask must be an octal integer")
	}
	env := []string{"LC_ALL=C.UTF-8", "LANGUAGE=C", "GIT_SSH_COMMAND=" + a.access().sshCommand(h)}
	return module.Command{Argv: []string{program}, Env: env, Umask: umask}, err
}

// findClone sets dir if dest already holds a repository.
func (c *checkout) findClone() error {
	dest := c.host.Abs(string(c.Dest))
	gitDir := dest
	if !c.Bare {
		gitDir = filepath.Join(dest, ".git")
	}
	if pointer, err := os.ReadFile(gitDir); err == nil {
		path, ok := strings.CutPrefix(strings.TrimSpace(string(pointer)), "gitdir: ")
		if gitDir = pypath.Join(dest, path); !ok || !fileops.IsDir(gitDir) {
			return errors.New("Current repo does not have a valid reference to a separate Git dir or it refers to the invalid path")
		}
	}
	if !fileops.Exists(filepath.Join(gitDir, "config")) {
		return nil
	}
	if c.SeparateGitDir != "" && fileops.Realpath(c.host.Abs(string(c.SeparateGitDir))) != gitDir {
		if c.host.HasInput(PinnedInput) {
			return fmt.Errorf("a lock file or a bundle cannot serve a task that moves a clone's git folder from %s; run it once without", gitDir)
		}
		return module.UsePython("moving a clone's git folder")
	}
	c.dir = dest
	return nil
}

func (c *checkout) converge(ctx context.Context, result *module.Result) error {
	c.result = result
	var err error
	switch {
	case c.dir == "" && (c.host.Check || !c.Clone):
		return c.predict(ctx)
	case c.dir == "":
		err = c.clone(ctx)
	case !c.Update:
		c.report.After = c.head(ctx)
		c.report.Before = &c.report.After
		return c.archive(ctx)
	default:
		if err = c.prepareUpdate(ctx); err == nil && c.host.Check {
			return c.predict(ctx)
		} else if err == nil {
			err = c.fetch(ctx)
		}
	}
	for _, step := range []func(context.Context) error{c.fetchPinned, c.switchVersion, c.confirmPinned, c.verify, c.updateSubmodules} {
		if err == nil {
			err = step(ctx)
		}
	}
	if err != nil {
		return err
	}
	c.conclude(ctx, c.head(ctx))
	return c.archive(ctx)
}

// predict reports where the remote is, and leaves the clone alone.
func (c *checkout) predict(ctx context.Context) error {
	if err := c.resolve(ctx); err != nil {
		return err
	}
	c.conclude(ctx, c.target.commit)
	return nil
}

func (c *checkout) conclude(ctx context.Context, after string) {
	c.report.After = after
	before := c.report.Before
	if before != nil && *before == after {
		return
	}
	if c.result.Changed = true; !c.host.Diff {
		return
	}
	c.report.Diff = &module.Diff{Prepared: ">> Newly checked out " + after}
	if before == nil {
		return
	}
	if c.host.Check {
		// This brings the commit's objects and moves no branch. Without them, the diff says so.
		_, _ = c.run(ctx, "fetch", "--refmap=", c.Repo, after)
	}
	out, err := c.run(ctx, "diff", *before, after)
	if c.report.Diff.Prepared = out.Stdout; err != nil || out.RC != 0 {
		c.report.Diff.Prepared = fmt.Sprintf(">> Failed to get proper diff between %s and %s:\n>> %s", *before, after, out.Stderr)
	} else if out.Stdout == "" {
		c.report.Diff.Prepared = fmt.Sprintf(">> No visual differences between %s and %s", *before, after)
	}
}
