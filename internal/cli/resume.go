package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"muster/internal/run/engine/resume"
	"muster/internal/session"
)

// resumeFlags are those of `playbook` that finish an earlier run.
type resumeFlags struct {
	session.Resumable
	uncertain []string
}

func (f *resumeFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.Run, "resume", "", "finish this failed `run`: its number, or last; nothing that has completed runs again")
	completeWith(command, "resume", "last")
	flags.StringArrayVar(&f.uncertain, "uncertain", nil,
		"with --resume, the `verdict` on a command that was under way: run or done, after HOST= or NUMBER= if it is not for all; may be repeated")
	completeWith(command, "uncertain", "run", "done")
	flags.BoolVar(&f.AcceptChanges, "accept-changes", false, "with --resume, go on although tasks that have run have changed")
	flags.BoolVar(&f.KeepExtraVars, "keep-extra-vars", false, "with --resume, give the run its -e options again, beneath any new ones")
	yield(flags, "resume", "uncertain", "accept-changes", "keep-extra-vars")
}

// resumable checks the flags. called is the command as it was typed, and names are its playbooks.
func (f *resumeFlags) resumable(flags *pflag.FlagSet, called, names []string) (*session.Resumable, error) {
	resumes := flags.Changed("resume")
	if resumes && f.Run == "" {
		return nil, session.UsageError{Err: errors.New("--resume needs a run: its number, or last")}
	}
	for _, name := range []string{"uncertain", "accept-changes", "keep-extra-vars"} {
		if !resumes && flags.Changed(name) {
			return nil, session.UsageError{Err: fmt.Errorf("--%s is only for a run with --resume", name)}
		}
	}
	for _, name := range []string{"step", "record-lock", "fail-on-change", "syntax-check", "list-hosts", "list-tasks", "list-tags"} {
		if resumes && flags.Changed(name) {
			return nil, session.UsageError{Err: fmt.Errorf("--resume cannot go with --%s", name)}
		}
	}
	for _, text := range f.uncertain {
		consent, err := resume.ParseConsent(text)
		if err != nil {
			return nil, session.UsageError{Err: err}
		}
		f.Uncertain = append(f.Uncertain, consent)
	}
	f.Command = slices.Concat(called, flagsForResuming(flags, resumes), names)
	return &f.Resumable, nil
}

// flagsForResuming spells out those that were given and that the next run should have too.
// The values of -e may be secret, so they are left to the journal.
func flagsForResuming(flags *pflag.FlagSet, resumes bool) (words []string) {
	flags.Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "resume", "uncertain", "accept-changes", "flush-cache":
		case "extra-vars", "keep-extra-vars":
			if !slices.Contains(words, "--keep-extra-vars") {
				words = append(words, "--keep-extra-vars")
			}
		case "limit":
			// That of the first run holds anyway.
			if !resumes && !strings.Contains(flag.Value.String(), "@") {
				words = append(words, spell(flag)...)
			}
		default:
			words = append(words, spell(flag)...)
		}
	})
	return words
}

func spell(flag *pflag.Flag) (words []string) {
	name, values := "--"+flag.Name, []string{flag.Value.String()}
	if list, ok := flag.Value.(interface{ GetSlice() []string }); ok {
		values = list.GetSlice()
	}
	for _, v := range values {
		switch {
		case flag.NoOptDefVal == v && v != "":
			words = append(words, name)
		case flag.NoOptDefVal != "":
			words = append(words, name+"="+v)
		case flag.Shorthand != "":
			words = append(words, "-"+flag.Shorthand, v)
		default:
			words = append(words, name, v)
		}
	}
	return words
}
