package registry

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker/cli/cli/config/configfile"
	"github.com/google/go-containerregistry/pkg/authn"

	"muster/internal/base/diag"
	"muster/internal/base/textfile"
)

// Access is what one task says about reaching its registry. The zero value leaves it all to the Settings.
type Access struct {
	// Username and Password are for the reference's own registry, and never go to a mirror.
	Username, Password string
	Insecure           bool
	// Auths is the content of an auth file from a host. Its credential helpers are not run.
	Auths string
}

// login returns the task's credentials for a repository, or nil. own says that it is no mirror.
func (a Access) login(repository string, own bool) (authn.Authenticator, error) {
	if own && a.Username != "" {
		return authn.FromConfig(authn.AuthConfig{Username: a.Username, Password: a.Password}), nil
	}
	file := configfile.New("")
	if file.LoadFromReader(strings.NewReader(a.Auths)) != nil {
		return nil, errors.New("the task's auth file is not valid")
	}
	file.CredentialsStore, file.CredentialHelpers = "", nil
	found, err := lookUp(file, repository)
	if err != nil || found == (authn.AuthConfig{}) || a.Auths == "" {
		return nil, err
	}
	return authn.FromConfig(found), nil
}

// login returns the first credentials that a file, or a helper that it names, has for a repository.
func (s Settings) login(repository string) (authn.Authenticator, error) {
	for i, name := range slices.Concat([]string{s.PullSecret}, s.AuthFiles) {
		if name == "" {
			continue
		}
		file := configfile.New(name)
		content, err := os.ReadFile(name)
		if err == nil {
			err = textfile.Check(&diag.Source{Path: name, Text: string(content)})
			if err == nil && file.LoadFromReader(strings.NewReader(strings.TrimPrefix(string(content), textfile.BOM))) != nil {
				// The parser's message could quote a password.
				err = errors.New("it is not a valid auth file")
			}
		} else if i > 0 && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) {
			err = nil
		}
		var found authn.AuthConfig
		if err == nil {
			found, err = lookUp(file, repository)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read credentials from %s: %w", name, err)
		}
		if found != (authn.AuthConfig{}) {
			return authn.FromConfig(found), nil
		}
	}
	return authn.Anonymous, nil
}

// lookUp prefers the entry with the longest path, as podman does.
func lookUp(file *configfile.ConfigFile, repository string) (authn.AuthConfig, error) {
	key := repository
	for ; strings.Contains(key, "/"); key = path.Dir(key) {
		if _, ok := file.AuthConfigs[key]; ok {
			break
		}
	}
	if _, ok := file.AuthConfigs[key]; !ok && key == dockerHub {
		key = authn.DefaultAuthKey
	}
	found, ok := file.AuthConfigs[key]
	var err error
	if !ok || found.Password == "" {
		found, err = file.GetAuthConfig(key)
	}
	return authn.AuthConfig{
		Username: found.Username, Password: found.Password, IdentityToken: found.IdentityToken, RegistryToken: found.RegistryToken,
	}, err
}

// addCertificates reads a registry's folders: *.crt are authorities, and NAME.cert with NAME.key is a client's pair.
func (s Settings) addCertificates(config *tls.Config, host string) error {
	for _, dir := range s.CertDirs {
		entries, _ := os.ReadDir(filepath.Join(dir, host)) // most registries have none
		for _, entry := range entries {
			name := filepath.Join(dir, host, entry.Name())
			if base, ok := strings.CutSuffix(name, ".cert"); ok {
				pair, err := tls.LoadX509KeyPair(name, base+".key")
				if err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
				config.Certificates = append(config.Certificates, pair)
			} else if strings.HasSuffix(name, ".crt") && config.RootCAs != nil {
				content, err := os.ReadFile(name)
				if err != nil {
					return err
				}
				if !config.RootCAs.AppendCertsFromPEM(content) {
					return fmt.Errorf("%s holds no PEM certificate", name)
				}
			}
		}
	}
	return nil
}
