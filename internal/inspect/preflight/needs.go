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

// Origin returns a want's address. Of an image or a repository it has only the server.
func (w *Want) Origin() (*url.URL, error) {
	switch {
	case w.Repo != nil:
		server, _ := repository.Server(w.Repo.URL)
		return url.Parse("//" + server)
	case w.Image != nil:
		return url.Parse("//" + w.Image.Reference.Host())
	}
	return url.Parse(w.Reference)
}

// OnItsHost reports whether a want is one of the host's own files or services.
func (w *Want) OnItsHost() bool {
	if w.Repo != nil {
		if _, remote := repository.Server(w.Repo.URL); !remote {
			return true
		}
	}
	parsed, err := w.Origin()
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
