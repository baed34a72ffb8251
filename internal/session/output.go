package session

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/record/report"
	"muster/internal/session/console"
)

// Check refuses a format that muster does not have.
func (o Output) Check() error { return CheckChoice("output", o.Format, OutputFormats()...) }

// OutputFormats are the values of Output.Format.
func OutputFormats() []string { return []string{"default", "compact", "json"} }

// showRun gives the console the view of a run, and opens the log.
func (s *Session) showRun(info runInfo) (closeLog func(), err error) {
	wanted := s.options.Output
	if err := wanted.Check(); err != nil {
		return nil, err
	}
	options, err := s.consoleOptions()
	if err != nil {
		return nil, err
	}
	options.Style, options.Tree, options.Slowest, options.Trips = info.style, info.tree, wanted.Slowest, wanted.Slowest
	job := s.runnerJob(info)
	if info.style == "" || s.Config.LoadCallbackPlugins {
		s.applyCallbacks(&options, info)
	}
	if format := report.Style(cmp.Or(wanted.Format, s.Config.Output)); format != report.Default {
		options.Style = format
	}
	asJSON := options.Style == report.JSON
	if s.callbacks != nil {
		shareOutput(s.callbacks, &options)
	}
	closeLog = func() {}
	if s.Config.LogPath != "" {
		if log, err := os.OpenFile(s.Config.LogPath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
			s.Bus.Warn(diag.Warning{Msg: fmt.Sprintf("This run is not logged, since log_path cannot be written: %v", err)})
		} else {
			closeLog = func() { _ = log.Close() }
			s.Bus.Attach(report.NewLog(log, options))
		}
	}
	if job != nil {
		s.Console.SetView(report.NewRunner(job, options))
	} else {
		s.Console.SetView(report.NewConsole(options))
	}
	if wanted.ShowSecrets && (job != nil || asJSON || options.Style == report.Problems) {
		s.Bus.Warn(diag.Warning{Msg: "--show-secrets has no effect, since the output goes to a program or a callback plugin.", Help: "Only muster's own console shows secrets."})
	} else if wanted.ShowSecrets {
		s.Bus.ShowSecrets()
	}
	if asJSON {
		s.Bus.Attach(report.NewJSONLines(s.stdout, s.Verbosity))
	}
	return closeLog, nil
}

// runnerJob returns nil unless ansible-runner wants the events. It puts back the stdout callback that runner displaced.
func (s *Session) runnerJob(info runInfo) *report.RunnerJob {
	job := report.FindRunnerJob(s.Config.Process.Get)
	if job == nil || s.Config.StdoutCallback != report.RunnerCallback {
		return nil
	}
	s.Config.StdoutCallback = cmp.Or(job.Callback, string(info.style), "default")
	return job
}

func (s *Session) consoleOptions() (options report.Options, err error) {
	c := s.Config
	options = s.problemOptions()
	options.LogVerbosity = c.LogVerbosity
	// A dumb terminal cannot move its cursor.
	if c.Process.Get("TERM") != "dumb" {
		options.Terminal = console.Width(s.stdout)
	}
	options.HideOK, options.HideSkipped, options.FailuresToStderr = !c.DisplayOKHosts, !c.DisplaySkippedHosts, c.DisplayFailedStderr
	options.HideIncluded = !c.DisplayIncludedHosts
	options.YAMLWidth = map[string]int{"no-break": -1, "terminal-width": max(79, console.Width(s.stdout)-1)}[c.YAMLLineWidth]
	options.ShowArgs, options.ShowHostStart, options.CheckMarkers = c.DisplayArgsToStdout, c.ShowPerHostStart, c.CheckModeMarkers
	options.ShowCustomStats, options.ShowPathOnFailure = c.ShowCustomStats, c.ShowTaskPathOnFailure
	options.YAMLResults, options.Indent, options.DiffContext = c.ResultFormat == "yaml", &c.ResultIndentation, &c.DiffContext
	if pretty, set := value.ParseBool(value.String(c.FormatPretty)); set {
		options.Pretty = &pretty
	}
	if c.ForceColor || options.Terminal > 0 && !c.NoColor {
		options.Colors, err = report.NewColors(func(key string) string {
			name, _, _ := c.Setting("COLOR_" + strings.ToUpper(key))
			return value.Text(name)
		})
	}
	if err != nil {
		return options, OptionsError{err}
	}
	return options, nil
}

// problemOptions are those of a view that leaves standard output to the command, apart from what -v adds.
func (s *Session) problemOptions() report.Options {
	return report.Options{
		Stdout: s.stdout, Stderr: s.Console.Stderr, Style: report.Problems, Profile: s.Profile,
		Verbosity: s.Verbosity, VerboseToStderr: s.Config.VerboseToStderr,
		HideDeprecations: !s.Config.DeprecationWarnings, HideModuleWarnings: !s.Config.ActionWarnings,
	}
}
