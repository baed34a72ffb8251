package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	apps "muster/internal/app"
	"muster/internal/app/catalog"
	"muster/internal/app/spec"
)

func (a *app) infoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "info [NAME]",
		Short: "List the catalog's applications, or show one's channels, revisions, options, endpoints and actions",
		Args:  cobra.MaximumNArgs(1),
	}
	asJSON := command.Flags().Bool("json", false, "print the catalog's index as JSON")
	return a.catalogCommand(command, func(ctx context.Context, c *catalog.Catalog, args []string) error {
		index, err := c.Index(ctx)
		if err != nil {
			return err
		}
		if len(args) == 1 {
			entry, err := index.Named(args[0])
			if err != nil {
				return err
			}
			if index.Applications = []*catalog.Application{entry}; !*asJSON {
				return a.printApplication(ctx, c, entry)
			}
		}
		if *asJSON {
			return a.printJSON(index)
		}
		rows := []string{"NAME\tREVISIONS\tID"}
		for _, entry := range index.Applications {
			rows = append(rows, fmt.Sprintf("%s\t%d\t%s", entry.Name, len(entry.Revisions), entry.ID))
		}
		return a.printText("%s", apps.Columns(rows))
	})
}

func (a *app) printApplication(ctx context.Context, c *catalog.Catalog, entry *catalog.Application) error {
	newest, err := entry.Revision(len(entry.Revisions))
	if err != nil {
		return err
	}
	content, err := c.Content(ctx, newest.Digest)
	if err != nil {
		return err
	}
	revisions := []string{"REVISION\tPUBLISHED\tBASES\tARCHITECTURES\tDIGEST"}
	for _, r := range entry.Revisions {
		revisions = append(revisions, fmt.Sprintf("%d\t%s\t%s\t%s\t%.19s",
			r.Number, r.Published.Format(time.RFC3339), strings.Join(r.Bases, ","), strings.Join(r.Architectures, ","), r.Digest))
	}
	sections := []string{strings.TrimSpace(fmt.Sprintf("%s (ID %s)\n%s", entry.Name, entry.ID, content.Summary)) + "\n", channelMap(entry), apps.Columns(revisions)}
	if len(content.Options) > 0 {
		sections = append(sections, optionTable(content.Options, "OPTION", "DEFAULT", defaultOf))
	}
	if names := content.EndpointNames(); len(names) > 0 {
		rows := []string{"ENDPOINT\tSIDE\tINTERFACE"}
		for _, name := range names {
			endpoint, provides, _ := content.Endpoint(name)
			rows = append(rows, strings.Join([]string{name, apps.Verb(provides), endpoint.Interface}, "\t"))
		}
		sections = append(sections, apps.Columns(rows))
	}
	for _, name := range content.Actions.Names() {
		sections = append(sections, describeAction(name, content.Actions[name]))
	}
	return a.printText("%s", strings.Join(sections, "\n"))
}

func describeAction(name string, action spec.Action) string {
	text := strings.TrimSuffix("Action "+name+": "+strings.Join(strings.Fields(action.Description), " "), ": ") + "\n"
	if len(action.Params) > 0 {
		text += optionTable(action.Params, "PARAMETER", "DEFAULT", defaultOf)
	}
	if len(action.Results) > 0 {
		text += optionTable(action.Results, "RESULT", "DEFAULT", defaultOf)
	}
	return text
}

func defaultOf(_ string, o spec.Option) string {
	if o.Default == nil {
		return "required"
	}
	return strconv.Quote(*o.Default)
}

func optionTable(options spec.Options, kind, heading string, show func(string, spec.Option) string) string {
	rows := []string{kind + "\tTYPE\t" + heading + "\tDESCRIPTION"}
	for _, name := range options.Names() {
		o := options[name]
		rows = append(rows, strings.Join([]string{name, o.Type, show(name, o), strings.Join(strings.Fields(o.Description), " ")}, "\t"))
	}
	return apps.Columns(rows)
}
