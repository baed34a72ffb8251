package web

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"muster/internal/record/history"
)

// request reads parameters. A bad one reads as absent and sets err, which replaces the answer.
type request struct {
	*http.Request
	query url.Values
	err   error
}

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

// Pager links a window on a list to its neighbours.
type Pager struct {
	First    int    `json:"first"`
	Last     int    `json:"last"`
	Previous string `json:"previous,omitempty"`
	Next     string `json:"next,omitempty"`
}

// paged reads the window that starts at the offset in the given parameter.
func paged[T any](r *request, parameter string, size int, read func(history.Page) ([]T, error)) ([]T, Pager, error) {
	offset := r.number(parameter)
	items, err := read(history.Page{Offset: offset, Limit: size + 1})
	link := func(offset int) string {
		query := maps.Clone(r.query)
		query.Del("token")
		query.Set(parameter, strconv.Itoa(offset))
		return r.URL.EscapedPath() + "?" + query.Encode()
	}
	pager := Pager{First: offset + 1}
	if offset > 0 {
		pager.Previous = link(max(0, offset-size))
	}
	if len(items) > size {
		items, pager.Next = items[:size], link(offset+size)
	}
	pager.Last = offset + len(items)
	return items, pager, err
}
