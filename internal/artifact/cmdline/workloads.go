package cmdline

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"muster/internal/host/module/hook"
)

// Project is the Compose files that a command applies. Its paths are as the command has them.
type Project struct {
	// Files has "-" for Stdin, and is empty for the usual names.
	Files, EnvFiles    []string
	Dir                string
	Profiles, Services []string
	NoDeps             bool
	// OnlyPulls says that the command is `pull`. Policy is that of its options, which wins over the files'.
	OnlyPulls bool
	Policy    string
	// Builds and NeverBuilds are for --build and --no-build.
	Builds, NeverBuilds bool
	// Overridable says that the command can be told to pull only what is missing, whatever the files say.
	Overridable bool
	Streams
}

// Manifests are the Kubernetes objects that a command applies.
type Manifests struct {
	// Sources are files, folders and URLs, or "-" for Stdin.
	Sources   []Source
	Recursive bool
	// Images are those that the command names itself, and Policy is their imagePullPolicy.
	Images []string
	Policy string
	// Podman says that the host's podman runs them, and not a cluster.
	Podman bool
	Streams
}

// Source is a path or a URL, at the end of the word that Holder gives.
type Source struct {
	Name   string
	Holder int
}

// Streams are what a script is known to give a command to read.
type Streams struct {
	Stdin Input
	// Written holds the files that it has made before, by their path from where it started.
	Written map[string]Input
}

func (r *reader) streams(s setting) Streams { return Streams{s.stdin, maps.Clone(r.written)} }

const (
	composeGlobal = "f file p project-name profile env-file project-directory ansi progress parallel log-level H host c context " +
		"podman-path podman-args podman-pull-args podman-run-args in-pod pod-args"
	composeValued = "pull policy scale t timeout wait-timeout exit-code-from attach no-attach e env env-from-file l label name p publish " +
		"u user v volume w workdir entrypoint cap-add cap-drop build-arg"
)

// compose reads a command whose options start at an index.
func (r *reader) compose(program string, a arguments, from int, s setting) []Mention {
	at := a.read(from, among(composeGlobal), true)
	if at >= len(a.words) || a.has("dry-run") {
		return nil
	}
	verb, name := a.words[at], strings.TrimSuffix(program, "-compose")+" compose"
	if verb == "build" || verb == Hole {
		return unread(strings.TrimSuffix(name+" "+verb, " "+Hole))
	} else if !among("up pull create run")(verb) {
		return nil
	}
	own := arguments{words: a.words}
	if service := own.read(at+1, among(composeValued), verb == "run"); service < len(a.words) {
		own.operands = []argument{{a.words[service], service}}
	}
	p := &Project{
		Files: a.all("f", "file"), EnvFiles: a.all("env-file"), Dir: a.one("project-directory"), Profiles: a.all("profile"),
		Services: textsOf(own.operands), NoDeps: own.on("no-deps") || verb == "pull" && !own.on("include-deps"),
		OnlyPulls: verb == "pull", Builds: own.on("build"), NeverBuilds: own.on("no-build") || verb == "pull", Streams: r.streams(s),
	}
	m := Mention{Verb: Compose, Reference: name + " " + verb, Project: p, Tolerated: own.on("ignore-pull-failures")}
	m.Socket = a.one("H", "host")
	if option := a.firstOf("c context podman-args podman-path"); option != "" {
		m.Obstacle = "compose's " + option
	}
	switch {
	case p.OnlyPulls:
		p.Policy = cmp.Or(own.one("policy"), "always")
	case own.has("pull") && program != "podman-compose":
		p.Policy, p.Overridable, m.Offline = own.one("pull"), true, withoutPulling(own, "missing")
	case !strings.HasPrefix(program, "podman"):
		// In most releases of podman-compose, --pull is a switch for builds.
		p.Overridable, m.Offline = true, []hook.Edit{{At: at, Old: verb, New: []string{verb, "--pull", "missing"}}}
	}
	return []Mention{m}
}

func sources(names []argument) (list []Source) {
	for _, name := range names {
		list = append(list, Source{name.text, name.at})
	}
	return list
}

func (r *reader) kubePlay(a arguments, from int, s setting) []Mention {
	a.read(from, among("annotation authfile cert-dir configmap context-dir creds ip log-driver log-opt mac-address network net publish "+
		"seccomp-profile-root signature-policy userns log-level"), false)
	if a.on("down", "help") || a.operands == nil {
		return nil
	}
	m := Mention{Verb: Apply, Reference: "podman kube play", Manifests: &Manifests{Sources: sources(a.operands), Podman: true, Streams: r.streams(s)}}
	if m.takeAccess(a); a.on("build") {
		return append(unread("podman kube play --build"), m)
	}
	return []Mention{m}
}

const kubectlValued = "f filename k kustomize n namespace kubeconfig context cluster user s server token as as-group o output l selector " +
	"image field-manager timeout request-timeout v template grace-period port replicas restart env labels schedule from overrides " +
	"image-pull-policy from-file from-literal from-env-file prune-allowlist certificate-authority client-certificate client-key cache-dir"

func (r *reader) kubectl(program string, words []string, s setting) []Mention {
	a := parse(words, kubectlValued)
	operands := append(textsOf(a.operands), "", "")
	verb, name := operands[0], program+" "+operands[0]
	m := Mention{Verb: Apply, Reference: name, Manifests: &Manifests{
		Sources: sources(a.given("f", "filename")), Recursive: a.on("R", "recursive"), Images: a.all("image"), Streams: r.streams(s),
		Policy: a.one("image-pull-policy"),
	}}
	switch rehearses := a.has("dry-run") && !among("none false")(a.one("dry-run")); {
	case verb == Hole:
		return unread(program)
	case verb == "new-app" || among("apply create replace")(verb) && a.has("k", "kustomize") && !rehearses:
		return unread(strings.TrimSpace(name + " " + a.firstOf("k kustomize")))
	case rehearses:
		return nil
	case verb == "set" && operands[1] == "image":
		m.Manifests.Sources = nil
		for _, operand := range operands[2:] {
			if _, image, found := strings.Cut(operand, "="); found {
				m.Manifests.Images = append(m.Manifests.Images, image)
			}
		}
	case !slices.Contains([]string{"apply", "create", "replace", "run"}, verb):
		return nil
	}
	if m.Manifests.Sources == nil && m.Manifests.Images == nil {
		return nil
	}
	return []Mention{m}
}
