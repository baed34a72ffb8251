package download

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Cookie is one that a server has set. net/http would strip its quotes, and drop it for a space or a backslash.
type Cookie struct {
	Name string
	// Value is nil for a bare name.
	Value *string

	// domain starts with a dot if the hosts below it get the cookie too.
	domain, path string
	secure       bool
}

// jar holds the cookies of one exchange.
type jar []Cookie

// take stores, replaces and expires cookies as a response says.
func (j *jar) take(from *url.URL, header http.Header) {
	for _, line := range header.Values("Set-Cookie") {
		cookie, expired, ok := parseCookie(from, line)
		if !ok {
			continue
		}
		i := slices.IndexFunc(*j, func(c Cookie) bool {
			return c.Name == cookie.Name && c.domain == cookie.domain && c.path == cookie.path
		})
		switch {
		case expired && i >= 0:
			*j = slices.Delete(*j, i, i+1)
		case i >= 0:
			(*j)[i] = cookie
		case !expired:
			*j = append(*j, cookie)
		}
	}
}

func parseCookie(from *url.URL, line string) (cookie Cookie, expired, ok bool) {
	parts := strings.Split(line, ";")
	name, text, hasValue := strings.Cut(parts[0], "=")
	host := strings.ToLower(from.Hostname())
	cookie = Cookie{Name: strings.TrimSpace(name), domain: host}
	if hasValue {
		cookie.Value = new(strings.TrimSpace(text))
	}
	attributes := map[string]string{}
	for _, part := range slices.Backward(parts[1:]) {
		key, setting, _ := strings.Cut(part, "=")
		attributes[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(setting)
	}
	_, cookie.secure = attributes["secure"]
	cookie.path = cmp.Or(attributes["path"], path.Dir(cmp.Or(from.EscapedPath(), "/")))
	if domain, given := attributes["domain"]; given {
		cookie.domain = "." + strings.TrimPrefix(strings.ToLower(domain), ".")
		// A domain without a dot would reach a whole top-level domain.
		if !cookie.isFor(host) || !strings.Contains(cookie.domain[1:], ".") && strings.Contains(host, ".") {
			return cookie, false, false
		}
	}
	if age, given := attributes["max-age"]; given {
		seconds, err := strconv.Atoi(age)
		return cookie, seconds <= 0, err == nil && cookie.Name != ""
	}
	return cookie, isPast(strings.Trim(attributes["expires"], `"`)), cookie.Name != ""
}

func isPast(date string) bool {
	return slices.ContainsFunc([]string{time.RFC1123, time.RFC1123Z, time.RFC850, "Mon, 02-Jan-2006 15:04:05 MST", "Mon, 02-Jan-06 15:04:05 MST"},
		func(layout string) bool {
			end, err := time.Parse(layout, date)
			return err == nil && end.Before(time.Now())
		})
}

func (c Cookie) isFor(host string) bool {
	return c.domain == host || strings.HasPrefix(c.domain, ".") && strings.HasSuffix("."+host, c.domain)
}

// listed returns the cookies by domain and then by path, each in the order in which it first came.
func (j jar) listed() []Cookie {
	first := func(c Cookie, samePath bool) int {
		return slices.IndexFunc(j, func(other Cookie) bool { return other.domain == c.domain && (!samePath || other.path == c.path) })
	}
	return slices.SortedStableFunc(slices.Values(j), func(a, b Cookie) int {
		return cmp.Or(first(a, false)-first(b, false), first(a, true)-first(b, true))
	})
}

// header returns the Cookie header for a request, with the longest paths first.
func (j jar) header(to *url.URL) string {
	cookies, asked := j.listed(), cmp.Or(to.EscapedPath(), "/")
	slices.SortStableFunc(cookies, func(a, b Cookie) int { return len(b.path) - len(a.path) })
	var pairs []string
	for _, c := range cookies {
		onPath := asked == c.path || strings.HasPrefix(asked, strings.TrimSuffix(c.path, "/")+"/")
		switch {
		case !onPath || !c.isFor(strings.ToLower(to.Hostname())) || c.secure && to.Scheme != "https":
		case c.Value == nil:
			pairs = append(pairs, c.Name)
		default:
			pairs = append(pairs, c.Name+"="+*c.Value)
		}
	}
	return strings.Join(pairs, "; ")
}
