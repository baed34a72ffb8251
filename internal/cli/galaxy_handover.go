package cli

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"time"

	"muster/internal/base/diag"
	"muster/internal/project/content"
	"muster/internal/session"
)

// handedVariable is set for the ansible-galaxy that gets a command. Should that be muster in a wrapper, it does not call it again.
const handedVariable = "MUSTER_HANDED_TO_GALAXY"

// runGalaxyCode starts ansible-galaxy without its script. Nothing is imported from the working directory.
const runGalaxyCode = `import sys
sys.path[:] = [path for path in sys.path if path not in ("", ".")]
sys.argv[0] = "ansible-galaxy"
from ansible.cli.galaxy import main
main()`

// handToGalaxy gives the whole command line to the installed ansible-galaxy, because muster lacks something.
func (a *app) handToGalaxy(ctx context.Context, s *session.Session, lacking string) error {
	args, env := slices.Clone(a.args[1:]), s.Config.Process
	if at := slices.Index(args, "galaxy"); a.program != "ansible-galaxy" && at >= 0 {
		args = slices.Delete(args, at, at+1)
	}
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == "--no-lock" })
	var cmd *exec.Cmd
	if program := content.OtherProgram("ansible-galaxy", env.Get); program != "" && env.Get(handedVariable) == "" && env.Get(content.PythonVariable) == "" {
		cmd = env.Command(ctx, program, args...)
	} else if s.Core != nil {
		cmd = env.Command(ctx, s.Core.Python, append([]string{"-c", runGalaxyCode}, args...)...)
	} else {
		return session.OptionsError{Err: diag.Errorf(diag.Pos{}, "muster does not have %s, and no ansible-galaxy is installed.", lacking).WithHelp("%s", content.InstallHelp)}
	}
	a.Note("muster does not have " + lacking + ", so the installed ansible-galaxy does the work.")
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env.With(handedVariable+"=1"), a.Stdin, a.Stdout, a.Stderr
	if file, ok := a.StdoutFile(); ok {
		cmd.Stdout = file
	}
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 5*time.Second
	err := cmd.Run()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.ExitCode() > 0 {
		return session.ShownError{Err: childError{exit}}
	}
	return err
}

// childError passes on another program's exit code.
type childError struct{ *exec.ExitError }

func (e childError) ExitStatus() int { return e.ExitCode() }
