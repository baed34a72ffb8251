package download

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pyssl"
)

// authorities reads whom the request trusts. Nothing is kept, since an earlier task may have changed that.
func (r *Request) authorities(h *module.Host) (*pyssl.Authorities, error) {
	trusted := new(pyssl.Authorities)
	if r.CAPath != "" {
		content, err := os.ReadFile(r.CAPath)
		trusted.Add(content)
		return trusted, err
	}
	for _, path := range trustedFiles(h) {
		content, _ := os.ReadFile(path) // a link may dangle
		trusted.Add(content)
	}
	return trusted, nil
}

// trustedFiles lists OpenSSL's default bundle and folder, and the folders that Ansible adds.
func trustedFiles(h *module.Host) []string {
	// RHEL's, Debian's, SUSE's, and that of Alpine, Arch and macOS.
	bundles := []string{"/etc/pki/tls/cert.pem", "/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}
	if named := h.Getenv("SSL_CERT_FILE"); named != "" {
		bundles = []string{h.Abs(named)}
	}
	paths := slices.DeleteFunc(bundles, func(path string) bool { return !fileops.IsFile(path) })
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
