package cli

import (
	"context"

	"github.com/spf13/cobra"

	"muster/internal/session"
	"muster/internal/session/pull"
)

type pullFlags struct {
	playbookFlags
	job pull.Job
}

func (a *app) pullCommand() *cobra.Command {
	var f pullFlags
	command := &cobra.Command{
		Use:   "pull -U URL [PLAYBOOK...]",
		Short: "Update a checkout of a repository, and run its playbook on this machine",
		Long: "Updates a checkout of a repository, and runs playbooks from it on this machine.\n\n" +
			"With no PLAYBOOK it runs the first of FULL-HOST-NAME.yml, HOST-NAME.yml and local.yml.",
		Example: "  muster pull -U https://git.example.com/site.git\n  muster pull -U git@git.example.com:site.git -C stable --only-if-changed -i hosts site.yml",
		RunE: func(command *cobra.Command, names []string) error {
			f.job.Playbooks = names
			return a.runPull(command.Context(), &f)
		},
	}
	f.registerReading(command)
	f.registerTags()
	registerOutput(command, &f.Output)
	registerPasswords(command, &f.Passwords)
	f.registerJob(command)
	f.set.BoolVar(&f.Check, "check", false, "change nothing but the checkout, and say what would change")
	f.registerFailOnChange()
	f.set.BoolVar(&f.Diff, "diff", false, "show how files change")
	f.set.BoolVar(&f.listHosts, "list-hosts", false, "update the checkout, list the hosts that match, and run nothing")
	f.set.BoolVar(&f.FlushCache, "flush-cache", false, "forget the cached facts of every host")
	f.set.StringVar(&f.Connection.PrivateKey, "private-key", "", "log in to the repository with the key in this `file`")
	alias(f.set, "private-key", "key-file")
	for _, flag := range [][2]string{
		{"connection", "c"}, {"user", "u"}, {"timeout", "T"}, {"ssh-common-args"}, {"ssh-extra-args"}, {"scp-extra-args"}, {"sftp-extra-args"},
	} {
		registerPointless(f.set, flag[0], flag[1], "a pull works on this machine")
	}
	return command
}

func (f *pullFlags) registerJob(command *cobra.Command) {
	job := &f.job
	f.set.StringVarP(&job.URL, "url", "U", "", "`address` of the repository")
	f.set.StringVarP(&job.Checkout, "checkout", "C", "", "the `branch`, tag or commit to check out")
	f.set.StringVarP(&job.Directory, "directory", "d", "", "`folder` of the checkout (default: ~/.ansible/pull/FULL-HOST-NAME)")
	f.set.StringVarP(&job.Module, "module-name", "m", "git", "the `module` that checks out: git, subversion, hg or bzr")
	completeWith(command, "module-name", pull.Modules()...)
	f.set.StringVarP(&job.Sleep, "sleep", "s", "", "first wait for a random time below these `seconds`")
	f.set.BoolVarP(&job.OnlyIfChanged, "only-if-changed", "o", false, "run nothing unless the checkout has changed")
	f.set.BoolVarP(&job.Force, "force", "f", false, "run the playbook even if the checkout cannot be updated")
	f.set.BoolVar(&job.Purge, "purge", false, "delete the checkout after the run")
	f.set.BoolVar(&job.Clean, "clean", false, "discard local changes in the checkout")
	f.set.BoolVar(&job.Full, "full", false, "fetch the whole history")
	f.set.BoolVar(&job.VerifyCommit, "verify-commit", false, "run nothing unless the commit or tag has a good signature")
	f.set.BoolVar(&job.AcceptHostKey, "accept-host-key", false, "do not check the host key of the repository's server")
	f.set.BoolVar(&job.TrackSubmodules, "track-subs", false, "bring submodules to the newest commit of their branches")
}

func (a *app) runPull(ctx context.Context, f *pullFlags) error {
	options, err := a.sessionOptions(&f.sessionFlags)
	if err != nil {
		return err
	}
	if f.FailOnChange && f.job.OnlyIfChanged {
		return session.BadOptions("--fail-on-change cannot go with --only-if-changed, since a machine drifts while its repository stays the same.")
	}
	defer outlastReader()()
	return pull.Run(ctx, options, f.job, func(options session.Options, names []string) error {
		// The flags have been checked and warned of.
		f.Options, f.set = options, nil
		return a.runPlaybooks(ctx, &f.playbookFlags, names)
	})
}
