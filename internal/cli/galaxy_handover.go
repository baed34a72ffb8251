package cli

import (
	"context"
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
		cmd = env.Command(ctx, s.Core.Python, content.CommandArgs("galaxy", args)...)
	} else {
		return session.OptionsError{Err: diag.Errorf(diag.Pos{}, "muster does not have %s, and no ansible-galaxy is installed.", lacking).WithHelp("%s", content.InstallHelp)}
	}
	a.Note("muster does not have " + lacking + ", so the installed ansible-galaxy does the work.")
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env.With(handedVariable+"=1"), a.Stdin, a.Stdout, a.Stderr
	if file, ok := a.StdoutFile(); ok {
		cmd.Stdout = file
	}
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 5*time.Second
	return session.PassExitCode(cmd.Run())
}
