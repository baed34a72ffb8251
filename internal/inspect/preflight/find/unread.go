package find

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"muster/internal/artifact/cmdline"
	"muster/internal/artifact/registry"
	"muster/internal/base/value"
	"muster/internal/inspect/preflight"
	"muster/internal/py/shellwords"
	"muster/internal/run/action/artifacts"
	"muster/internal/run/engine"
)

const (
	scriptAction = "ansible.builtin.script"
	expectAction = "ansible.builtin.expect"
)

// gap notes a part of the task that may fetch what cannot be listed.
func (r *reading) gap(what string, awaits *value.Unknown, err error) {
	r.gaps = append(r.gaps, engine.Gap{
		Task: r.task.Event.Name, Pos: r.task.Event.Pos, Hosts: []string{r.task.Host}, What: what, Awaits: awaits, Err: err, NoLog: r.task.NoLog,
	})
}

// unknownOptions makes a gap of a template that gives the task whole options, any of which may be a reference.
func (r *reading) unknownOptions() {
	templates := []value.Value{r.visit.Written.ArgsTemplate}
	if free, given := r.visit.Written.Args.Get("_raw_params"); given && r.source.Style != artifacts.CommandLine && r.task.Action.Name != scriptAction {
		templates = append(templates, free)
	}
	for _, template := range templates {
		if template == nil {
			continue
		}
		if awaits, unknown := r.renderOrUnknown(template).(value.Unknown); unknown {
			r.gap("arguments", &awaits, nil)
		}
	}
}

// unreadCommand makes a gap of a command, unless it runs an image that an earlier task has pulled or made.
func (r *reading) unreadCommand(m cmdline.Mention) {
	if slices.ContainsFunc(m.Operands, r.hasImage) {
		return
	}
	if m.Reference == cmdline.Hole {
		r.gap("command", r.awaits, errors.New("it is not known which program runs"))
		return
	}
	r.gap("command", nil, fmt.Errorf("muster cannot tell what %s fetches", m.Reference))
}

func (r *reading) hasImage(name string) bool {
	reference, err := registry.Parse(name)
	if err != nil {
		return false
	}
	if _, made := r.maker(reference.String()); made {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(slices.Concat(r.Finder.wants[r.task.Host], r.wants), func(w *preflight.Want) bool { return w.Reference == reference.String() })
}

var commentLine = regexp.MustCompile(`(?m)^\s*#.*`)

// script looks into the file of a script task, or the command of an expect task, for any sign of fetching.
func (r *reading) script() {
	text := r.args.Text("_raw_params") + r.args.Text("cmd") + r.args.Text("command")
	if r.task.Action.Name == scriptAction {
		words, _ := shellwords.Split(text) // a line that does not split names no file
		path, err := r.task.FindFile("files", cmp.Or(words...))
		var content []byte
		if err == nil {
			content, err = os.ReadFile(path)
		}
		if err != nil {
			r.gap("script", nil, errors.New("its file cannot be read before the run"))
			return
		}
		text = string(content) + "\n" + strings.Join(words[min(1, len(words)):], " ")
	}
	code := commentLine.ReplaceAllString(text, "")
	if text == "" || cmdline.HasAddress(code) || slices.ContainsFunc(cmdline.Script(text, nil), mayFetch) {
		r.gap("script", nil, errors.New("it may fetch something, and muster does not follow scripts"))
	}
}

// A module's result names the file that it wrote as dest, and what it found or made as path.
var (
	resultPath  = regexp.MustCompile(`^\{\{[^}]*(\.(dest|path)\b|\[['"](dest|path)['"]\])[^}]*\}\}`)
	packageFile = regexp.MustCompile(`(?i)url|\.(deb|rpm|whl)\b`)
)

// mayBeAddress reports whether an option whose start is not known may turn out to be a URL, going by its template.
func (r *reading) mayBeAddress(option string) bool {
	raw, _ := r.visit.Written.Args.Get(option)
	if !strings.HasPrefix(r.args.Text(option), cmdline.Hole) && !slices.ContainsFunc(r.args.List(option).Items(), startsUnknown) {
		return false
	}
	written := value.Text(cmp.Or(raw, value.None))
	if r.source.Style == artifacts.Packages && (option == "name" || option == "pkg") && !packageFile.MatchString(written) {
		return false
	}
	return !resultPath.MatchString(written)
}

func startsUnknown(v value.Value) bool { return strings.HasPrefix(value.Text(v), cmdline.Hole) }

// mayFetch passes over a program that a variable names, as scripts often do.
func mayFetch(m cmdline.Mention) bool { return m.Verb != cmdline.Unread || m.Reference != cmdline.Hole }
