package remote

import (
	"errors"

	"muster/internal/agent/launch"
)

// UnreachableError says that a host could not be reached, or was lost. Any other error fails only the task.
type UnreachableError struct{ Msg string }

func (e *UnreachableError) Error() string { return e.Msg }

// NoAgentError says that a host cannot run modules natively. Exec, Put, Get and TempDir still work.
type NoAgentError = launch.NoAgentError

var errClosed = errors.New("the connections have been closed")

func unreachable(connection, said string) error {
	return &UnreachableError{Msg: "Failed to connect to the host via " + connection + ": " + said}
}

func isNoAgent(err error) bool {
	_, ok := errors.AsType[*NoAgentError](err)
	return ok
}
