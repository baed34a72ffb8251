package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/inspect/complete"
	"muster/internal/project/inventory"
	"muster/internal/project/inventory/listing"
	"muster/internal/record/report"
	"muster/internal/session"
)

type inventoryFlags struct {
	sessionFlags
	list, graph, yaml, toml, vars, export bool
	host, output, playbookDir             string
}

func (a *app) inventoryCommand() *cobra.Command {
	var f inventoryFlags
	command := &cobra.Command{
		Use:     "inventory {--list | --host HOST | --graph [GROUP]}",
		Short:   "Show hosts, groups and their variables",
		Example: "  muster inventory -i hosts.ini --graph\n  muster inventory -i production --host web1 --yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withSession(command.Context(), &f.sessionFlags, func(s *session.Session) error {
				return a.showInventory(command.Context(), s, &f, cmp.Or(strings.Join(args, ""), inventory.All))
			})
		},
	}
	command.ValidArgsFunction = offerFirst(1, complete.Groups)
	f.registerInventory(command)
	flags := command.Flags()
	flags.BoolVar(&f.list, "list", false, "show everything, as an inventory script would")
	flags.StringVar(&f.host, "host", "", "show the variables of one `host`")
	flags.BoolVar(&f.graph, "graph", false, "draw the groups below GROUP, or all of them")
	flags.BoolVarP(&f.yaml, "yaml", "y", false, "write YAML instead of JSON")
	flags.BoolVar(&f.toml, "toml", false, "write TOML instead of JSON")
	flags.BoolVar(&f.vars, "vars", false, "add variables to --graph")
	flags.BoolVar(&f.export, "export", false, "keep group variables with their groups")
	flags.BoolVar(&f.FlushCache, "flush-cache", false, "forget the cached facts of every host")
	flags.StringVar(&f.output, "output", "", "write to this `file`")
	flags.StringVar(&f.playbookDir, "playbook-dir", "", "`folder` that stands in for a playbook's, with its group_vars and host_vars")
	return command
}

func (a *app) showInventory(ctx context.Context, s *session.Session, f *inventoryFlags, group string) error {
	switch {
	case !f.list && !f.graph && f.host == "":
		return session.BadOptions("No action selected, at least one of --host, --graph or --list needs to be specified.")
	case f.list && f.graph || f.host != "" && (f.list || f.graph):
		return session.BadOptions("Conflicting options used, only one of --host, --graph or --list can be used at the same time.")
	}
	s.IntroduceCommand()
	p, err := s.Load(ctx, f.playbookDir)
	if err != nil {
		return err
	}
	if err := p.FlushFacts(); err != nil {
		return err
	}
	text, err := describeInventory(p, f, group)
	if err != nil {
		return err
	}
	if f.output == "" {
		return a.Print(report.Inert(text))
	}
	if err := os.WriteFile(f.output, []byte(text), 0o666); err != nil {
		return fmt.Errorf("Unable to write to destination file: %w", err)
	}
	return nil
}

func describeInventory(p *session.Project, f *inventoryFlags, groupName string) (text string, err error) {
	lister := listing.Lister{
		Inventory: p.Inventory, Profile: p.Profile, ExtraVars: p.ExtraVars, Decrypt: p.Keyring.DecryptValue,
		PlaybookDir: p.PlaybookDir, Export: f.export || p.Config.InventoryExport,
	}
	if lister.Export && f.playbookDir == "" && p.Config.PlaybookDir == "" {
		lister.PlaybookDir = ""
	}
	if f.yaml {
		lister.Format = listing.YAML
	} else if f.toml {
		lister.Format = listing.TOML
	}
	switch group := p.Inventory.Group(groupName); {
	case f.list:
		return lister.List()
	case f.graph && group == nil:
		return "", session.BadOptions("Pattern must be valid group name when using --graph")
	case f.graph:
		return lister.Graph(group, f.vars)
	}
	hosts, err := p.Inventory.Match([]string{f.host})
	if err != nil {
		return "", err
	}
	if len(hosts) != 1 {
		return "", session.BadOptions("You must pass a single valid host to --host parameter")
	}
	return lister.Host(hosts[0])
}
