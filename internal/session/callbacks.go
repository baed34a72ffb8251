package session

import (
	"muster/internal/base/fqcn"
	"muster/internal/record/report"
	"muster/internal/run/bridge"
)

// nativeCallback returns the short name of a callback plugin that muster has a version of, and else "".
// A plugin of the same name in any other collection is a different one.
func nativeCallback(name string) string {
	switch short := fqcn.Short(name); short {
	case "default", "minimal", "oneline", "yaml", "profile_tasks":
		return short
	}
	switch name {
	case "community.general.yaml":
		return "yaml"
	case "ansible.posix.profile_tasks":
		return "profile_tasks"
	}
	return ""
}

// applyCallbacks turns the callback plugins that are configured into what muster has in their place, and leaves the rest to Python.
func (s *Session) applyCallbacks(options *report.Options, info runInfo) {
	s.callbacks = &bridge.CallbackOptions{Playbooks: info.playbooks, Check: s.options.Check, Flush: func() { s.Console.View().Flush() }}
	switch native := nativeCallback(s.Config.StdoutCallback); native {
	case "default":
	case "minimal", "oneline":
		options.Style = report.Style(native)
	case "yaml":
		options.YAMLResults = true
	default:
		s.callbacks.StdoutPlugin = s.Config.StdoutCallback
	}
	for _, name := range s.Config.CallbacksEnabled {
		if nativeCallback(name) == "profile_tasks" {
			options.Slowest = true
		} else {
			s.callbacks.Enabled = append(s.callbacks.Enabled, name)
		}
	}
}

// shareOutput decides whether the console or a callback plugin has standard output. --output outranks the plugins.
func shareOutput(callbacks *bridge.CallbackOptions, console *report.Options) {
	callbacks.Stdout, callbacks.Stderr, callbacks.Color = console.Stdout, console.Stderr, console.Colors != nil
	switch {
	case console.Style == report.JSON:
		callbacks.StdoutPlugin, callbacks.Stdout = "", console.Stderr
	case console.Style == report.Compact:
		callbacks.StdoutPlugin = ""
	case callbacks.StdoutPlugin != "":
		console.Style = report.Problems
	}
}
