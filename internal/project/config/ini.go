package config

import (
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/textfile"
)

// iniFile holds the entries of an ansible.cfg under "section.key".
type iniFile map[string]*iniEntry

type iniEntry struct {
	text string
	pos  diag.Pos
}

// get looks in the section, and then in [DEFAULT], from which every section that exists inherits.
func (f iniFile) get(name string) *iniEntry {
	if entry := f[name]; entry != nil {
		return entry
	}
	if section, key, _ := strings.Cut(name, "."); f[section] != nil {
		return f["DEFAULT."+key]
	}
	return nil
}

// parseINI follows Python's configparser: `=` or `:`, indented continuation lines, and `;` comments after a value.
func parseINI(src *diag.Source) (iniFile, error) {
	if err := textfile.Check(src); err != nil {
		return nil, err
	}
	var (
		file       = iniFile{}
		section    string
		open       *iniEntry
		openIndent int
		pos        = diag.Pos{Src: src}
	)
	for raw := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(src.Text)) {
		pos.Line++
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		line := strings.TrimSpace(withoutComment(raw))
		closing, separator := strings.LastIndexByte(line, ']'), strings.IndexAny(line, "=:")
		var name string
		switch {
		case line == "" || line[0] == '#':
			continue
		case open != nil && indent > openIndent:
			open.text += "\n" + line
			continue
		case line[0] == '[' && closing > 1:
			section, open = line[1:closing], nil
			name = section
		case section == "":
			return nil, diag.Errorf(pos, "this line is in no section").WithHelp("Put a header such as [defaults] above it.")
		case separator < 1:
			return nil, diag.Errorf(pos, "expected `key = value` or a [section] header")
		default:
			open, openIndent = &iniEntry{strings.TrimSpace(line[separator+1:]), pos}, indent
			name = section + "." + strings.ToLower(strings.TrimSpace(line[:separator]))
		}
		if first := file[name]; first != nil && name != "DEFAULT" {
			return nil, diag.Errorf(pos, "%s already exists, on line %d", name, first.pos.Line).WithHelp("Keep one of the two.")
		}
		if file[name] = open; open == nil {
			file[name] = &iniEntry{pos: pos}
		}
	}
	return file, nil
}

func withoutComment(line string) string {
	for i := range len(line) {
		if line[i] == ';' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') {
			return line[:i]
		}
	}
	return line
}

func unquote(s string) string {
	if n := len(s); n > 1 && s[0] == s[n-1] && (s[0] == '"' || s[0] == '\'') && s[n-2] != '\\' {
		return s[1 : n-1]
	}
	return s
}
