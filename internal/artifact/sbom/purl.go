package sbom

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	purl "github.com/package-url/packageurl-go"

	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/registry"
	"muster/internal/artifact/store"
)

// identify returns an entry's package URL.
func identify(e lockfile.Entry, sources []lockfile.Note) purl.PackageURL {
	about, named := e.About, e.Kind == store.Package && e.About.Name != ""
	id, qualifiers := purl.PackageURL{Name: about.Name, Version: about.Version}, map[string]string{}
	switch {
	case e.Kind == store.Image && !e.IsHidden():
		image, _ := registry.Parse(e.Reference) // the lock file's reader has checked it
		_, arch, _ := strings.Cut(e.Platform, "/")
		id = purl.PackageURL{Type: purl.TypeOCI, Name: path.Base(image.Repository), Version: e.Digest}
		qualifiers["repository_url"], qualifiers["tag"], qualifiers["arch"] = image.Repository, image.Tag, arch
	case named && about.Manager == "pip":
		id.Type, id.Name = purl.TypePyPi, strings.ReplaceAll(strings.ToLower(about.Name), "_", "-")
		qualifiers["file_name"] = lastSegment(addressOf(e))
	case named && (about.Manager == "apt" || about.Manager == "dnf"):
		id.Type, qualifiers["arch"] = purl.TypeDebian, about.Arch
		if about.Manager == "dnf" {
			id.Type = purl.TypeRPM
			if epoch, version, found := strings.Cut(about.Version, ":"); found {
				id.Version, qualifiers["epoch"] = version, strings.TrimLeft(epoch, "0")
			}
		}
		id.Namespace, qualifiers["distro"] = systemOf(e, sources)
	default:
		address := addressOf(e)
		id.Type, id.Version = purl.TypeGeneric, cmp.Or(about.Version, about.Commit)
		id.Name = cmp.Or(about.Name, lastSegment(address), string(e.Kind)+"-"+hexOf(e.Digest)[:12])
		if about.Commit != "" && address != "" {
			qualifiers["vcs_url"] = "git+" + address + "@" + about.Commit
		} else {
			qualifiers["download_url"], qualifiers["checksum"] = address, e.Digest
		}
	}
	maps.DeleteFunc(qualifiers, func(_, value string) bool { return value == "" })
	id.Qualifiers = purl.QualifiersFromMap(qualifiers)
	return id
}

func imageName(e lockfile.Entry) (name, version string) {
	image, _ := registry.Parse(e.Reference) // the lock file's reader has checked it
	return image.Repository, cmp.Or(image.Tag, e.Digest)
}

func lastSegment(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || strings.Trim(parsed.Path, "/") == "" {
		return ""
	}
	return path.Base(parsed.Path)
}

// systemOf returns the distribution and the release, such as debian and debian-12, of the systems whose repositories
// have a package. The release is "" if they differ in it.
func systemOf(e lockfile.Entry, sources []lockfile.Note) (vendor, release string) {
	var all, having []string
	for _, source := range sources {
		if source.Topic != e.About.Manager {
			continue
		}
		system := withoutLastWord(source.Scope)
		all = append(all, system)
		holds := func(word string) bool { return strings.HasPrefix(e.Reference, strings.Trim(word, `'/`)+"/") }
		if slices.ContainsFunc(strings.Fields(source.Text), holds) {
			having = append(having, system)
		}
	}
	if having == nil {
		having = all
	}
	vendors := make([]string, len(having))
	for i, system := range having {
		vendors[i] = withoutLastWord(system)
	}
	// These types of package URL must have a namespace.
	return cmp.Or(agreed(vendors), "unknown"), agreed(having)
}

// withoutLastWord makes debian-12 of debian-12-amd64, and debian of that.
func withoutLastWord(system string) string {
	if end := strings.LastIndexByte(system, '-'); end > 0 {
		return system[:end]
	}
	return system
}

// agreed returns the word that all are, or "".
func agreed(words []string) string {
	if words = slices.Compact(slices.Clone(words)); len(words) == 1 {
		return strings.ToLower(words[0])
	}
	return ""
}
