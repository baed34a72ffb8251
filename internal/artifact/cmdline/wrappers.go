package cmdline

import (
	"path"
	"slices"
	"strings"
)

// wrapper is a program that runs the command which follows its own arguments.
type wrapper struct {
	// valued are its options that take a value, and operands counts the words between them and the command.
	valued   string
	operands int
	// outer says that a hook has to go in front of it, since the hook could not run after it or is no command that it has.
	outer bool
}

var wrappers = map[string]wrapper{
	"sudo":    {valued: "u user g group h host p prompt C close-from D chdir R chroot T command-timeout r role t type U other-user", outer: true},
	"doas":    {valued: "u C", outer: true},
	"runuser": {valued: "u user g group G supp-group w whitelist-environment", outer: true},
	"chroot":  {valued: "userspec groups", operands: 1, outer: true},
	"k3s":     {valued: "d data-dir", outer: true}, "k0s": {outer: true}, "microk8s": {outer: true},

	"env": {valued: "u unset C chdir"}, "timeout": {valued: "s signal k kill-after", operands: 1}, "nice": {valued: "n adjustment"},
	"ionice": {valued: "c class n classdata"}, "flock": {valued: "w wait timeout E conflict-exit-code", operands: 1},
	"stdbuf": {valued: "i o e"}, "xargs": {valued: "n max-args P max-procs I L d delimiter a arg-file s E"},
	"nohup": {}, "exec": {valued: "a"}, "time": {valued: "f o"}, "setsid": {}, "command": {}, "retry": {}, "busybox": {outer: true},
}

// wrapping is what the first words of a command do to the rest.
type wrapping struct {
	// program is the index of the first word that is no wrapper's, and start that of the word in front of which a hook goes.
	program, start int
	// through are the outer wrappers with their arguments, and env holds the variables that the wrappers set.
	through, env   []string
	user, obstacle string
	// fed says that xargs adds words, in the place of placeholder if there is one.
	fed         bool
	placeholder string
}

func unwrap(words []string) (w wrapping) {
	for w.program < len(words) {
		name := path.Base(words[w.program])
		known, wraps := wrappers[name]
		if !wraps {
			break
		}
		a := arguments{words: words}
		next := a.read(w.program+1, among(known.valued), true) + known.operands
		for ; next < len(words) && (name == "env" || name == "sudo") && isAssignment(words[next]); next++ {
			w.env = append(w.env, words[next])
		}
		if name == "retry" {
			// It is a function of the user's, with any arguments.
			next += max(0, slices.IndexFunc(words[min(next, len(words)):], isProgram))
		}
		if next >= len(words) || strings.HasPrefix(words[next], "-") || name == "command" && a.has("v", "V") || name == "runuser" && !a.has("u", "user") {
			break
		}
		w.take(name, a)
		if known.outer {
			w.through = append(w.through, words[w.program:next]...)
		} else if w.through == nil {
			w.start = next
		}
		w.program = next
	}
	return w
}

func (w *wrapping) take(name string, a arguments) {
	switch name {
	case "sudo", "doas", "runuser":
		if w.user = a.one("u", "user"); w.user == "root" || w.user == "#0" {
			w.user = ""
		}
	case "xargs":
		if w.fed, w.placeholder = true, a.one("I"); w.through != nil {
			w.obstacle = "xargs after " + path.Base(w.through[0])
		}
	}
}

func isAssignment(word string) bool {
	name, _, found := strings.Cut(word, "=")
	return found && name != "" && !strings.ContainsAny(name, "/-")
}
