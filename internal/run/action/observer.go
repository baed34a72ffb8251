package action

import (
	"muster/internal/artifact"
	"muster/internal/run/event"
)

// ArtifactEvents is an artifact.Observer that tells a run's bus.
type ArtifactEvents struct{ Bus *event.Bus }

func (a ArtifactEvents) Progress(t artifact.Transfer) { a.Bus.Emit(event.Transfer(t)) }
func (a ArtifactEvents) Used(u artifact.Used)         { a.Bus.Emit(event.ArtifactUsed(u)) }
