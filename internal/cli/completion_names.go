package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/inspect/complete"
)

// completeNames has each flag of a command and of those below it complete the user's names that it takes.
func completeNames(command *cobra.Command) {
	sources := map[string]complete.Source{"host": complete.RecordedHosts}
	if command.Flags().Lookup("inventory") != nil {
		sources = map[string]complete.Source{
			"limit": complete.Patterns, "host": complete.Hosts, "tags": complete.Tags, "skip-tags": complete.Tags, "start-at-task": complete.Tasks,
		}
	}
	for flag, source := range sources {
		if command.Flags().Lookup(flag) != nil {
			cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, offer(source)))
		}
	}
	if command.ValidArgsFunction == nil && strings.Contains(command.Use, "PLAYBOOK") {
		command.ValidArgsFunction = cobra.FixedCompletions([]string{"yml", "yaml"}, cobra.ShellCompDirectiveFilterFileExt)
	}
	for _, child := range command.Commands() {
		completeNames(child)
	}
}

func offer(source complete.Source) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, word string) (words []cobra.Completion, _ cobra.ShellCompDirective) {
		sources, _ := command.Flags().GetStringArray("inventory")
		for _, found := range complete.Ask(command.Context(), source, complete.Line{Inventory: sources, Playbooks: args, Word: word}) {
			if found.About != "" {
				found.Word = cobra.CompletionWithDesc(found.Word, found.About)
			}
			words = append(words, found.Word)
		}
		return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// offerFirst is offer for a command's first few arguments.
func offerFirst(count int, source complete.Source) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, word string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= count {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return offer(source)(command, args, word)
	}
}
