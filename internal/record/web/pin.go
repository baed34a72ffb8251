package web

import (
	"net/http"
	"strconv"
	"strings"
)

// pin replaces `last` and `last~N` in a request with the runs' numbers, and reports whether there were any.
// Whoever reloads, updates or pages through the answer then stays with the same run when a newer one starts.
func (s *server) pin(r *request) (pinned bool) {
	number := func(name string) string {
		if !strings.HasPrefix(name, "last") {
			return name
		}
		run, err := s.store.Run(name)
		if err != nil {
			return name // the view meets the same error, and reports it
		}
		pinned = true
		return strconv.FormatInt(run.ID, 10)
	}
	if name := r.PathValue("run"); name != "" {
		r.SetPathValue("run", number(name))
		r.URL.Path = strings.Replace(r.URL.Path, "/runs/"+name, "/runs/"+r.PathValue("run"), 1)
	}
	for _, parameter := range []string{"a", "b", "run"} {
		for i, name := range r.query[parameter] {
			r.query[parameter][i] = number(name)
		}
	}
	return pinned
}

// read returns a request to read parameters from, and whether it names its runs differently from the original.
func (s *server) read(r *http.Request) (asked *request, pinned bool) {
	asked = &request{Request: r.Clone(r.Context()), query: r.URL.Query()}
	return asked, s.pin(asked)
}
