package pyssl

import (
	"crypto/x509"
	"encoding/asn1"
	"net"
	"net/netip"
	"slices"
	"strings"
)

const (
	excluded     = Refusal("excluded subtree violation")
	notPermitted = Refusal("permitted subtree violation")
)

// checkHost matches an address to the addresses alone, and a name to the DNS names or else to the common names.
func checkHost(leaf *x509.Certificate, host string) error {
	if address, err := netip.ParseAddr(host); err == nil {
		if !slices.ContainsFunc(leaf.IPAddresses, func(ip net.IP) bool { return slices.Equal(ip, address.AsSlice()) }) {
			return Refusal("IP address mismatch, certificate is not valid for '" + host + "'.")
		}
		return nil
	}
	if !slices.ContainsFunc(slices.Concat(leaf.DNSNames, standInNames(leaf)), func(pattern string) bool { return matches(pattern, host) }) {
		return Refusal("Hostname mismatch, certificate is not valid for '" + host + "'.")
	}
	return nil
}

// standInNames returns the common names of a certificate that has no DNS names.
func standInNames(leaf *x509.Certificate) (names []string) {
	for _, part := range leaf.Subject.Names {
		if name, ok := part.Value.(string); ok && len(leaf.DNSNames) == 0 && part.Type.String() == "2.5.4.3" {
			names = append(names, name)
		}
	}
	return names
}

// matches lets a star stand for one whole label, in front of at least two others.
func matches(pattern, host string) bool {
	pattern, host = lower(pattern), lower(host)
	domain, wild := strings.CutPrefix(pattern, "*.")
	if !wild || !isDomain(domain, "") {
		return pattern == host
	}
	label, rest, _ := strings.Cut(host, ".")
	return rest == domain && label != "" && strings.Trim(label, labelCharacters) == ""
}

const labelCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-"

// isDomain reports whether a name has two or more labels, made of the usual characters and those of also.
func isDomain(name, also string) bool {
	labels := strings.Split(name, ".")
	return len(labels) > 1 && !slices.ContainsFunc(labels, func(label string) bool {
		return label == "" || strings.Trim(label, "-") != label || strings.Trim(label, labelCharacters+also) != ""
	})
}

// lower changes only ASCII, so that no other letter comes to equal one.
func lower(text string) string {
	lowered := []byte(text)
	for i, c := range lowered {
		if 'A' <= c && c <= 'Z' {
			lowered[i] += 'a' - 'A'
		}
	}
	return string(lowered)
}

// checkConstraints holds the common names to the authorities' name constraints. Go has seen to the alternative names.
func checkConstraints(chain []*x509.Certificate) error {
	for _, authority := range chain[1:] {
		for _, name := range standInNames(chain[0]) {
			name = lower(name)
			covers := func(domain string) bool {
				domain = lower(domain)
				return domain == "" || name == domain || strings.HasSuffix(name, "."+strings.TrimPrefix(domain, "."))
			}
			switch permitted := authority.PermittedDNSDomains; {
			case len(permitted) == 0 && len(authority.ExcludedDNSDomains) == 0:
			case !isDomain(name, "_"):
				// OpenSSL lets such a name pass, which would make a star or a short name a way round the constraint.
				if strings.Trim(name, labelCharacters+"_.*") == "" {
					return Doubt("the common name " + name + " is under a name constraint")
				}
			case len(permitted) > 0 && !slices.ContainsFunc(permitted, covers):
				return notPermitted
			case slices.ContainsFunc(authority.ExcludedDNSDomains, covers):
				return excluded
			}
		}
		if constrainsOtherNames(authority) {
			return Doubt("an authority constrains other names than those of hosts")
		}
	}
	return nil
}

// constrainsOtherNames finds the constraints that Go passes over, or does not apply to a certificate's subject.
func constrainsOtherNames(authority *x509.Certificate) bool {
	found, ok := extension(authority, nameConstraints)
	if !ok {
		return false
	}
	type subtree struct{ Base asn1.RawValue }
	var constraints struct {
		Permitted []subtree `asn1:"optional,tag:0"`
		Excluded  []subtree `asn1:"optional,tag:1"`
	}
	const dnsName, uri, ipAddress = 2, 6, 7
	_, err := asn1.Unmarshal(found.Value, &constraints)
	return err != nil || slices.ContainsFunc(slices.Concat(constraints.Permitted, constraints.Excluded), func(s subtree) bool {
		return !slices.Contains([]int{dnsName, uri, ipAddress}, s.Base.Tag)
	})
}
