package depot

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"
)

// Proxy is a gateway for a tool that has to keep the true addresses, https ones too.
type Proxy struct {
	*Gateway
	// Authority is the certificate, in PEM, that the tool has to trust. Its key lasts only as long as the proxy, in memory.
	Authority []byte

	key     *ecdsa.PrivateKey
	issuer  *x509.Certificate
	tunnels sync.Map
}

// ServeProxy is Serve for such a tool. answer gets requests with whole URLs.
func ServeProxy(ctx context.Context, answer func(*http.Request) (*Reply, error)) (p *Proxy, err error) {
	p = &Proxy{}
	if p.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, err
	}
	issuer := certificateFor("muster")
	issuer.IsCA, issuer.BasicConstraintsValid, issuer.KeyUsage = true, true, x509.KeyUsageCertSign
	signed, err := x509.CreateCertificate(rand.Reader, issuer, issuer, p.key.Public(), p.key)
	if err == nil {
		p.issuer, err = x509.ParseCertificate(signed)
	}
	if err != nil {
		return nil, err
	}
	p.Authority = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	p.Gateway, err = serve(ctx, answer, func(plain http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Method == http.MethodConnect {
				p.tunnel(ctx, w, request, plain)
			} else {
				plain.ServeHTTP(w, request)
			}
		})
	})
	return p, err
}

func certificateFor(name string) *x509.Certificate {
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 0, 7)}
}

// tunnel answers within a connection as the server that it was asked for.
func (p *Proxy) tunnel(ctx context.Context, w http.ResponseWriter, request *http.Request, plain http.Handler) {
	own := certificateFor("muster's gateway")
	own.KeyUsage, own.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	if ip := net.ParseIP(request.URL.Hostname()); ip != nil {
		own.IPAddresses = []net.IP{ip}
	} else {
		own.DNSNames = []string{request.URL.Hostname()}
	}
	signed, err := x509.CreateCertificate(rand.Reader, own, p.issuer, p.key.Public(), p.key)
	var conn net.Conn
	if err == nil {
		conn, _, err = http.NewResponseController(w).Hijack()
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	p.tunnels.Store(conn, nil)
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n") // a broken connection ends the handshake too
	server := &http.Server{
		ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }, ErrorLog: log.New(io.Discard, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, inner *http.Request) {
			inner.URL.Scheme, inner.URL.Host = "https", inner.Host
			plain.ServeHTTP(w, inner)
		}),
	}
	// Serve returns at its second Accept, and goes on answering the first.
	_ = server.Serve(&oneConnection{conn: tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: p.key}}})})
}

// Close stops the proxy.
func (p *Proxy) Close() {
	p.Gateway.Close()
	for conn := range p.tunnels.Range {
		conn.(net.Conn).Close()
	}
}

type oneConnection struct {
	conn  net.Conn
	taken bool
}

func (l *oneConnection) Accept() (net.Conn, error) {
	if l.taken {
		return nil, net.ErrClosed
	}
	l.taken = true
	return l.conn, nil
}

func (l *oneConnection) Close() error   { return nil }
func (l *oneConnection) Addr() net.Addr { return l.conn.LocalAddr() }
