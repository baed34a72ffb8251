package session

import (
	"strings"

	"muster/internal/record/report"
	"muster/internal/run/bridge"
)

// applyCallbacks turns the callback plugins that are configured into what muster has in their place, and leaves the rest to Python.
func (s *Session) applyCallbacks(options *report.Options, info runInfo) {
	short := func(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
	s.callbacks = &bridge.CallbackOptions{Playbooks: info.playbooks, Check: s.options.Check, Flush: func() { s.Console.View().Flush() }}
	switch name := s.Config.StdoutCallback; short(name) {
	case "default":
	case "minimal", "oneline":
		options.Style = report.Style(short(name))
	case "yaml":
		options.YAMLResults = true
	default:
		s.callbacks.StdoutPlugin = name
	}
	for _, name := range s.Config.CallbacksEnabled {
		if short(name) == "profile_tasks" {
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
