package download

import (
	"os"
	"slices"
	"testing"

	"muster/internal/host/module"
)

func TestOnlyHashedNamesCountInOpenSSLsFolder(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"bundle", "left-here.pem"} {
		if err := os.WriteFile(dir+"/"+name, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("bundle", dir+"/0a1b2c3d.0"); err != nil {
		t.Fatal(err)
	}
	h := module.NewHost(&module.Request{Env: []string{"SSL_CERT_FILE=" + dir + "/bundle", "SSL_CERT_DIR=" + dir}})
	files := slices.Concat(trustedBundles(h), trustedInFolders(h))
	if !slices.Equal(files[:2], []string{dir + "/bundle", dir + "/0a1b2c3d.0"}) || slices.Contains(files, dir+"/left-here.pem") ||
		slices.Contains(files, "/etc/ssl/certs/ca-certificates.crt") {
		t.Errorf("these are trusted: %q", files)
	}
}
