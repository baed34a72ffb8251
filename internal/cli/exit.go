package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/base/diag"
	"muster/internal/session"
)

// failedAsShown fails a command whose own output says why.
func failedAsShown(why string) error { return session.ShownError{Err: errors.New(why)} }

func usageError(command *cobra.Command, err error) error {
	return session.UsageError{Err: &diag.Error{Err: err, Help: fmt.Sprintf("See '%s --help'.", command.CommandPath())}}
}

// needs words the complaints of check as Ansible does, by the name of the argument.
func needs(name string, check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case check(command, args) == nil:
			return nil
		case len(args) == 0:
			return errors.New("the following arguments are required: " + name)
		}
		return errors.New("unrecognized arguments: " + strings.Join(args[1:], " "))
	}
}
