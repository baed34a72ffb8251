package cmdline

import (
	"slices"
	"strings"
)

// installers are the programs that take packages by name from a repository, each with the words that make it do so.
var installers = map[string]string{
	"apt": aptVerbs, "apt-get": aptVerbs, "aptitude": aptVerbs + " safe-upgrade", "dnf": dnfVerbs, "dnf5": dnfVerbs, "yum": dnfVerbs, "microdnf": dnfVerbs,
	"zypper": "install in update up dist-upgrade dup patch refresh ref", "apk": "add update upgrade", "pacman": "-S -Sy -Syu -Syyu",
	"snap": "install refresh", "flatpak": "install update", "brew": "install update upgrade", "add-apt-repository": "*", "apt-add-repository": "*",
	"pip": "install download", "pip3": "install download", "pipx": "install", "uv": "install sync add", "poetry": "install", "conda": "install create",
	"npm": "install i ci update", "yarn": "install add", "pnpm": "install add", "gem": "install update", "bundle": "install", "composer": "install update require",
	"cargo": "install build", "cpanm": "*", "mvn": "package install",
}

const (
	aptVerbs = "install reinstall update upgrade dist-upgrade full-upgrade build-dep download source"
	dnfVerbs = "install reinstall update upgrade downgrade distro-sync groupinstall localinstall makecache check-update download builddep"
)

// offline are the options with which an installer asks no repository.
var offline = []string{"--no-index", "--offline", "--no-download", "--cacheonly", "--local", "--no-network", "--disablerepo=*", "--no-update", "--simulate", "--help"}

func installer(program string, words []string) []Mention {
	if strings.HasPrefix(program, "python") && len(words) > 1 && words[0] == "-m" {
		program, words = words[1], words[2:]
	}
	verbs := strings.Fields(installers[program])
	if len(verbs) == 0 || slices.ContainsFunc(words, func(word string) bool { return slices.Contains(offline, word) }) {
		return nil
	} else if verbs[0] == "*" {
		return []Mention{{Verb: Install, Reference: program}}
	}
	at := slices.IndexFunc(words, func(word string) bool { return slices.Contains(verbs, word) })
	if at < 0 {
		return nil
	}
	// A package's own file needs a repository only for what it depends on.
	isFile := func(word string) bool {
		return slices.ContainsFunc([]string{".deb", ".rpm", ".whl", ".gem", ".apk", ".snap"}, func(suffix string) bool { return strings.HasSuffix(word, suffix) })
	}
	return []Mention{{Verb: Install, Reference: program + " " + words[at], Conditional: slices.ContainsFunc(words, isFile)}}
}
