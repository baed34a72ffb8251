package keep

import "muster/internal/run/event"

// TaskKey is the same for every pass of a run through one task.
type TaskKey struct {
	address string
	// path tells apart the files of one name that a looped include loads from several folders.
	path string
}

// KeyOf returns the key under which a recorder gathers the passes through a task.
func KeyOf(task *event.Task) TaskKey { return TaskKey{task.Address.String(), task.Pos.Path()} }
