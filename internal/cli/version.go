package cli

import (
	"context"

	"github.com/spf13/cobra"

	"muster/internal/session"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show the version, the agents inside, and where settings come from",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return a.printVersion(command.Context()) },
	}
}

func (a *app) printVersion(ctx context.Context) error {
	return a.withSession(ctx, new(sessionFlags), func(s *session.Session) error { return a.Print(s.VersionText() + "\n") })
}
