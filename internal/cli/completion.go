package cli

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/session"
)

func (a *app) completionCommand() *cobra.Command {
	var program string
	links := slices.Sorted(maps.Keys(a.linkedCommands()))
	command := &cobra.Command{
		Use:       "completion {bash | zsh | fish}",
		Short:     "Print a script with which a shell completes commands, flags, hosts, tags, tasks and runs",
		Example:   "  source <(muster completion bash)\n  source <(muster completion bash --link ansible-playbook)",
		ValidArgs: []string{"bash", "zsh", "fish"},
		Args:      needs("SHELL", cobra.ExactArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			if err := session.CheckChoice("link", program, links...); err != nil {
				return err
			}
			switch root := a.rootCommand(cmp.Or(program, "muster")); args[0] {
			case "bash":
				return WriteBashCompletion(a.Stdout, root)
			case "zsh":
				return root.GenZshCompletion(a.Stdout)
			case "fish":
				return root.GenFishCompletion(a.Stdout, true)
			}
			return usageError(command, errors.New("the shell must be bash, zsh or fish"))
		},
	}
	command.Flags().StringVar(&program, "link", "", "complete the link of this `name`, such as ansible-playbook, instead of muster")
	completeWith(command, "link", links...)
	return command
}

// quotingCompletion wraps cobra's function, which quotes a lone match but lets bash insert the common start of several as it is.
// That would split a task's name at a space, and put a $(...) from a playbook on the line, which the next Tab evaluates.
const quotingCompletion = `
__quote_PROGRAM() {
    __start_PROGRAM "$@"
    # 37 and 42 are the menus, which cobra quotes, and 63 only lists.
    [[ ${#COMPREPLY[@]} -gt 1 && ! $COMP_TYPE =~ ^(37|42|63)$ && $(compopt 2>/dev/null) != *"-o filenames"* ]] || return 0
    local i
    for i in "${!COMPREPLY[@]}"; do
        [[ -z ${COMPREPLY[i]} ]] || COMPREPLY[i]=$(printf %q "${COMPREPLY[i]}")
    done
}
`

// WriteBashCompletion writes the script that completes a command in bash.
func WriteBashCompletion(out io.Writer, root *cobra.Command) error {
	var script strings.Builder
	if err := root.GenBashCompletionV2(&script, true); err != nil {
		return err
	}
	wrapped := strings.ReplaceAll(script.String(), "-F __start_", "-F __quote_")
	_, err := io.WriteString(out, wrapped+strings.ReplaceAll(quotingCompletion, "PROGRAM", root.Name()))
	return err
}

// isCompleting reports whether a completion script is the caller.
func isCompleting(args []string) bool {
	return len(args) > 0 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd)
}

func completeWith(command *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// spellOutFinished is spellOutFlags for the words of a completion request that come before the unfinished one.
func spellOutFinished(root *cobra.Command, args []string) []string {
	finished := args[1:max(1, len(args)-1)]
	if command, _, err := root.Find(finished); err == nil {
		if spelled, _, err := spellOutFlags(command, finished); err == nil {
			return slices.Concat(args[:1], spelled, args[1+len(finished):])
		}
	}
	return args
}
