package download

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"
	"syscall"

	"muster/internal/py/pyssl"
)

// NeedsOpenSSL is a failure of Go's TLS where Python's may succeed. Nothing was sent on that connection.
type NeedsOpenSSL struct {
	Err error
	// HungUp says that the server gave no reason. It may share no cipher with Go, or it may just be starting.
	HungUp bool
}

func (n *NeedsOpenSSL) Error() string { return n.Err.Error() }
func (n *NeedsOpenSSL) Unwrap() error { return n.Err }

// Obstacle says why muster cannot make the request, to follow "because of".
func (n *NeedsOpenSSL) Obstacle() string {
	return "a TLS server that only OpenSSL may be able to talk to (" + Cause(n.Err) + ")"
}

// handshake watches how one connection starts. The transport calls it from a goroutine of its own.
type handshake struct {
	sync.Mutex
	conn net.Conn
	// peers are the hosts still to be verified: an HTTPS proxy comes before the server.
	peers []string
	// client is the task's certificate, or nil.
	client *tls.Certificate
	// wary drops a connection of TLS 1.3 on which the server has not asked for that, since it still may.
	wary           bool
	asked, dropped bool
	err            error
}

// roundTrip sends a request on a new connection, which it secures as Python would.
func (e *exchange) roundTrip(request *http.Request) (*http.Response, error) {
	var peers []string
	proxy, _ := e.transport.Proxy(request) // the transport reports a bad one
	for _, address := range []*url.URL{proxy, request.URL} {
		if address != nil && address.Scheme == "https" {
			peers = append(peers, address.Hostname())
		}
	}
	if peers == nil {
		e.h.UnderWay()
		return e.transport.RoundTrip(request)
	}
	client, err := e.clientCertificate()
	if err != nil {
		return nil, err
	}
	first := &handshake{peers: peers, client: client, wary: client != nil}
	response, err := e.secured(request, first, tls.VersionTLS13)
	if err == nil || !first.wasDropped() {
		return response, err
	}
	// Apache asks for a certificate once it has seen the path. In TLS 1.3 Go cannot answer then, and in 1.2 it can.
	response, err = e.secured(request, &handshake{peers: peers, client: client}, tls.VersionTLS12)
	if _, unspoken := errors.AsType[*NeedsOpenSSL](err); unspoken && !e.h.CanHandOver() {
		return e.secured(request, &handshake{peers: peers, client: client}, tls.VersionTLS13)
	}
	return response, err
}

func (e *exchange) clientCertificate() (*tls.Certificate, error) {
	if e.ClientCert == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(e.h.Abs(string(e.ClientCert)), e.h.Abs(string(cmp.Or(e.ClientKey, e.ClientCert))))
	if _, unreadable := errors.AsType[*fs.PathError](err); err != nil && !unreadable {
		err = &NeedsOpenSSL{Err: err}
	}
	return &pair, err
}

func (e *exchange) secured(request *http.Request, s *handshake, newest uint16) (*http.Response, error) {
	config := &tls.Config{
		MaxVersion: newest, Renegotiation: tls.RenegotiateFreelyAsClient, GetClientCertificate: s.certificate,
		InsecureSkipVerify: true, // VerifyConnection takes the place of Go's own rules
	}
	if e.ValidateCerts {
		verify, err := e.verifier(e.h)
		if err != nil {
			return nil, err
		}
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if err := verify(state.PeerCertificates, s.peer(state)); err != nil {
				return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
			}
			return nil
		}
	}
	transport := e.transport.Clone()
	transport.TLSClientConfig = config
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := e.transport.DialContext(ctx, network, address)
		s.conn = conn
		return conn, err
	}
	trace := &httptrace.ClientTrace{TLSHandshakeDone: s.done, GotConn: func(httptrace.GotConnInfo) { e.h.UnderWay() }}
	attempt := request.WithContext(httptrace.WithClientTrace(request.Context(), trace))
	if request.Body != nil {
		attempt.Body = &deferred{open: e.Body}
	}
	response, err := transport.RoundTrip(attempt)
	if err != nil && request.Context().Err() == nil {
		err = s.classify(err)
	}
	return response, err
}

// peer returns the host that a handshake is with.
func (s *handshake) peer(state tls.ConnectionState) string {
	for _, c := range s.peers[0] {
		if c >= 0x80 {
			return state.ServerName // in the form that DNS has
		}
	}
	return s.peers[0]
}

// certificate offers the task's certificate even to a server that does not list its issuer, as OpenSSL does.
func (s *handshake) certificate(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	s.Lock()
	defer s.Unlock()
	s.asked = true
	return cmp.Or(s.client, new(tls.Certificate)), nil
}

func (s *handshake) done(state tls.ConnectionState, err error) {
	s.Lock()
	defer s.Unlock()
	s.err, s.peers = err, s.peers[1:]
	if s.dropped = s.wary && err == nil && len(s.peers) == 0 && !s.asked && state.Version == tls.VersionTLS13; s.dropped {
		s.conn.Close() // before any of the request is sent
	}
}

func (s *handshake) wasDropped() bool {
	s.Lock()
	defer s.Unlock()
	return s.dropped
}

// classify marks the failures of a handshake that need not be Python's too.
func (s *handshake) classify(err error) error {
	s.Lock()
	defer s.Unlock()
	_, refused := errors.AsType[pyssl.Refusal](s.err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](s.err)
	network, _ := errors.AsType[net.Error](s.err)
	if s.err == nil || refused || notTLS || network != nil && network.Timeout() || s.asked && s.client == nil {
		return err
	}
	return &NeedsOpenSSL{Err: err, HungUp: errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)}
}
