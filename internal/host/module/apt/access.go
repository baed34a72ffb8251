package apt

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module/depot"
)

// settings are apt's configuration, by names in lower case.
type settings map[string]string

// parseSettings reads the message that a method gets, or the same lines from apt-config.
func parseSettings(text string) settings {
	s := settings{}
	for line := range strings.Lines(text) {
		if item, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "Config-Item: "); ok {
			name, content, _ := strings.Cut(item, "=")
			s[strings.ToLower(name)], _ = url.PathUnescape(content)
		}
	}
	return s
}

// access returns what apt's own method would use for an address.
func (s settings) access(uri string) (a depot.Access) {
	address, err := url.Parse(uri)
	if err != nil || address.Host == "" {
		return a
	}
	host := strings.ToLower(address.Hostname())
	tls := func(name string) string {
		return cmp.Or(s["acquire::https::"+host+"::"+name], s["acquire::https::"+name])
	}
	if address.Scheme == "https" {
		verifies, set := value.ParseBool(value.String(tls("verify-peer")))
		a.Insecure, a.CA, a.ClientCert, a.ClientKey = set && !verifies, tls("cainfo"), tls("sslcert"), tls("sslkey")
	}
	own := "acquire::" + address.Scheme + "::proxy"
	if proxy := cmp.Or(s[own+"::"+host], s["acquire::http::proxy::"+host], s[own], s["acquire::http::proxy"]); strings.Contains(proxy, "://") {
		a.Proxy = proxy
	}
	if address.User == nil {
		a.Username, a.Password = loginFor(address)
	}
	return a
}

// loginFor follows apt_auth.conf(5): the first entry counts, and one that names no protocol is only for HTTPS.
func loginFor(address *url.URL) (user, password string) {
	paths, _ := filepath.Glob("/etc/apt/auth.conf.d/*.conf")
	for _, path := range append([]string{"/etc/apt/auth.conf"}, paths...) {
		text, _ := os.ReadFile(path) // most hosts have none
		words, fits := strings.Fields(string(text)), false
		for i := 0; i+1 < len(words); i++ {
			switch next := words[i+1]; {
			case words[i] == "machine" && fits:
				return user, password
			case words[i] == "machine":
				fits = covers(next, address)
			case fits && words[i] == "login":
				user = next
				i++
			case fits && words[i] == "password":
				password = next
				i++
			}
		}
		if fits {
			break
		}
	}
	return user, password
}

func covers(machine string, address *url.URL) bool {
	if !strings.Contains(machine, "://") {
		machine = "https://" + machine
	}
	entry, err := url.Parse(machine)
	return err == nil && entry.Scheme == address.Scheme && (entry.Host == address.Host || entry.Host == address.Hostname()) &&
		strings.HasPrefix(address.Path, entry.Path)
}
