package hub

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"muster/internal/artifact/origin"
	"muster/internal/base/diag"
	"muster/internal/host/module/download"
)

// login holds the access token that a Keycloak server gave.
type login struct {
	sync.Mutex
	header  string
	expires time.Time
	err     error
}

// authorization returns the value of that header, or "".
func (s *Server) authorization(ctx context.Context) (string, error) {
	switch {
	case s.Username != "":
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(s.Username+":"+s.Password)), nil
	case s.AuthURL == "" && s.Token == "":
		return "", nil
	case s.AuthURL == "":
		return "Token " + s.Token, nil
	}
	l := &s.login
	l.Lock()
	defer l.Unlock()
	if l.err == nil && !time.Now().Before(l.expires) {
		if err := s.client.Patience.Try(ctx, func() error { return s.logIn(ctx) }); err != nil {
			l.err = diag.Errorf(diag.Pos{}, "cannot get an access token from %s: %w", Public(s.AuthURL), err).
				WithHelp("Check `token`, or `client_id` and `client_secret`, in [galaxy_server.%s]. An offline token expires when it is not used.", s.Name)
		}
	}
	return l.header, l.err
}

func (s *Server) logIn(ctx context.Context) error {
	form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {s.Token}}
	if s.ClientSecret != "" {
		form = url.Values{"grant_type": {"client_credentials"}, "client_secret": {s.ClientSecret}, "scope": {"api.console"}}
	}
	form.Set("client_id", cmp.Or(s.ClientID, "cloud-services"))
	body := form.Encode()
	request := download.Get(s.AuthURL, s.ValidateCerts)
	// A redirect could take the form, which holds the secret, to another host.
	request.Method, request.Redirects, request.ForAnyHost = http.MethodPost, "none", true
	request.Timeout, request.BodySize = time.Duration(s.Timeout)*time.Second, int64(len(body))
	request.Body = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(body)), nil }
	reply, err := request.Do(ctx, origin.Route{}.Environment())
	if err != nil {
		return &origin.Error{Problem: origin.Unreachable, Err: err}
	}
	defer reply.Close()
	if !reply.OK() {
		return origin.Refusal(reply.Status, reply.Header, errors.New(reply.Msg()))
	}
	var granted struct {
		Token   string `json:"access_token"`
		Type    string `json:"token_type"`
		Seconds int    `json:"expires_in"`
	}
	if json.NewDecoder(io.LimitReader(reply, maxAnswer)).Decode(&granted) != nil || granted.Token == "" {
		return errors.New("the answer holds none")
	}
	s.login.header = cmp.Or(granted.Type, "Bearer") + " " + granted.Token
	s.login.expires = time.Now().Add(time.Duration(granted.Seconds) * time.Second / 2)
	return nil
}
