package images

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"muster/internal/host/module"
)

// registry serves the inputs of one call as a read-only repository.
type registry struct {
	h    *module.Host
	root string
	// fail stops the pull, since a runtime would answer a broken stream by trying again for minutes.
	fail context.CancelCauseFunc
}

// serve calls pull with the name of a repository that lasts until it returns.
func serve(ctx context.Context, h *module.Host, root string, pull func(ctx context.Context, repository string) error) error {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	server := &http.Server{
		Handler: &registry{h, root, fail}, ReadHeaderTimeout: time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer server.Close()
	go func() { fail(server.Serve(ownListener{listener})) }()
	return pull(ctx, listener.Addr().String()+"/muster")
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	dir, digest := path.Split(request.URL.Path)
	isManifest := strings.HasSuffix(dir, "/manifests/")
	if isManifest && !strings.Contains(digest, ":") {
		digest = r.root
	}
	switch {
	case request.URL.Path == "/v2/":
		w.Header().Set("Docker-Distribution-API-Version", "registry/2.0")
	case !r.h.HasInput(digest):
		http.NotFound(w, request)
	default:
		w.Header().Set("Docker-Content-Digest", digest)
		if err := r.send(w, request, digest, isManifest); err != nil && request.Context().Err() == nil {
			r.fail(err)
		}
	}
}

// send returns the errors of the controller's side. A runtime is free to hang up.
func (r *registry) send(w http.ResponseWriter, request *http.Request, digest string, isManifest bool) error {
	if request.Method == http.MethodHead && !isManifest {
		return nil
	}
	content, err := r.h.Open(request.Context(), digest)
	if err != nil {
		return err
	}
	defer content.Close()
	if !isManifest {
		w.Header().Set("Content-Type", "application/octet-stream")
		_, err := io.Copy(w, content)
		if _, hungUp := errors.AsType[*net.OpError](err); hungUp {
			return nil
		}
		return err
	}
	manifest, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", mediaType(manifest))
	w.Header().Set("Content-Length", strconv.Itoa(len(manifest)))
	_, _ = w.Write(manifest)
	return nil
}

func mediaType(manifest []byte) string {
	var document struct {
		MediaType string
		Manifests []struct{}
	}
	if json.Unmarshal(manifest, &document) == nil && document.Manifests != nil {
		return cmp.Or(document.MediaType, "application/vnd.oci.image.index.v1+json")
	}
	return cmp.Or(document.MediaType, "application/vnd.oci.image.manifest.v1+json")
}

// ownListener turns away the host's other users, since the image may be a private one.
type ownListener struct{ net.Listener }

func (l ownListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		sockets, err := os.ReadFile("/proc/net/tcp")
		if err != nil {
			conn.Close()
			return nil, fmt.Errorf("cannot tell who is connecting: %w", err)
		}
		owner := socketOwner(string(sockets), conn.RemoteAddr().(*net.TCPAddr).Port, conn.LocalAddr().(*net.TCPAddr).Port)
		if owner == "0" || owner == strconv.Itoa(os.Geteuid()) {
			return conn, nil
		}
		conn.Close()
	}
}

// socketOwner returns the user of the established socket between two ports of 127.0.0.1, or "".
func socketOwner(sockets string, from, to int) string {
	const established = "01"
	for line := range strings.Lines(sockets) {
		columns := strings.Fields(line)
		// The kernel prints addresses in the machine's byte order.
		for _, loopback := range []string{"0100007F", "7F000001"} {
			if len(columns) > 7 && columns[3] == established &&
				columns[1] == fmt.Sprintf("%s:%04X", loopback, from) && columns[2] == fmt.Sprintf("%s:%04X", loopback, to) {
				return columns[7]
			}
		}
	}
	return ""
}
