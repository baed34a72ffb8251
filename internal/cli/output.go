package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/record/report"
	"muster/internal/run/bridge"
	"muster/internal/run/event"
)

// outputFlags say how a run is shown and recorded.
type outputFlags struct {
	format, araServer          string
	stream, profile, noHistory bool
	showSecrets                bool
}

func (f *outputFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.format, "output", "", "`format` of the output: default, compact (changes and failures only) or json (one event a line)")
	completeWith(command, "output", outputFormats()...)
	flags.BoolVar(&f.stream, "stream", false, "show the output of command and shell tasks as it is written")
	flags.BoolVar(&f.profile, "profile", false, "end with the slowest tasks, and those that ran in Python")
	flags.BoolVar(&f.showSecrets, "show-secrets", false, "mask nothing on the console but the results of no_log tasks; logs and the history stay masked")
	flags.BoolVar(&f.noHistory, "no-history", false, "do not record this run in the history")
	flags.StringVar(&f.araServer, "ara-server", "", "also record this run into the ARA server at this `URL`")
}

func outputFormats() []string { return []string{"default", "compact", "json"} }

// runInfo is what the output needs to know about a run.
type runInfo struct {
	playbooks []string
	check     bool
	// style and tree are set by adhoc.
	style report.Style
	tree  string
}

// reported calls run, which loads the workspace and runs it, with everything in place that shows and records a run.
// It emits RunStarted, run's error and RunEnded.
func (w *workspace) reported(ctx context.Context, f *outputFlags, info runInfo, run func() error) error {
	// Losing the reader of the output, as with `| head`, must not leave hosts half changed.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	defer signal.Stop(brokenPipes)

	closeLog, err := w.showRun(f, info)
	if err != nil {
		return err
	}
	defer closeLog()
	recording, err := w.startRecording(f)
	if err != nil {
		return err
	}
	w.bus.Emit(event.RunStarted{
		Command: w.args, Version: version(), AnsibleVersion: w.profile.Version, Profile: w.profile.Name,
		Playbooks: info.playbooks, Check: info.check,
	})
	w.introduce()
	code := w.exit(ctx, run())
	w.bus.Emit(event.RunEnded{ExitCode: code, Interrupted: ctx.Err() != nil})
	recording.finish(ctx, w.bus.Warn)
	return &exitError{code: code}
}

func (w *workspace) showRun(f *outputFlags, info runInfo) (closeLog func(), err error) {
	if err := checkChoice("output", f.format, outputFormats()...); err != nil {
		return nil, err
	}
	options, err := w.consoleOptions()
	if err != nil {
		return nil, err
	}
	options.Style, options.Tree, options.Slowest = info.style, info.tree, f.profile
	job := w.runnerJob(info)
	if info.style == "" || w.config.LoadCallbackPlugins {
		w.applyCallbacks(&options, info)
	}
	if format := report.Style(cmp.Or(f.format, w.config.Output)); format != report.Default {
		options.Style = format
	}
	asJSON := options.Style == report.JSON
	if w.callbacks != nil {
		shareOutput(w.callbacks, &options)
	}
	closeLog = func() {}
	if w.config.LogPath != "" {
		if log, err := os.OpenFile(w.config.LogPath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
			w.bus.Warn(diag.Warning{Msg: fmt.Sprintf("This run is not logged, since log_path cannot be written: %v", err)})
		} else {
			closeLog = func() { _ = log.Close() }
			w.bus.Attach(report.NewLog(log, options))
		}
	}
	if job != nil {
		w.setConsole(report.NewRunner(job, options))
	} else {
		w.setConsole(report.NewConsole(options))
	}
	if f.showSecrets && (job != nil || asJSON || options.Style == report.Problems) {
		w.bus.Warn(diag.Warning{Msg: "--show-secrets has no effect, since the output goes to a program or a callback plugin.", Help: "Only muster's own console shows secrets."})
	} else if f.showSecrets {
		w.bus.ShowSecrets()
	}
	if asJSON {
		w.bus.Attach(report.NewJSONLines(w.stdout, w.verbosity))
	}
	return closeLog, nil
}

// runnerJob returns nil unless ansible-runner wants the events. It puts back the stdout callback that runner displaced.
func (w *workspace) runnerJob(info runInfo) *report.RunnerJob {
	job := report.FindRunnerJob(os.Getenv)
	if job == nil || w.config.StdoutCallback != report.RunnerCallback {
		return nil
	}
	w.config.StdoutCallback = cmp.Or(job.Callback, string(info.style), "default")
	return job
}

func (w *workspace) consoleOptions() (options report.Options, err error) {
	c := w.config
	options = w.problemOptions()
	options.Terminal, options.LogVerbosity = terminalWidth(w.stdout), c.LogVerbosity
	options.HideOK, options.HideSkipped, options.FailuresToStderr = !c.DisplayOKHosts, !c.DisplaySkippedHosts, c.DisplayFailedStderr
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
		return options, &exitError{exitBadOptions, err}
	}
	return options, nil
}

// terminalWidth is zero for anything but a terminal that can move its cursor.
func terminalWidth(stream any) int {
	if !isTerminal(stream) || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, _ := term.GetSize(int(stream.(*os.File).Fd()))
	return cmp.Or(max(width, 0), 80)
}

// applyCallbacks turns the callback plugins that are configured into what muster has in their place, and leaves the rest to Python.
func (w *workspace) applyCallbacks(options *report.Options, info runInfo) {
	short := func(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
	w.callbacks = &bridge.CallbackOptions{Playbooks: info.playbooks, Check: info.check, Flush: w.display.Flush}
	switch name := w.config.StdoutCallback; short(name) {
	case "default":
	case "minimal", "oneline":
		options.Style = report.Style(short(name))
	case "yaml":
		options.YAMLResults = true
	default:
		w.callbacks.StdoutPlugin = name
	}
	for _, name := range w.config.CallbacksEnabled {
		if short(name) == "profile_tasks" {
			options.Slowest = true
		} else {
			w.callbacks.Enabled = append(w.callbacks.Enabled, name)
		}
	}
}
