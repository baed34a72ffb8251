package cmdline

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"muster/internal/py/shellwords"
)

var (
	programs = [...]string{"curl", "wget", "docker", "podman", "nerdctl", "crictl", "ctr", "buildah"}
	// shells run the script that follows -c.
	shells = [...]string{"sh", "bash", "dash", "ash", "zsh", "ksh", "su"}
	// wrappers run the command that follows their own options.
	wrappers = [...]string{"sudo", "doas", "env", "timeout", "nohup", "nice", "ionice", "exec", "time", "retry", "xargs", "flock",
		"runuser", "chroot", "setsid", "stdbuf", "k3s", "k0s", "microk8s"}
)

func mayMention(text string) bool {
	for program := range fetchers {
		if strings.Contains(text, program) {
			return true
		}
	}
	return strings.Contains(text, Hole) || slices.ContainsFunc(programs[:], func(program string) bool { return strings.Contains(text, program) })
}

func (r *reader) command(words []string, s setting) {
	if r.commands++; len(words) == 0 {
		return
	}
	program, args := path.Base(words[0]), words[1:]
	var found []Mention
	switch {
	case slices.Contains(wrappers[:], program):
		if i := slices.IndexFunc(args, func(arg string) bool { return isProgram(arg) || slices.Contains(wrappers[:], arg) }); i >= 0 {
			r.command(args[i:], s)
		} else {
			found = handedOn(program, args)
		}
	case program == "eval":
		r.script(strings.Join(args, " "), s)
	case isShell(program):
		i := slices.IndexFunc(args, func(arg string) bool { return isCluster(arg) && strings.HasSuffix(arg, "c") })
		if i >= 0 && i+1 < len(args) {
			r.script(args[i+1], s)
		}
	case program == "curl":
		found = curl(args, s)
	case program == "wget":
		found = wget(args)
	case slices.Contains(programs[:], program):
		found = containerTool(program, args)
	case program == Hole:
		found = unread(Hole)
	default:
		if found = otherFetcher(program, args); found == nil {
			found = handedOn(program, args)
		}
	}
	for _, m := range found {
		m.Program, m.Conditional, m.Tolerated = program, s.conditional || r.mayHaveLeft, m.Tolerated || s.tolerated
		m.Executable = shellwords.Quote(words[0])
		r.found = append(r.found, m)
	}
}

func isProgram(word string) bool {
	_, fetches := fetchers[path.Base(word)]
	return fetches || slices.Contains(programs[:], path.Base(word)) || isShell(word)
}

func isShell(word string) bool { return slices.Contains(shells[:], path.Base(word)) }

func isCluster(word string) bool { return len(word) > 1 && word[0] == '-' && word[1] != '-' }

// arguments are a command's options, by name without dashes, and its other words.
type arguments struct {
	options  map[string][]string
	operands []string
}

// parse sorts words out, given the names of the options that take a value, with spaces between them.
func parse(words []string, valued string) arguments {
	a, takesValue := arguments{options: map[string][]string{}}, strings.Fields(valued)
	for i := 0; i < len(words); i++ {
		set := func(name, content string, given bool) {
			if !given && slices.Contains(takesValue, name) && i+1 < len(words) {
				i++
				content = words[i]
			}
			a.options[name] = append(a.options[name], content)
		}
		switch word := words[i]; {
		case strings.HasPrefix(word, "--"):
			set(strings.Cut(word[2:], "="))
		case isCluster(word):
			for j := 1; j < len(word); j++ {
				if name, rest := word[j:j+1], word[j+1:]; slices.Contains(takesValue, name) {
					set(name, strings.TrimPrefix(rest, "="), rest != "")
					break
				}
				set(word[j:j+1], "", true)
			}
		default:
			a.operands = append(a.operands, word)
		}
	}
	return a
}

func (a arguments) all(names ...string) (given []string) {
	for _, name := range names {
		given = append(given, a.options[name]...)
	}
	return given
}

func (a arguments) has(names ...string) bool { return len(a.all(names...)) > 0 }

func (a arguments) one(names ...string) string { return cmp.Or(a.all(names...)...) }

// downloads returns m for each word that is a web address, or else for each that may be.
// A program that saves something and is given none has it from elsewhere.
func downloads(program string, m Mention, words []string) (found []Mention) {
	isWeb := func(word string) bool {
		return strings.HasPrefix(word, "http://") || strings.HasPrefix(word, "https://")
	}
	spelledOut := slices.ContainsFunc(words, isWeb)
	for _, m.Reference = range words {
		if isWeb(m.Reference) || !spelledOut && strings.HasPrefix(m.Reference, Hole) {
			found = append(found, m)
		}
	}
	if found == nil && m.Saved {
		return unread(program)
	}
	return found
}

// curl leaves out requests that are not plain downloads, and those that preflight could not repeat faithfully.
func curl(words []string, s setting) []Mention {
	a := parse(words, "o output output-dir u user H header X request d data data-binary data-raw data-urlencode json F form T upload-file "+
		"x proxy e referer A user-agent b cookie c cookie-jar C continue-at D dump-header E cert key cacert capath K config m max-time "+
		"connect-timeout retry retry-delay retry-max-time w write-out url z time-cond r range resolve connect-to unix-socket noproxy proto")
	sends := a.has("d", "data", "data-binary", "data-raw", "data-urlencode", "json", "F", "form", "T", "upload-file")
	if sends || cmp.Or(a.one("X", "request"), "GET") != "GET" || a.has("I", "head", "unix-socket", "V", "version", "h", "help") {
		return nil
	}
	output := a.one("o", "output")
	m := Mention{
		Login: a.one("u", "user"), Headers: a.all("H", "header"), Insecure: a.has("k", "insecure"),
		Saved: a.has("O", "remote-name", "remote-name-all") || output != "/dev/null" && (s.captured || output != "" && output != "-"),
	}
	if a.has("K", "config") || a.has("resolve", "connect-to") && m.Saved {
		return unread("curl")
	} else if a.has("resolve", "connect-to") {
		return nil
	}
	// Without --fail curl succeeds on an error page, which does harm only when that is taken for the file.
	m.Tolerated = !m.Saved && !a.has("f", "fail", "fail-with-body")
	return downloads("curl", m, append(a.operands, a.all("url")...))
}

func wget(words []string) []Mention {
	// -nv, -nc and the like are single options.
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return len(word) == len("-nv") && strings.HasPrefix(word, "-n") })
	a := parse(words, "O output-document o output-file a P directory-prefix header user password http-user http-password "+
		"t tries T timeout w wait U user-agent e execute referer i input-file B base post-data post-file method ca-certificate")
	if a.has("spider", "post-data", "post-file", "method", "V", "version", "h", "help") {
		return nil
	}
	m := Mention{Headers: a.all("header"), Insecure: a.has("no-check-certificate"), Saved: a.one("O", "output-document") != "/dev/null"}
	if user := a.one("user", "http-user"); user != "" {
		m.Login = user + ":" + a.one("password", "http-password")
	}
	return downloads("wget", m, a.operands)
}

// containerOptions are the options with a value that the container tools have, before their command or after it.
const containerOptions = "n namespace address H host context config log-level root runroot storage-driver storage-opt url connection " +
	"r runtime-endpoint image-endpoint timeout snapshotter platform arch os variant authfile creds cert-dir u user hosts-dir " +
	"retry retry-delay policy pod-config name tag f file build-arg target label network format secret m message change author " +
	"i input o output v volume cache-from iidfile cgroup-manager runtime tmpdir"

func containerTool(program string, words []string) []Mention {
	valued := containerOptions + " t"
	if program == "ctr" {
		valued += " a"
	}
	a := parse(words, valued)
	operands := a.operands
	if len(operands) > 1 && slices.Contains([]string{"image", "images", "i", "buildx"}, operands[0]) {
		operands = operands[1:]
	}
	if len(operands) == 0 {
		return nil
	}
	verb, operands := operands[0], operands[1:]
	switch {
	case verb == "pull" || verb == "from" && program == "buildah":
		return pulls(a, verb, operands)
	case verb == "build" || verb == "bud":
		made := Make
		if a.has("push") {
			made = Push
		}
		// A build pulls the images that its file starts from.
		return append(unread(program+" "+verb), images(made, a.all("t", "tag"))...)
	case verb == "load" || verb == "import" && program == "ctr":
		return []Mention{{Verb: Load}}
	case (verb == "tag" || verb == "commit" || verb == "import") && len(operands) > 1:
		return images(Make, operands[1:])
	case verb == "push" && len(operands) > 0:
		return images(Push, operands[len(operands)-1:])
	case program == "buildah":
		return nil
	}
	return starts(program, append([]string{verb}, operands...), words)
}

// starts reads the commands that start containers, and pull the images that the host lacks.
func starts(program string, operands, words []string) []Mention {
	if operands[0] == "container" && len(operands) > 1 {
		operands = operands[1:]
	}
	switch verb := operands[0]; {
	case slices.Contains(words, "--pull=never"):
	case verb == "run" || verb == "create":
		return unread(program+" "+verb, words...)
	case verb == Hole:
		return unread(program)
	case slices.Contains([]string{"compose", "stack", "service", "kube", "play", "plugin"}, verb):
		for _, word := range operands[1:] {
			if slices.Contains([]string{"up", "pull", "build", "run", "create", "deploy", "update", "play", "kube", "install"}, word) {
				return unread(program + " " + verb + " " + word)
			}
		}
	}
	return nil
}

func pulls(a arguments, verb string, names []string) []Mention {
	if a.has("all-tags", "pull-never") || a.one("pull", "policy") == "never" {
		return nil
	}
	platform := a.one("platform")
	if a.has("arch") {
		platform = strings.TrimSuffix(cmp.Or(a.one("os"), "linux")+"/"+a.one("arch")+"/"+a.one("variant"), "/")
	}
	found := images(Pull, names)
	for i := range found {
		m := &found[i]
		m.Platform, m.Namespace, m.Login = platform, a.one("n", "namespace"), a.one("creds", "u", "user")
		m.Insecure = a.one("tls-verify") == "false" || a.has("plain-http", "skip-verify", "k", "insecure-registry")
		m.Elsewhere = a.has("a", "address", "H", "host", "context", "root", "url", "connection", "remote", "snapshotter", "all-platforms")
		m.IfAbsent = verb == "from" && !a.has("pull-always") || a.one("policy") == "missing"
	}
	return found
}

// images leaves out the names that are not in a registry.
func images(verb Verb, names []string) (found []Mention) {
	for _, name := range names {
		transport, _, _ := strings.Cut(name, ":")
		if !slices.Contains([]string{"scratch", "dir", "oci", "oci-archive", "docker-archive", "docker-daemon", "containers-storage"}, transport) {
			found = append(found, Mention{Verb: verb, Reference: strings.TrimPrefix(name, "docker://")})
		}
	}
	return found
}
