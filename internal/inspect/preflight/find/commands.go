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
	"muster/internal/artifact/store"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/command"
	"muster/internal/host/module/images"
	"muster/internal/inspect/preflight"
	"muster/internal/py/shellwords"
	"muster/internal/run/action/artifacts"
)

func (s *search) commandLine(line command.Line) {
	s.hasCommand = true
	mentions := cmdline.Of(line, s.task.Env)
	for _, m := range mentions {
		s.mention(m, line)
	}
	if s.task.Pins.Newer() {
		s.downloadedScripts(mentions, line)
	}
}

func (s *search) mention(m cmdline.Mention, line command.Line) {
	before := len(s.wants)
	m.Obstacle = artifacts.CommandObstacle(m, s.isAsync())
	switch m.Verb {
	case cmdline.Download:
		if s.commandDownload(m, line); m.File != "" {
			s.leaves(document{path: cmdline.Within(string(line.Unless.Dir), m.File), url: m.Reference})
		}
	case cmdline.Pull:
		s.commandPull(m, line)
	case cmdline.Compose, cmdline.Apply:
		s.workload(m, line)
	case cmdline.Unread:
		if s.unreadCommand(m); m.Reference != module.Hole {
			s.unservedCommand(m, line.Unless)
		}
	case cmdline.Clone:
		s.commandClone(m, line.Unless)
	case cmdline.Install:
		s.unservedCommand(m, line.Unless)
	case cmdline.Interpret:
	default:
		s.noteMade(images.Made{Name: m.Reference, Pushed: m.Verb == cmdline.Push})
	}
	for _, w := range s.wants[before:] {
		if w.Tolerated = w.Tolerated || m.Tolerated; m.Conditional {
			w.Condition = cmp.Or(w.Condition, new(s.itself()))
		}
	}
}

func (s *search) isAsync() bool {
	if s.visit.Written.Async == nil {
		return false
	}
	return value.Text(s.renderOrUnknown(s.visit.Written.Async)) != "0"
}

func (s *search) commandDownload(m cmdline.Mention, line command.Line) {
	// To ask the host's own service how it is fetches nothing.
	address, err := url.Parse(m.Reference)
	if err == nil && !m.Saved && origin.IsLoopback(address.Hostname()) || artifacts.IsLinkLocal(m.Reference) {
		return
	}
	by := module.ByMusterIfPinned
	if !m.Saved {
		m.Obstacle = "its answer, which is not saved but asked of a service"
	}
	file := artifacts.CommandFile(m)
	if m.Obstacle != "" || s.predatesLock(file.Ref()) {
		by = module.ByHost
	}
	w := s.file(file, by, line.Unless)
	w.Unlockable, w.Obstacle, w.AsksService = w.Unlockable || !m.Saved, m.Obstacle, !m.Saved
	w.Use.Route.Env = append(w.Use.Route.Env, artifacts.CommandProxies(m)...)
	if w.Outcome.Verdict == preflight.Unknown && s.task.Artifacts.Pinned() {
		w.Served = by != module.ByHost
	}
	if strings.Contains(m.Login+strings.Join(m.Headers, ""), module.Hole) {
		w.Otherwise = &preflight.Outcome{Verdict: preflight.Unverified, Reason: "denied", Detail: "the command's credentials are not known before the run"}
	}
}

// predatesLock reports whether the run has a lock file of version 1 that leaves a reference to the host.
func (s *search) predatesLock(ref store.Ref) bool {
	return s.task.Pins.Lock != nil && !artifacts.Holds(s.task.Pins, ref)
}

func (s *search) commandPull(m cmdline.Mention, line command.Line) {
	if images.IsLocalName(m.Reference) || m.Starts && m.IfAbsent && m.Platform == "" && s.hasImage(m.Reference) {
		return
	}
	pull, err := artifacts.CommandPull(m, m.Reference)
	pull.Obstacle = m.Obstacle
	s.image(pull, err, line.Unless)
}

func (s *search) unreadCommand(m cmdline.Mention) {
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
