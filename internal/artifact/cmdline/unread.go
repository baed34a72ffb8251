package cmdline

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// fetchers are the other programs that fetch. Each does so when it has one of its words, or is given an address.
var fetchers = map[string]string{
	"skopeo": "copy sync",
	"crane":  "pull copy cp export", "oras": "pull cp", "kubeadm": "init join pull upgrade",
	"helm": "install upgrade pull fetch dependency", "git": "clone fetch pull submodule",
	"svn": "checkout co export update", "hg": "clone pull", "aria2c": "", "axel": "", "rclone": "copy copyto copyurl sync", "gsutil": "cp rsync",
	"aws": "cp sync get-object", "gh": "download clone", "ansible-galaxy": "install", "go": "install get",
	"pip": "", "pip3": "", "pipx": "", "uv": "", "npm": "", "gem": "", "cargo": "", "rpm": "", "dnf": "", "yum": "", "zypper": "", "pacman": "",
	"apk": "", "apt-key": "", "gpg": "", "python": "", "python3": "", "perl": "", "ruby": "", "php": "",
}

var address = regexp.MustCompile(`\b(https?|ftp|git|ssh|s3|oci|docker)://`)

// HasAddress reports whether text spells out a URL from which something could be fetched.
func HasAddress(text string) bool { return address.MatchString(text) }

// unread is the mention of a command whose references are not known. what names it without its arguments.
func unread(what string) []Mention {
	return []Mention{{Verb: Unread, Reference: what}}
}

func otherFetcher(program string, words []string) []Mention {
	verbs, fetches := fetchers[program]
	if !fetches || slices.Contains(words, "config") && program == "git" || slices.Contains(words, "remote") && program == "git" {
		return nil
	}
	for _, word := range words {
		if slices.Contains(strings.Fields(verbs), word) {
			return unread(program + " " + word)
		}
	}
	if verbs == "" && slices.ContainsFunc(words, HasAddress) {
		return unread(program)
	}
	return nil
}

// handedOn finds a download among the arguments of a program that may run them, as ssh does.
func handedOn(program string, words []string) []Mention {
	line := strings.Join(words, " ")
	downloads := slices.ContainsFunc(strings.Fields(line), func(word string) bool { return path.Base(word) == "curl" || path.Base(word) == "wget" })
	if !downloads || !HasAddress(line) || slices.Contains([]string{"echo", "printf", "grep", "sed", "logger"}, program) {
		return nil
	}
	return unread(program)
}
