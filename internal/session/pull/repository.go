package pull

import (
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/session"
)

// Repository says what is checked out, and how.
type Repository struct {
	URL string
	// Checkout is a branch, a tag or a commit.
	Checkout string
	// Directory is "" for a folder of this machine's name under Ansible's home.
	Directory string
	// Module is one of Modules.
	Module string
	// Full fetches the whole history, and Clean discards local changes.
	Full, Clean bool
	// These are for git alone.
	AcceptHostKey, VerifyCommit, TrackSubmodules bool
}

// Modules are those that can make a checkout.
func Modules() []string { return []string{"git", "subversion", "hg", "bzr"} }

func (r Repository) check() error {
	switch {
	case r.URL == "":
		return session.BadOptions("URL for repository not specified; give it with -U")
	case !slices.Contains(Modules(), r.Module):
		return session.BadOptions("Unsupported repo module %s, choices are %s", r.Module, strings.Join(Modules(), ","))
	case r.Module != "git" && (r.AcceptHostKey || r.VerifyCommit || r.TrackSubmodules):
		return session.BadOptions("--accept-host-key, --verify-commit and --track-subs work only with git, and the module is %s", r.Module)
	}
	return nil
}

// moduleOptions are the arguments of the module. The address and the version may be templates; the paths are only text.
func (r Repository) moduleOptions(keyFile string) *value.Dict {
	address, version := "repo", "revision"
	if r.Module == "git" || r.Module == "bzr" {
		address, version = "name", "version"
	}
	options := value.NewDict().Set(address, value.Written(r.URL, diag.Pos{})).Set("dest", value.String(r.Directory))
	if r.Checkout != "" {
		options.Set(version, value.Written(r.Checkout, diag.Pos{}))
	}
	for _, option := range []struct {
		name   string
		wanted bool
		value  value.Value
	}{
		{"force", r.Clean, value.Bool(true)},
		{"accept_hostkey", r.AcceptHostKey, value.Bool(true)},
		{"verify_commit", r.VerifyCommit, value.Bool(true)},
		{"track_submodules", r.TrackSubmodules, value.Bool(true)},
		{"key_file", r.Module == "git" && keyFile != "", value.String(keyFile)},
		{"depth", r.Module == "git" && !r.Full, value.Int(1)},
		{"export", r.Module == "subversion" && !r.Full, value.Bool(true)},
	} {
		if option.wanted {
			options.Set(option.name, option.value)
		}
	}
	return options
}

// saysModified reports whether a module's failure is that the checkout has local changes.
func saysModified(msg string) bool {
	return strings.Contains(msg, "Local modifications exist") || strings.Contains(msg, "modified files exist")
}
