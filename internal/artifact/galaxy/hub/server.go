// Package hub asks Galaxy servers about roles and collections, by versions 1 and 3 of their API.
package hub

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"muster/internal/artifact/origin"
	"muster/internal/artifact/web"
	"muster/internal/base/credential"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/host/module/download"
	"muster/internal/project/config"
)

const (
	parallelCalls = 16
	maxAnswer     = 64 << 20
	maxPages      = 1000
)

// Server is safe for concurrent use.
type Server struct {
	config.GalaxyServer
	client web.Client
	calls  chan struct{}
	login  login

	discovery sync.Once
	root      *url.URL
	// shownRoot is spelled as ansible-galaxy records it.
	shownRoot string
	apis      map[string]string
	err       error
}

// New returns a server, which is not asked anything yet.
func New(settings config.GalaxyServer) *Server {
	// The addresses that the server gives will not repeat a login.
	if parsed, err := url.Parse(settings.URL); err == nil && parsed.User != nil && settings.Username == "" {
		settings.Username = parsed.User.Username()
		settings.Password, _ = parsed.User.Password()
	}
	// A public server limits the rate for longer than a download's four tries last.
	return &Server{GalaxyServer: settings, client: web.Client{Patience: origin.Patience{Attempts: 6, Pause: 250 * time.Millisecond}}, calls: make(chan struct{}, parallelCalls)}
}

// Public returns an address without its login and the tokens in its query. The user of an SSH address stays.
func Public(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil && parsed.Scheme != "ssh" {
		parsed.User = nil
		address = parsed.String()
	} else if err == nil && parsed.User != nil {
		parsed.User = url.User(parsed.User.Username())
		return parsed.String()
	}
	if strings.Contains(address, "://") {
		return credential.MaskURL(address)
	}
	return address
}

func (s *Server) String() string { return Public(s.URL) }

// Is reports whether a name or an address, as a requirement or a lock file has it, means this server.
func (s *Server) Is(source string) bool {
	bare := func(address string) string {
		return strings.TrimSuffix(strings.TrimRight(Public(address), "/"), "/api")
	}
	return source == s.Name || bare(source) == bare(s.URL)
}

// Request returns the request for an address that the server gave. Only one to the server itself has its login.
func (s *Server) Request(ctx context.Context, address string) (download.Request, error) {
	request := download.Get(address, s.ValidateCerts)
	request.Agent, request.Timeout = "ansible-galaxy (muster)", time.Duration(s.Timeout)*time.Second
	if !sameServer(s.URL, address) {
		return request, nil
	}
	authorization, err := s.authorization(ctx)
	if authorization != "" {
		request.Headers, request.UseNetrc = value.NewDict().Set("Authorization", value.String(authorization)), false
	}
	return request, err
}

func sameServer(a, b string) bool {
	place := func(address string) string {
		parsed, err := url.Parse(address)
		if err != nil {
			return address
		}
		usual := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
		return parsed.Scheme + "://" + strings.TrimSuffix(strings.ToLower(parsed.Host), usual)
	}
	return place(a) == place(b)
}

type answer struct{ bytes.Buffer }

func (a *answer) Restart(int64) error { a.Reset(); return nil }

func (a *answer) Write(p []byte) (int, error) {
	if a.Len() > maxAnswer {
		return 0, fmt.Errorf("the answer is larger than %d MiB", maxAnswer>>20)
	}
	return a.Buffer.Write(p)
}

func (s *Server) get(ctx context.Context, address *url.URL, result any) error {
	s.calls <- struct{}{}
	defer func() { <-s.calls }()
	request, err := s.Request(ctx, address.String())
	if err != nil {
		return err
	}
	var body answer
	if _, err = s.client.Download(ctx, request, web.Copy{}, &body); err == nil {
		if err = json.Unmarshal(body.Bytes(), result); err == nil {
			return nil
		}
		err = fmt.Errorf("the answer is not what Galaxy's API gives: %w", err)
	}
	failure := diag.Errorf(diag.Pos{}, "cannot read %s: %w", Public(address.String()), err)
	if origin.ProblemOf(err) == origin.Denied {
		return failure.WithHelp("Check the server's token or login: in its [galaxy_server.NAME] section, or else in --token or the token file.")
	}
	return failure
}

// discover finds the root of the API, which is the server's address or api/ below it.
func (s *Server) discover(ctx context.Context) error {
	given, err := url.Parse(s.URL)
	if err != nil || !web.IsWeb(s.URL) {
		return diag.Errorf(diag.Pos{}, "the Galaxy server '%s' is not an http or https address", s).WithHelp("Give its URL, or a name from server_list.")
	}
	places := []*url.URL{given, given.JoinPath("api/")}
	if strings.HasSuffix(strings.TrimRight(given.Path, "/"), "/api") {
		places = places[:1]
	} else if given.Host == "galaxy.ansible.com" && len(given.Path) <= 1 {
		places = places[1:]
	}
	var first error
	for _, s.root = range places {
		if s.shownRoot = Public(s.root.String()); s.root != given && len(places) > 1 {
			s.shownRoot = strings.TrimSuffix(s.shownRoot, "/")
		}
		var found struct {
			Versions map[string]string `json:"available_versions"`
		}
		err := s.get(ctx, s.root, &found)
		if s.apis = found.Versions; err == nil && len(s.apis) > 0 {
			return nil
		} else if failure, ok := errors.AsType[*origin.Error](err); ok && failure.Status == 0 {
			return err
		} else if err == nil {
			err = fmt.Errorf("%s is not the root of a Galaxy API", Public(s.root.String()))
		}
		if first == nil || origin.ProblemOf(err) != origin.Missing {
			first = err
		}
	}
	return first
}

// ErrOlderAPI is the cause for a server that has collections only by version 2 of the API.
var ErrOlderAPI = errors.New("a server with version 2 of Galaxy's API")

// at returns an address within a version of the API.
func (s *Server) at(ctx context.Context, api string, parts ...string) (*url.URL, error) {
	s.discovery.Do(func() { s.err = s.discover(ctx) })
	switch {
	case s.err != nil:
		return nil, s.err
	case s.apis[api] != "":
		return s.root.JoinPath(s.apis[api], strings.Join(parts, "/")+"/"), nil
	case api == "v3" && s.apis["v2"] != "":
		return nil, ErrOlderAPI
	}
	return nil, fmt.Errorf("%s does not have %s of Galaxy's API", s, api)
}

// pages returns the items of all the pages of a list, in the form of either API.
func pages[T any](ctx context.Context, s *Server, address *url.URL) (items []T, err error) {
	seen := map[string]bool{}
	for !seen[address.String()] && len(seen) < maxPages {
		seen[address.String()] = true
		var page struct {
			Data, Results []T
			Links         struct{ Next string }
			Next          string
			NextLink      string `json:"next_link"`
		}
		if err := s.get(ctx, address, &page); err != nil {
			return items, err
		}
		items = append(append(items, page.Data...), page.Results...)
		next := cmp.Or(page.Links.Next, page.NextLink, page.Next)
		if next == "" {
			return items, nil
		} else if address, err = address.Parse(next); err != nil {
			return nil, fmt.Errorf("%s gives a next page that is no address", s)
		}
	}
	return nil, fmt.Errorf("the pages of a list on %s do not end", s)
}
