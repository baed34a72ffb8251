package pyssl

import (
	"bytes"
	"cmp"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"math/big"
	"slices"
)

// The extensions that crypto/x509 does not read in full.
const (
	keyUsage         = "2.5.29.15"
	alternativeNames = "2.5.29.17"
	basicConstraints = "2.5.29.19"
	nameConstraints  = "2.5.29.30"
	authorityKey     = "2.5.29.35"
	extendedKeyUsage = "2.5.29.37"
	netscapeType     = "2.16.840.1.113730.1.1"
)

func extension(cert *x509.Certificate, id string) (pkix.Extension, bool) {
	for _, found := range cert.Extensions {
		if found.Id.String() == id {
			return found, true
		}
	}
	return pkix.Extension{}, false
}

func has(cert *x509.Certificate, id string) bool {
	_, found := extension(cert, id)
	return found
}

func isCritical(cert *x509.Certificate, id string) bool {
	found, _ := extension(cert, id)
	return found.Critical
}

// checkChain adds OpenSSL's checks to those that Go has made.
func checkChain(chain []*x509.Certificate, rules Rules) error {
	for i, cert := range chain[1:] {
		if !pointsTo(chain[i], cert) {
			return noIssuer
		}
	}
	if err := cmp.Or(checkPurpose(chain), checkRules(chain, rules), checkConstraints(chain)); err != nil {
		return err
	}
	// Most systems refuse these, and RHEL's legacy policy does not.
	if slices.ContainsFunc(chain, isWeak) {
		return Doubt("a certificate has an RSA key of fewer than 2048 bits")
	}
	if root := chain[len(chain)-1]; len(chain) > 1 && !root.IsCA && !isSelfSigned(root) {
		return Refusal("invalid CA certificate")
	}
	return nil
}

func isWeak(cert *x509.Certificate) bool {
	key, ok := cert.PublicKey.(*rsa.PublicKey)
	return ok && key.N.BitLen() < 2048
}

func isSelfSigned(cert *x509.Certificate) bool {
	return bytes.Equal(cert.RawSubject, cert.RawIssuer) && pointsTo(cert, cert)
}

// pointsTo reports whether what a certificate says about its authority's key and serial number is true of issuer.
func pointsTo(cert, issuer *x509.Certificate) bool {
	var named struct {
		Key    []byte        `asn1:"optional,tag:0"`
		Issuer asn1.RawValue `asn1:"optional,tag:1"`
		Serial *big.Int      `asn1:"optional,tag:2"`
	}
	if found, ok := extension(cert, authorityKey); ok {
		if _, err := asn1.Unmarshal(found.Value, &named); err != nil {
			return false
		}
	}
	return (named.Key == nil || issuer.SubjectKeyId == nil || bytes.Equal(named.Key, issuer.SubjectKeyId)) &&
		(named.Serial == nil || named.Serial.Cmp(issuer.SerialNumber) == 0)
}

func checkPurpose(chain []*x509.Certificate) error {
	const unsuitable = Refusal("unsuitable certificate purpose")
	// "Any purpose" is not among them.
	servers := []x509.ExtKeyUsage{
		x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageMicrosoftServerGatedCrypto, x509.ExtKeyUsageNetscapeServerGatedCrypto,
	}
	for _, cert := range chain {
		if has(cert, extendedKeyUsage) && !slices.ContainsFunc(cert.ExtKeyUsage, func(u x509.ExtKeyUsage) bool { return slices.Contains(servers, u) }) {
			return unsuitable
		}
	}
	leaf := chain[0]
	if has(leaf, keyUsage) && leaf.KeyUsage&(x509.KeyUsageDigitalSignature|x509.KeyUsageKeyEncipherment|x509.KeyUsageKeyAgreement) == 0 {
		return unsuitable
	}
	if found, ok := extension(leaf, netscapeType); ok {
		const server = 1
		var kinds asn1.BitString
		if _, err := asn1.Unmarshal(found.Value, &kinds); err != nil || kinds.At(server) == 0 {
			return unsuitable
		}
	}
	return nil
}

func checkRules(chain []*x509.Certificate, rules Rules) error {
	complete := isSelfSigned(chain[len(chain)-1])
	switch {
	case rules != Since313 && complete:
		return nil
	case rules == Before313 && len(chain) == 1:
		return noIssuer
	case rules == Before313:
		return Refusal("unable to get issuer certificate")
	case len(chain) == 1:
		return nil
	}
	for i, cert := range chain {
		if err := checkStrictly(cert, i > 0, i == len(chain)-1); err != nil {
			return err
		}
	}
	return nil
}

// checkStrictly holds one certificate of a chain to RFC 5280.
func checkStrictly(cert *x509.Certificate, issues, last bool) error {
	const emptyName = "\x30\x00"
	nameless := string(cert.RawSubject) == emptyName
	for _, rule := range []struct {
		broken bool
		reason Refusal
	}{
		{issues && !cert.IsCA, "invalid CA certificate"},
		{cert.BasicConstraintsValid && cert.MaxPathLen >= 0 && !cert.IsCA, "Path length invalid for non-CA cert"},
		{cert.IsCA && !isCritical(cert, basicConstraints), "Basic Constraints of CA cert not marked critical"},
		{cert.IsCA && !has(cert, keyUsage), "CA cert does not include key usage extension"},
		{!cert.IsCA && cert.KeyUsage&x509.KeyUsageCertSign != 0, "Key usage keyCertSign invalid for non-CA cert"},
		{cert.IsCA && cert.MaxPathLen >= 0 && cert.KeyUsage&x509.KeyUsageCertSign == 0, "Path length given without key usage keyCertSign"},
		{string(cert.RawIssuer) == emptyName, "Issuer name empty"},
		{nameless && (cert.IsCA || cert.KeyUsage&x509.KeyUsageCRLSign != 0 || !has(cert, alternativeNames)), "Subject name empty"},
		{nameless && !isCritical(cert, alternativeNames), "Subject empty and Subject Alt Name extension not critical"},
		{cert.Version == 3 && !last && cert.AuthorityKeyId == nil, "Missing Authority Key Identifier"},
		{cert.IsCA && cert.SubjectKeyId == nil, "Missing Subject Key Identifier"},
	} {
		if rule.broken {
			return rule.reason
		}
	}
	return nil
}
