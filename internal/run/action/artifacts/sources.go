package artifacts

import (
	"slices"
	"strings"

	"muster/internal/artifact/cmdline"
	"muster/internal/base/value"
	"muster/internal/py/shellwords"
)

// Style is the way in which a module names what it fetches.
type Style uint8

// The styles. A module of the style Packages fetches an artifact only when it is given a URL in place of a name.
const (
	Download Style = iota + 1
	Archive
	Request
	Packages
	Repository
	Container
	CommandLine
	// Other modules fetch by rules that muster does not know.
	Other
)

// Source describes a module that may fetch an artifact.
type Source struct {
	Style Style
	// Options are those that say which.
	Options []string
}

// SourceOf returns the zero Source for an action, by its full name, that fetches nothing.
func SourceOf(action string) Source {
	switch action {
	case "ansible.builtin.get_url", "muster.builtin.artifact":
		return Source{Download, []string{"url"}}
	case "ansible.builtin.unarchive":
		return Source{Archive, []string{"src"}}
	case "ansible.builtin.uri":
		return Source{Request, []string{"url"}}
	case "ansible.builtin.apt", "ansible.builtin.package", "ansible.builtin.dnf", "ansible.builtin.dnf5", "ansible.builtin.yum",
		"ansible.builtin.pip", "community.general.zypper", "community.general.pacman":
		return Source{Packages, []string{"deb", "name", "pkg"}}
	case "ansible.builtin.apt_key", "ansible.builtin.rpm_key":
		return Source{Packages, []string{"url", "key"}}
	case "ansible.builtin.deb822_repository":
		return Source{Packages, []string{"signed_by"}}
	case "ansible.builtin.git":
		return Source{Repository, []string{"repo", "name", "version"}}
	case "community.docker.docker_container", "containers.podman.podman_container":
		return Source{Container, []string{"image", "platform", "arch"}}
	case "community.docker.docker_image", "community.docker.docker_image_pull", "containers.podman.podman_image", "muster.builtin.image":
		return Source{Container, []string{"name", "reference", "tag", "platform", "arch"}}
	case "ansible.builtin.command", "ansible.builtin.shell", "ansible.builtin.raw":
		return Source{CommandLine, []string{"_raw_params", "cmd", "argv"}}
	case "community.general.maven_artifact":
		return Source{Style: Other}
	}
	return Source{}
}

// Fetches reports whether a task of the action, with these finished arguments, downloads or unpacks something.
//
// Deprecated: use action.Traits.Fetches.
func Fetches(action string, args *value.Dict) bool {
	switch source := SourceOf(action); source.Style {
	case 0:
		return false
	case Request:
		return args.Has("dest")
	case Packages:
		return len(source.Addresses(args)) > 0
	case CommandLine:
		return slices.ContainsFunc(Mentions(action, args, nil), func(m cmdline.Mention) bool { return m.Verb == cmdline.Pull || m.Saved })
	}
	return true
}

// Addresses returns the web addresses among the names of packages.
func (s Source) Addresses(args *value.Dict) (addresses []string) {
	for _, option := range s.Options {
		names := strings.Split(args.Text(option), ",")
		if list := args.List(option); list != nil {
			names = textsOf(list)
		}
		for _, name := range names {
			if name = strings.TrimSpace(name); strings.HasPrefix(name, "http://") || strings.HasPrefix(name, "https://") {
				addresses = append(addresses, name)
			}
		}
	}
	return addresses
}

func textsOf(list *value.List) (texts []string) {
	for _, item := range list.Items() {
		texts = append(texts, value.Text(item))
	}
	return texts
}

// Mentions reads the command line of a command, shell or raw task.
func Mentions(action string, args *value.Dict, env []string) []cmdline.Mention {
	line := args.Text("_raw_params") + args.Text("cmd")
	switch {
	case args.List("argv") != nil:
		return cmdline.Words(textsOf(args.List("argv")))
	case action != "ansible.builtin.command" || args.Flag("_uses_shell"):
		return cmdline.Script(line, env)
	}
	words, _ := shellwords.Split(line) // a line that does not split runs nothing
	for i, word := range words {
		// The module expands variables itself.
		if name, _, expands := strings.Cut(word, "$"); expands && !strings.ContainsAny(word, " \n") {
			words[i] = name + cmdline.Hole
		}
	}
	return cmdline.Words(words)
}
