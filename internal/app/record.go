package app

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"

	"muster/internal/app/spec"
)

const recordVersion = 2

// Origin says exactly where an application came from.
type Origin struct {
	Catalog string `json:"catalog"`
	// ID identifies the application. Name is what the catalog called it when it was last asked.
	ID       string `json:"id"`
	Name     string `json:"name"`
	Channel  string `json:"channel"`
	Revision int    `json:"revision"`
	Digest   string `json:"digest"`
	Base     string `json:"base"`
}

// Setup is a revision with its config.
type Setup struct {
	Origin Origin `json:"origin"`
	// Config holds what was given, without the defaults. Secrets names the options that are never shown.
	Config  map[string]string `json:"config,omitempty"`
	Secrets []string          `json:"secrets,omitempty"`
	// Reads is the revision's. It is kept here, since status never asks the catalog.
	Reads []spec.Field `json:"reads,omitempty"`
}

func (s *Setup) same(other *Setup) bool {
	return s.Origin.Digest == other.Origin.Digest && maps.Equal(s.Config, other.Config)
}

// FilesKey names the folder of the revision's files on a unit.
func (s *Setup) FilesKey() string {
	return fmt.Sprintf("%d-%.12s", s.Origin.Revision, s.Origin.Digest[min(len("sha256:"), len(s.Origin.Digest)):])
}

// Goal is what every unit is to run. Each unit has a copy, and the one with the highest Serial counts.
type Goal struct {
	Serial int `json:"serial"`
	Setup
	Constraints string `json:"constraints,omitempty"`
	// Leader is the host of the unit that leads. Version 1 has none, and then the first unit does.
	Leader    string     `json:"leader,omitempty"`
	Relations []Relation `json:"relations,omitempty"`
	// Previous is what a rollback returns to. RolledBack says that the goal is the result of one.
	Previous   *Setup `json:"previous,omitempty"`
	RolledBack bool   `json:"rolled_back,omitempty"`
	// PreviousFollows says that Previous has been given all config that was set since the refresh.
	// The first release did not do that.
	PreviousFollows bool `json:"previous_follows,omitempty"`
}

// Attempt is recorded before a step starts, and dropped when it has succeeded.
type Attempt struct {
	Step spec.Step `json:"step"`
	Setup
	Failed bool `json:"failed,omitempty"`
}

// Record is what a host knows about its unit of an application.
type Record struct {
	Version int    `json:"version"`
	Arch    string `json:"architecture"`
	Goal    Goal   `json:"goal"`
	// Installed is nil until the install step has succeeded.
	Installed *Setup   `json:"installed,omitempty"`
	Attempt   *Attempt `json:"attempt,omitempty"`
	// Data goes with the goal, and has an entry for each endpoint that is related. Seen goes with Installed.
	Data map[string]Data `json:"data,omitempty"`
	Seen Seen            `json:"seen,omitzero"`
	Once *Once           `json:"run_once,omitempty"`
	// Founding marks a unit that came with the deploy, and Leaving one that is to be removed.
	Founding bool `json:"founding,omitempty"`
	Leaving  bool `json:"leaving,omitempty"`
}

// ParseRecord reads the text of a record.
func ParseRecord(text string) (*Record, error) {
	var head struct{ Version int }
	var r Record
	err := json.Unmarshal([]byte(text), &head)
	if err == nil {
		if err := spec.CheckVersion("the unit record", head.Version, recordVersion); err != nil {
			return nil, err
		}
		err = json.Unmarshal([]byte(text), &r)
	}
	// These names come from a host, and become paths on the others.
	for _, name := range deploymentOf("", []*Unit{{Record: r}}).neighbours() {
		err = cmp.Or(err, spec.CheckName(name))
	}
	if err != nil {
		return nil, fmt.Errorf("the unit record is damaged: %w", err)
	}
	r.Version = recordVersion // each version has only added to the one before
	return &r, nil
}

// Setups returns those that may have left something on the host, oldest first.
func (r *Record) Setups() (setups []*Setup) {
	if r.Installed != nil {
		setups = append(setups, r.Installed)
	}
	if r.Attempt != nil {
		setups = append(setups, &r.Attempt.Setup)
	}
	return setups
}

// canConfigure reports whether configure can be run as the unit is installed, and would leave nothing unfinished.
func (r *Record) canConfigure() bool {
	return r.Installed != nil && !r.Leaving && (r.Attempt == nil || r.Attempt.Step == spec.Configure && r.Attempt.same(r.Installed))
}

// stepToward returns the step that brings the unit to a setup, or "" when it is there.
// A step that did not finish may have done anything, so it is always run again.
func (r *Record) stepToward(wanted *Setup) spec.Step {
	var unfinished spec.Step
	if r.Attempt != nil {
		unfinished = r.Attempt.Step
	}
	switch {
	case r.Installed == nil || unfinished == spec.Remove || unfinished == spec.Install:
		return spec.Install
	case r.Installed.Origin.Digest != wanted.Origin.Digest || unfinished == spec.Refresh:
		return spec.Refresh
	case !maps.Equal(r.Installed.Config, wanted.Config) || unfinished == spec.Configure:
		return spec.Configure
	}
	return ""
}
