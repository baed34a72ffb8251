package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"muster/internal/base/credential"
	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/py/shellwords"
	"muster/internal/session"
)

// suggestPlaybook returns an error with the right command line if args are meant for `muster playbook` but do not say so.
func (a *app) suggestPlaybook(root *cobra.Command, args []string) error {
	if root.Name() != "muster" || isCompleting(args) {
		return nil
	}
	words := a.playbookOperands(args)
	isCommand := func(command *cobra.Command) bool { return command.Name() == words[0] }
	if len(words) == 0 || words[0] == "help" || slices.ContainsFunc(root.Commands(), isCommand) {
		return nil
	}
	problem, rest := fmt.Errorf("unknown command %q for \"muster\"", words[0]), slices.Clone(args)
	if slices.Contains([]string{"run", "play", "apply", "ansible-playbook"}, words[0]) {
		at := slices.Index(rest, words[0])
		if rest = slices.Delete(rest, at, at+1); len(words) == 1 {
			rest = append(rest, "PLAYBOOK")
		}
	} else if !looksLikePlaybook(words[0]) {
		return nil
	}
	for i, arg := range rest {
		rest[i] = credential.MaskSource(arg)
	}
	return session.UsageError{Err: &diag.Error{Err: problem, Help: "To run a playbook: muster playbook " + shellwords.Join(rest)}}
}

// playbookOperands returns the words that `muster playbook` would not take for flags, up to a flag that it does not have.
func (a *app) playbookOperands(args []string) []string {
	command := a.playbookCommand()
	if spelled, _, err := spellOutFlags(command, args); err == nil {
		args = spelled
	}
	command.Flags().SetOutput(io.Discard)
	_ = command.Flags().Parse(args) // a mistake there is reported when the right command is run
	return command.Flags().Args()
}

func looksLikePlaybook(word string) bool {
	info, err := os.Stat(word)
	_, _, inCollection := fqcn.Split(word)
	return filepath.Ext(word) == ".yml" || filepath.Ext(word) == ".yaml" || inCollection || err == nil && info.Mode().IsRegular()
}
