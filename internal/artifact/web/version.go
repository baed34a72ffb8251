package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"muster/internal/base/credential"
	"muster/internal/host/module/download"
)

// ErrNotModified says that the copy at hand is current.
var ErrNotModified = errors.New("not modified")

// Copy is what a server said about a file that is at hand. The zero value stands for no copy.
type Copy struct {
	Header http.Header
	Size   int64
	// CameFrom reports whether the copy is from the Target of an answer. A tag or a date means nothing elsewhere.
	CameFrom func(target string) bool
}

// IsCurrent reports whether an answer, with or without the content, is about the very same file.
func (c Copy) IsCurrent(now Info) bool {
	differs := func(name string) bool {
		was, is := c.Header.Get(name), now.Header.Get(name)
		return was != "" && is != "" && strings.TrimPrefix(was, "W/") != strings.TrimPrefix(is, "W/")
	}
	if c.CameFrom == nil || !c.CameFrom(now.Target()) || differs("ETag") || differs("Last-Modified") || now.Size != 0 && now.Size != c.Size {
		return false
	}
	if c.Header.Get("ETag") != "" {
		return now.notModified || now.Header.Get("ETag") != ""
	}
	return settledDate(c.Header) != "" && now.Header.Get("Last-Modified") != "" && now.Size != 0
}

// confirmsByDate asks about a copy that has only a date. If-Modified-Since cannot, because many servers answer it
// with 304 for an older file too, as after a rollback.
func (c Client) confirmsByDate(ctx context.Context, request download.Request, known Copy) (Info, bool) {
	if known.Header.Get("ETag") != "" || settledDate(known.Header) == "" {
		return Info{}, false
	}
	// The download that follows tries again, and reports what is wrong.
	c.Patience.Attempts = 1
	info, err := c.Probe(ctx, request)
	return info, err == nil && known.IsCurrent(info)
}

// moment matches seconds since 1970, and the start of a time in ISO 8601.
var moment = regexp.MustCompile(`^(\d{10}(\d{3})?$|\d{4}-?\d\d-?\d\dT\d\d)`)

// Target names the file that redirects have led to: its address without the signature and its times,
// which are new for each request.
func (i Info) Target() string {
	address, query, _ := strings.Cut(Reference(i.URL), "?")
	pairs := strings.Split(query, "&")
	if credential.InURL("?" + query) {
		pairs = slices.DeleteFunc(pairs, func(pair string) bool {
			name, content, _ := strings.Cut(pair, "=")
			content, _ = url.QueryUnescape(content) // what does not unescape is no time
			return credential.Parameter(name) || strings.EqualFold(name, "policy") || moment.MatchString(content)
		})
	}
	return strings.TrimSuffix(address+"?"+strings.Join(pairs, "&"), "?")
}

// continuesIn reports whether a range is of the file whose transfer broke off, which a redirect may have left since.
func (i Info) continuesIn(rest Info) bool {
	return i.Target() == rest.Target() && (i.Size == 0 || rest.Size == 0 || i.Size == rest.Size)
}

// validator returns what tells one version of a file from every other, or "".
func validator(header http.Header) string {
	tag := header.Get("ETag")
	if strings.HasPrefix(tag, "W/") {
		return ""
	}
	return cmp.Or(tag, settledDate(header))
}

// settledDate returns Last-Modified, unless the file could have changed again within that second.
func settledDate(header http.Header) string {
	modified, err := http.ParseTime(header.Get("Last-Modified"))
	served, servedErr := http.ParseTime(header.Get("Date"))
	if err != nil || servedErr != nil || served.Sub(modified) < time.Second {
		return ""
	}
	return header.Get("Last-Modified")
}
