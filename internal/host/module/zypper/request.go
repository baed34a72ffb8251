package zypper

import (
	"regexp"
	"strings"
)

// request is one of a task's names, such as `nginx`, `-exim` or `docker>=1.10`.
type request struct {
	name string
	// version starts with its operator. One that has an epoch or a letter stays in the name, as in Ansible.
	version  string
	unwanted bool
}

func (r request) hasVersion() bool { return r.version != "" }

func (r request) String() string {
	if r.unwanted {
		return "-" + r.name + r.version
	}
	return "+" + r.name + r.version
}

var versionAtEnd = regexp.MustCompile(`([<>]=?|=)[0-9.-]*$`)

// parseNames sorts out the paths and URLs. unwanted is what a name without a sign is.
func parseNames(names []string, unwanted bool) (requests []request, files []string) {
	for _, name := range names {
		if strings.Contains(name, "://") || strings.HasSuffix(name, ".rpm") {
			files = append(files, name)
			continue
		}
		r := request{unwanted: unwanted}
		if strings.ContainsAny(name[:1], "+-~") {
			r.unwanted, name = name[0] != '+', name[1:]
		}
		r.version = versionAtEnd.FindString(name)
		r.name = strings.TrimSuffix(name, r.version)
		requests = append(requests, r)
	}
	return requests, files
}
