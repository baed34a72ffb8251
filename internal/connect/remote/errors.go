package remote

import (
	"errors"

	"muster/internal/host/agent/launch"
)

// UnreachableError says that a host could not be reached, or was lost. Any other error fails only the task.
type UnreachableError struct{ Msg string }

func (e *UnreachableError) Error() string { return e.Msg }

// PluginError says that a host is reached through a connection or become plugin that muster has no version of,
// so no Session can serve it. Target names the plugins, and holds the settings that all of them share.
type PluginError struct {
	Kind, Name string
	Target     Target
}

func (e *PluginError) Error() string {
	return "muster has no native version of the " + e.Kind + " plugin '" + e.Name + "'"
}

// NoAgentError says that a host cannot run modules natively. Exec, Put, Get and TempDir still work.
type NoAgentError = launch.NoAgentError

// BecomeError says that the other user could not be reached.
type BecomeError = launch.BecomeError

var errClosed = errors.New("the connections have been closed")

func unreachable(connection, said string) error {
	return &UnreachableError{Msg: "Failed to connect to the host via " + connection + ": " + said}
}

func isNoAgent(err error) bool {
	_, ok := errors.AsType[*NoAgentError](err)
	return ok
}
