// Package ara records a run into an ARA server, through its REST API.
package ara

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"muster/internal/base/nss"
	"muster/internal/record/report"
)

// fields are the body of a request.
type fields map[string]any

// client sends requests one at a time. After the first error it sends no more.
type client struct {
	Server
	ctx  context.Context
	http *http.Client
	err  error
}

func newClient(ctx context.Context, server Server) client {
	// Following a redirect would turn a POST into a GET, which succeeds and records nothing.
	refuse := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = nss.Dialer{}.DialContext
	transport.TLSClientConfig = server.tls.Clone()
	return client{Server: server, ctx: ctx, http: &http.Client{Transport: transport, Timeout: server.timeout, CheckRedirect: refuse}}
}

func (c *client) create(kind string, body fields) int64 { return c.send(http.MethodPost, kind, body) }

func (c *client) update(kind string, id int64, body fields) {
	c.send(http.MethodPatch, fmt.Sprint(kind, "/", id), body)
}

func (c *client) send(method, path string, body fields) (id int64) {
	if c.err == nil {
		id, c.err = c.request(method, path, body)
	}
	return id
}

func (c *client) request(method, path string, body fields) (int64, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(c.ctx, method, c.URL.JoinPath("api/v1", path).String(), bytes.NewReader(data))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	if c.Username != "" {
		request.SetBasicAuth(c.Username, c.Password)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 200))
		return 0, fmt.Errorf("%s %s: %s %s", method, path, response.Status, report.InertLine(string(reason)))
	}
	var created struct{ ID int64 }
	const longestAnswer = 64 << 20
	if err := json.NewDecoder(io.LimitReader(response.Body, longestAnswer)).Decode(&created); err != nil || created.ID == 0 {
		return 0, fmt.Errorf("%s %s: the answer is not ARA's", method, path)
	}
	return created.ID, nil
}
