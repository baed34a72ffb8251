package cmdline

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/host/module/hook"
)

// Pulling is what a container tool says about the images that it needs.
type Pulling struct {
	// Platform, Namespace, Socket and AuthFile are those that the command names, if any.
	Platform, Namespace, Socket, AuthFile string
	// IfAbsent says that an image which the host has is not pulled again.
	IfAbsent bool
	// Starts says that the command goes on to use the image, and is not done when the host has it.
	Starts bool
	// Quiet asks a pull to print less.
	Quiet bool
}

const (
	// globalOptions are those with a value that the container tools have in front of their command.
	globalOptions = "n namespace a address H host c context config l log-level root runroot storage-driver storage-opt url connection identity " +
		"r runtime-endpoint i image-endpoint t timeout connect-timeout snapshotter cgroup-manager runtime tmpdir events-backend conmon " +
		"tlscacert tlscert tlskey data-root hosts-dir module registries-conf network-cmd-path cni-path"
	// commandOptions are those that follow a command other than run and create.
	commandOptions = "n namespace address snapshotter platform arch os variant authfile creds cert-dir u user hosts-dir log-level " +
		"retry retry-delay policy pod-config name t tag f file build-arg target label network format secret m message change author " +
		"i input o output v volume cache-from iidfile signature-policy decryption-key tlscacert tlscert tlskey max-concurrent-downloads"
	// runSwitches are the options of run, create and buildah's from that take no value. All their others do.
	runSwitches = "d detach i interactive t tty rm rmi P publish-all privileged init read-only read-only-tmpfs q quiet help replace rootfs " +
		"disable-content-trust no-healthcheck oom-kill-disable sig-proxy use-api-socket env-host http-proxy no-hosts no-hostname passwd " +
		"tls-verify unsetenv-all insecure-registry debug debug-full pull-always pull-never syslog remote"
	// elsewhere are the options that name another store or machine than the host's usual one.
	elsewhere = "c context root url connection remote snapshotter all-platforms storage-driver data-root cert-dir decryption-key"
)

func (r *reader) containerTool(program string, words []string, s setting) []Mention {
	a := arguments{words: words}
	valued := among(globalOptions)
	at := a.read(0, func(name string) bool { return valued(name) && (name != "r" || program != "podman") }, true)
	global := arguments{words: words, options: a.options}
	a.options = nil
	if at+1 < len(words) && among("image images i buildx container")(words[at]) {
		at++
	}
	if at >= len(words) {
		return nil
	}
	var found []Mention
	switch verb := words[at]; {
	case verb == Hole:
		return unread(program)
	case (verb == "run" || verb == "create") && among("docker podman nerdctl")(program) || verb == "from" && program == "buildah":
		found = starts(program, a, at+1)
	case verb == "compose":
		found = r.compose(program, a, at+1, s)
	case program == "podman" && at+1 < len(words) && among("kube/play play/kube")(verb+"/"+words[at+1]):
		found = r.kubePlay(a, at+2, s)
	default:
		a.read(at+1, among(commandOptions), false)
		found = imageCommand(program, verb, a)
	}
	for i := range found {
		found[i].takeGlobal(program, global)
	}
	return found
}

// takeGlobal reads the options that say which runtime is meant.
func (m *Mention) takeGlobal(program string, a arguments) {
	m.Namespace = cmp.Or(m.Namespace, a.one("n", "namespace"))
	m.Socket = cmp.Or(m.Socket, a.one("a", "address", "H", "host", "runtime-endpoint", "image-endpoint"))
	m.Insecure = m.Insecure || a.on("insecure-registry")
	if program == "crictl" {
		m.Socket = cmp.Or(m.Socket, a.one("r", "i"))
	} else if option := a.firstOf(elsewhere + " r"); option != "" {
		m.Obstacle = cmp.Or(m.Obstacle, program+"'s "+option)
	}
}

func imageCommand(program, verb string, a arguments) []Mention {
	switch names := a.operands; {
	case verb == "pull" && a.has("all-tags", "a"):
		return unread(program + " pull --all-tags")
	case verb == "pull" && a.one("policy") != "never":
		found := pulls(program, a, names)
		for i := range found {
			found[i].IfAbsent, found[i].Quiet = a.one("policy") == "missing", a.on("q", "quiet")
			found[i].Login = cmp.Or(found[i].Login, a.one("u", "user"))
			found[i].Insecure = found[i].Insecure || a.has("plain-http", "skip-verify", "k")
			found[i].Namespace, found[i].Socket = a.one("n", "namespace"), a.one("address")
		}
		return found
	case program == "buildah" && !among("build bud commit tag push")(verb):
		return nil
	case verb == "build" || verb == "bud":
		made := Make
		if a.has("push") {
			made = Push
		}
		// A build pulls the images that its file starts from.
		return append(unread(program+" "+verb), images(made, a.given("t", "tag"))...)
	case verb == "load" || verb == "import" && program == "ctr":
		return []Mention{{Verb: Load}}
	case (verb == "tag" || verb == "commit" || verb == "import") && len(names) > 1:
		return images(Make, names[1:])
	case verb == "push" && len(names) > 0:
		return images(Push, names[len(names)-1:])
	case (verb == "run" || verb == "create") && program == "crictl":
		return unread(program + " " + verb)
	case among("stack service plugin")(verb) && len(names) > 0 && among("up create deploy update install")(names[0].text):
		return unread(program + " " + verb + " " + names[0].text)
	}
	return nil
}

// starts reads the commands that make a container of the image in their first operand, and pull it if the host lacks it.
func starts(program string, a arguments, from int) []Mention {
	isSwitch, buildah := among(runSwitches), program == "buildah"
	at := a.read(from, func(name string) bool { return !isSwitch(name) && (name != "pull" || !buildah) }, true)
	policy := strings.ToLower(a.one("pull"))
	if at >= len(a.words) || a.on("help", "rootfs") || policy == "never" || a.on("pull-never") {
		return nil
	}
	// A word that is not known may be options as well as the image.
	found := pulls(program, a, []argument{{a.words[at], at}})
	for i := range found {
		m := &found[i]
		m.Starts, m.IfAbsent = true, policy != "always" && policy != "newer" && !a.on("pull-always")
		m.Namespace = a.one("namespace")
		// buildah asks the registry for a newer image unless it is told not to, and so does podman for a platform.
		if !buildah && (a.has("pull") || m.Platform == "") {
			m.Offline = withoutPulling(a, "never")
			continue
		}
		for _, option := range a.given("pull", "pull-always") {
			m.Offline = append(m.Offline, hook.Edit{At: option.at, Old: a.words[option.at], New: []string{}})
		}
		never := "--pull=never"
		if buildah {
			never = "--pull-never"
		}
		m.Offline = append(m.Offline, hook.Edit{At: from - 1, Old: a.words[from-1], New: []string{a.words[from-1], never}})
	}
	return found
}

// withoutPulling returns the edits that give each --pull a policy.
func withoutPulling(a arguments, policy string) (edits []hook.Edit) {
	for _, option := range a.given("pull") {
		if option.text != "" {
			edits = append(edits, a.replacing(option, policy))
		}
	}
	return edits
}

func pulls(program string, a arguments, names []argument) []Mention {
	found := images(Pull, names)
	for i := range found {
		m := &found[i]
		m.takeAccess(a)
		if m.Platform = a.one("platform"); a.has("arch") {
			m.Platform = strings.TrimSuffix(cmp.Or(a.one("os"), "linux")+"/"+a.one("arch")+"/"+a.one("variant"), "/")
		}
		// In a command, -c is for CPU shares.
		if option := a.firstOf(strings.TrimPrefix(elsewhere, "c ")); option != "" {
			m.Obstacle = program + "'s " + option
		}
	}
	return found
}

func (m *Mention) takeAccess(a arguments) {
	m.Login, m.AuthFile, m.Insecure = a.one("creds"), a.one("authfile"), a.one("tls-verify") == "false" || a.on("insecure-registry")
}

// images leaves out the names that are not in a registry.
func images(verb Verb, names []argument) (found []Mention) {
	for _, name := range names {
		transport, _, _ := strings.Cut(name.text, ":")
		if !slices.Contains([]string{"scratch", "dir", "oci", "oci-archive", "docker-archive", "docker-daemon", "containers-storage"}, transport) {
			found = append(found, Mention{Verb: verb, Reference: strings.TrimPrefix(name.text, "docker://"), Call: Call{Holder: name.at, Written: name.text}})
		}
	}
	return found
}
