package download

import (
	"cmp"
	"crypto/x509"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pyssl"
)

// verifier returns the judge of a server's certificates. Nothing is kept, since an earlier task may have changed whom to trust.
func (r *Request) verifier(h *module.Host) (func(sent []*x509.Certificate, host string) error, error) {
	rules, trusted := pyssl.AnyPython, new(pyssl.Authorities)
	if !r.ForAnyHost {
		_, minor := h.FindPython()
		rules = pyssl.RulesOf(minor)
	}
	if r.CAPath != "" {
		content, err := os.ReadFile(r.CAPath)
		trusted.Add(content)
		return func(sent []*x509.Certificate, host string) error { return trusted.Verify(sent, host, rules) }, err
	}
	return func(sent []*x509.Certificate, host string) (err error) {
		// The folders mostly repeat the bundle, in many files, so they are read only if that is not enough.
		for _, list := range []func(*module.Host) []string{trustedBundles, trustedInFolders} {
			for _, path := range list(h) {
				content, _ := os.ReadFile(path) // OpenSSL also passes over what it cannot read
				trusted.Add(content)
			}
			if err = trusted.Verify(sent, host, rules); err == nil {
				break
			}
		}
		return err
	}, nil
}

// trustedBundles lists what may be OpenSSL's default file.
func trustedBundles(h *module.Host) []string {
	// RHEL's, Debian's, SUSE's, and that of Alpine, Arch and macOS.
	bundles := []string{"/etc/pki/tls/cert.pem", "/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}
	if named := h.Getenv("SSL_CERT_FILE"); named != "" {
		bundles = []string{h.Abs(named)}
	}
	return slices.DeleteFunc(bundles, func(path string) bool { return !fileops.IsFile(path) })
}

// trustedInFolders lists the files of OpenSSL's default folder, and of those that Ansible adds.
func trustedInFolders(h *module.Host) (paths []string) {
	add := func(names *regexp.Regexp, dirs ...string) {
		for _, dir := range dirs {
			entries, _ := os.ReadDir(h.Abs(dir)) // each system has only some of them
			for _, entry := range entries {
				if path := filepath.Join(h.Abs(dir), entry.Name()); names.MatchString(entry.Name()) && fileops.IsFile(path) {
					paths = append(paths, path)
				}
			}
		}
	}
	// OpenSSL looks an authority up by the hash of its name, so it never sees another file of these folders.
	add(regexp.MustCompile(`^[0-9a-f]{8}\.\d+$`), filepath.SplitList(cmp.Or(h.Getenv("SSL_CERT_DIR"), "/etc/ssl/certs:/etc/pki/tls/certs"))...)
	add(regexp.MustCompile(`.\.(pem|crt|cer)$`),
		"/etc/pki/ca-trust/extracted/pem", "/etc/pki/tls/certs", "/usr/share/ca-certificates/cacert.org", "/etc/ansible")
	return paths
}
