// Package settings shows the configuration in the forms that tools read from ansible-config.
package settings

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/project/config"
	"muster/internal/py/yaml/emit"
	"muster/internal/session"
)

// The types that are not those of a plugin.
const (
	Base = "base"
	All  = "all"
)

func pluginTypes() []string {
	return []string{"become", "cache", "callback", "cliconf", "connection", "httpapi", "inventory", "lookup", "netconf", "shell", "vars"}
}

// Types are the values of Question.Type.
func Types() []string { return append([]string{All, Base}, pluginTypes()...) }

// Question says which settings are wanted, and how.
type Question struct {
	Type string
	// Plugins narrows a type to some of its plugins.
	Plugins []string
	// Format is json, yaml or, for a dump, display.
	Format                   string
	OnlyChanged, ShowSecrets bool
}

// entries returns muster's own settings. covered is false when the question is about plugins that only Python has.
func (q Question) entries(s *session.Session) (entries []config.Entry, covered bool, err error) {
	if entries, err = s.Config.Entries(s.Profile); err != nil {
		return nil, false, session.OptionsError{Err: err}
	}
	if len(q.Plugins) > 0 && q.Type == Base {
		return nil, false, session.BadOptions("%s is taken for a plugin's name, which needs its type in -t", q.Plugins[0])
	}
	entries = slices.DeleteFunc(entries, func(e config.Entry) bool {
		if e.Type == "" || e.Type == config.GalaxyServerType {
			return q.Type != Base && q.Type != All
		}
		return q.Type != All && q.Type != e.Type || len(q.Plugins) > 0 && !slices.ContainsFunc(q.Plugins, names(e))
	})
	lacks := func(plugin string) bool {
		return !slices.ContainsFunc(entries, func(e config.Entry) bool { return names(e)(plugin) })
	}
	return entries, len(entries) > 0 && !slices.ContainsFunc(q.Plugins, lacks), nil
}

func names(e config.Entry) func(plugin string) bool {
	return func(plugin string) bool { return fqcn.Short(plugin) == e.Plugin }
}

// subject words a question that muster's own settings do not answer.
func (q Question) subject() string {
	if len(q.Plugins) > 0 {
		return "the settings of the plugin " + strings.Join(q.Plugins, ", ")
	}
	return "the settings of " + q.Type + " plugins"
}

// group is the entries of one plugin or server.
type group struct {
	name    string
	entries []config.Entry
}

// groups returns the entries of a type, which are sorted, by plugin. The base settings are one group of the type "".
func groups(entries []config.Entry, kind string) (found []group) {
	for _, e := range entries {
		if e.Type != kind {
			continue
		}
		if len(found) == 0 || found[len(found)-1].name != e.Plugin {
			found = append(found, group{name: e.Plugin})
		}
		last := &found[len(found)-1]
		last.entries = append(last.entries, e)
	}
	return found
}

func encode(data value.Value, format string) (string, error) {
	if format == "yaml" {
		return emit.Dump(data, emit.Options{})
	}
	text, err := value.JSON(data, value.JSONOptions{Indent: 4, SortKeys: true})
	return text + "\n", err
}

// View returns the text of the configuration file.
func View(_ context.Context, s *session.Session, q Question) (string, error) {
	if s.Config.File == "" {
		return "", diag.Errorf(diag.Pos{}, "Invalid or no config file was supplied").
			WithHelp("There is no ansible.cfg here, in your home folder or in /etc/ansible. Name one with -c.")
	}
	data, err := os.ReadFile(s.Config.File)
	if err != nil {
		return "", fmt.Errorf("cannot read the configuration: %w", err)
	}
	text := strings.TrimSuffix(string(data), "\n") + "\n"
	if q.ShowSecrets {
		return text, nil
	}
	return maskFile(text), nil
}

// maskFile masks the whole value of each key that names a credential, with the lines that continue it, and in comments too.
func maskFile(text string) string {
	var out strings.Builder
	secretIndent := -1
	for line := range strings.Lines(text) {
		content := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		end := line[len(strings.TrimRight(line, "\r\n")):]
		at := strings.IndexAny(line, "=:")
		switch isComment := strings.IndexAny(content, "#;") == 0; {
		case content == "":
		case secretIndent >= 0 && indent > secretIndent && !isComment:
			line = line[:indent] + credential.Mask + end
		case at > 0 && isSecret(strings.Trim(line[:at], " \t#;"), strings.TrimSpace(line[at+1:])):
			if strings.TrimSpace(line[at+1:]) != "" {
				line = line[:len(line)-len(strings.TrimLeft(line[at+1:], " \t"))] + credential.Mask + end
			}
			if !isComment {
				secretIndent = indent
			}
		case !isComment:
			secretIndent = -1
		}
		out.WriteString(line)
	}
	return maskText(out.String())
}

// maskText also knows the address of a Redis fact cache, HOST:PORT:DATABASE:PASSWORD.
func maskText(text string) string {
	redis := regexp.MustCompile(`(?m)((?:^|[\s=/])[\w.-]+:\d+:\d+:)\S+`)
	return credential.MaskSource(redis.ReplaceAllString(text, "${1}"+credential.Mask))
}

// isSecret reports whether a setting's text is a credential.
func isSecret(name, text string) bool {
	name = strings.ToLower(name)
	return !strings.Contains(name, " ") && (credential.Name(name) || name == "vault_encrypt_salt") && (text == "" || !credential.Harmless(text))
}
