// Package web shows the history in a browser, serves it as JSON, and exports a run as one HTML file.
package web

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"html/template"
	"net/http"

	"muster/internal/record/history"
	"muster/internal/record/report"
)

//go:embed templates static
var assets embed.FS

const apiPrefix = "/api/v1"

// errBadRequest marks an error in the address that was asked for.
var errBadRequest = errors.New("bad request")

// view is the content of a page, and the answer of the API at the same path.
type view interface{ heading() heading }

// heading is what the frame around a view needs to know.
type heading struct {
	Title, Section string
	// Live pages reload their content as it changes.
	Live bool
}

type server struct {
	store     *history.Store
	templates *template.Template
}

// Handler serves the history, read-only, to requests that carry the token.
func Handler(store *history.Store, token string) http.Handler {
	s := &server{store: store, templates: parseTemplates(siteLinks{})}
	mux := http.NewServeMux()
	for _, route := range []struct {
		path, template string
		load           func(*request) (view, error)
	}{
		{"/runs", "runs", s.runs},
		{"/runs/{run}", "run", s.run},
		{"/runs/{run}/results", "results", s.results},
		{"/runs/{run}/results/{result}", "result", s.result},
		{"/runs/{run}/source", "source", s.source},
		{"/hosts", "hosts", s.hosts},
		{"/host", "host", s.host},
		{"/compare", "compare", s.compare},
	} {
		mux.HandleFunc("GET "+route.path, s.page(route.template, route.load))
		mux.HandleFunc("GET "+apiPrefix+route.path, s.api(route.load))
	}
	missing := func(*request) (view, error) { return nil, errNoPage }
	mux.HandleFunc("GET /{$}", s.page("runs", s.runs))
	mux.HandleFunc("GET /", s.page("", missing))
	mux.HandleFunc("GET /api/", s.api(missing))
	mux.Handle("GET /static/{file}", http.FileServerFS(assets))
	return guard(mux, token)
}

var errNoPage = errors.New("there is no such page")

func statusOf(err error) int {
	switch {
	case err == nil:
		return http.StatusOK
	case errors.Is(err, history.ErrNotFound), errors.Is(err, errNoPage):
		return http.StatusNotFound
	case errors.Is(err, errBadRequest):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

type errorView struct {
	Status  string `json:"-"`
	Message string `json:"error"`
}

func (v errorView) heading() heading { return heading{Title: v.Status} }

func answer(load func(*request) (view, error), asked *request) (view, int) {
	v, err := load(asked)
	if asked.err != nil {
		err = asked.err
	}
	status := statusOf(err)
	if err != nil {
		v = errorView{http.StatusText(status), report.InertLine(err.Error())}
	}
	return v, status
}

func (s *server) page(name string, load func(*request) (view, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		asked, pinned := s.read(r)
		if pinned {
			http.Redirect(w, r, asked.here().String(), http.StatusFound)
			return
		}
		v, status := answer(load, asked)
		content := name
		if status != http.StatusOK {
			content = "error"
		}
		var page bytes.Buffer
		if err := errors.Join(
			s.templates.ExecuteTemplate(&page, "top", v.heading()),
			s.templates.ExecuteTemplate(&page, content, v),
			s.templates.ExecuteTemplate(&page, "bottom", nil),
		); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = page.WriteTo(w)
	}
}

func (s *server) api(load func(*request) (view, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		asked, _ := s.read(r)
		v, status := answer(load, asked)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(v)
	}
}
