package find

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/pip"
	"muster/internal/inspect/preflight"
	"muster/internal/py/packaging"
	"muster/internal/run/action/packages"
	"muster/internal/run/engine/rehearsal"
)

// pipSources is what the tasks so far have done to what a host's pip reads.
type pipSources struct {
	pip.Before
	// changed is a command that may have installed a package, or set an index.
	changed *value.Unknown
}

var (
	readByPip     = pattern(`(?i)pip\.conf$|\.(txt|in|pip)$|requirements|constraints`)
	touchesPip    = pattern(`^script |^(command|shell|raw) .*(\b(pip[\d.]*|uv|poetry|conda|easy_install)\b.*\b(install|config|sync)\b|setup\.py|pip\.conf)`)
	systemProject = pattern(`\bpython[\d.]*-([\w.-]+)`)
)

const maxForeseen = 1 << 20

// note follows a task, given as its module's name and its arguments in one text.
func (p *pipSources) note(v *rehearsal.Visit, text string) {
	if touchesPip().MatchString(text) {
		p.changed = cmp.Or(p.changed, &value.Unknown{Task: v.Event.Name, Pos: v.Event.Pos})
	}
	_, name, _ := fqcn.Split(v.Action.Name)
	if slices.Contains([]string{"apt", "dnf", "dnf5", "yum", "package", "zypper", "pacman", "apk"}, name) {
		for _, found := range systemProject().FindAllStringSubmatch(text, -1) {
			p.Provided = append(p.Provided, packaging.Normalize(found[1]))
		}
	}
	args := cmp.Or(v.Task.Args, v.Written.Args)
	written := cmp.Or(args.Text("dest"), args.Text("path"))
	if written == "" || name == "file" {
		return
	}
	if name == "copy" && strings.HasSuffix(written, "/") && path.Ext(args.Text("src")) != "" {
		written += path.Base(args.Text("src"))
	}
	// A call that has been listed keeps what was so before it.
	p.Files = maps.Clone(p.Files)
	if content, known := copiedText(v, name, written); known {
		if p.Files == nil {
			p.Files = map[string]string{}
		}
		p.Files[written] = content
	} else if delete(p.Files, written); !slices.Contains(p.Touched, written) {
		p.Touched = append(p.Touched, written)
	}
}

// copiedText returns what a task is sure to put in a file that pip may read.
func copiedText(v *rehearsal.Visit, name, dest string) (string, bool) {
	args := v.Task.Args
	if _, unknown := value.FindUnknown(args); name != "copy" || args == nil || unknown || v.Awaits != nil || !readByPip().MatchString(dest) || args.Flag("remote_src") || args.Has("force") && !args.Flag("force") {
		return "", false
	} else if args.Has("content") {
		return args.Text("content"), true
	}
	source, err := v.FindFile("files", args.Text("src"))
	if err != nil {
		return "", false
	}
	file, err := v.Files.Open(source)
	if err != nil {
		return "", false
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxForeseen))
	return string(content), err == nil && len(content) < maxForeseen && strings.ToValidUTF8(string(content), "") == string(content)
}

// pipSpecs leaves out what a package at an address requires, unless a lock is to hold that. To look, the package is fetched.
func (s *search) pipSpecs(wanted depot.Wanted) []string {
	return slices.DeleteFunc(slices.Clone(wanted.Specs), func(spec string) bool { return strings.HasPrefix(spec, pip.NeedsOf) && !s.task.Pins.Newer() })
}

// forPip gives a call what pip's survey reads, in the place of what the system's package managers do.
func (s *search) forPip(call *preflight.PackageCall, known pipSources) {
	if interpreter, _, _ := s.task.ActingVariable("ansible_python_interpreter"); interpreter != nil {
		known.Python, _ = value.AsString(interpreter)
	}
	known.Python = cmp.Or(known.Python, s.task.Config.InterpreterPython)
	text, _ := json.Marshal(known.Before) // it holds only text
	call.Added, call.Unsettled = []string{string(text)}, known.changed
	if s.task.Pins.Newer() && !s.task.Pins.Adds {
		call.Inputs, _ = packages.Checkouts(s.task) // packages.For has met the same errors
	}
	// Another environment or index may have what is missing in the one that is known.
	if strings.Contains(string(call.Options), module.Hole) {
		call.Unsettled = cmp.Or(call.Unsettled, s.pathAwaits, s.awaits)
	}
}
