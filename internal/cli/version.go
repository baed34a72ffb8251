package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/remote/agents"
	"muster/internal/value"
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

// printVersion keeps to Ansible's layout when called by one of its names, since roles and tools parse that.
func (a *app) printVersion() error {
	w, err := a.newWorkspace(&workspaceFlags{})
	if err != nil {
		return err
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	own := fmt.Sprintf("%s (%s, %s/%s)", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	heading, last := "muster "+own, "ansible version = "+w.profile.Version
	if _, linked := linkedCommand(a.program); linked {
		heading, last = fmt.Sprintf("%s [core %s]", filepath.Base(a.program), w.profile.Version), "muster version = "+own
	}
	coreDir := "None"
	if w.core != nil {
		coreDir = w.core.Dir
	}
	return a.print(strings.Join([]string{
		heading,
		"config file = " + cmp.Or(w.config.File, "None"),
		"configured module search path = " + value.Repr(value.Strings(w.config.Library)),
		"ansible python module location = " + coreDir,
		"ansible collection location = " + strings.Join(w.config.CollectionsPath, ":"),
		"executable location = " + executable,
		"behaviour profile = " + w.profile.Name,
		"agents = " + strings.Join(agents.Platforms(), " "),
		last,
	}, "\n  ") + "\n")
}
