package git

import (
	"cmp"

	"muster/internal/host/module"
	"muster/internal/host/module/fileuse"
)

// Repository is a version of a repository that a call asks its remote for.
type Repository struct {
	URL, Version string
	// Remote is the clone's name for the repository, and Refspec brings further refs. Version may refer to either.
	Remote, Refspec string
	Depth           int
	Submodules      Submodules
	Access
	// Reported is the version whose commit the call reports, when it needs only an answer from the remote.
	Reported string
	Unless   module.Unless
}

// AsLocked returns the repository at the version that the call reports.
func (r Repository) AsLocked() Repository {
	r.Version, r.Reported = cmp.Or(r.Reported, r.Version), ""
	return r
}

// Submodules says which commits of its submodules come with a repository.
type Submodules string

// The choices. Recorded are the commits that the parent names, and Tracked the tips of their branches.
const (
	Recorded     Submodules = ""
	Tracked      Submodules = "tracked"
	NoSubmodules Submodules = "none"
)

// Artifacts follows converge.
func (a args) Artifacts() []module.Artifact {
	if a.Repo == "" {
		return nil
	}
	repo := Repository{URL: a.Repo, Version: a.Version, Remote: a.Remote, Refspec: a.Refspec, Depth: max(a.Depth, 0), Access: a.access()}
	if a.Bare || !a.Recursive || a.Dest == "" {
		repo.Submodules = NoSubmodules
	} else if a.TrackSubmodules {
		repo.Submodules = Tracked
	}
	clone := a.cloneMarker()
	if !a.Update {
		repo.Unless.Exists = clone
	}
	if a.Clone || a.Version == "HEAD" {
		return []module.Artifact{repo}
	}
	// Without a clone the remote must answer, but need not have the version.
	anyVersion := repo
	anyVersion.Version, anyVersion.Reported = "HEAD", a.Version
	if !a.Update || clone == "" {
		return []module.Artifact{anyVersion}
	}
	repo.Unless.Missing = clone
	return []module.Artifact{anyVersion, repo}
}

// cloneMarker returns a path that exists when dest holds a clone.
func (a args) cloneMarker() module.Path {
	switch {
	case a.Dest == "":
		return ""
	case a.Bare:
		return a.Dest + "/config"
	}
	return a.Dest + "/.git"
}

func (a args) Files() fileuse.Use { return fileuse.Use{Kind: fileuse.Checkout, Dest: string(a.Dest)} }
