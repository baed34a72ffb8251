// Package registry reads images from OCI registries. What goes wrong at a registry is an *origin.Error.
package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"muster/internal/artifact/origin"
	"muster/internal/host/module/download"
)

// stallLimit is how long a registry may stay silent.
const stallLimit = 30 * time.Second

// Client talks to registries along one route. It is safe for concurrent use, and is not changed once in use.
type Client struct {
	Settings Settings
	Access   Access
	Route    origin.Route
	Patience origin.Patience

	mu       sync.Mutex
	rules    func() (rules, error)
	sessions map[string]*session
	// sources holds, for each image, the position of the endpoint that had it.
	sources map[Reference]int
}

// session is a login to one repository.
type session struct {
	mu         sync.Mutex
	repository name.Repository
	transport  http.RoundTripper
	// public says that anyone on this machine could have made the login.
	public bool
}

func (s *session) options(ctx context.Context) []remote.Option {
	return []remote.Option{remote.WithContext(ctx), remote.WithTransport(s.transport)}
}

// Connect logs in to a reference's own registry, passing its mirrors by, for a caller that uses
// go-containerregistry itself. Pass that library's errors through Classify.
func (c *Client) Connect(ctx context.Context, ref Reference, push bool) (name.Repository, []remote.Option, error) {
	all, err := c.loadRules()
	if err != nil {
		return name.Repository{}, nil, err
	}
	place, scope := c.Settings.destination(all, ref), transport.PushScope
	if !push {
		places, err := c.Settings.endpoints(all, ref)
		if err != nil {
			return name.Repository{}, nil, err
		}
		place, scope = places[len(places)-1], transport.PullScope
	}
	var s *session
	err = c.Patience.Try(ctx, func() (err error) {
		s, err = c.session(ctx, ref, place, scope)
		return err
	})
	if err != nil {
		return name.Repository{}, nil, err
	}
	return s.repository, s.options(ctx), nil
}

func (c *Client) loadRules() (rules, error) {
	c.mu.Lock()
	if c.rules == nil {
		c.rules, c.sessions, c.sources = sync.OnceValues(c.Settings.rules), map[string]*session{}, map[Reference]int{}
	}
	c.mu.Unlock()
	return c.rules()
}

// anywhere asks the mirrors, and then the registry, until one has the answer. Only the registry is asked twice.
// The rest of an image is sought from where its first request was answered, unless afresh starts a new pull.
func (c *Client) anywhere(ref Reference, afresh bool, ask func(endpoint, origin.Patience) error) error {
	all, err := c.loadRules()
	if err != nil {
		return err
	}
	places, err := c.Settings.endpoints(all, ref)
	if err != nil {
		return err
	}
	c.mu.Lock()
	first, known := c.sources[ref]
	c.mu.Unlock()
	if afresh {
		first, known = 0, false
	}
	var passed []string
	for i := first; ; i++ {
		patience, isMirror := c.Patience, i < len(places)-1
		if isMirror {
			patience = origin.Patience{Attempts: 1}
		}
		err := ask(places[i], patience)
		if err == nil && !known {
			c.mu.Lock()
			c.sources[ref] = i
			c.mu.Unlock()
		}
		switch problem := origin.ProblemOf(err); {
		case problem == "" || problem == origin.WrongPlatform || !isMirror && passed == nil:
			return err
		case !isMirror:
			return fmt.Errorf("%w (%s)", err, strings.Join(passed, "; "))
		}
		passed = append(passed, fmt.Sprintf("mirror %s: %v", hostOf(places[i].repository), err))
	}
}

func (c *Client) session(ctx context.Context, ref Reference, place endpoint, scope string) (*session, error) {
	if place.blocked {
		return nil, &origin.Error{Problem: origin.Denied, Err: errors.New("registries.conf blocks this registry")}
	}
	key := place.repository + " " + scope
	c.mu.Lock()
	if c.sessions[key] == nil {
		c.sessions[key] = new(session)
	}
	s := c.sessions[key]
	c.mu.Unlock()

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.transport != nil {
		return s, nil
	}
	place.insecure = place.insecure || c.Access.Insecure
	var options []name.Option
	if place.insecure {
		options = append(options, name.Insecure)
	}
	var err error
	if s.repository, err = name.NewRepository(place.repository, options...); err != nil {
		return nil, invalid("%q is not a repository", place.repository)
	}
	login, err := c.Access.login(place.repository, hostOf(place.repository) == ref.Host())
	if login == nil && err == nil {
		login, err = c.Settings.login(place.repository)
	}
	if err != nil {
		return nil, err
	}
	base, err := c.transport(place)
	if err != nil {
		return nil, err
	}
	s.public = login == authn.Anonymous && len(base.TLSClientConfig.Certificates) == 0 && c.Route.Dial == nil
	s.transport, err = transport.NewWithContext(ctx, s.repository.Registry, login, guard{base, place}, []string{s.repository.Scope(scope)})
	return s, Classify(err)
}

func (c *Client) transport(place endpoint) (*http.Transport, error) {
	request, environment := download.Get("", !place.insecure), c.Route.Environment()
	request.Timeout, request.Dial = stallLimit, c.Route.Dial
	base := request.Transport(environment)
	base.DisableKeepAlives = false
	var err error
	if base.TLSClientConfig, err = request.TLSConfig(environment); err != nil {
		return nil, err
	}
	return base, c.Settings.addCertificates(base.TLSClientConfig, hostOf(place.repository))
}

// guard sees what go-containerregistry would let pass: plain HTTP to a private address, and Retry-After.
type guard struct {
	http.RoundTripper
	place endpoint
}

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme == "http" && !g.place.insecure && request.URL.Host == hostOf(g.place.repository) {
		return nil, errors.New("plain HTTP is not allowed")
	}
	response, err := g.RoundTripper.RoundTrip(request)
	if err == nil && (response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusServiceUnavailable) {
		response.Body.Close()
		return nil, origin.Refusal(response.StatusCode, response.Header, answered(response.StatusCode, nil))
	}
	return response, err
}

func answered(status int, details []transport.Diagnostic) error {
	text := fmt.Sprintf("the registry answered %d %s", status, http.StatusText(status))
	if len(details) > 0 && details[0].Message != "" {
		text += fmt.Sprintf(": %.200s", details[0].Message)
	}
	return errors.New(text)
}

// Classify turns an error of go-containerregistry into an *origin.Error.
func Classify(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if failure, ok := errors.AsType[*origin.Error](err); ok {
		return failure
	}
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		failure := origin.Refusal(refusal.StatusCode, nil, answered(refusal.StatusCode, refusal.Errors))
		// A server that lacks /v2/ is not a registry, which says nothing about the image.
		if refusal.Request != nil && refusal.Request.URL.Path == "/v2/" && failure.Problem == origin.Missing {
			failure.Problem, failure.Err = origin.Unreachable, errors.New("the server is not a registry")
		}
		return failure
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		const help = "to allow that, list the registry under insecure_registries in the [muster] section"
		return &origin.Error{Problem: origin.Unreachable, Err: fmt.Errorf("%w; %s", http.ErrSchemeMismatch, help)}
	}
	// The address may be a signed one that a redirect led to.
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return &origin.Error{Problem: origin.Unreachable, Err: err}
}

// Tags lists a repository's tags, through all its pages.
func (c *Client) Tags(ctx context.Context, ref Reference) (tags []string, err error) {
	repository, options, err := c.Connect(ctx, ref, false)
	if err != nil {
		return nil, err
	}
	err = c.Patience.Try(ctx, func() (err error) {
		tags, err = remote.List(repository, options...)
		return Classify(err)
	})
	return tags, err
}
