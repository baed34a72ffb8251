package artifact_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"muster/internal/artifact"
	. "muster/internal/artifact/imagetest"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/registry"
)

// Public registries hand out short-lived tokens from one host and serve layers from another.
// A proxy stands in for all three, so no name is looked up.
func TestTokensAndRedirectsBehindAProxy(t *testing.T) {
	stock := stocked(t, Image("linux/amd64", "layer"))
	var issued, era atomic.Int32
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		switch {
		case r.Method == http.MethodConnect:
			w.WriteHeader(http.StatusForbidden)
		case r.Host == "login.test" && user == "me" && password == "sesame" && r.URL.Query().Get("scope") == "repository:team/app:pull":
			issued.Add(1)
			fmt.Fprintf(w, `{"token": "t%d"}`, era.Load())
		case r.Host == "layers.test":
			stock.ServeHTTP(w, r)
		case r.Host == "login.test", r.Header.Get("Authorization") != fmt.Sprint("Bearer t", era.Load()):
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://login.test/token",service="registry.test"`)
			w.WriteHeader(http.StatusUnauthorized)
		case strings.Contains(r.URL.Path, "/blobs/"):
			http.Redirect(w, r, "http://layers.test"+r.URL.Path, http.StatusTemporaryRedirect)
		default:
			stock.ServeHTTP(w, r)
		}
	})
	use := artifact.Use{Route: origin.Route{Env: []string{"http_proxy=" + proxy.URL, "https_proxy=" + proxy.URL, "no_proxy="}}}
	f := fetcher(t, artifact.Options{Registries: registry.Settings{Insecure: []string{"registry.test"}}})
	request := imageAt("registry.test", "team/app:1", "amd64")
	if _, err := f.Image(t.Context(), use, request); origin.ProblemOf(err) != origin.Denied {
		t.Errorf("without a login: %v", err)
	}

	request.Access = registry.Access{Username: "me", Password: "sesame"}
	entry := Must(f.Image(t.Context(), use, request))
	era.Add(1)
	if err := f.Layers(t.Context(), use, request, entry); err != nil || issued.Load() < 2 {
		t.Errorf("after the token expired: %v, with %d tokens issued", err, issued.Load())
	}
	redirected := 0
	for _, r := range proxy.seen() {
		if r.Host == "layers.test" {
			if redirected++; r.Header.Get("Authorization") != "" {
				t.Errorf("credentials followed the redirect to %s", r.URL)
			}
		}
	}
	if redirected == 0 {
		t.Error("no layer came through the redirect")
	}
}
