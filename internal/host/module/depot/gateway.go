package depot

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"muster/internal/host/module/loopback"
)

// Gateway is a web server on the host's loopback, for a tool that can be given another address or a proxy.
type Gateway struct {
	// Address is HOST:PORT.
	Address string
	server  *http.Server

	mu       sync.Mutex
	failures []string
}

// Serve starts a gateway, which the caller closes. answer is called concurrently.
func Serve(ctx context.Context, answer func(*http.Request) (*Reply, error)) (*Gateway, error) {
	return serve(ctx, answer, func(plain http.Handler) http.Handler { return plain })
}

func serve(ctx context.Context, answer func(*http.Request) (*Reply, error), wrap func(http.Handler) http.Handler) (*Gateway, error) {
	listener, err := loopback.Listen()
	if err != nil {
		return nil, err
	}
	g := &Gateway{Address: listener.Addr().String()}
	g.server = &http.Server{
		ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx },
		Handler: wrap(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			reply, err := answer(request)
			if err != nil {
				reply = &Reply{Status: http.StatusBadGateway, Cause: err.Error(), ReadCloser: http.NoBody}
			}
			defer reply.Close()
			g.send(w, reply)
		})),
	}
	go g.server.Serve(listener) //nolint:errcheck // the tool reports a server that has gone
	return g, nil
}

func (g *Gateway) send(w http.ResponseWriter, reply *Reply) {
	if reply.Status != http.StatusOK {
		g.note(reply.Cause)
		http.Error(w, reply.Cause, reply.Status)
		return
	}
	w.Header().Set("Content-Type", cmp.Or(reply.MediaType, "application/octet-stream"))
	if reply.Size >= 0 {
		w.Header().Set("Content-Length", strconv.FormatInt(reply.Size, 10))
	}
	if _, err := io.Copy(w, reply); err != nil {
		g.note(err.Error())
		panic(http.ErrAbortHandler) // or half of a file would look whole
	}
}

func (g *Gateway) note(cause string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !slices.Contains(g.failures, cause) {
		g.failures = append(g.failures, cause)
	}
}

// Failures returns the causes behind the errors that the tool has got, of which it prints only the status.
func (g *Gateway) Failures() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.failures)
}

// Close stops the gateway.
func (g *Gateway) Close() { g.server.Close() }
