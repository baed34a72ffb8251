// Package pyssl judges a server's certificates as Python's default SSL context does, with OpenSSL behind it.
// That accepts some which crypto/x509 refuses, and refuses some which it accepts.
package pyssl

import (
	"bytes"
	"crypto/x509"
	"errors"
	"slices"
	"strings"
	"time"
)

// Refusal is why Python refuses a certificate, in OpenSSL's words.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Doubt names what only OpenSSL can judge: Go lacks the means, or the answer depends on how the system is set up.
type Doubt string

func (d Doubt) Error() string { return string(d) }

// Rules are those of a range of Python's releases.
type Rules int

const (
	// AnyPython accepts what either range does.
	AnyPython Rules = iota
	// Before313 wants a chain to end in a self-signed certificate.
	Before313
	// Since313 lets any trusted certificate end a chain, but holds all of them to RFC 5280.
	Since313
)

// RulesOf takes the second number of Python's version, or zero when that is not known.
func RulesOf(minor int) Rules {
	switch {
	case minor == 0:
		return AnyPython
	case minor < 13:
		return Before313
	}
	return Since313
}

// Verify returns nil, a Refusal or a Doubt. sent is what the server presented, its own certificate first.
func (a *Authorities) Verify(sent []*x509.Certificate, host string, rules Rules) error {
	options := x509.VerifyOptions{Roots: a.pool(), Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}}
	// A trusted certificate may also stand in the middle of a chain.
	for _, cert := range slices.Concat(sent[1:], a.certs) {
		if !isSelfSigned(cert) {
			options.Intermediates.AddCert(cert)
		}
	}
	chains, err := sent[0].Verify(options)
	if err != nil {
		return a.explain(sent, err)
	}
	if len(chains[0]) == 1 && !isSelfSigned(sent[0]) {
		// Go stops at a server's certificate that is itself trusted, and the older rules go on from there.
		options.Roots = a.without(sent[0]).pool()
		longer, _ := sent[0].Verify(options)
		chains = append(chains, longer...)
	}
	for _, chain := range chains {
		verdict := checkChain(chain, rules)
		if verdict == nil {
			return checkHost(sent[0], host)
		}
		// A doubt outweighs a refusal, since one good chain is enough.
		if _, doubtful := errors.AsType[Doubt](err); !doubtful {
			err = verdict
		}
	}
	return err
}

const noIssuer = Refusal("unable to get local issuer certificate")

// explain decides whether OpenSSL would also have found no chain.
func (a *Authorities) explain(sent []*x509.Certificate, err error) error {
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok {
		switch {
		case invalid.Reason == x509.Expired && time.Now().Before(invalid.Cert.NotBefore):
			return Refusal("certificate is not yet valid")
		case invalid.Reason == x509.Expired:
			return Refusal("certificate has expired")
		case invalid.Reason == x509.TooManyIntermediates:
			return Refusal("path length constraint exceeded")
		case invalid.Reason == x509.CANotAuthorizedForThisName && strings.Contains(invalid.Detail, "is excluded"):
			return excluded
		case invalid.Reason == x509.CANotAuthorizedForThisName && strings.Contains(invalid.Detail, "is not permitted"):
			return notPermitted
		}
	}
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); !unknown || a.mayVouchFor(sent) {
		return Doubt(err.Error())
	}
	switch {
	case isSelfSigned(sent[0]):
		return Refusal("self-signed certificate")
	case slices.ContainsFunc(sent, isSelfSigned):
		return Refusal("self-signed certificate in certificate chain")
	}
	return noIssuer
}

// mayVouchFor reports whether a trusted certificate may have issued one that was sent, in a chain that Go cannot follow:
// one with SHA-1 or a rare curve in it, say, or a name that is encoded in two ways.
func (a *Authorities) mayVouchFor(sent []*x509.Certificate) bool {
	return slices.ContainsFunc(sent, func(cert *x509.Certificate) bool {
		holdsIssuer := func(der []byte) bool { return bytes.Contains(der, cert.RawIssuer) }
		return slices.ContainsFunc(a.unread, holdsIssuer) || slices.ContainsFunc(a.certs, func(issuer *x509.Certificate) bool {
			return strings.EqualFold(issuer.Subject.String(), cert.Issuer.String()) && mayHaveSigned(issuer, cert)
		})
	})
}

func mayHaveSigned(issuer, cert *x509.Certificate) bool {
	err := issuer.CheckSignature(cert.SignatureAlgorithm, cert.RawTBSCertificate, cert.Signature)
	_, insecure := errors.AsType[x509.InsecureAlgorithmError](err)
	return err == nil || insecure || errors.Is(err, x509.ErrUnsupportedAlgorithm) || isWeak(issuer)
}
