// Package report shows a run's events to people and programs: on the console, as JSON lines and in a log.
package report

import (
	"io"

	"muster/internal/base/compat"
)

// Style is a way of laying a run out on the console.
type Style string

// The styles. The first three are Ansible's callbacks of the same names.
const (
	Default Style = "default"
	Minimal Style = "minimal"
	Oneline Style = "oneline"
	Compact Style = "compact"
	// JSON leaves standard output to a JSONLines sink, and shows only warnings and errors.
	JSON Style = "json"
	// Problems shows warnings, errors and messages, and leaves the rest to a command or a callback plugin.
	Problems Style = "problems"
)

// Options configure a Console. Apart from the writers and the profile, zero values give Ansible's defaults.
type Options struct {
	Stdout, Stderr io.Writer
	// Log, when set, receives every line without colour, as log_path does.
	Log     io.Writer
	Profile *compat.Profile
	Style   Style

	// LogVerbosity lets the log have more messages than the console.
	Verbosity, LogVerbosity int
	VerboseToStderr         bool
	// Terminal is the width of standard output when that is a terminal, else zero.
	Terminal int
	// Colors is nil for plain text.
	Colors *Colors

	// YAMLWidth is the column at which results in YAML are folded: zero for the default, negative for none.
	YAMLWidth int

	HideIncluded                         bool
	HideOK, HideSkipped                  bool
	HideDeprecations, HideModuleWarnings bool
	FailuresToStderr                     bool
	ShowArgs, ShowHostStart              bool
	ShowCustomStats, ShowPathOnFailure   bool
	CheckMarkers                         bool
	// YAMLResults is result_format=yaml.
	YAMLResults bool
	// Pretty is pretty_results; nil leaves it to the format and the verbosity.
	Pretty *bool
	// Indent and DiffContext are nil for 4 and 3.
	Indent, DiffContext *int

	// Tree is a folder that receives each host's last result.
	Tree string
	// Slowest ends the run with the tasks that took longest, and those that ran in Python.
	Slowest bool
	// Trips ends it with the tasks that needed a round trip, and why.
	Trips bool
}

func or(setting *int, fallback int) int {
	if setting == nil {
		return fallback
	}
	return *setting
}
