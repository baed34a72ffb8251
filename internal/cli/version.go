package cli

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/base/value"
	"muster/internal/connect/remote/agents"
	"muster/internal/record/report"
	"muster/internal/run/event"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show the version, the agents inside, and where settings come from",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return a.printVersion() },
	}
}

// release is set by the linker, in `make dist`.
var release string

// version is the release's, or else the one that the Go toolchain derives from the repository's tag and commit.
func version() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}

func (a *app) printVersion() error {
	w, err := a.newWorkspace(&workspaceFlags{})
	if err != nil {
		return err
	}
	return a.print(w.versionText() + "\n")
}

// versionText keeps to Ansible's layout when muster is called by one of its names, since roles and tools parse that.
func (w *workspace) versionText() string {
	executable, _ := os.Executable()
	own := fmt.Sprintf("%s (%s, %s/%s)", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	heading, last := "muster "+own, "ansible version = "+w.profile.Version
	if w.linkedCommands()[w.program] != nil {
		heading, last = fmt.Sprintf("%s [core %s]", w.program, w.profile.Version), "muster version = "+own
	}
	coreDir := "None"
	if w.core != nil {
		coreDir = w.core.Dir
	}
	return strings.Join([]string{
		heading,
		"config file = " + cmp.Or(w.config.File, "None"),
		"configured module search path = " + value.Repr(value.Strings(w.config.Library)),
		"ansible python module location = " + coreDir,
		"ansible collection location = " + strings.Join(w.config.CollectionsPath, ":"),
		"executable location = " + cmp.Or(executable, "None"),
		"behaviour profile = " + w.profile.Name,
		"agents = " + strings.Join(agents.Platforms(), " "),
		last,
	}, "\n  ")
}

// introduce says what Ansible says first at -v and -vv.
func (w *workspace) introduce() {
	if max(w.verbosity, w.config.LogVerbosity) > 1 {
		w.bus.Emit(event.Message{Verbosity: 2, Text: w.versionText()})
	}
	text := "No config file found; using defaults"
	if w.config.File != "" {
		text = "Using " + w.config.File + " as config file"
	}
	w.bus.Emit(event.Message{Verbosity: 1, Text: text})
}

// introduceOutsideRun is introduce for those of Ansible's commands that run no task. What -v adds joins their output.
func (w *workspace) introduceOutsideRun() {
	w.setConsole(report.NewConsole(w.problemOptions()))
	w.introduce()
}
