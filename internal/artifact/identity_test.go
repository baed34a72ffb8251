package artifact_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"muster/internal/artifact"
	. "muster/internal/artifact/imagetest"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/store"
	"muster/internal/base/value"
	"muster/internal/host/module/download"
)

func get(address string) artifact.FileRequest {
	return artifact.FileRequest{Request: download.Get(address, true)}
}

func TestADigestAnswersOnlyWhereItWasServed(t *testing.T) {
	mirror := serve(t, whole("one"))
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		switch r.URL.RequestURI() + user + password + r.Header.Get("X-Token") {
		case "/1", "/q?token=a", "/loginmea", "/headera":
			whole("one")(w, r)
		case "/2":
			whole("two")(w, r)
		default:
			http.NotFound(w, r)
		}
	})
	with := func(path string, change func(*artifact.FileRequest)) artifact.FileRequest {
		r := get(s.URL + path)
		if r.Checksum, r.ForceBasicAuth = checksumOf("one"), true; change != nil {
			change(&r)
		}
		return r
	}
	inURL := func(password string) artifact.FileRequest {
		return with("/login", func(r *artifact.FileRequest) { r.URL = strings.Replace(r.URL, "//", "//me:"+password+"@", 1) })
	}
	login := func(password string) artifact.FileRequest {
		return with("/login", func(r *artifact.FileRequest) { r.Username, r.Password = "me", password })
	}
	header := func(token string) artifact.FileRequest {
		return with("/header", func(r *artifact.FileRequest) { r.Headers = value.NewDict().Set("X-Token", value.String(token)) })
	}
	for name, c := range map[string]struct {
		first, other artifact.FileRequest
		want         origin.Problem
	}{
		"other content":  {with("/1", nil), with("/2", nil), origin.Mismatch},
		"no content":     {with("/1", nil), with("/3", nil), origin.Missing},
		"another token":  {with("/q?token=a", nil), with("/q?token=b", nil), origin.Missing},
		"another login":  {inURL("a"), inURL("b"), origin.Missing},
		"other password": {login("a"), login("b"), origin.Missing},
		"another header": {header("a"), header("b"), origin.Missing},
		"only a mirror":  {with("/3", func(r *artifact.FileRequest) { r.Mirrors = []string{mirror.URL} }), with("/3", nil), origin.Missing},
	} {
		f := fetcher(t, artifact.Options{})
		Must(f.File(t.Context(), artifact.Use{}, c.first))
		before := len(s.seen()) + len(mirror.seen())
		if Must(f.File(t.Context(), artifact.Use{}, c.first)); len(s.seen())+len(mirror.seen()) != before {
			t.Errorf("%s: what was served before was asked for again", name)
		}
		if _, err := f.File(t.Context(), artifact.Use{}, c.other); origin.ProblemOf(err) != c.want {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
		if _, err := f.Describe(t.Context(), artifact.Use{}, c.other); c.want == origin.Missing && origin.ProblemOf(err) != c.want {
			t.Errorf("%s: check mode got %v", name, err)
		}
	}

	dir := t.TempDir()
	Must(fetcher(t, artifact.Options{Dir: dir}).File(t.Context(), artifact.Use{}, get(s.URL+"/1")))
	pinned := fetcher(t, artifact.Options{Dir: dir, Pins: lock{s.URL + "/3": store.DigestOf([]byte("one"))}})
	if _, err := pinned.File(t.Context(), artifact.Use{}, get(s.URL+"/3")); origin.ProblemOf(err) != origin.Missing {
		t.Errorf("a pin for another address got %v", err)
	}
}

func TestAnImageDigestAnswersOnlyInItsRepository(t *testing.T) {
	image := Image("linux/amd64", "layer")
	s, f := serve(t, stocked(t, image).ServeHTTP), fetcher(t, artifact.Options{})
	digest := "@" + Must(image.Digest()).String()
	own := imageAt(s.host(), "team/app"+digest, "amd64")
	Must(0, f.Layers(t.Context(), artifact.Use{}, own, Must(f.Image(t.Context(), artifact.Use{}, own))))
	if _, err := f.Image(t.Context(), artifact.Use{}, imageAt(s.host(), "team/other"+digest, "amd64")); origin.ProblemOf(err) != origin.Missing {
		t.Errorf("another repository got %v", err)
	}
	s.Close()
	Must(f.Image(t.Context(), artifact.Use{}, own))
	own.Confirm = true
	if _, err := f.Image(t.Context(), artifact.Use{}, own); origin.ProblemOf(err) != origin.Unreachable {
		t.Errorf("a confirmation without the registry got %v", err)
	}
}

// published is a file as a server has it. net/http answers conditions as most servers do: 304 for anything not newer.
type published struct {
	text, tag string
	year      int
	// at is where a redirect leads, with %d for what is new in each request.
	at string
}

func TestOnlyTheSameFileIsTakenFromTheStore(t *testing.T) {
	const signed = "&X-Amz-Signature=%d&Expires=170000000%[1]d"
	for name, c := range map[string]struct {
		was, now published
		again    bool
	}{
		"same date":           {published{"one", "", 2024, ""}, published{"one", "", 2024, ""}, false},
		"same tag":            {published{"one", `"a"`, 0, ""}, published{"one", `"a"`, 0, ""}, false},
		"same weak tag":       {published{"one", `W/"a"`, 2024, ""}, published{"one", `W/"a"`, 2024, ""}, false},
		"signed anew":         {published{"one", `"a"`, 0, "/1?v=1" + signed}, published{"one", `"a"`, 0, "/1?v=1" + signed}, false},
		"signed anew, a date": {published{"one", "", 2024, "/1?v=1" + signed}, published{"one", "", 2024, "/1?v=1" + signed}, false},
		"older date":          {published{"one", "", 2024, ""}, published{"two", "", 2020, ""}, true},
		"newer date":          {published{"one", "", 2020, ""}, published{"two", "", 2024, ""}, true},
		"other size":          {published{"one", "", 2024, ""}, published{"three", "", 2024, ""}, true},
		"other tag":           {published{"one", `"a"`, 2024, ""}, published{"two", `"b"`, 2020, ""}, true},
		"tag goes":            {published{"one", `"a"`, 2024, ""}, published{"two", "", 2020, ""}, true},
		"date goes":           {published{"one", "", 2024, ""}, published{"two", "", 0, ""}, true},
		"no validator":        {published{"one", "", 0, ""}, published{"two", "", 0, ""}, true},
		"target, same date":   {published{"one", "", 2024, "/1?" + signed}, published{"two", "", 2024, "/2?" + signed}, true},
		"target, same tag":    {published{"one", `"a"`, 0, "/1?" + signed}, published{"two", `"a"`, 0, "/2?" + signed}, true},
		"target's query":      {published{"one", `"a"`, 0, "/1?v=1" + signed}, published{"two", `"a"`, 0, "/1?v=2" + signed}, true},
	} {
		var current atomic.Pointer[published]
		var redirects atomic.Int32
		s := serve(t, func(w http.ResponseWriter, r *http.Request) {
			file, date := current.Load(), time.Time{}
			if file.at != "" && r.URL.Path == "/file" {
				http.Redirect(w, r, fmt.Sprintf(file.at, redirects.Add(1)), http.StatusFound)
				return
			}
			if file.year != 0 {
				date = time.Date(file.year, 1, 1, 0, 0, 0, 0, time.UTC)
			}
			if file.tag != "" {
				w.Header().Set("ETag", file.tag)
			}
			http.ServeContent(w, r, "", date, strings.NewReader(file.text))
		})
		dir := t.TempDir()
		current.Store(&c.was)
		Must(fetcher(t, artifact.Options{Dir: dir}).File(t.Context(), artifact.Use{}, s.request()))
		current.Store(&c.now)
		f := fetcher(t, artifact.Options{Dir: dir})
		if known := Must(f.Describe(t.Context(), artifact.Use{}, s.request())).Digest != ""; known == c.again {
			t.Errorf("%s: check mode knows the content: %t", name, known)
		}
		entry := Must(f.File(t.Context(), artifact.Use{}, s.request()))
		if fetched, _ := f.Bytes(); entry.Digest != store.DigestOf([]byte(c.now.text)) || (fetched > 0) != c.again {
			t.Errorf("%s: got %s after %d bytes", name, entry.Digest, fetched)
		}
	}
}

func TestNoSecretOfAnAddressIsStored(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/sesame/tool.tgz?s=sesame", http.StatusFound)
		case "/gone":
			http.NotFound(w, r)
		default:
			whole(content)(w, r)
		}
	})
	dir := t.TempDir()
	f := fetcher(t, artifact.Options{Dir: dir})
	mask := func(text string) string { return strings.ReplaceAll(text, "sesame", "*") }
	Must(f.File(t.Context(), artifact.Use{}, get(s.URL+"/vault/sesame")))
	for path, use := range map[string]artifact.Use{
		"/a?token=sesame": {}, "/a?t=sesame": {}, "/a;jsessionid=sesame": {}, "/moved": {}, "/no_log/sesame": {Hidden: true}, "/vault/sesame": {Mask: mask},
	} {
		request := get(strings.Replace(s.URL, "//", "//sesame@", 1) + path)
		request.Checksum = checksumOf(content)
		Must(f.File(t.Context(), use, request))
		before := len(s.seen())
		if entry := Must(f.File(t.Context(), use, request)); len(s.seen()) != before || (entry.Location == "/tool.tgz") != (path == "/moved") {
			t.Errorf("%s was asked for again, or is named by %q", path, entry.Location)
		}
	}
	if _, err := f.File(t.Context(), artifact.Use{}, get(s.URL+"/gone?token=sesame")); err == nil || strings.Contains(err.Error(), "sesame") {
		t.Errorf("got %v", err)
	}
	Must(0, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(path+string(Must(os.ReadFile(path))), "sesame") {
			t.Errorf("%s holds the secret", path)
		}
		return err
	}))
}
