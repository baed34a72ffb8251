package depot

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"muster/internal/host/module"
)

// Wanted is the artifact of a call that takes packages by name from the host's repositories.
type Wanted struct {
	// Manager is empty for the `package` module, which leaves that to the host.
	Manager string
	// Specs are names, with or without versions. A call without any only refreshes the indexes, or upgrades everything.
	Specs []string
	// Latest says that an installed package is not enough, and Refresh that the indexes are fetched first.
	Latest, Refresh bool
	// Options are those of the module's that decide what is on offer, for its survey to read.
	Options json.RawMessage `json:",omitempty"`
}

// NewSource is the artifact of a call that adds a repository.
type NewSource struct {
	// Text describes it for the manager's survey. It is empty when muster cannot tell which it will be.
	Manager, Text string
}

// Survey asks a host whether its repositories have what the tasks of a run will want. It changes nothing.
type Survey struct {
	Calls []Call
	// Quick asks only what is installed, and for the host's Likeness.
	Quick bool
}

// Call is one task's part of a survey.
type Call struct {
	Wanted
	// Added are the Text of the sources that earlier tasks add.
	Added []string
	// NewKeys says that an earlier task may bring the key that an index is signed with.
	NewKeys bool
}

// Findings answer a survey, with one for each spec of each call, or for the call if it has none.
type Findings struct {
	// Likeness is the same for the hosts that would find the same.
	Likeness string
	Calls    [][]Finding
}

// Finding says whether a package can be had.
type Finding struct {
	// State is empty where a quick survey cannot tell.
	State  State
	Detail string
	// Versions are those that are on offer, when the wanted one is not.
	Versions []string
	// Local says that the host needs no network for it, which a quick survey can tell too.
	Local bool
}

// State is the gist of a Finding.
type State string

// The states.
const (
	Installed  State = "installed"
	Offered    State = "offered"
	Missing    State = "missing"
	Unverified State = "unverified"
	// WrongPlatform is for a package that is offered only to other hosts.
	WrongPlatform State = "not for this platform"
)

// Blank returns a finding with no state for each part of the call.
func (c Call) Blank() []Finding { return make([]Finding, max(len(c.Specs), 1)) }

// Settle gives an answer to the findings that have none.
func Settle(findings []Finding, answer Finding) {
	for i := range findings {
		if findings[i].State == "" {
			findings[i] = answer
		}
	}
}

// LikenessOf returns a Likeness that stands for all of its parts.
func LikenessOf(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, parts...)))
}

// SurveyName is the module that takes a manager's Survey as `survey`, and returns the Findings as `findings`, both in JSON.
func SurveyName(manager string) string { return "muster.internal.survey_" + manager }

type surveyArgs struct {
	Survey string `arg:"survey,required"`
}

type surveyReport struct {
	Findings string `key:"findings"`
}

// Surveyor makes the module that SurveyName describes.
func Surveyor(manager string, look func(context.Context, *module.Host, Survey) (Findings, error)) *module.Module {
	return module.Define(SurveyName(manager), func(ctx context.Context, h *module.Host, a surveyArgs) (module.Plan, error) {
		var survey Survey
		if json.Unmarshal([]byte(a.Survey), &survey) != nil {
			return module.Plan{}, errors.New("this module is for muster's own use")
		}
		findings, err := look(ctx, h, survey)
		if err != nil {
			return module.Plan{}, err
		}
		text, err := json.Marshal(findings)
		return module.Report(surveyReport{string(text)}), err
	}).Stoppable()
}
