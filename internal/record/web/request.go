package web

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"muster/internal/record/report"
)

// request reads parameters. A bad one reads as absent and sets err, which replaces the answer.
type request struct {
	*http.Request
	query url.Values
	err   error
}

func (r *request) here() address { return address{r.URL.EscapedPath(), r.query} }

// text is inert, like the text in the history that it is compared with.
func (r *request) text(name string) string { return report.Inert(r.query.Get(name)) }

func (r *request) number(name string) int {
	text := r.query.Get(name)
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil && text != "" {
		r.err = fmt.Errorf("%w: %s must be a whole number", errBadRequest, name)
		return 0
	}
	return int(n)
}

func (r *request) choice(name string, allowed []string) string {
	text := r.query.Get(name)
	if text != "" && !slices.Contains(allowed, text) {
		r.err = fmt.Errorf("%w: %s must be one of %s", errBadRequest, name, strings.Join(allowed, ", "))
		return ""
	}
	return text
}
