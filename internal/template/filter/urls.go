package filter

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/template/jinja"
)

// urlParts is what Python's urlsplit finds. Unlike net/url it takes almost any text, and unescapes nothing.
type urlParts struct{ scheme, netloc, path, query, fragment string }

var urlSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\x00- ]*(?:([a-zA-Z][a-zA-Z0-9+.-]*):)?(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?`)
})

func splitURL(url string) (urlParts, error) {
	m := urlSyntax().FindStringSubmatch(strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(url))
	if strings.Contains(m[2], "[") != strings.Contains(m[2], "]") {
		return urlParts{}, errors.New("Invalid IPv6 URL")
	}
	return urlParts{strings.ToLower(m[1]), m[2], m[3], m[4], m[5]}, nil
}

func textOrNone(s string, present bool) value.Value {
	if !present {
		return value.None
	}
	return value.String(s)
}

func (u urlParts) dict() (*value.Dict, error) {
	at := strings.LastIndexByte(u.netloc, '@')
	user, password, hasPassword := strings.Cut(u.netloc[:max(at, 0)], ":")
	host, portText, _ := strings.Cut(u.netloc[at+1:], ":")
	if _, bracketed, ok := strings.Cut(u.netloc[at+1:], "["); ok {
		host, portText, _ = strings.Cut(bracketed, "]")
		portText = strings.TrimPrefix(portText, ":")
	}
	port := value.None
	if portText != "" {
		number, err := strconv.ParseUint(portText, 10, 16)
		if err != nil {
			return nil, errors.New("Port could not be cast to integer value in the range 0-65535")
		}
		port = value.Int(number)
	}
	return value.NewDict().
		Set("fragment", value.String(u.fragment)).
		Set("hostname", textOrNone(strings.ToLower(host), host != "")).
		Set("netloc", value.String(u.netloc)).
		Set("password", textOrNone(password, hasPassword)).
		Set("path", value.String(u.path)).
		Set("port", port).
		Set("query", value.String(u.query)).
		Set("scheme", value.String(u.scheme)).
		Set("username", textOrNone(user, at >= 0)), nil
}

func urlSplit(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	component, alias := "", "urlsplit"
	url, err := text(in, args, "query?", &component, "alias?", &alias)
	if err != nil {
		return nil, err
	}
	parts, err := splitURL(url)
	if err != nil {
		return nil, err
	}
	all, err := parts.dict()
	if err != nil || component == "" {
		return all, err
	} else if v, ok := all.Get(component); ok {
		return v, nil
	}
	return nil, fmt.Errorf("%s: unknown URL component: %s", alias, component)
}

// urlDecode leaves a malformed escape as it is.
func urlDecode(s string) string {
	pieces := strings.Split(strings.ReplaceAll(s, "+", " "), "%")
	out := []byte(pieces[0])
	for _, piece := range pieces[1:] {
		if b, _ := hex.DecodeString(piece[:min(len(piece), 2)]); len(b) == 1 {
			out = append(append(out, b...), piece[2:]...)
		} else {
			out = append(append(out, '%'), piece...)
		}
	}
	return string([]rune(string(out)))
}

// uriTest accepts text that splits, has one of the schemes that the arguments list, and passes the check.
func uriTest(check func(urlParts) bool) jinja.Test {
	return func(_ *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
		var schemes value.Value
		if err := args.Bind("schemes?", &schemes); err != nil {
			return false, err
		}
		url, isText := value.AsString(in)
		parts, err := splitURL(url)
		if !isText || err != nil || !check(parts) {
			return false, nil
		} else if !value.Truthy(schemes) {
			return true, nil
		}
		return py.Contains(schemes, value.String(parts.scheme))
	}
}
