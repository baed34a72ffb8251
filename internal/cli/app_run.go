package cli

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	apps "muster/internal/app"
	"muster/internal/app/fleet"
	"muster/internal/base/value"
	"muster/internal/session"
)

func (a *app) actionCommand() *cobra.Command {
	var f changeFlags
	var request apps.ActionRequest
	command := &cobra.Command{
		Use:     "run NAME ACTION [PARAMETER=VALUE...]",
		Short:   "Run one of an application's actions on its leader, and show the results",
		Example: "  muster app run db backup -i inventory keep=7",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			request.Name, request.Action, request.Catalog = args[0], args[1], f.request.Catalog
			f.Output.OnStderr, a.args = f.json, hideConfig(a.args, args[2:])
			return a.withSession(command.Context(), &f.sessionFlags, func(s *session.Session) error {
				defer outlastReader()()
				results, err := fleet.Act(command.Context(), s, func(p *session.Project) (_ *apps.ActionRequest, err error) {
					request.Params, err = readValues(p.Keyring, f.configFile, args[2:], "parameter number %d is not of the form NAME=VALUE")
					return &request, err
				})
				if err != nil && results == nil {
					return err
				}
				return errors.Join(err, a.printResults(&request, results, f.json))
			})
		},
	}
	f.register(command)
	f.set.StringVar(&f.configFile, "params-file", "", "YAML `file` of parameters and their values, which may be in a vault")
	f.set.StringArrayVar(&request.Hosts, "unit", nil, "run it on this `host`, not on the leader; may be repeated")
	f.set.BoolVar(&request.All, "all", false, "run it on every unit, one after another")
	command.MarkFlagsMutuallyExclusive("unit", "all")
	return command
}

// actionReport is the JSON of `muster app run`.
type actionReport struct {
	Version     int           `json:"version"`
	Application string        `json:"application"`
	Action      string        `json:"action"`
	Units       []unitResults `json:"units"`
}

type unitResults struct {
	Host    string          `json:"host"`
	Results json.RawMessage `json:"results"`
}

// printResults goes past the run's events, so that a secret result reaches only whoever asked for it.
func (a *app) printResults(request *apps.ActionRequest, results []apps.ActionResult, asJSON bool) error {
	report, rows := actionReport{apps.ReportVersion, request.Name, request.Action, []unitResults{}}, []string{"HOST\tRESULT\tVALUE"}
	for _, unit := range results {
		text, err := value.JSON(unit.Results, value.JSONOptions{ASCII: true})
		if err != nil {
			return err
		}
		report.Units = append(report.Units, unitResults{unit.Host, json.RawMessage(text)})
		for name, v := range unit.Results.Fields() {
			shown, _ := value.JSON(v, value.JSONOptions{}) // the whole has just been written
			rows = append(rows, fmt.Sprintf("%s\t%s\t%s", unit.Host, name, shown))
		}
	}
	switch {
	case asJSON:
		return a.printJSON(report)
	case len(rows) > 1:
		return a.printText("%s", apps.Columns(rows))
	}
	return nil
}
