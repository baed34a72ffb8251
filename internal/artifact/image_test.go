package artifact_test

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	inprocess "github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"muster/internal/artifact"
	. "muster/internal/artifact/imagetest"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/registry"
	"muster/internal/artifact/store"
)

// stocked returns a registry that has team/app:1 for the images' platforms.
func stocked(t *testing.T, images ...v1.Image) http.Handler {
	handler := inprocess.New(inprocess.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(handler)
	defer server.Close()
	Must(0, remote.WriteIndex(Must(name.NewTag(server.Listener.Addr().String()+"/team/app:1")), Index(images...), remote.WithContext(t.Context())))
	return handler
}

func imageAt(host, image, platform string) artifact.ImageRequest {
	return artifact.ImageRequest{Reference: Must(registry.Parse(host + "/" + image)), Platform: Must(registry.Platform(platform))}
}

func (s *site) host() string { return s.Listener.Addr().String() }

func write(t *testing.T, path, text string, mode os.FileMode) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), mode)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEachPlatformGetsItsManifest(t *testing.T) {
	offered := []string{"unknown/unknown", "linux/arm/v6", "linux/arm/v7", "linux/arm64/v8", "linux/amd64"}
	var images []v1.Image
	for _, platform := range offered {
		images = append(images, Image(platform))
	}
	s, f := serve(t, stocked(t, images...).ServeHTTP), fetcher(t, artifact.Options{})
	for machine, want := range map[string]int{"armv6l": 1, "armv7l": 2, "armv8l": 2, "aarch64": 3, "x86_64": 4} {
		entry, err := f.Image(t.Context(), artifact.Use{}, imageAt(s.host(), "team/app:1", machine))
		if err != nil || entry.Digest != Must(images[want].Digest()).String() {
			t.Errorf("%s did not get %s: %v", machine, offered[want], err)
		}
	}
	_, err := f.Image(t.Context(), artifact.Use{}, imageAt(s.host(), "team/app:1", "s390x"))
	want := []string{"linux/amd64", "linux/arm/v6", "linux/arm/v7", "linux/arm64"}
	if failure, ok := errors.AsType[*origin.Error](err); !ok || failure.Problem != origin.WrongPlatform || !slices.Equal(failure.Platforms, want) {
		t.Errorf("s390x got %v", err)
	}
}

func TestRegistryVerdicts(t *testing.T) {
	stock := stocked(t, Image("linux/amd64"))
	refusing := func(method string, refusal http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/v2/" && (method == "" || r.Method == method) {
				refusal(w, r)
			} else {
				stock.ServeHTTP(w, r)
			}
		}
	}
	for _, test := range []struct {
		handler http.HandlerFunc
		image   string
		want    origin.Problem
	}{
		{refusing("HEAD", status(405, "")), "team/app:1", ""},
		{stock.ServeHTTP, "team/app:2", origin.Missing},
		{refusing("", status(401, "")), "team/app:1", origin.Denied},
		{refusing("", status(429, "21600")), "team/app:1", origin.RateLimited},
		{status(404, ""), "team/app:1", origin.Unreachable},
	} {
		_, err := fetcher(t, artifact.Options{}).Image(t.Context(), artifact.Use{}, imageAt(serve(t, test.handler).host(), test.image, "amd64"))
		if origin.ProblemOf(err) != test.want || test.want == "" && err != nil {
			t.Errorf("got %q (%v), want %q", origin.ProblemOf(err), err, test.want)
		}
	}
}

func TestCredentials(t *testing.T) {
	stock, dir := stocked(t, Image("linux/amd64")), t.TempDir()
	host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user == "me" && password == "sesame" {
			stock.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	}).host()
	write(t, dir+"/docker-credential-test", "#!/bin/sh\necho '{\"Username\": \"me\", \"Secret\": \"sesame\"}'", 0o700)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	encode := base64.StdEncoding.EncodeToString
	auths := fmt.Sprintf(`{"auths": {%q: {"auth": %q}, %q: {"auth": %q}}}`, host, encode([]byte("me:wrong")), host+"/team", encode([]byte("me:sesame")))
	helped := fmt.Sprintf(`{"credHelpers": {%q: "test"}}`, host)
	for name, test := range map[string]struct {
		settings registry.Settings
		access   registry.Access
		want     origin.Problem
	}{
		"none":              {want: origin.Denied},
		"pull secret":       {settings: registry.Settings{PullSecret: write(t, dir+"/secret", "\ufeff"+auths+"\r\n", 0o600)}},
		"helper, last file": {settings: registry.Settings{AuthFiles: []string{dir + "/absent", write(t, dir+"/empty", "{}", 0o600), write(t, dir+"/helped", helped, 0o600)}}},
		"task":              {access: registry.Access{Username: "me", Password: "sesame"}},
		"host's file":       {access: registry.Access{Auths: auths}},
		"host's helper":     {access: registry.Access{Auths: helped}, want: origin.Denied},
	} {
		request := imageAt(host, "team/app:1", "amd64")
		request.Access = test.access
		_, err := fetcher(t, artifact.Options{Registries: test.settings}).Image(t.Context(), artifact.Use{}, request)
		if origin.ProblemOf(err) != test.want || test.want == "" && err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// The route leads every name to the test's own server, which the loopback address alone would exempt from TLS.
func TestTransportSecurity(t *testing.T) {
	stock, dir := stocked(t, Image("linux/amd64")), t.TempDir()
	plain, secure := serve(t, stock.ServeHTTP).Server, httptest.NewUnstartedServer(stock)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	write(t, dir+"/example.com/ca.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})), 0o600)
	for _, test := range []struct {
		server   *httptest.Server
		host     string
		settings registry.Settings
		says     string
	}{
		{secure, "example.com", registry.Settings{CertDirs: []string{dir}}, ""},
		{secure, "example.com", registry.Settings{}, "certificate"},
		{plain, "example.com", registry.Settings{}, "insecure_registries"},
		{plain, "192.168.0.1", registry.Settings{}, "insecure_registries"},
		{plain, "example.com", registry.Settings{Insecure: []string{"example.com"}}, ""},
	} {
		use := artifact.Use{Route: routeTo(test.server)}
		_, err := fetcher(t, artifact.Options{Registries: test.settings}).Image(t.Context(), use, imageAt(test.host, "team/app:1", "amd64"))
		if (err == nil) != (test.says == "") || !strings.Contains(fmt.Sprint(err), test.says) {
			t.Errorf("%s with %+v: %v", test.host, test.settings, err)
		}
	}
}

func routeTo(server *httptest.Server) origin.Route {
	return origin.Route{Host: "test", Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}}
}

func TestMirrors(t *testing.T) {
	good, bad, own := serve(t, stocked(t, Image("linux/amd64", "a")).ServeHTTP), serve(t, status(500, "")), serve(t, status(500, ""))
	rules := fmt.Sprintf("[[registry]]\nlocation = '%s/old'\n[[registry.mirror]]\nlocation = '%s'\n[[registry.mirror]]\nlocation = '%s/team'", own.host(), bad.host(), good.host())
	for _, settings := range []registry.Settings{
		{Mirrors: []string{own.host() + "=" + bad.URL, own.host() + "/old=" + good.URL + "/team"}},
		{RuleFiles: []string{write(t, t.TempDir()+"/registries.conf", "\ufeff"+strings.ReplaceAll(rules, "\n", "\r\n"), 0o600)}},
	} {
		f, request := fetcher(t, artifact.Options{Registries: settings}), imageAt(own.host(), "old/app:1", "amd64")
		if err := f.Layers(t.Context(), artifact.Use{}, request, Must(f.Image(t.Context(), artifact.Use{}, request))); err != nil || len(own.seen()) > 0 {
			t.Errorf("%v, after %d requests to the registry itself", err, len(own.seen()))
		}
	}
}

func TestALockedTagMayComeFromAMirrorForTagsOrForDigests(t *testing.T) {
	image := Image("linux/amd64", "a")
	mirror, own := serve(t, stocked(t, image).ServeHTTP), serve(t, status(500, ""))
	for _, pull := range []string{"tag-only", "digest-only"} {
		rules := fmt.Sprintf("[[registry]]\nlocation = '%s'\n[[registry.mirror]]\nlocation = '%s'\npull-from-mirror = '%s'", own.host(), mirror.host(), pull)
		request := imageAt(own.host(), "team/app:1", "amd64")
		f := fetcher(t, artifact.Options{
			Registries: registry.Settings{RuleFiles: []string{write(t, t.TempDir()+"/registries.conf", rules, 0o600)}},
			Pins:       lock{request.Reference.String(): Must(image.Digest()).String()},
		})
		if err := f.Layers(t.Context(), artifact.Use{}, request, Must(f.Image(t.Context(), artifact.Use{}, request))); err != nil || len(own.seen()) > 0 {
			t.Errorf("%s: %v, after %d requests to the registry itself", pull, err, len(own.seen()))
		}
	}
}

func TestAPushIsNotRedirected(t *testing.T) {
	own, other := serve(t, stocked(t).ServeHTTP), serve(t, stocked(t).ServeHTTP)
	rules := fmt.Sprintf("[[registry]]\nprefix = '%s'\nlocation = '%s'", own.host(), other.host())
	client := registry.Client{Settings: registry.Settings{RuleFiles: []string{write(t, t.TempDir()+"/registries.conf", rules, 0o600)}}}
	for push, want := range map[bool]*site{true: own, false: other} {
		repository, _, err := client.Connect(t.Context(), Must(registry.Parse(own.host()+"/team/app:1")), push)
		if err != nil || repository.RegistryStr() != want.host() {
			t.Errorf("with push=%v, the registry is %s, want %s: %v", push, repository.RegistryStr(), want.host(), err)
		}
	}
}

func TestLockedImageOutlivesItsTagAndItsRegistry(t *testing.T) {
	first := Image("linux/amd64", "first")
	s := serve(t, stocked(t, first).ServeHTTP)
	request := imageAt(s.host(), "team/app:1", "amd64")
	Must(0, remote.Write(Must(name.NewTag(request.Reference.String())), Image("linux/amd64", "second")))
	f := fetcher(t, artifact.Options{Pins: lock{request.Reference.String(): Must(first.Digest()).String()}})
	entry := Must(f.Image(t.Context(), artifact.Use{}, request))
	Must(0, f.Layers(t.Context(), artifact.Use{}, request, entry))
	file := Must(os.Create(t.TempDir() + "/bundle.tar"))
	Must(0, errors.Join(Must(f.Store()).Export(file, store.Packing{Entries: []store.Entry{entry}}), file.Close()))
	s.Close()

	bundle := Must(store.OpenArchive(file.Name(), func(_, _ []byte) error { return nil }))
	defer bundle.Close()
	offline := fetcher(t, artifact.Options{Bundle: bundle})
	if entry = Must(offline.Image(t.Context(), artifact.Use{}, request)); entry.Digest != Must(first.Digest()).String() || bundle.Verify(entry) != nil {
		t.Errorf("the bundle gives %+v", entry)
	}
}

func TestParse(t *testing.T) {
	digest := store.DigestOf(nil)
	for text, want := range map[string]string{
		"nginx": "docker.io/library/nginx:latest", "index.docker.io/a/b:1": "docker.io/a/b:1", "host:5000/app": "host:5000/app:latest",
		"quay.io/a/b@" + digest: "quay.io/a/b@" + digest, "quay.io/a/b:1@" + digest: "quay.io/a/b:1@" + digest,
		"": "", "nginx:": "", "Upper/Case": "", "nginx@sha256:12": "", "a b": "", "nginx:v1+2": "",
	} {
		if ref, err := registry.Parse(text); ref.String() != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q and %v", text, ref, err)
		}
	}
}
