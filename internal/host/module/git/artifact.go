package git

import (
	"muster/internal/host/module"
	"muster/internal/host/module/fileuse"
)

// Repository is a version of a repository that a call asks its remote for.
type Repository struct {
	URL, Version string
	// Remote is the clone's name for the repository, and Refspec brings further refs. Version may refer to either.
	Remote, Refspec     string
	KeyFile, SSHOptions string
	Unless              module.Unless
}

// Artifacts follows converge.
func (a args) Artifacts() []module.Artifact {
	if a.Repo == "" {
		return nil
	}
	repo := Repository{URL: a.Repo, Version: a.Version, Remote: a.Remote, Refspec: a.Refspec, KeyFile: string(a.KeyFile), SSHOptions: a.SSHOpts}
	clone := a.cloneMarker()
	if !a.Update {
		repo.Unless.Exists = clone
	}
	if a.Clone || a.Version == "HEAD" {
		return []module.Artifact{repo}
	}
	// Without a clone the remote must answer, but need not have the version.
	anyVersion := repo
	anyVersion.Version = "HEAD"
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
