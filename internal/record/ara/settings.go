package ara

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"muster/internal/base/process"
	"muster/internal/base/value"
)

// Server is where to record, and as whom.
type Server struct {
	URL                *url.URL
	Username, Password string

	timeout time.Duration
	tls     *tls.Config
}

// Settings are where ARA's own callback finds its options.
type Settings struct {
	Process process.Environment
	// INI reads ansible.cfg.
	INI func(section, key string) (string, bool)
}

// get reads an option such as api_ca: from ARA_API_CA, or else from the section [ara].
func (s Settings) get(key string) string {
	text, set := s.Process.Lookup("ARA_" + strings.ToUpper(key))
	if !set && s.INI != nil {
		text, _ = s.INI("ara", key)
	}
	return text
}

func badSetting(key string, err error) error {
	return fmt.Errorf("ARA_%s, or %s in [ara]: %w", strings.ToUpper(key), key, err)
}

// ParseServer reads a server's address. Credentials in it replace those of the settings.
func ParseServer(address string, s Settings) (server Server, err error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		// The address is not repeated, since it may hold a password.
		return server, errors.New("the ARA server's address must look like http://ara.example.org:8000")
	}
	server = Server{URL: parsed, Username: s.get("api_username"), Password: s.get("api_password")}
	if parsed.User != nil {
		server.Username = parsed.User.Username()
		server.Password, _ = parsed.User.Password()
		parsed.User = nil
	}
	seconds, err := strconv.ParseUint(cmp.Or(s.get("api_timeout"), "30"), 10, 31)
	if err != nil || seconds == 0 {
		return server, badSetting("api_timeout", errors.New("it must be a number of seconds above zero"))
	}
	server.timeout = time.Duration(seconds) * time.Second
	if parsed.Scheme == "https" {
		server.tls, err = s.tlsConfig()
	}
	return server, err
}

func (s Settings) tlsConfig() (config *tls.Config, err error) {
	config = &tls.Config{Renegotiation: tls.RenegotiateFreelyAsClient}
	insecure, ok := value.ParseBool(value.String(cmp.Or(s.get("api_insecure"), "false")))
	// As in ARA, an authority outweighs api_insecure.
	switch bundle := cmp.Or(s.Process.Get("REQUESTS_CA_BUNDLE"), s.Process.Get("CURL_CA_BUNDLE")); {
	case !ok:
		return nil, badSetting("api_insecure", errors.New("it must be true or false"))
	case s.get("api_ca") != "":
		if config.RootCAs, err = readAuthorities(s.Process.Path(s.get("api_ca"))); err != nil {
			return nil, badSetting("api_ca", err)
		}
	case insecure:
		config.InsecureSkipVerify = true
	case bundle != "":
		if config.RootCAs, err = readAuthorities(s.Process.Path(bundle)); err != nil {
			return nil, fmt.Errorf("REQUESTS_CA_BUNDLE or CURL_CA_BUNDLE, for the ARA server: %w", err)
		}
	}
	cert, key := s.get("api_cert"), s.get("api_key")
	if cert == "" && key != "" {
		return nil, badSetting("api_key", errors.New("a key needs its certificate in api_cert"))
	} else if cert == "" {
		return config, nil
	}
	pair, err := tls.LoadX509KeyPair(s.Process.Path(cert), s.Process.Path(cmp.Or(key, cert)))
	if err != nil {
		return nil, badSetting("api_cert", fmt.Errorf("%w; the key has to be unencrypted, in that file or in api_key", err))
	}
	// Go would hold it back from a server that does not list its issuer.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return config, nil
}

// readAuthorities reads a bundle, or a folder as `openssl rehash` leaves it.
func readAuthorities(path string) (*x509.CertPool, error) {
	files := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		files = nil
		for _, entry := range entries {
			if hashed, _ := filepath.Match("????????.[0-9]", entry.Name()); hashed {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
	}
	pool, found := x509.NewCertPool(), false
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil && file == path {
			return nil, err
		}
		found = pool.AppendCertsFromPEM(content) || found
	}
	if !found {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return pool, nil
}
