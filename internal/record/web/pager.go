package web

import (
	"errors"
	"strconv"

	"muster/internal/record/history"
)

// Pager links a window on a list to its neighbours.
type Pager struct {
	First    int    `json:"first"`
	Last     int    `json:"last"`
	Previous string `json:"previous,omitempty"`
	Next     string `json:"next,omitempty"`
	// Start is set if the window lies past the end of a list that is not empty, and leads to the list's start.
	Start string `json:"-"`
}

// At makes the links lead to a section, for a list that is not at the top of its page.
func (p Pager) At(section string) Pager {
	for _, link := range []*string{&p.Previous, &p.Next, &p.Start} {
		if *link != "" {
			*link += "#" + section
		}
	}
	return p
}

// Needed reports whether the window shows a part of its list.
func (p Pager) Needed() bool { return p.First <= p.Last && (p.Previous != "" || p.Next != "") }

// paged reads the window that starts at the offset in the given parameter.
func paged[T any](r *request, parameter string, size int, read func(history.Page) ([]T, error)) ([]T, Pager, error) {
	offset := r.number(parameter)
	items, err := read(history.Page{Offset: offset, Limit: size + 1})
	link := func(offset int) string { return r.here().set(parameter, strconv.Itoa(offset)).String() }
	pager := Pager{First: offset + 1}
	if offset > 0 {
		pager.Previous = link(max(0, offset-size))
	}
	if len(items) > size {
		items, pager.Next = items[:size], link(offset+size)
	}
	pager.Last = offset + len(items)
	if offset > 0 && len(items) == 0 && (err == nil || errors.Is(err, history.ErrNotFound)) {
		// Only the start of the list tells whether it is empty or shorter than the offset.
		var start []T
		if start, err = read(history.Page{Limit: 1}); len(start) > 0 {
			pager.Start = r.here().set(parameter, "").String()
		}
	}
	return items, pager, err
}
