// Package catalog lists the native actions.
package catalog

import (
	"maps"
	"sync"

	"muster/internal/host/module/builtin"
	"muster/internal/project/content"
	"muster/internal/run/action"
	"muster/internal/run/action/artifacts"
	"muster/internal/run/action/commands"
	"muster/internal/run/action/control"
	"muster/internal/run/action/managers"
	"muster/internal/run/action/notes"
	"muster/internal/run/action/transfer"
)

// Actions returns the native actions by full name. A module that needs no help from the controller has none.
func Actions() map[string]action.Action {
	actions := map[string]action.Action{
		"ansible.builtin.get_url":   artifacts.GetURL(),
		"ansible.builtin.git":       artifacts.Git(),
		"ansible.posix.synchronize": transfer.Synchronize(),
		"muster.builtin.artifact":   artifacts.Artifact(),
		"muster.builtin.image":      artifacts.Image(),

		"ansible.builtin.copy":      transfer.Copy(),
		"ansible.builtin.template":  transfer.Template(),
		"ansible.builtin.assemble":  transfer.Assemble(),
		"ansible.builtin.fetch":     transfer.Fetch(),
		"ansible.builtin.unarchive": transfer.Unarchive(),
		"ansible.builtin.uri":       transfer.URI(),

		"ansible.builtin.add_host":               control.AddHost(),
		"ansible.builtin.assert":                 control.Assert(),
		"ansible.builtin.async_status":           control.AsyncStatus(),
		"ansible.builtin.debug":                  control.Debug(),
		"ansible.builtin.fail":                   control.Fail(),
		"ansible.builtin.gather_facts":           control.GatherFacts(),
		"ansible.builtin.group_by":               control.GroupBy(),
		"ansible.builtin.include_vars":           control.IncludeVars(),
		"ansible.builtin.pause":                  control.Pause(),
		"ansible.builtin.reboot":                 action.Forked(control.Reboot()),
		"ansible.builtin.set_fact":               control.SetFact(),
		"ansible.builtin.set_stats":              control.SetStats(),
		"ansible.builtin.validate_argument_spec": control.ValidateArgumentSpec(),
		"ansible.builtin.wait_for_connection":    control.WaitForConnection(),

		"ansible.builtin.dnf":             managers.Dnf(),
		"ansible.builtin.package":         managers.Package(),
		"ansible.builtin.raw":             commands.Raw(),
		"ansible.builtin.script":          commands.Script(),
		"ansible.builtin.service":         managers.Service(),
		"ansible.builtin.shell":           commands.Shell(),
		"recordsansible.ara.ara_label":    notes.Label(),
		"recordsansible.ara.ara_playbook": notes.Playbook(),
		"recordsansible.ara.ara_record":   notes.Record(),
	}
	maps.Copy(actions, artifacts.ContainerActions())
	return actions
}

// Traits is action.Services.TraitsOf for a caller that has only a full name, and no run.
func Traits(name string) action.Traits { return natives().TraitsOf(content.Action{Name: name}) }

var natives = sync.OnceValue(func() *action.Services { return &action.Services{Modules: builtin.Table(), Actions: Actions()} })
