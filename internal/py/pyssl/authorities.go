package pyssl

import (
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"
)

// Authorities are trusted certificates. The zero value trusts none.
type Authorities struct {
	certs []*x509.Certificate
	// unread has those that OpenSSL may be able to read, and Go is not.
	unread [][]byte
	seen   map[string]bool
}

// Add trusts the certificates in a PEM file's content.
func (a *Authorities) Add(content []byte) {
	if a.seen == nil {
		a.seen = map[string]bool{}
	}
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		if !strings.HasSuffix(block.Type, "CERTIFICATE") || a.seen[string(block.Bytes)] {
			continue
		}
		a.seen[string(block.Bytes)] = true
		// A TRUSTED CERTIFICATE also says what it is trusted for, which may be nothing.
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil && block.Type == "CERTIFICATE" {
			a.certs = append(a.certs, cert)
		} else {
			a.unread = append(a.unread, block.Bytes)
		}
	}
}

func (a *Authorities) without(cert *x509.Certificate) *Authorities {
	return &Authorities{certs: slices.DeleteFunc(slices.Clone(a.certs), cert.Equal)}
}

func (a *Authorities) pool() *x509.CertPool {
	pool := x509.NewCertPool()
	for _, cert := range a.certs {
		pool.AddCert(cert)
	}
	return pool
}
