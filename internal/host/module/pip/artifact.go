package pip

import (
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/download"
	"muster/internal/py/packaging"
	"muster/internal/py/shellwords"
)

// NeedsOf starts the spec that stands for what a package at an address requires. The package itself is a file or a repository.
const NeedsOf = "dependencies of "

// directURL returns the address of a requirement that is given by one, as in "tool @ https://...", or "".
func directURL(text string) string {
	if r, named := packaging.ParseRequirement(text); named {
		return r.URL
	} else if address, _, _ := strings.Cut(strings.TrimSpace(text), "; "); strings.Contains(address, "://") {
		return strings.TrimSpace(address)
	}
	return ""
}

func (a args) Artifacts() (artifacts []module.Artifact) {
	wanted, err := parseRequirements(a.Names, a.Version)
	if a.State == "absent" || err != nil {
		return nil
	}
	byName := depot.Wanted{Manager: Manager, Latest: a.State == "latest"}
	q := question{
		Words: map[string][]string{}, ExtraArgs: a.ExtraArgs, SitePackages: a.SitePackages, Reinstall: a.State == "forcereinstall", Chdir: string(a.Chdir),
		Virtualenv: string(a.Virtualenv), VirtualenvCommand: string(a.VirtualenvCommand), VirtualenvPython: a.VirtualenvPython, Executable: string(a.Executable),
	}
	add := func(spec, address string, words ...string) {
		if address != "" {
			artifacts = append(artifacts, a.artifactsAt(address, address != words[0])...)
			spec, _, _ = strings.Cut(path.Base(strings.SplitN(address, "#", 2)[0]), "?")
			spec = NeedsOf + spec
		}
		if q.Words[spec] == nil {
			byName.Specs = append(byName.Specs, spec)
		}
		q.Words[spec] = append(q.Words[spec], words...)
	}
	for _, r := range wanted {
		if strings.HasPrefix(string(r), module.Hole) {
			artifacts = append(artifacts, download.MaybeFile{Option: "name", Text: string(r), UsuallyName: true})
		}
		add(string(r), directURL(string(r)), string(r))
	}
	if strings.Contains(a.Requirements, "://") {
		add("", a.Requirements, "-r", a.Requirements)
	} else if a.Requirements != "" {
		add("-r "+a.Requirements, "", "-r", a.Requirements)
	}
	if byName.Options, _ = json.Marshal(q); byName.Specs != nil { // it holds only text and flags
		artifacts = append(artifacts, byName)
	}
	return artifacts
}

// artifactsAt returns the file or the repository at an address. newer is for a form that only a lock file of version 2 lists.
func (a args) artifactsAt(address string, newer bool) []module.Artifact {
	if repository, isCheckout := Checkout(address); isCheckout {
		return []module.Artifact{repository}
	} else if strings.Contains(address, "file://") {
		return nil
	} else if !download.IsHTTP(address) {
		return []module.Artifact{module.Unchecked{What: "packages", Why: "muster cannot check this kind of address"}}
	}
	file := download.File{Request: download.Get(address, true), OnlyInNewerLocks: newer}
	if parsed, err := url.Parse(address); err == nil {
		words, _ := shellwords.Split(a.ExtraArgs) // the task fails if they do not split
		file.ValidateCerts = !slices.ContainsFunc(parseOptions(words), func(o option) bool {
			return o.name == "trusted-host" && (o.value == parsed.Host || o.value == parsed.Hostname())
		})
		if sum, _, _ := strings.Cut(parsed.Fragment, "&"); strings.HasPrefix(sum, "sha256=") {
			file.Checksum = strings.Replace(sum, "=", ":", 1)
		}
	}
	return []module.Artifact{file}
}
