package find

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"muster/internal/artifact/cmdline"
	"muster/internal/artifact/origin"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/command"
	"muster/internal/host/module/download"
	"muster/internal/host/module/images"
	"muster/internal/inspect/preflight"
	"muster/internal/py/shellwords"
	"muster/internal/run/action/artifacts"
)

func (s *search) commandLine(line command.Line) {
	s.hasCommand = true
	for _, m := range cmdline.Of(line, s.task.Env) {
		var w *preflight.Want
		switch m.Verb {
		case cmdline.Download:
			w = s.commandDownload(m, line)
		case cmdline.Pull:
			w = s.commandPull(m, line)
		case cmdline.Unread:
			s.unreadCommand(m)
		default:
			s.noteMade(images.Made{Name: m.Reference, Pushed: m.Verb == cmdline.Push})
		}
		if w == nil {
			continue
		}
		if w.Tolerated = w.Tolerated || m.Tolerated; m.Conditional {
			w.Condition = cmp.Or(w.Condition, new(s.itself()))
		}
	}
}

func (s *search) commandDownload(m cmdline.Mention, line command.Line) *preflight.Want {
	// To ask the host's own service how it is fetches nothing.
	if address, err := url.Parse(m.Reference); err == nil && !m.Saved && origin.IsLoopback(address.Hostname()) {
		return nil
	}
	var file artifacts.File
	file.Request = download.Get(m.Reference, !m.Insecure)
	file.Username, file.Password, _ = strings.Cut(m.Login, ":")
	file.ForceBasicAuth, file.Headers = m.Login != "", value.NewDict()
	for _, header := range m.Headers {
		if name, content, ok := strings.Cut(header, ":"); ok && !strings.Contains(header, module.Hole) {
			file.Headers.Set(name, value.String(strings.TrimSpace(content)))
		}
	}
	w := s.file(file, module.ByHost, line.Unless)
	w.Unlockable = w.Unlockable || !m.Saved
	if strings.Contains(m.Login+strings.Join(m.Headers, ""), module.Hole) {
		w.Otherwise = &preflight.Outcome{Verdict: preflight.Unverified, Reason: "denied", Detail: "the command's credentials are not known before the run"}
	}
	return w
}

func (s *search) commandPull(m cmdline.Mention, line command.Line) *preflight.Want {
	if images.IsLocalName(m.Reference) {
		return nil
	}
	pull, err := artifacts.CommandPull(m, line)
	if m.Program == "buildah" {
		pull.Place.Runtime = images.Podman
	}
	return s.image(pull, err, line.Unless)
}

// unreadCommand makes a gap of a command, unless it runs an image that an earlier task has pulled or made.
func (s *search) unreadCommand(m cmdline.Mention) {
	if slices.ContainsFunc(m.Operands, s.hasImage) {
		return
	}
	if m.Reference == module.Hole {
		s.gap("command", s.awaits, errors.New("it is not known which program runs"))
		return
	}
	s.gap("command", nil, fmt.Errorf("muster cannot tell what %s fetches", m.Reference))
}

var commentLine = regexp.MustCompile(`(?m)^\s*#.*`)

// script looks into a program for any sign of fetching.
func (s *search) script(script command.Script) {
	s.hasCommand = true
	text := script.Text
	if script.File {
		words, _ := shellwords.Split(text) // a line that does not split names no file
		path, err := s.task.FindFile("files", cmp.Or(words...))
		var content []byte
		if err == nil {
			content, err = os.ReadFile(path)
		}
		if err != nil {
			s.gap("script", nil, errors.New("its file cannot be read before the run"))
			return
		}
		text = string(content) + "\n" + strings.Join(words[min(1, len(words)):], " ")
	}
	code := commentLine.ReplaceAllString(text, "")
	if text == "" || cmdline.HasAddress(code) || slices.ContainsFunc(cmdline.Script(text, nil), mayFetch) {
		s.gap("script", nil, errors.New("it may fetch something, and muster does not follow scripts"))
	}
}

// mayFetch passes over a program that a variable names, as scripts often do.
func mayFetch(m cmdline.Mention) bool { return m.Verb != cmdline.Unread || m.Reference != module.Hole }
