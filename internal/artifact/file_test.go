package artifact_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"muster/internal/artifact"
	. "muster/internal/artifact/imagetest"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
	"muster/internal/base/value"
	"muster/internal/host/module/download"
	"muster/internal/host/module/network"
)

const content = "the content of a file"

// site answers its nth request with its nth handler, and all later ones with the last.
type site struct {
	*httptest.Server
	mu       sync.Mutex
	requests []*http.Request
}

func serve(t *testing.T, handlers ...http.HandlerFunc) *site {
	s := new(site)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		handler := handlers[min(len(s.requests), len(handlers)-1)]
		s.requests = append(s.requests, r)
		s.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) seen() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *site) request() artifact.FileRequest {
	return artifact.FileRequest{Request: download.Get(s.URL+"/file", true)}
}

func whole(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", fmt.Sprintf("%q", strings.ReplaceAll(text, " ", "")))
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
	}
}

func cutShort(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("ETag", `"thecontentofafile"`)
	w.Header().Set("Content-Length", fmt.Sprint(len(content)))
	fmt.Fprint(w, content[:5])
}

func stalls(w http.ResponseWriter, r *http.Request) {
	cutShort(w, r)
	w.(http.Flusher).Flush()
	<-r.Context().Done()
}

func status(code int, retryAfter string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(code)
	}
}

func fetcher(t *testing.T, options artifact.Options) *artifact.Fetcher {
	if options.Patience = (origin.Patience{Pause: time.Millisecond}); options.Dir == "" {
		options.Dir = t.TempDir()
	}
	f := artifact.New(options)
	t.Cleanup(f.Close)
	return f
}

func checksumOf(text string) network.Checksum {
	return network.Checksum{Algorithm: "sha256", Hex: strings.TrimPrefix(store.DigestOf([]byte(text)), "sha256:")}
}

func TestDownloadRecovers(t *testing.T) {
	for name, test := range map[string]struct {
		first, then http.HandlerFunc
		want        string
		fetched     int
	}{
		"resumes":             {cutShort, whole(content), content, len(content)},
		"restarts if changed": {cutShort, whole("something else"), "something else", 5 + len("something else")},
		"outlasts a 503":      {status(503, ""), whole(content), content, len(content)},
		"outlasts a 429":      {status(429, "0"), whole(content), content, len(content)},
	} {
		f := fetcher(t, artifact.Options{})
		entry, err := f.File(t.Context(), artifact.Use{}, serve(t, test.first, test.then).request())
		if fetched, _ := f.Bytes(); err != nil || entry.Digest != store.DigestOf([]byte(test.want)) || int(fetched) != test.fetched {
			t.Errorf("%s: got %+v and %v after %d bytes", name, entry, err, fetched)
		}
	}
}

func TestBadDownloadsLeaveNothing(t *testing.T) {
	for _, test := range []struct {
		handler http.HandlerFunc
		problem origin.Problem
		says    string
	}{
		{whole("other"), origin.Mismatch, "did not match"},
		{cutShort, origin.Unreachable, "closed the connection early"},
		{stalls, origin.Unreachable, "timed out"},
		{status(404, ""), origin.Missing, "404"},
		{status(403, ""), origin.Denied, "403"},
		{status(429, "3600"), origin.RateLimited, "a wait of 1h"},
	} {
		dir, request := t.TempDir(), serve(t, test.handler).request()
		if request.Checksum = checksumOf(content); test.says == "timed out" {
			request.Timeout = 50 * time.Millisecond
		}
		_, err := fetcher(t, artifact.Options{Dir: dir}).File(t.Context(), artifact.Use{}, request)
		if origin.ProblemOf(err) != test.problem || !strings.Contains(err.Error(), test.says) || !strings.Contains(err.Error(), request.URL) {
			t.Errorf("got %v, want %s: %s", err, test.problem, test.says)
		}
		if left := slices.Concat(Must(os.ReadDir(dir+"/blobs/sha256")), Must(os.ReadDir(dir+"/ingest"))); len(left) > 0 {
			t.Errorf("%s left %v", test.says, left)
		}
	}
}

func TestHostsShareOneRequestUntilOneAsksAgain(t *testing.T) {
	s, f := serve(t, status(404, ""), whole(content)), fetcher(t, artifact.Options{})
	for round, wantErr := range []bool{true, false} {
		var hosts sync.WaitGroup
		for host := range 20 {
			hosts.Go(func() {
				if _, err := f.File(t.Context(), artifact.Use{Asker: fmt.Sprint(host)}, s.request()); (err != nil) != wantErr {
					t.Errorf("round %d gave %v", round, err)
				}
			})
		}
		if hosts.Wait(); len(s.seen()) != round+1 {
			t.Errorf("%d requests after round %d", len(s.seen()), round)
		}
	}
}

func TestOneHostGivingUpSparesTheOthers(t *testing.T) {
	impatient, giveUp := context.WithCancel(t.Context())
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		giveUp()
		<-r.Context().Done()
	}, whole(content))
	f := fetcher(t, artifact.Options{})
	if _, err := f.File(impatient, artifact.Use{Asker: "a"}, s.request()); !errors.Is(err, context.Canceled) {
		t.Errorf("the host that gave up got %v", err)
	}
	if _, err := f.File(t.Context(), artifact.Use{Asker: "b"}, s.request()); err != nil {
		t.Error(err)
	}
}

func TestWarmStore(t *testing.T) {
	s, dir := serve(t, whole(content), whole(content), whole("newer")), t.TempDir()
	for i, step := range []struct {
		checksum          network.Checksum
		want              string
		requests, fetched int
	}{
		{network.Checksum{}, content, 1, len(content)},
		{checksumOf(content), content, 1, 0},
		{network.Checksum{}, content, 2, 0},
		{network.Checksum{}, "newer", 3, len("newer")},
		{checksumOf(content), content, 3, 0},
	} {
		f, request := fetcher(t, artifact.Options{Dir: dir}), s.request()
		request.Checksum = step.checksum
		entry, err := f.File(t.Context(), artifact.Use{}, request)
		if fetched, _ := f.Bytes(); err != nil || entry.Digest != store.DigestOf([]byte(step.want)) || len(s.seen()) != step.requests || int(fetched) != step.fetched {
			t.Errorf("step %d: %s and %v, after %d requests and %d bytes", i, entry.Digest, err, len(s.seen()), fetched)
		}
	}
}

func TestCredentialsStayWithTheirServer(t *testing.T) {
	mirror, other, dir := serve(t, status(404, "")), serve(t, whole(content)), t.TempDir()
	s := serve(t, http.RedirectHandler(other.URL+"/signed?token=sesame", http.StatusFound).ServeHTTP)
	request := s.request()
	request.URL, request.ForceBasicAuth = strings.Replace(request.URL, "://", "://me:sesame@", 1), true
	request.Headers, request.Mirrors = value.NewDict().Set("X-Token", value.String("sesame")), []string{mirror.URL}
	Must(fetcher(t, artifact.Options{Dir: dir}).File(t.Context(), artifact.Use{}, request))
	for _, r := range slices.Concat(mirror.seen(), other.seen()) {
		if r.Header.Get("Authorization")+r.Header.Get("X-Token") != "" {
			t.Errorf("%s got %v", r.URL, r.Header)
		}
	}
	if s.seen()[0].Header.Get("Authorization") == "" || bytes.Contains(Must(os.ReadFile(filepath.Join(dir, "index.json"))), []byte("sesame")) {
		t.Error("the server got no login, or the store holds a secret")
	}
}

type lock map[string]string

func (l lock) Record(store.Entry) {}

func (l lock) Pin(ref store.Ref) (string, error) {
	if digest, ok := l[ref.Reference]; ok {
		return digest, nil
	}
	return "", errors.New("it is not listed")
}

func TestPinsAreEnforced(t *testing.T) {
	s := serve(t, whole("moved"))
	for says, pins := range map[string]lock{"is not listed": {}, "is locked to": {s.request().URL: store.DigestOf([]byte(content))}} {
		if _, err := fetcher(t, artifact.Options{Pins: pins}).File(t.Context(), artifact.Use{}, s.request()); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestProbeFallsBackToOneByte(t *testing.T) {
	s := serve(t, status(405, ""), whole(content))
	info, err := web.Client{}.Probe(t.Context(), s.request().Request)
	if err != nil || int(info.Size) != len(content) || s.seen()[1].Header.Get("Range") != "bytes=0-0" {
		t.Errorf("got %+v and %v", info, err)
	}
}
