package hub

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"muster/internal/artifact/origin"
	"muster/internal/artifact/store"
	"muster/internal/base/value"
	"muster/internal/project/requirements"
)

// Versions returns those that the server has of a collection, which may be none.
func (s *Server) Versions(ctx context.Context, name string) (versions []string, err error) {
	address, err := s.at(ctx, "v3", "collections", strings.Replace(name, ".", "/", 1), "versions")
	if err != nil {
		return nil, err
	}
	address.RawQuery = "limit=100"
	listed, err := pages[struct{ Version string }](ctx, s, address)
	if len(listed) == 0 && origin.ProblemOf(err) == origin.Missing {
		return nil, nil
	}
	for _, item := range listed {
		if requirements.IsVersion(item.Version) {
			versions = append(versions, item.Version)
		}
	}
	return versions, err
}

// Release is one version of a collection on a server.
type Release struct {
	Server        *Server
	Name, Version string
	// Root is the API's, Href the release's own address and URL its archive's.
	Root, Href, URL string
	// Digest is empty if the server gives none.
	Digest       string
	Dependencies *value.Dict
	Signatures   *value.List
}

// Release describes a version of a collection.
func (s *Server) Release(ctx context.Context, name, version string) (*Release, error) {
	address, err := s.at(ctx, "v3", "collections", strings.Replace(name, ".", "/", 1), "versions", version)
	if err != nil {
		return nil, err
	}
	var found struct {
		Href       string
		URL        string `json:"download_url"`
		Artifact   struct{ SHA256 string }
		Metadata   struct{ Dependencies json.RawMessage }
		Signatures json.RawMessage
	}
	if err := s.get(ctx, address, &found); err != nil {
		return nil, err
	}
	archive, err := s.root.Parse(found.URL)
	if err != nil || found.URL == "" {
		return nil, fmt.Errorf("%s gives no address for %s:%s", s, name, version)
	}
	r := &Release{Server: s, Name: name, Version: version, Root: s.shownRoot, Href: found.Href, URL: archive.String()}
	if found.Artifact.SHA256 != "" {
		if r.Digest = "sha256:" + strings.ToLower(found.Artifact.SHA256); !store.IsDigest(r.Digest) {
			return nil, fmt.Errorf("%s gives a checksum for %s:%s that is no SHA-256", s, name, version)
		}
	}
	// Either may be absent or null.
	dependencies, _ := value.ParseJSON(string(found.Metadata.Dependencies))
	signatures, _ := value.ParseJSON(string(found.Signatures))
	r.Dependencies, _ = dependencies.(*value.Dict)
	r.Signatures, _ = signatures.(*value.List)
	return r, nil
}
