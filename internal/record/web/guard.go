package web

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// cookieName differs by port, since browsers share a host's cookies between its ports and each server has its own token.
func cookieName(r *http.Request) string {
	return "muster_token_" + (&url.URL{Host: r.Host}).Port()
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
		case matches(r.URL.Query().Get("token"), token) && !strings.HasPrefix(r.URL.Path, apiPrefix+"/"):
			signIn(w, r, token)
		case carries(r, token):
			next.ServeHTTP(w, r)
		default:
			header.Set("WWW-Authenticate", "Bearer")
			http.Error(w, "Open the address that `muster serve` printed, or send its token as `Authorization: Bearer TOKEN`.", http.StatusUnauthorized)
		}
	})
}

func matches(given, token string) bool {
	return token != "" && subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1
}

func carries(r *http.Request, token string) bool {
	if bearer, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		return matches(bearer, token)
	}
	if given := r.URL.Query().Get("token"); given != "" {
		return matches(given, token)
	}
	cookie, err := r.Cookie(cookieName(r))
	return err == nil && matches(cookie.Value, url.QueryEscape(token))
}

// signIn moves the token from the address bar into a cookie.
func signIn(w http.ResponseWriter, r *http.Request, token string) {
	http.SetCookie(w, &http.Cookie{Name: cookieName(r), Value: url.QueryEscape(token), Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
	query := r.URL.Query()
	query.Del("token")
	target := url.URL{Path: path.Clean("/" + r.URL.Path), RawQuery: query.Encode()}
	http.Redirect(w, r, target.String(), http.StatusSeeOther)
}
