package session

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"muster/internal/base/value"
	"muster/internal/connect/remote/agents"
	"muster/internal/record/report"
	"muster/internal/run/event"
)

// release is set by the linker, in `make dist`.
var release string

// Version is the release's, or else the one that the Go toolchain derives from the repository's tag and commit.
func Version() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}

// VersionText says what muster is and where its settings come from.
// It keeps to Ansible's layout when muster is called by one of its names, since roles and tools parse that.
func (s *Session) VersionText() string {
	executable, _ := os.Executable()
	own := fmt.Sprintf("%s (%s, %s/%s)", Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	heading, last := "muster "+own, "ansible version = "+s.Profile.Version
	if s.options.CalledAs != "" {
		heading, last = fmt.Sprintf("%s [core %s]", s.options.CalledAs, s.Profile.Version), "muster version = "+own
	}
	coreDir := "None"
	if s.Core != nil {
		coreDir = s.Core.Dir
	}
	return strings.Join([]string{
		heading,
		"config file = " + cmp.Or(s.Config.File, "None"),
		"configured module search path = " + value.Repr(value.Strings(s.Config.Library)),
		"ansible python module location = " + coreDir,
		"ansible collection location = " + strings.Join(s.Config.CollectionsPath, ":"),
		"executable location = " + cmp.Or(executable, "None"),
		"behaviour profile = " + s.Profile.Name,
		"agents = " + strings.Join(agents.Platforms(), " "),
		last,
	}, "\n  ")
}

// introduce says what Ansible says first at -v and -vv.
func (s *Session) introduce() {
	if max(s.Verbosity, s.Config.LogVerbosity) > 1 {
		s.Bus.Emit(event.Message{Verbosity: 2, Text: s.VersionText()})
	}
	text := "No config file found; using defaults"
	if s.Config.File != "" {
		text = "Using " + s.Config.File + " as config file"
	}
	s.Bus.Emit(event.Message{Verbosity: 1, Text: text})
}

// IntroduceCommand says what those of Ansible's commands that run no task say first. What -v adds joins their output.
func (s *Session) IntroduceCommand() {
	s.Console.SetView(report.NewConsole(s.problemOptions()))
	s.introduce()
}
