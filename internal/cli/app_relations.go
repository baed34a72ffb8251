package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	apps "muster/internal/app"
)

func (a *app) relateCommand() *cobra.Command {
	return a.relationCommand(apps.Relate, "Connect two applications, whose units then see each other's addresses and data")
}

func (a *app) unrelateCommand() *cobra.Command {
	return a.relationCommand(apps.Unrelate, "End the relation of two applications")
}

func (a *app) relationCommand(operation apps.Operation, short string) *cobra.Command {
	f := &changeFlags{request: apps.Request{Operation: operation}}
	command := a.changeCommand(&cobra.Command{
		Use:     string(operation) + " NAME[:ENDPOINT] NAME[:ENDPOINT]",
		Short:   short,
		Example: "  muster app " + string(operation) + " web:database db:sql -i inventory",
		Args:    cobra.ExactArgs(2),
	}, f, func(args []string) error {
		first, firstErr := apps.ParseEnd(args[0])
		other, otherErr := apps.ParseEnd(args[1])
		f.request.Name, f.request.Endpoint, f.request.Other = first.Application, first.Endpoint, other
		return cmp.Or(firstErr, otherErr)
	})
	f.registerSerial()
	return command
}
