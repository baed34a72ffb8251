package artifacts

import (
	"errors"
	"net/http"

	"muster/internal/artifact"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/web"
	"muster/internal/host/module/download"
	"muster/internal/run/action"
	"muster/internal/template/jinja"
)

// Lookups answers the url lookup as a lock file says. It is a lookup.Web.
type Lookups struct{ *action.Services }

// LookupObstacle returns why a request of the url lookup is never locked, or "".
func LookupObstacle(r download.Request) string {
	switch unsupported := r.Supported(); {
	case unsupported != nil:
		return unsupported.Error()
	case r.Force:
		return "force, which asks for a fresh answer"
	case r.Redirects == "none" || r.Redirects == "no":
		return "follow_redirects"
	}
	return ""
}

// IsLocalLookup picks out the requests that need no network.
func IsLocalLookup(r download.Request) bool {
	return !isRemote(r.URL) || r.UnixSocket != "" || IsLinkLocal(r.URL)
}

// Use says who asks for what a lookup reads.
func (l Lookups) Use() artifact.Use { return artifact.Use{Hidden: l.Bus.Hushed(), Mask: l.Bus.Mask} }

// Get implements lookup.Web.
func (l Lookups) Get(c *jinja.Call, r download.Request) (*download.Reply, error) {
	request := artifact.FileRequest{Request: r}
	if IsLocalLookup(r) || !web.IsWeb(r.URL) || LookupObstacle(r) != "" || !Holds(l.Pins, request.Ref()) {
		return nil, nil
	}
	entry, err := l.Artifacts.File(c.Ctx, l.Use(), request)
	if refusal, ok := errors.AsType[*origin.Error](err); ok && refusal.Status != 0 {
		return &download.Reply{Status: refusal.Status, Reason: refusal.Reason, ReadCloser: http.NoBody}, nil
	} else if err != nil {
		return nil, err
	}
	content, err := openStored(l.Artifacts, entry)
	if err != nil {
		return nil, err
	}
	return &download.Reply{Status: http.StatusOK, ReadCloser: content}, nil
}
