package web

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"
)

const tokenCookie = "muster_token"

// isLoopback reports whether a host's name or address can only mean this machine.
func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func guard(next http.Handler, token string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "+
			"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		switch {
		// Another site can point its own name at 127.0.0.1, but cannot change the Host header.
		case token == "" && !isLoopback((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "This server answers only to localhost. Set MUSTER_SERVE_TOKEN to reach it by another name.", http.StatusForbidden)
		case token != "" && matches(r.URL.Query().Get("token"), token):
			signIn(w, r, token)
		case token == "" || carries(r, token):
			next.ServeHTTP(w, r)
		default:
			header.Set("WWW-Authenticate", "Bearer")
			http.Error(w, "Open the address that `muster serve` printed, or send its token as `Authorization: Bearer TOKEN`.", http.StatusUnauthorized)
		}
	})
}

func matches(given, token string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1
}

func carries(r *http.Request, token string) bool {
	if bearer, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		return matches(bearer, token)
	}
	cookie, err := r.Cookie(tokenCookie)
	return err == nil && matches(cookie.Value, url.QueryEscape(token))
}

// signIn moves the token from the address bar into a cookie.
func signIn(w http.ResponseWriter, r *http.Request, token string) {
	http.SetCookie(w, &http.Cookie{Name: tokenCookie, Value: url.QueryEscape(token), Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
	query := r.URL.Query()
	query.Del("token")
	target := url.URL{Path: path.Clean("/" + r.URL.Path), RawQuery: query.Encode()}
	http.Redirect(w, r, target.String(), http.StatusSeeOther)
}
