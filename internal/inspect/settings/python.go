package settings

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/config"
	"muster/internal/project/content"
	"muster/internal/session"
)

// requiredOrigin is what Ansible gives for an option that has neither a value nor a default.
const requiredOrigin = "REQUIRED"

// HandOver runs the installed ansible-config for an action that muster does not have, and returns what it printed, also with an error.
func HandOver(ctx context.Context, s *session.Session, action string, args []string) (string, error) {
	return askPython(ctx, s, "`ansible-config "+action+"`", append([]string{action}, args...))
}

func askPython(ctx context.Context, s *session.Session, subject string, args []string) (string, error) {
	if s.Core == nil {
		return "", session.OptionsError{Err: diag.Errorf(diag.Pos{}, "muster does not have %s, and ansible-core is not installed", subject).
			WithHelp("%s", content.InstallHelp)}
	}
	s.Console.Note(fmt.Sprintf("muster does not have %s, so ansible-core %s answers.", subject, s.Core.Version))
	cmd := s.Config.Process.Command(ctx, s.Core.Python, content.CommandArgs("config", args)...)
	// Ansible refuses streams that do not block, as an inherited one may be; this gives it a pipe.
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if text := strings.TrimSpace(stderr.String()); text != "" {
		s.Console.Note(credential.MaskSource(text))
	}
	return string(output), session.PassExitCode(err)
}

// entriesFromPython reads the values as data, so that they are masked like muster's own.
func (q Question) entriesFromPython(ctx context.Context, s *session.Session) (entries []config.Entry, err error) {
	if q.Type == All {
		return nil, session.BadOptions("muster does not have %s; give that plugin's own type in -t", q.subject())
	}
	output, err := askPython(ctx, s, q.subject(), slices.Concat([]string{"dump", "--format", "json", "--type", q.Type, "--"}, q.Plugins))
	if err != nil {
		return nil, err
	}
	var plugins []map[string][]struct {
		Name, Origin string
		Value        json.RawMessage
	}
	// With a verbosity in the settings, some lines come first.
	if _, document, found := strings.Cut("\n"+output, "\n["); !found || json.Unmarshal([]byte("["+document), &plugins) != nil {
		return nil, errors.New("ansible-config gave an answer that is not the JSON of a dump")
	}
	for _, plugin := range plugins {
		for _, name := range slices.Sorted(maps.Keys(plugin)) {
			for _, option := range plugin[name] {
				v, err := value.ParseJSON(string(option.Value))
				if err != nil {
					return nil, err
				}
				entries = append(entries, config.Entry{Type: q.Type, Plugin: name, Name: option.Name, Origin: option.Origin, Value: v})
			}
		}
	}
	return entries, nil
}
