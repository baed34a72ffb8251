package download

import (
	"strings"

	"muster/internal/host/module"
)

// File is a download that a module's arguments name.
type File struct {
	Request
	// Checksum is ALGORITHM:HEX, ALGORITHM:URL or empty.
	Checksum string
	Unless   module.Unless
	// Optional says that the call succeeds even if the server has no such file.
	Optional bool
	// Volatile content is expected to change, so it is checked but never locked.
	Volatile bool
	// OnlyInNewerLocks says that a lock file of version 1 could not list it.
	OnlyInNewerLocks bool
	// Lenient says that a lock file of version 1 leaves the download to the host unless it lists it, and that any lock
	// file does where only the host can ask.
	Lenient bool
}

// MaybeFile is an option that takes a path, a name or a URL, and whose start is not known before the run.
type MaybeFile struct {
	Option, Text string
	// UsuallyName says that the option mostly holds the names of packages.
	UsuallyName bool
}

// IsHTTP reports whether text starts as a web address does.
func IsHTTP(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
}

// IfURL returns the artifact of an option that is downloaded only when it is a web address.
func IfURL(option string, file File) []module.Artifact {
	switch file.URL = strings.TrimSpace(file.URL); {
	case IsHTTP(file.URL):
		return []module.Artifact{file}
	case strings.HasPrefix(file.URL, module.Hole):
		return []module.Artifact{MaybeFile{Option: option, Text: file.URL}}
	}
	return nil
}

// AmongPackages returns the artifacts of an option that lists packages, any of which may be given by its URL.
func AmongPackages(option string, names []string, validateCerts bool) (artifacts []module.Artifact) {
	for _, name := range names {
		if name = strings.TrimSpace(name); IsHTTP(name) {
			artifacts = append(artifacts, File{Request: Get(name, validateCerts)})
		} else if strings.HasPrefix(name, module.Hole) {
			artifacts = append(artifacts, MaybeFile{Option: option, Text: name, UsuallyName: true})
		}
	}
	return artifacts
}
