package download

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"muster/internal/base/nss"
	"muster/internal/host/module"
)

func TestAnOutwardRequestStaysOffTheLoopback(t *testing.T) {
	own := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the machine's own service was asked") }))
	defer own.Close()
	byName := strings.Replace(own.URL, "127.0.0.1", "localhost", 1)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, byName, http.StatusFound)
		}
	}))
	defer proxy.Close()
	h := module.NewHost(&module.Request{Env: []string{"http_proxy=" + proxy.URL, "no_proxy=localhost,127.0.0.1"}})
	for address, refused := range map[string]bool{own.URL: true, byName: true, "http://far.invalid/moved": true, "http://far.invalid/file": false} {
		request := Get(address, true)
		request.Outward = true
		reply, err := request.Do(t.Context(), h)
		if err == nil {
			reply.Close()
		}
		if errors.Is(err, nss.ErrInward) != refused || !refused && err != nil {
			t.Errorf("%s: %v", address, err)
		}
	}
}
