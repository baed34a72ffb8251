package images

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"muster/internal/host/module"
	"muster/internal/host/module/loopback"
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
	listener, err := loopback.Listen()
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
	go func() { fail(server.Serve(listener)) }()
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
