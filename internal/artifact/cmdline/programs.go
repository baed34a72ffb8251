package cmdline

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"muster/internal/host/module/hook"
)

var (
	programs = [...]string{"curl", "wget", "docker", "podman", "nerdctl", "crictl", "ctr", "buildah", "docker-compose", "podman-compose", "kubectl", "oc"}
	// shells run the script that follows -c.
	shells = [...]string{"sh", "bash", "dash", "ash", "zsh", "ksh", "su", "runuser"}
)

func mayMention(text string) bool {
	for _, table := range []map[string]string{fetchers, installers} {
		for program := range table {
			if strings.Contains(text, program) {
				return true
			}
		}
	}
	return strings.Contains(text, Hole) || slices.ContainsFunc(programs[:], func(program string) bool { return strings.Contains(text, program) })
}

func isProgram(word string) bool {
	_, fetches := fetchers[path.Base(word)]
	return fetches || installers[path.Base(word)] != "" || slices.Contains(programs[:], path.Base(word)) || isShell(word)
}

func isShell(word string) bool { return slices.Contains(shells[:], path.Base(word)) }

// command reads one, and returns what it prints.
func (r *reader) command(words []word, s setting) (printed Input) {
	if r.commands++; len(words) == 0 {
		return printed
	}
	all := texts(words)
	w := unwrap(all)
	if w.fed && w.placeholder == "" {
		all = append(all, Hole)
	}
	for i := w.program + 1; i < len(all) && w.placeholder != ""; i++ {
		all[i] = strings.ReplaceAll(all[i], w.placeholder, Hole)
		words[i].text = all[i]
	}
	s.env = slices.Concat(s.env, w.env)
	// MicroK8s also has its programs as microk8s.NAME.
	program, args := strings.TrimPrefix(path.Base(all[w.program]), "microk8s."), all[w.program+1:]
	var found []Mention
	switch {
	case program == "eval" && len(args) > 0:
		r.eval(words[w.program+1:], s)
	case isShell(program):
		found = r.shell(program, words[w.program+1:], s.inside(w))
	case program == "curl":
		found, printed = r.fetches(curl(args, s.output), s)
	case program == "wget":
		found, printed = r.fetches(wget(args, s.output), s)
	case program == "git" && gitClone(args, r.environment(s)) != nil:
		found = gitClone(args, nil)
	case program == "docker-compose" || program == "podman-compose":
		found = r.compose(program, arguments{words: args}, 0, s)
	case program == "kubectl" || program == "oc":
		found = r.kubectl(program, args, s)
	case slices.Contains(programs[:], program):
		found = r.containerTool(program, args, s)
	case program == Hole:
		found = unread(Hole)
	case r.isDownloaded(all[w.program]):
		found = []Mention{{Verb: Interpret, Reference: r.file(all[w.program]).URL}}
	default:
		if found, printed = otherFetcher(program, args), r.prints(program, args, s); found == nil {
			found = append(installer(program, args), handedOn(program, args)...)
		}
	}
	for _, m := range found {
		m.Program, m.Conditional, m.Tolerated = program, m.Conditional || s.conditional || r.mayHaveLeft, m.Tolerated || s.tolerated
		m.background, m.heard = s.background, setting{output: s.output, around: s.around}
		if m.Verb == Interpret && w.user == "" {
			// This hook sets the shell's PATH, which sudo would set anew.
			w.start = w.program
		}
		m.shift(w.program + 1 - w.start)
		r.locate(&m.Call, all, words[w.start].start, w, s)
		r.found = append(r.found, m)
	}
	return printed
}

// inside returns the setting of a script whose shell is run through some wrappers.
func (s setting) inside(w wrapping) setting {
	s.around.Through = slices.Concat(s.around.Through, w.through)
	if s.around.Obstacle = cmp.Or(s.around.Obstacle, w.obstacle); w.user != "" {
		s.around.Obstacle = anotherUsersShell
	} else if slices.ContainsFunc(w.through, func(word string) bool { return path.Base(word) == "chroot" }) {
		s.around.Obstacle = "the shell that chroot runs it in"
	}
	return s
}

const anotherUsersShell = "the shell that another user runs it in"

// shift makes the indexes among the program's arguments into indexes among the hook's words.
func (m *Mention) shift(by int) {
	m.Holder, m.Offline = m.Holder+by, slices.Clone(m.Offline)
	for i := range m.Offline {
		m.Offline[i].At += by
	}
	if m.Manifests != nil {
		for i := range m.Manifests.Sources {
			m.Manifests.Sources[i].Holder += by
		}
	}
}

// locate says where a call is, and what the script has done before it.
func (r *reader) locate(c *Call, words []string, start *hook.Place, w wrapping, s setting) {
	c.Words = words[w.start:]
	c.Through, c.Executable, c.User = slices.Concat(s.around.Through, w.through), words[w.program], w.user
	if c.Obstacle = cmp.Or(c.Obstacle, s.around.Obstacle, w.obstacle); start != nil {
		c.Place = *start
	} else {
		c.Obstacle = cmp.Or(c.Obstacle, "the variable that holds its command")
	}
	c.Dir = r.dir
	c.Env = append(c.Env, r.environment(s)...)
}

// environment returns the variables that the script has at a command.
func (r *reader) environment(s setting) (env []string) {
	for _, name := range slices.Sorted(maps.Keys(r.variables)) {
		env = append(env, name+"="+r.variables[name])
	}
	return append(env, s.env...)
}

func (r *reader) eval(words []word, s setting) {
	script := strings.Join(texts(words), " ")
	r.script(source{script, func(offset, length int) (hook.Place, bool) {
		for _, w := range words {
			if offset+length <= len(w.text) && offset >= 0 {
				return w.source.expanded(w.text).at(offset, length)
			}
			offset -= len(w.text) + 1
		}
		return hook.Place{}, false
	}}, s)
}

// shell reads the script that a shell is given as an argument or as its input.
func (r *reader) shell(program string, args []word, s setting) []Mention {
	a := parse(texts(args), "c command o s shell")
	if program != "su" && program != "runuser" {
		a = arguments{words: a.words}
		if first := a.read(0, among("o O"), true); first < len(args) {
			a.operands = []argument{{args[first].text, first}}
		}
		if a.has("c") {
			a.options["c"] = a.operands
		}
	} else if users := slices.DeleteFunc(textsOf(a.operands), among("- root")); len(users) > 0 {
		s.around.Obstacle = anotherUsersShell
	} else {
		a.operands = nil
	}
	script := s.stdin
	if given := a.given("c", "command"); given != nil {
		script = Input{Text: given[0].text, source: args[given[0].at].source}
	} else if a.operands != nil && !a.has("s") && a.operands[0].text != "-" && !strings.HasPrefix(program, "su") && program != "runuser" {
		script = r.file(a.operands[0].text)
	}
	if strings.Trim(script.Text, Hole) != "" {
		outer, dir := maps.Clone(r.variables), r.dir
		for _, entry := range s.env {
			name, content, _ := strings.Cut(entry, "=")
			r.variables[name] = content
		}
		s.stdin, s.env = Input{}, nil
		r.script(script.source.expanded(script.Text), s)
		r.variables, r.dir = outer, dir
		return nil
	}
	if script.Path != "" || !slices.ContainsFunc(r.found, func(m Mention) bool { return m.Saved }) {
		return nil
	}
	return []Mention{{Verb: Interpret, Reference: script.URL, Call: Call{Obstacle: s.around.Obstacle}}}
}

func (r *reader) isDownloaded(name string) bool {
	return strings.Contains(name, "/") && r.written[r.path(name)].URL != ""
}
