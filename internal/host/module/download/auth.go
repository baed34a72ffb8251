package download

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"muster/internal/host/module"

	"muster/internal/base/credential"
	"muster/internal/host/module/fileops"
	"muster/internal/py/shellwords"
)

type login struct{ user, password string }

func (l login) basic() string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(l.user+":"+l.password))
}

// credentials puts a login in the header if it is to be sent unasked, and else returns it for a challenge.
// It takes any login out of the address.
func (e *exchange) credentials(address *url.URL, header http.Header) *login {
	given := login{e.Username, e.Password}
	if given.user == "" && address.User != nil {
		given.user = address.User.Username()
		given.password, _ = address.User.Password()
	}
	address.User = nil
	switch {
	case given.user != "" && !e.ForceBasicAuth:
		return &given
	case given.user != "":
		header.Set("Authorization", given.basic())
	case e.UseNetrc:
		if user, password := Netrc(e.h, address.Hostname()); user != "" && password != "" {
			header.Set("Authorization", login{user, password}.basic())
		}
	}
	return nil
}

// Netrc returns the login that the user's .netrc has for a server, if any.
func Netrc(h *module.Host, server string) (user, password string) {
	content, _ := os.ReadFile(cmp.Or(h.Getenv("NETRC"), h.ExpandUser("~/.netrc"))) // most users have none
	stored := netrcLogin(string(content), server)
	return stored.user, stored.password
}

// Anonymous reports whether anyone could make the request: it has no login, header or certificate, nor a query, which may be a token.
func (r Request) Anonymous(h *module.Host) bool {
	address, err := url.Parse(strings.TrimSpace(r.URL))
	if err != nil || address.RawQuery != "" || r.Headers.Len() > 0 || r.ClientCert != "" || r.GSSAPI {
		return false
	}
	header := http.Header{}
	return (&exchange{Request: r, h: h}).credentials(address, header) == nil && len(header) == 0
}

// netrcLogin returns the entry for a host, or the default one.
func netrcLogin(netrc, host string) login {
	var words []string
	for line := range strings.Lines(netrc) {
		if split, err := shellwords.Split(line); err == nil && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			words = append(words, split...)
		}
	}
	var own, fallback login
	entry := new(login)
	for i := 0; i < len(words); i++ {
		if words[i] == "default" {
			entry = &fallback
			continue
		}
		if i++; i == len(words) {
			break
		}
		switch words[i-1] {
		case "machine":
			if entry = new(login); words[i] == host {
				entry = &own
			}
		case "login", "user":
			entry.user = words[i]
		case "password":
			entry.password = words[i]
		}
	}
	return cmp.Or(own, fallback)
}

// answer returns the Authorization that meets one of the server's challenges, or "".
func (l login) answer(response *http.Response, method string, address *url.URL) string {
	challenges := response.Header.Values("WWW-Authenticate")
	for _, challenge := range challenges {
		if scheme, rest, _ := strings.Cut(challenge, " "); strings.EqualFold(scheme, "digest") {
			return l.digest(challengeParameters(rest), method, address.RequestURI())
		}
	}
	if strings.Contains(strings.ToLower(strings.Join(challenges, ",")), "basic") {
		return l.basic()
	}
	return ""
}

func challengeParameters(text string) map[string]string {
	parameters := map[string]string{}
	for text != "" {
		var name, content string
		name, text, _ = strings.Cut(text, "=")
		if quoted, ok := strings.CutPrefix(text, `"`); ok {
			content, text, _ = strings.Cut(quoted, `"`)
		} else {
			content, text, _ = strings.Cut(text, ",")
		}
		parameters[strings.ToLower(strings.Trim(name, ", "))] = content
	}
	return parameters
}

// digest follows RFC 7616.
func (l login) digest(challenge map[string]string, method, uri string) string {
	algorithm := cmp.Or(challenge["algorithm"], "MD5")
	sum := fileops.NewHash(strings.ToLower(strings.ReplaceAll(algorithm, "-", "")))
	if sum == nil {
		return ""
	}
	hash := func(parts ...string) string {
		sum.Reset()
		sum.Write([]byte(strings.Join(parts, ":")))
		return fileops.Hex(sum)
	}
	answer := fmt.Sprintf(`Digest username=%q, realm=%q, nonce=%q, uri=%q, algorithm=%s`,
		l.user, challenge["realm"], challenge["nonce"], uri, algorithm)
	if opaque, ok := challenge["opaque"]; ok {
		answer += fmt.Sprintf(", opaque=%q", opaque)
	}
	nonce := challenge["nonce"]
	if challenge["qop"] != "" {
		own := rand.Text()
		nonce += ":00000001:" + own + ":auth"
		answer += fmt.Sprintf(", qop=auth, nc=00000001, cnonce=%q", own)
	}
	return answer + fmt.Sprintf(", response=%q", hash(hash(l.user, challenge["realm"], l.password), nonce, hash(method, uri)))
}

// sameServer reports whether a redirect stays with the server, which may move it from HTTP to HTTPS.
func sameServer(from, to *url.URL) bool {
	upgraded := to.Scheme == "https" && from.Port() == ""
	return strings.EqualFold(from.Host, to.Host) && (from.Scheme == to.Scheme || upgraded)
}

// dropCredentials removes the headers that belong to one server, going by their names since each API has its own.
func dropCredentials(header http.Header) {
	header.Del("Host")
	for name := range header {
		if credential.Header(name) {
			delete(header, name)
		}
	}
}
