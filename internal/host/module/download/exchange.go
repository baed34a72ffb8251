package download

import (
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

const maxRedirects = 10

// exchange is a request under way.
type exchange struct {
	Request
	h         *module.Host
	transport *http.Transport
	jar       jar
	// answered says that a server has had the request, and may have acted on it.
	answered bool
}

func (e *exchange) follow(ctx context.Context, address *url.URL) (*http.Response, error) {
	header := e.header()
	login := e.credentials(address, header)
	for hops := 0; ; hops++ {
		response, err := e.send(ctx, address, header)
		if err == nil && response.StatusCode == http.StatusUnauthorized && login != nil {
			if answer := login.answer(response, e.Method, address); answer != "" {
				response.Body.Close()
				authorized := header.Clone()
				authorized.Set("Authorization", answer)
				response, err = e.send(ctx, address, authorized)
			}
		}
		if err != nil {
			return nil, err
		}
		next, err := response.Location()
		if err != nil || hops == maxRedirects || !e.follows(response.StatusCode) || next.Scheme != "http" && next.Scheme != "https" {
			return response, nil
		}
		response.Body.Close()
		if !sameServer(address, next) {
			login = nil
			dropCredentials(header)
		}
		e.redirect(response.StatusCode, header)
		next.RawQuery = strings.ReplaceAll(next.RawQuery, " ", "%20")
		address = next
	}
}

func (e *exchange) header() http.Header {
	header := http.Header{"User-Agent": {e.Agent}, "Accept-Encoding": {"identity"}}
	if e.Force {
		header.Set("Cache-Control", "no-cache")
	} else if !e.Since.IsZero() {
		header.Set("If-Modified-Since", e.Since.UTC().Format(http.TimeFormat))
	}
	if e.Body != nil {
		header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for name, content := range e.Headers.Fields() {
		header.Set(name, value.Text(content))
	}
	return header
}

func (e *exchange) send(ctx context.Context, address *url.URL, header http.Header) (*http.Response, error) {
	request := (&http.Request{Method: e.Method, URL: address, Header: header.Clone(), Host: header.Get("Host")}).WithContext(ctx)
	if cookies := e.jar.header(address); cookies != "" && header.Get("Cookie") == "" {
		request.Header.Set("Cookie", cookies)
	}
	if e.Body != nil && e.BodySize > 0 {
		request.Body, request.ContentLength = &deferred{open: e.Body}, e.BodySize
	}
	response, err := e.roundTrip(request)
	if err == nil {
		e.answered = true
		e.jar.take(address, response.Header)
	}
	return response, err
}

func (e *exchange) follows(status int) bool {
	if !slices.Contains([]int{301, 302, 303, 307, 308}, status) {
		return false
	}
	reads := e.Method == http.MethodGet || e.Method == http.MethodHead
	switch e.Redirects {
	case "all", "yes":
		return true
	case "none", "no":
		return false
	case "safe":
		return reads
	}
	return reads || e.Method == http.MethodPost && status <= http.StatusSeeOther
}

// redirect changes the request as a browser would before following.
func (e *exchange) redirect(status int, header http.Header) {
	for _, name := range e.Unredirected {
		header.Del(name)
	}
	if status >= http.StatusTemporaryRedirect {
		return
	}
	e.Body = nil
	header.Del("Content-Type")
	if e.Method == http.MethodPost || e.Method != http.MethodHead && status != http.StatusMovedPermanently {
		e.Method = http.MethodGet
	}
}

func (e *exchange) reply(response *http.Response) *Reply {
	_, reason, _ := strings.Cut(response.Status, " ")
	reply := &Reply{
		Status: response.StatusCode, Reason: reason, URL: response.Request.URL.String(),
		Header: response.Header, Cookies: e.jar.listed(), ReadCloser: response.Body,
	}
	// net/http takes these two out of the headers as it acts on them.
	if len(response.TransferEncoding) > 0 {
		reply.Header["Transfer-Encoding"] = response.TransferEncoding
	}
	if response.Close && response.ProtoMinor > 0 {
		reply.Header.Set("Connection", "close")
	}
	if e.Decompress && reply.OK() && e.Method != http.MethodHead && strings.EqualFold(reply.Header.Get("Content-Encoding"), "gzip") {
		reply.ReadCloser = struct {
			io.Reader
			io.Closer
		}{&deferred{open: func() (io.ReadCloser, error) { return gzip.NewReader(response.Body) }}, response.Body}
	}
	return reply
}
