package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"muster/internal/base/diag"
)

// HasRoles reports whether the server answers, and has the API for roles.
func (s *Server) HasRoles(ctx context.Context) bool {
	_, err := s.at(ctx, "v1")
	return err == nil
}

type roleVersion struct {
	Name string
	URL  string `json:"download_url"`
	// Source is where pulp_ansible has the archive.
	Source string
}

// Role returns the version and the archive's address for owner.name. With no version, it is the newest.
func (s *Server) Role(ctx context.Context, name, version string) (_, archive string, err error) {
	address, err := s.at(ctx, "v1", "roles")
	if err != nil {
		return "", "", err
	}
	dot := strings.LastIndexByte(name, '.')
	address.RawQuery = url.Values{"owner__username": {name[:max(dot, 0)]}, "name": {name[dot+1:]}}.Encode()
	var found struct {
		Results []struct {
			ID     json.RawMessage
			User   string `json:"github_user"`
			Repo   string `json:"github_repo"`
			Branch string `json:"github_branch"`
		}
	}
	if err := s.get(ctx, address, &found); err != nil {
		return "", "", err
	} else if len(found.Results) == 0 || dot < 0 {
		return "", "", diag.Errorf(diag.Pos{}, "%s was not found on %s", Public(name), s).WithHelp("A role on Galaxy is named OWNER.NAME. A repository needs `scm: git`.")
	}
	role := found.Results[0]
	address = address.JoinPath(strings.Trim(string(role.ID), `"`), "versions/")
	address.RawQuery = "page_size=50"
	versions, err := pages[roleVersion](ctx, s, address)
	if err != nil {
		return "", "", err
	}
	slices.SortStableFunc(versions, func(a, b roleVersion) int { return compareTags(b.Name, a.Name) })
	at := slices.IndexFunc(versions, func(v roleVersion) bool { return version == "" || v.Name == version })
	switch {
	case at >= 0:
		version, archive = versions[at].Name, versions[at].URL
		if role.User == "" {
			archive = cmp.Or(archive, versions[at].Source)
		}
	case len(versions) > 0 && version != "master" && version != role.Branch:
		return "", "", diag.Errorf(diag.Pos{}, "%s has no version %s of %s", s, version, name).WithHelp("The newest is %s.", versions[0].Name)
	}
	if version = cmp.Or(version, role.Branch, "master"); archive == "" {
		return version, fmt.Sprintf("https://github.com/%s/%s/archive/%s.tar.gz", role.User, role.Repo, version), nil
	}
	whole, err := s.root.Parse(archive)
	if err != nil {
		return "", "", fmt.Errorf("%s gives no address for %s", s, name)
	}
	return version, whole.String(), nil
}

// compareTags orders the names of tags by their runs of digits and of other characters. A leading v does not count.
func compareTags(a, b string) int {
	runs := regexp.MustCompile(`\d+|[^\d.]+`)
	split := func(tag string) []string { return runs.FindAllString(strings.TrimPrefix(tag, "v"), -1) }
	return slices.CompareFunc(split(a), split(b), func(x, y string) int {
		numberX, numberY := strings.Trim(x, "0123456789") == "", strings.Trim(y, "0123456789") == ""
		switch {
		case numberX && numberY:
			x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
			return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
		case numberX:
			return 1
		case numberY:
			return -1
		}
		return cmp.Compare(x, y)
	})
}
