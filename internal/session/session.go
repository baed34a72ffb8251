// Package session assembles a run from Options. The command line, the applications and the Terraform provider all use it.
//
// It goes in stages, and a caller stops at the one that it needs:
//
//	Session  the settings, and how a run is shown and recorded
//	Project  the user's files: vaults, variables, plugins and the inventory
//	Runner   connections to the hosts, and the artifacts that they fetch
//	Run      an engine, with the parts that it was built from
//
// RunPlaybooks and RunModule go through them all. Sessions share nothing, so several may work in one process at once.
package session

import (
	"context"
	"io"

	"muster/internal/base/compat"
	"muster/internal/project/config"
	"muster/internal/project/content"
	"muster/internal/project/datafile"
	"muster/internal/record/report"
	"muster/internal/run/bridge"
	"muster/internal/run/event"
	"muster/internal/session/console"
	"muster/internal/session/passwords"
)

// Session is one command's work. It loads at most one Project.
type Session struct {
	Console *console.Console
	Bus     *event.Bus
	// Config has the options laid over it.
	Config *config.Config
	// Core is nil when no ansible-core is installed.
	Core *content.Core
	// Profile.Version is what ansible_version reports.
	Profile   *compat.Profile
	Verbosity int

	options Options
	// stdout is where the run is shown.
	stdout io.Writer
	// callbacks is nil unless a run is recorded that has callback plugins.
	callbacks *bridge.CallbackOptions
	// passwords is nil until they have been asked for.
	passwords *passwords.Connection
	// carried is the folder of the pinned roles and collections, if they are not taken from where they are installed.
	carried string
	// journaling is nil unless playbooks run that can be resumed.
	journaling *journaling
	// files and python are nil until a project is loaded.
	files *datafile.Loader
	// inputs is nil unless the history records the run.
	inputs *datafile.Inputs
	python *bridge.Bridge
}

// With opens a session, calls use, shows its error on the console, and closes the session.
// Ending ctx interrupts the work. The error is nil or a ShownError, and there is a Result either way.
func With(ctx context.Context, options Options, use func(*Session) error) (*Result, error) {
	result, bus := new(Result), options.Console.Bus
	bus.Attach(collector{result})
	if options.SecretVariables != nil {
		bus.AddSecrets(options.SecretVariables)
	}
	s, err := open(options)
	if err == nil {
		defer s.close()
		err = use(s)
	}
	return result, Conclude(ctx, options.Console, err)
}

func open(options Options) (s *Session, err error) {
	s = &Session{Console: options.Console, Bus: options.Console.Bus, options: options, stdout: options.Console.Stdout}
	if options.Answers != nil {
		s.passwords = options.Answers.connectionFor(s.Bus)
	}
	if options.Output.OnStderr {
		s.stdout = s.Console.Stderr
	}
	if s.Config, err = Settings(options.Process, s.Bus.Warn); err != nil {
		return nil, err
	}
	if s.Core, err = content.DetectCore(options.Process.Get, config.CacheDir()); err != nil {
		return nil, err
	}
	if s.Profile, err = chooseProfile(options.Compat, s.Config, s.Core); err != nil {
		return nil, OptionsError{err}
	}
	if s.Profile.PluralCollectionsPath && s.Config.OlderCollectionsPath != nil {
		s.Config.CollectionsPath = s.Config.OlderCollectionsPath
	}
	options.override(s.Config)
	s.Verbosity = s.Config.Verbosity + options.Verbosity
	view := s.problemOptions()
	view.Stdout = s.Console.Stderr // which keeps messages out of a command's own output
	s.Console.SetView(report.NewConsole(view))
	return s, nil
}

func (s *Session) close() {
	if s.python != nil {
		s.python.Close()
	}
}

// PasswordReader gets passwords as the session's settings say.
func (s *Session) PasswordReader() passwords.Reader {
	return passwords.Reader{Console: s.Console, Config: s.Config}
}

// connectionPasswords asks at most once.
// A run calls it before it loads the project, since people who know Ansible type these ahead of a vault's password.
func (s *Session) connectionPasswords(ctx context.Context) (passwords.Connection, error) {
	if s.passwords == nil {
		found, err := s.PasswordReader().Connection(ctx, s.options.Passwords)
		if err != nil {
			return found, err
		}
		s.passwords = &found
	}
	return *s.passwords, nil
}

// CheckMode reports whether the session is to change nothing.
func (s *Session) CheckMode() bool { return s.options.Check }
