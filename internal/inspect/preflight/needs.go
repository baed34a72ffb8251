package preflight

import (
	"cmp"
	"net/url"

	"muster/internal/artifact/origin"
	"muster/internal/artifact/repository"
)

// NeedsNetwork reports whether a run from a bundle would still leave the host for a want.
func (w *Want) NeedsNetwork() bool {
	switch {
	case w.Outcome.Verdict == Made || w.OnItsHost():
		return false
	case w.Manager != "":
		return !w.Recorded && (w.Package == nil || !w.Package.Local)
	}
	return !w.Served
}

// SureToNeedNetwork is NeedsNetwork for a task that will run, and will fail without one.
func (w *Want) SureToNeedNetwork() bool {
	return w.NeedsNetwork() && w.Condition == nil && !w.Tolerated && !w.AsksService && (w.Outcome.Verdict != Unknown || w.Obstacle != "")
}

// OnItsHost reports whether a want's address leads to a different place from each host.
func (w *Want) OnItsHost() bool {
	address := w.Reference
	if w.Image != nil {
		address = "//" + w.Image.Reference.Host()
	}
	if w.Repo != nil {
		server, remote := repository.Server(w.Repo.URL)
		if address = "//" + server; !remote {
			return true
		}
	}
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "file" || origin.IsLoopback(parsed.Hostname()))
}

// WhyUnserved completes "because of".
func (w *Want) WhyUnserved() string {
	switch {
	case w.Manager != "":
		return cmp.Or(w.Obstacle, "its packages, which only --record-lock on a connected host adds")
	case w.Obstacle == "" && w.Outcome.Verdict == Unknown:
		return "its address, which is unknown until the run"
	case w.Obstacle == "" && w.Unlockable:
		return "its content, which is expected to change"
	}
	return cmp.Or(w.Obstacle, "the way in which the task fetches it")
}
