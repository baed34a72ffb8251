// Package origin has what web servers and registries share: the ways in which they fail, and how to try again.
package origin

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"strconv"
	"time"

	"muster/internal/base/nss"
)

// Problem is why an artifact could not be had.
type Problem string

// Missing, WrongPlatform, Mismatch and Invalid are definite. The others say nothing about the artifact itself.
const (
	Missing       Problem = "missing"
	WrongPlatform Problem = "not for this platform"
	Mismatch      Problem = "wrong checksum"
	Invalid       Problem = "invalid"
	Denied        Problem = "denied"
	RateLimited   Problem = "rate-limited"
	Unreachable   Problem = "unreachable"
	// Unsupported is a server that muster cannot talk to, though a host's Python may.
	Unsupported Problem = "not supported"
)

// Error is a failure to get an artifact from where it is published.
type Error struct {
	Problem Problem
	// Status is the server's, and zero when there was no answer.
	Status int
	// Reason is the text of the status line.
	Reason string
	// Platforms are those that an image does have, with WrongPlatform.
	Platforms []string
	// RetryAfter is how long the server asked to be left alone.
	RetryAfter time.Duration
	Err        error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// ProblemOf returns the kind of err, or "" when the origin is not at fault.
func ProblemOf(err error) Problem {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Problem
	}
	return ""
}

// Refusal classifies an answer that is not a success.
func Refusal(status int, header http.Header, cause error) *Error {
	failure := &Error{Problem: Unreachable, Status: status, RetryAfter: retryAfter(header.Get("Retry-After")), Err: cause}
	switch status {
	case http.StatusNotFound, http.StatusGone:
		failure.Problem = Missing
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired:
		failure.Problem = Denied
	case http.StatusTooManyRequests:
		failure.Problem = RateLimited
	}
	return failure
}

func retryAfter(text string) time.Duration {
	if seconds, err := strconv.ParseUint(text, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if when, err := http.ParseTime(text); err == nil {
		return max(time.Until(when), 0)
	}
	return 0
}

// passing reports whether the same request may fare better later.
func (e *Error) passing() bool {
	if e.Status != 0 {
		return e.Problem == RateLimited || e.Status == http.StatusRequestTimeout ||
			e.Status >= http.StatusInternalServerError && e.Status != http.StatusNotImplemented
	}
	if dns, ok := errors.AsType[*net.DNSError](e.Err); ok && dns.IsNotFound {
		return false
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](e.Err)
	return e.Problem == Unreachable && !untrusted && !errors.Is(e.Err, http.ErrSchemeMismatch) && !errors.Is(e.Err, nss.ErrInward)
}
