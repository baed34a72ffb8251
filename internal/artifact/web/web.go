// Package web probes and downloads files, with the options of get_url.
package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"muster/internal/artifact/origin"
	"muster/internal/base/credential"
	"muster/internal/base/value"
	"muster/internal/host/module/download"
)

// Client makes requests along one route. The zero value works.
type Client struct {
	Route    origin.Route
	Patience origin.Patience
}

// Info is what a server says about a file.
type Info struct {
	// URL is where redirects have led.
	URL    string
	Header http.Header
	// Size is zero when the server does not say.
	Size int64

	notModified bool
}

// Reference returns an address without its login and fragment, as the store and lock files name it.
func Reference(address string) string {
	address = strings.TrimSpace(address)
	parsed, err := url.Parse(address)
	if err != nil {
		return credential.MaskURL(address)
	} else if parsed.User == nil && parsed.Fragment == "" {
		return address
	}
	parsed.User, parsed.Fragment = nil, ""
	return parsed.String()
}

// Probe finds out whether a file exists, without downloading it. Many servers refuse HEAD or sign their
// addresses for GET alone, so a refusal is confirmed by asking for the first byte. Errors are *origin.Error.
func (c Client) Probe(ctx context.Context, request download.Request) (info Info, err error) {
	err = c.Patience.Try(ctx, func() error {
		reply, err := c.send(ctx, request, http.MethodHead, nil)
		if err != nil && origin.ProblemOf(err) != origin.RateLimited {
			reply, err = c.send(ctx, request, http.MethodGet, map[string]string{"Range": "bytes=0-0"})
		}
		// Only an empty file has no first byte.
		if failure, ok := errors.AsType[*origin.Error](err); ok && failure.Status == http.StatusRequestedRangeNotSatisfiable {
			info = Info{URL: request.URL}
			return nil
		} else if err != nil {
			return err
		}
		info = describe(reply)
		return reply.Close()
	})
	return info, err
}

// Download writes a file to sink. If the server still has the known copy, it returns ErrNotModified instead.
func (c Client) Download(ctx context.Context, request download.Request, known Copy, sink origin.Sink) (info Info, err error) {
	if info, current := c.confirmsByDate(ctx, request, known); current {
		return info, ErrNotModified
	}
	err = c.Patience.Copy(ctx, sink, func(offset int64) (origin.Part, error) {
		var extra map[string]string
		if tag := known.Header.Get("ETag"); tag != "" {
			extra = map[string]string{"If-None-Match": tag}
		}
		resuming := offset > 0 && validator(info.Header) != "" && info.Header.Get("Content-Encoding") == ""
		if resuming {
			extra = map[string]string{"Range": fmt.Sprintf("bytes=%d-", offset), "If-Range": validator(info.Header)}
		}
		reply, err := c.send(ctx, request, http.MethodGet, extra)
		if err == nil && reply.Status == http.StatusNotModified {
			reply.Close()
			if info = describe(reply); known.IsCurrent(info) {
				return origin.Part{}, ErrNotModified
			}
			known = Copy{}
			reply, err = c.send(ctx, request, http.MethodGet, nil)
		}
		switch {
		case err != nil:
			return origin.Part{}, err
		case !resuming || reply.Status != http.StatusPartialContent:
			info = describe(reply)
			return origin.Part{ReadCloser: reply, Total: info.Size}, nil
		case !strings.HasPrefix(reply.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", offset)), !info.continuesIn(describe(reply)):
			reply.Close()
			info.Header = nil
			return origin.Part{}, &origin.Error{Problem: origin.Unreachable, Err: errors.New("the server sent another range than it was asked for")}
		}
		return origin.Part{ReadCloser: reply, Resumed: true, Total: info.Size}, nil
	})
	return info, err
}

func (c Client) send(ctx context.Context, request download.Request, method string, extra map[string]string) (*download.Reply, error) {
	if !IsWeb(request.URL) {
		return nil, &origin.Error{Problem: origin.Invalid, Err: fmt.Errorf("%s is not an http or https address", credential.MaskURL(request.URL))}
	}
	headers := value.NewDict()
	if request.Headers != nil {
		headers.Update(request.Headers)
	}
	for name, content := range extra {
		headers.Set(name, value.String(content))
	}
	request.Method, request.Headers, request.Dial = method, headers, c.Route.Dial
	request.ForAnyHost = true
	reply, err := request.Do(ctx, c.Route.Environment())
	if needs, ok := errors.AsType[*download.NeedsOpenSSL](err); ok && !needs.HungUp {
		return nil, &origin.Error{Problem: origin.Unsupported, Err: errors.New("only a host can ask, because of " + needs.Obstacle())}
	} else if err != nil {
		return nil, &origin.Error{Problem: origin.Unreachable, Err: err}
	}
	_, ranged := extra["Range"]
	_, conditional := extra["If-None-Match"]
	if reply.Status == http.StatusOK || ranged && reply.Status == http.StatusPartialContent || conditional && reply.Status == http.StatusNotModified {
		return reply, nil
	}
	reply.Close()
	failure := origin.Refusal(reply.Status, reply.Header, fmt.Errorf("HTTP Error %d: %s", reply.Status, reply.Reason))
	failure.Reason = reply.Reason
	return nil, failure
}

// IsWeb reports whether an address is a well-formed one of HTTP or HTTPS.
func IsWeb(address string) bool {
	parsed, err := url.Parse(strings.TrimSpace(address))
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

func describe(reply *download.Reply) Info {
	length := reply.Header.Get("Content-Length")
	if reply.Status == http.StatusPartialContent {
		_, length, _ = strings.Cut(reply.Header.Get("Content-Range"), "/")
	}
	info := Info{URL: reply.URL, Header: reply.Header, notModified: reply.Status == http.StatusNotModified}
	if reply.Header.Get("Content-Encoding") == "" {
		info.Size, _ = strconv.ParseInt(length, 10, 64) // zero stands for unknown
	}
	return info
}
