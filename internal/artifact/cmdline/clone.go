package cmdline

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"muster/internal/host/module/git"
)

// gitClone reads a plain `git clone`. It returns nil for any other use of git, and for a clone whose refs
// or way to its server only git could tell.
func gitClone(words, env []string) []Mention {
	own := arguments{words: words}
	verb := own.read(0, among("C c git-dir work-tree namespace config-env"), true)
	if verb == len(words) || words[verb] != "clone" {
		return nil
	}
	a := arguments{words: words}
	a.read(verb+1, among("b branch o origin u upload-pack c config j jobs depth template reference reference-if-able separate-git-dir "+
		"shallow-since shallow-exclude filter server-option bundle-uri revision ref-format"), false)
	changesAccess := func(setting string) bool {
		return slices.ContainsFunc([]string{"http.", "url.", "credential.", "core.ssh", "git_ssh", "git_config", "git_askpass"}, func(start string) bool {
			return strings.HasPrefix(strings.ToLower(setting), start)
		})
	}
	if len(a.operands) == 0 || a.has("mirror", "u", "upload-pack", "server-option", "bundle-uri", "revision") || own.has("config-env") ||
		slices.ContainsFunc(slices.Concat(own.all("c"), a.all("c", "config"), env), changesAccess) {
		return nil
	}
	r := git.Repository{URL: a.operands[0].text, Version: cmp.Or(a.one("b", "branch"), "HEAD"), Remote: "origin", Submodules: git.NoSubmodules}
	if a.has("recursive", "recurse-submodules") {
		r.Submodules = map[bool]git.Submodules{false: git.Recorded, true: git.Tracked}[a.has("remote-submodules")]
	}
	if !a.has("no-single-branch") {
		r.Depth, _ = strconv.Atoi(a.one("depth")) // git refuses what is no number
	}
	if strings.Contains(r.URL+r.Version+a.one("depth"), Hole) {
		return nil
	}
	return []Mention{{Verb: Clone, Reference: r.URL, Repository: &r, Call: Call{Holder: verb, Written: "clone"}}}
}
