// Package sbom lists what a lock file pins as a CycloneDX document.
package sbom

import (
	"bytes"
	"cmp"
	"net/url"
	"strings"

	cdx "github.com/CycloneDX/cyclonedx-go"

	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/store"
	"muster/internal/base/credential"
)

// MediaType is that of the document.
const MediaType = "application/vnd.cyclonedx+json"

// Of returns the document. It has no date and no serial number, so that the same lock gives the same bytes.
func Of(lock *lockfile.Lock) ([]byte, error) {
	sources := lock.Notes(lockfile.Source)
	entries := lock.Entries()
	components := make([]cdx.Component, len(entries))
	for i, e := range entries {
		e.Ref = lockfile.Listed(e.Ref, nil)
		components[i] = component(e, sources)
	}
	bom := cdx.NewBOM()
	bom.Metadata = &cdx.Metadata{Tools: &cdx.ToolsChoice{Components: &[]cdx.Component{{Type: cdx.ComponentTypeApplication, Name: "muster"}}}}
	bom.Components = &components
	// EncodeVersion would copy it all, to drop the later versions' fields, of which none is used.
	bom.SpecVersion, bom.JSONSchema = cdx.SpecVersion1_6, "http://cyclonedx.org/schema/bom-1.6.schema.json"
	var out bytes.Buffer
	err := cdx.NewBOMEncoder(&out, cdx.BOMFileFormatJSON).SetEscapeHTML(false).Encode(bom)
	return out.Bytes(), err
}

func component(e lockfile.Entry, sources []lockfile.Note) cdx.Component {
	id := identify(e, sources)
	c := cdx.Component{
		// One package can be at several addresses, so its package URL would not do.
		BOMRef: string(e.Kind) + "-" + hexOf(store.DigestOf([]byte(e.Hidden().Reference + " " + e.Platform)))[:16],
		Type:   cdx.ComponentTypeLibrary, Name: cmp.Or(e.About.Name, id.Name), Version: cmp.Or(e.About.Version, id.Version),
		Hashes: &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: hexOf(e.Digest)}}, PackageURL: id.ToString(),
	}
	properties := []cdx.Property{{Name: "muster:kind", Value: string(e.Kind)}}
	switch e.Kind {
	case store.Image:
		c.Type, properties = cdx.ComponentTypeContainer, append(properties, cdx.Property{Name: "muster:platform", Value: e.Platform})
		if !e.IsHidden() {
			c.Name, c.Version = imageName(e)
		}
	case store.File, store.Index:
		c.Type = cdx.ComponentTypeFile
	default:
	}
	c.Properties = &properties
	if address := addressOf(e); address != "" {
		reference := cdx.ExternalReference{Type: cdx.ERTypeDistribution, URL: address}
		if e.About.Commit != "" {
			reference.Type = cdx.ERTypeVCS
		}
		c.ExternalReferences = &[]cdx.ExternalReference{reference}
	}
	return c
}

func hexOf(digest string) string { return strings.TrimPrefix(digest, "sha256:") }

// addressOf returns where an entry came from, or "". The document travels further than the bundle does, so an address
// loses its login, and its whole query, since a token may have any name.
func addressOf(e lockfile.Entry) string {
	if e.IsHidden() || e.Kind == store.Image {
		return ""
	}
	address := cmp.Or(e.About.From, e.Reference)
	if login, rest, scp := strings.Cut(address, "@"); scp && !strings.ContainsAny(login, ":/") && strings.Contains(rest, ":") && e.About.Commit != "" {
		address = "ssh://" + strings.Replace(rest, ":", "/", 1)
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return ""
	}
	address = (&url.URL{Scheme: strings.TrimPrefix(parsed.Scheme, "git+"), Host: parsed.Host, Path: parsed.Path, RawPath: parsed.RawPath}).String()
	if len(credential.Find(address)) > 0 {
		return ""
	}
	return address
}
