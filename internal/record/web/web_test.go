package web

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"muster/internal/record/history"
	"muster/internal/record/history/keep/keeptest"
	"muster/internal/run/event"
	"muster/internal/run/event/eventtest"
)

func recorded(t testing.TB, dir string, runs ...func(...event.Sink)) *history.Store {
	t.Helper()
	for _, play := range runs {
		recorder := history.NewRecorder(dir, history.Retention{})
		play(keeptest.Full(recorder))
		if err := recorder.Close(); err != nil {
			t.Fatal(err)
		}
	}
	store, err := history.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return store
}

func wide(sinks ...event.Sink) { eventtest.Large(gridHosts+1, 2, sinks...) }

func ask(handler http.Handler, method, address string, header ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, address, nil)
	if len(header) > 0 {
		request.Header.Set(header[0], header[1])
	}
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, request)
	return response
}

// admitted serves the history to requests that need not carry the token themselves.
func admitted(store *history.Store) http.Handler {
	handler := Handler(store, "sesame")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", "Bearer sesame")
		handler.ServeHTTP(w, r)
	})
}

func checkInert(t *testing.T, name, page string) {
	t.Helper()
	if !utf8.ValidString(page) || strings.ContainsAny(page, "\x1b\u009b") ||
		strings.Contains(page, "<script>") || strings.Contains(page, "<img src=x") || strings.Contains(page, `href="javascript`) {
		t.Errorf("%s holds live text from a host", name)
	}
}

func TestEveryPageAndItsAPI(t *testing.T) {
	handler := admitted(recorded(t, t.TempDir(), eventtest.Mixed, wide))
	for _, test := range []struct {
		path       string
		status     int
		page, data string
	}{
		{"/runs?q=prod", 200, "site.yml", `"labels":["prod"]`},
		{"/runs?q=absent", 200, "No run matches", `"runs":[]`},
		{"/runs?q=absent&offset=50", 200, "No run matches", `"runs":[]`},
		{"/runs?offset=2", 200, "fewer than 3 entries", `"runs":[]`},
		{"/runs?host=%1b%3Cscript%3E&run=9", 200, "Remove this filter", `"runs":[]`},
		{"/runs/1?tasks=200", 200, "fewer than 201 entries", `"tasks":[]`},
		{"/runs/1?hosts=24", 200, "fewer than 25 entries", `"hosts":[]`},
		{"/runs/1/results?offset=100", 200, "fewer than 101 entries", `"results":[]`},
		{"/runs/1/results?host=absent", 200, "No result matches", `"results":[]`},
		{"/hosts?offset=50", 200, "fewer than 51 entries", `"hosts":[]`},
		{"/hosts?q=absent", 200, "No host matches", `"hosts":[]`},
		{"/host?name=web1&offset=25", 200, "fewer than 26 entries", "aarch64"},
		{"/host?name=absent&offset=25", 404, "not in the history", "not in the history"},
		{"/runs/1", 200, "web2: failed", `"sha256:aa"`},
		{"/runs/2", 200, "24 of 25 hosts", `"next":"/api/v1/runs/2?hosts=24"`},
		{"/runs/2?hosts=24", 200, "web00023", `"first":25`},
		{"/runs/1/results?status=failed&details=1", 200, "non-zero return code", `"rc":1`},
		{"/runs/1/results?task=1&host=web2", 200, "Write the settings on web2", `"status":"ok"`},
		{"/runs/1/results/1", 200, `line added">&#43;port=2`, `+port=2`},
		{"/runs/1/results/4", 200, "Standard output", `"stdout"`},
		{"/runs/1/source?path=/srv/site.yml&line=4", 200, `line marked" id="L7"`, "Web servers"},
		{"/hosts?q=WEB1", 200, "web1", `"host":"web1"`},
		{"/host?name=web1", 200, "aarch64", "aarch64"},
		{"/host?name=web2", 200, "has no facts", `"facts":null`},
		{"/compare?run=2&run=1", 200, "From run 1 to run 2", `"kind":"removed"`},
		{"/compare?a=1", 400, "choose two runs", "choose two runs"},
		{"/runs?offset=-1", 400, "whole number", "whole number"},
		{"/runs?status=%3Cscript%3E", 400, "one of", "one of"},
		{"/runs/9", 404, "run 9 is not in the history", "not in the history"},
		{"/runs/2/results/1", 404, "not in the history", "not in the history"},
		{"/runs/1/source?path=/srv/vault.yml", 404, "not in the history", "not in the history"},
		{"/host?name=%3Cscript%3E%1b", 404, "not in the history", "not in the history"},
		{"/nothing", 404, "no such page", "no such page"},
	} {
		for prefix, want := range map[string]string{"": test.page, apiPrefix: test.data} {
			response := ask(handler, http.MethodGet, "http://localhost:8000"+prefix+test.path)
			body := response.Body.String()
			if response.Code != test.status || !strings.Contains(body, want) || prefix != "" && !json.Valid([]byte(body)) {
				t.Errorf("%s%s: status %d, want %d with %q:\n%s", prefix, test.path, response.Code, test.status, want, body)
			}
			checkInert(t, prefix+test.path, body)
		}
	}
}

func TestLastIsPinnedToItsNumber(t *testing.T) {
	handler := admitted(recorded(t, t.TempDir(), eventtest.Mixed, wide))
	for from, to := range map[string]string{
		"/runs/last":                            "/runs/2",
		"/runs/last~1/results?status=failed":    "/runs/1/results?status=failed",
		"/runs/last%7E1/results/4":              "/runs/1/results/4",
		"/runs/last/source?path=%2Fruns%2Flast": "/runs/2/source?path=%2Fruns%2Flast",
		"/compare?a=last~1&b=last":              "/compare?a=1&b=2",
		"/compare?run=last&run=1":               "/compare?run=2&run=1",
		"/host?name=web1&run=last":              "/host?name=web1&run=2",
		"/runs/last~2":                          "",
		"/?q=last":                              "",
	} {
		if got := ask(handler, http.MethodGet, from).Header().Get("Location"); got != to {
			t.Errorf("%s leads to %q, want %q", from, got, to)
		}
	}
	if body := ask(handler, http.MethodGet, apiPrefix+"/runs/last").Body.String(); !strings.Contains(body, `"next":"/api/v1/runs/2?hosts=24"`) {
		t.Errorf("the API pages through whichever run is last: %s", body)
	}
}

func TestAccess(t *testing.T) {
	store := recorded(t, t.TempDir())
	closed := Handler(store, "open sesame")
	signedIn := ask(closed, http.MethodGet, "http://ci.test/hosts?q=a&token=open+sesame")
	if location := signedIn.Header().Get("Location"); location != "/hosts?q=a" {
		t.Errorf("signing in leads to %q", location)
	}
	cookie, _, _ := strings.Cut(signedIn.Header().Get("Set-Cookie"), ";")
	for name, test := range map[string]struct {
		response *httptest.ResponseRecorder
		want     int
	}{
		"a write":      {ask(closed, http.MethodDelete, "http://ci.test/api/v1/runs/1", "Cookie", cookie), 405},
		"API by link":  {ask(closed, http.MethodGet, "http://ci.test/api/v1/runs?token=open+sesame"), 200},
		"empty token":  {ask(Handler(store, ""), http.MethodGet, "http://localhost/?token=", "Authorization", "Bearer "), 401},
		"no token":     {ask(closed, http.MethodGet, "http://localhost/"), 401},
		"wrong token":  {ask(closed, http.MethodGet, "http://ci.test/?token=open"), 401},
		"wrong bearer": {ask(closed, http.MethodGet, "http://ci.test/", "Authorization", "Bearer "), 401},
		"bearer":       {ask(closed, http.MethodGet, "http://ci.test/", "Authorization", "Bearer open sesame"), 200},
		"cookie":       {ask(closed, http.MethodGet, "http://ci.test/", "Cookie", cookie), 200},
	} {
		if test.response.Code != test.want {
			t.Errorf("%s: status %d, want %d", name, test.response.Code, test.want)
		}
	}
}

func TestEveryRouteNeedsTheToken(t *testing.T) {
	handler := Handler(recorded(t, t.TempDir(), eventtest.Mixed), "sesame")
	for _, path := range []string{
		"/", "/runs", "/runs/1", "/runs/1/results", "/runs/1/results/1", "/runs/1/source?path=/srv/site.yml", "/hosts",
		"/host?name=web1", "/compare?a=1&b=1", "/static/style.css", "/static/../runs/1", "/nothing",
	} {
		for _, address := range []string{"http://127.0.0.1:8470" + path, "http://localhost" + apiPrefix + path} {
			for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodOptions} {
				if code := ask(handler, method, address).Code; code != http.StatusUnauthorized {
					t.Errorf("%s %s: status %d", method, address, code)
				}
			}
		}
	}
}

func TestExportStandsAlone(t *testing.T) {
	var out bytes.Buffer
	if err := Export(&out, recorded(t, t.TempDir(), eventtest.Mixed), "last"); err != nil {
		t.Fatal(err)
	}
	page := out.String()
	checkInert(t, "the export", page)
	links := regexp.MustCompile(`(?:href|src)="([^"]*)"`).FindAllStringSubmatch(page, -1)
	for _, link := range links {
		if anchor, local := strings.CutPrefix(link[1], "#"); !local || !strings.Contains(page, `id="`+anchor+`"`) {
			t.Errorf("%s leads nowhere in the file", link[0])
		}
	}
	if len(links) < 10 || !strings.Contains(page, "port=2") {
		t.Errorf("the export lacks links or results:\n%s", page)
	}
}

func TestHighlightingKeepsTheText(t *testing.T) {
	text := eventtest.Playbook + "a: |\n  b: it's # not a comment\n\n\"q\": 'x' # c\n- - {{ unclosed\n:\n"
	joined := ""
	for _, line := range highlight(text) {
		for _, token := range line.Tokens {
			joined += token.Text
		}
		joined += "\n"
	}
	if joined != text {
		t.Errorf("got %q", joined)
	}
}

// BenchmarkMillionResults times pages over a million results, spread over many runs and all in one.
func BenchmarkMillionResults(b *testing.B) {
	for _, shape := range []struct {
		name               string
		runs, hosts, tasks int
	}{{"1000runs", 1000, 10, 100}, {"1run", 1, 5000, 200}} {
		b.Run(shape.name, func(b *testing.B) {
			runs := make([]func(...event.Sink), shape.runs)
			for i := range runs {
				runs[i] = func(sinks ...event.Sink) { eventtest.Large(shape.hosts, shape.tasks, sinks...) }
			}
			handler := admitted(recorded(b, b.TempDir(), runs...))
			for _, path := range []string{"runs", "runs?q=absent", "runs/1", "runs/1/results?host=web00007", "hosts"} {
				b.Run(path, func(b *testing.B) {
					for b.Loop() {
						if response := ask(handler, http.MethodGet, "http://localhost/"+path); response.Code != http.StatusOK {
							b.Fatal(response.Body)
						}
					}
				})
			}
		})
	}
}
