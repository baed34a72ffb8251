package module

import "strings"

// Artifact is something that a call fetches or makes. It is one of:
//
//   - download.File, or download.MaybeFile for text that may turn out to be a URL
//   - git.Repository
//   - depot.Wanted, or depot.NewSource for a repository of packages that the call adds
//   - images.Pull, or images.Made for an image that the call builds, loads or pushes
//   - command.Line or command.Script, whose words have to be searched
//   - a cmdline.Mention, or the arguments of kubernetes.core.k8s, for Compose files and manifests
//   - Unchecked
//   - the arguments of muster.builtin.artifact, whose URL depends on the host's platform
type Artifact any

// Unchecked is something that a call fetches in a way that muster cannot check before the run.
type Unchecked struct {
	// What is a word for it, such as "key", and Why is a clause that says why it cannot be checked.
	What, Why string
}

// Hole stands in an argument for text that is not known before the run.
const Hole = "\uE000"

// FetchPart is the part that an option has in what its module fetches. The option's `fetch` tag gives it.
type FetchPart string

const (
	// Names is for an option that says which artifact, such as `url` or `version`.
	Names FetchPart = "names"
	// Decides is for an option that says whether it is fetched, such as `state` or `creates`.
	Decides FetchPart = "decides"
)

// Delivery says who can fetch a module's artifacts.
type Delivery uint8

const (
	// ByHost artifacts are always fetched by the host that acts.
	ByHost Delivery = iota
	// ByMusterIfPinned artifacts are handed to the host only in a run with a lock file or a bundle.
	ByMusterIfPinned
	// ByEither artifacts follow the setting fetch_via.
	ByEither
	// ByMuster artifacts are always handed to the host.
	ByMuster
)

// Unless lists the states of a host in which a call does not fetch an artifact. Any one of them is enough.
type Unless struct {
	// Exists and Missing are paths, such as those of `creates` and `removes`, relative to Dir. Glob makes them patterns.
	Exists, Missing, Dir Path
	Glob                 bool
	// Matches is a file that may already have the artifact's checksum.
	Matches Path
	// Succeeds is a shell command that changes nothing.
	Succeeds string
}

// HasHole reports whether any of the states depends on text that is not known yet.
func (u Unless) HasHole() bool {
	paths := u.Exists + u.Missing
	if paths != "" {
		paths += u.Dir
	}
	return strings.Contains(string(paths+u.Matches)+u.Succeeds, Hole)
}
