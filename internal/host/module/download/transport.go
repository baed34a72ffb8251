package download

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
)

// Transport connects as the request's options and the environment say. It has no TLSConfig yet.
func (r *Request) Transport(h *module.Host) *http.Transport {
	dial := r.Dial
	if dial == nil {
		dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			dialer := h.Dialer(r.Timeout)
			dialer.Outward = r.Outward && !(r.UseProxy && isProxy(address, h))
			return dialer.DialContext(ctx, network, address)
		}
	}
	return &http.Transport{
		DisableKeepAlives:  true,
		DisableCompression: true,
		Proxy: func(request *http.Request) (*url.URL, error) {
			if !r.UseProxy || r.UnixSocket != "" {
				return nil, nil
			}
			return proxyFor(request.URL, h.LookupEnv)
		},
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if r.UnixSocket != "" {
				network, address = "unix", r.UnixSocket
			}
			conn, err := dial(ctx, network, address)
			if err != nil || r.Timeout <= 0 {
				return conn, err
			}
			return impatient{conn, r.Timeout}, nil
		},
	}
}

func isProxy(address string, h *module.Host) bool {
	return slices.ContainsFunc([]string{"http", "https"}, func(scheme string) bool {
		proxy, _ := proxyFor(&url.URL{Scheme: scheme}, h.LookupEnv) // one that is not valid has failed the request
		return proxy != nil && (address == proxy.Host || address == net.JoinHostPort(proxy.Host, "80"))
	})
}

// impatient gives up when nothing has moved in either direction for a while.
type impatient struct {
	net.Conn
	limit time.Duration
}

func (c impatient) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.limit)) // on a closed connection, the read fails too
	return c.Conn.Read(p)
}

func (c impatient) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.limit))
	return c.Conn.Write(p)
}

// proxyFor reads the task's environment as Python does, which makes no exception for localhost.
func proxyFor(address *url.URL, lookup func(string) (string, bool)) (*url.URL, error) {
	setting := func(name string) string {
		content, ok := lookup(name)
		if !ok {
			content, _ = lookup(strings.ToUpper(name))
		}
		return content
	}
	proxy := setting(address.Scheme + "_proxy")
	if proxy == "" {
		return nil, nil
	}
	for exempt := range strings.SplitSeq(strings.ToLower(setting("no_proxy")), ",") {
		exempt = "." + strings.TrimLeft(strings.TrimSpace(exempt), ".")
		covers := func(host string) bool { return strings.HasSuffix("."+strings.ToLower(host), exempt) }
		if exempt == ".*" || exempt != "." && (covers(address.Host) || covers(address.Hostname())) {
			return nil, nil
		}
	}
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	parsed, err := url.Parse(proxy)
	if err != nil {
		// The error would quote the proxy's password.
		return nil, fmt.Errorf("%s_proxy is not a valid URL", address.Scheme)
	}
	return parsed, nil
}

// TLSConfig follows Go's own rules, as container tools do with a registry. Do follows Python's.
func (r *Request) TLSConfig(h *module.Host) (config *tls.Config, err error) {
	config = &tls.Config{InsecureSkipVerify: !r.ValidateCerts}
	if !r.ValidateCerts {
		return config, nil
	}
	config.RootCAs = x509.NewCertPool()
	for _, path := range authorityFiles(h) {
		content, _ := os.ReadFile(path) // each system has only some of them
		config.RootCAs.AppendCertsFromPEM(content)
	}
	return config, nil
}

// authorityFiles are read for each request. Go reads the system's only once, and an earlier task may have added one.
func authorityFiles(h *module.Host) []string {
	paths := []string{h.Getenv("SSL_CERT_FILE"), "/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem"}
	dirs := []string{"/etc/ssl/certs", "/etc/pki/ca-trust/extracted/pem", "/etc/pki/tls/certs", "/etc/ansible"}
	for _, dir := range slices.Concat(dirs, filepath.SplitList(h.Getenv("SSL_CERT_DIR"))) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			// The links in the system's folders lead to what its bundle holds.
			named := entry.Type().IsRegular() && slices.Contains([]string{".pem", ".crt", ".cer"}, filepath.Ext(entry.Name()))
			if named || !slices.Contains(dirs, dir) || strings.HasPrefix(entry.Name(), "ca-") {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return paths
}

// explain words a request's failure as Ansible does, since playbooks wait on such text as "Connection refused".
func explain(err error) error {
	operation, _ := errors.AsType[*net.OpError](err)
	cause := Cause(err)
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		cause = "[Errno -2] Name or service not known"
	} else if ok {
		cause = "[Errno -3] Temporary failure in name resolution"
	} else if unverified, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		cause = "[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: " + unverified.Err.Error()
	} else if errors.Is(err, io.EOF) {
		return errors.New("Connection failure: Remote end closed connection without response")
	} else if operation != nil && operation.Op == "read" {
		return errors.New("Connection failure: " + cause)
	}
	return fmt.Errorf("Request failed: <urlopen error %s>", cause)
}

// Cause words an error that ended a transfer.
func Cause(err error) string {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return "timed out"
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return "Incomplete read, the server closed the connection early"
	}
	return fileops.OSError(err)
}
