package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"muster/internal/base/diag"
	"muster/internal/base/textfile"
	"muster/internal/base/value"
	"muster/internal/py/shellwords"
)

type iniReader struct {
	*reader
	pos   diag.Pos
	group *Group
	// section is "hosts", "vars" or "children".
	section string
	// awaited holds the groups that have been referred to, but not declared yet.
	awaited map[string]*reference
}

type reference struct {
	pos     diag.Pos
	name    string
	parents []*Group
}

func (r *reader) readINI() error {
	if filepath.Ext(r.source) == ".toml" {
		return errDeclined
	}
	src, err := r.Loader.Text(r.source)
	if err != nil {
		return err
	}
	ini := iniReader{reader: r, pos: diag.Pos{Src: src}, group: r.groups[Ungrouped], section: "hosts", awaited: map[string]*reference{}}
	// Files that were joined have a byte order mark each.
	text := strings.ReplaceAll(strings.TrimPrefix(src.Text, textfile.BOM), "\n"+textfile.BOM, "\n")
	if strings.ContainsRune(text, 0) {
		return errors.New("the file is not UTF-8 text")
	}
	for line := range strings.Lines(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")) {
		ini.pos.Line++
		if err := ini.line(strings.TrimSpace(line)); err != nil {
			return diag.At(ini.pos, err)
		}
	}
	return ini.checkDeclared()
}

func (r *iniReader) line(line string) error {
	if line == "" || line[0] == '#' || line[0] == ';' {
		return nil
	}
	if line[0] == '[' {
		header, rest, closed := strings.Cut(line[1:], "]")
		name, section, typed := strings.Cut(header, ":")
		if closed && isComment(rest) && isGroupName(name) && (!typed || isGroupName(section)) {
			return r.startSection(r.groupName(name), cmp.Or(section, "hosts"))
		}
		if strings.HasSuffix(line, "]") {
			return diag.Errorf(r.pos, "Invalid section entry").WithHelp("Write [name], [name:vars] or [name:children], with no spaces.")
		}
	}
	switch r.section {
	case "vars":
		return r.variable(line)
	case "children":
		return r.child(line)
	}
	return r.host(line)
}

func isComment(rest string) bool {
	rest = strings.TrimSpace(rest)
	return rest == "" || rest[0] == '#'
}

func isGroupName(name string) bool {
	return name != "" && !strings.ContainsAny(name, ":]") && !strings.ContainsFunc(name, unicode.IsSpace)
}

func (r *iniReader) startSection(name, section string) error {
	if section != "hosts" && section != "vars" && section != "children" {
		return diag.Errorf(r.pos, "Section [%s:%s] has unknown type: %s", name, section, section).WithHelp("The types are vars and children.")
	}
	if section == "vars" && r.groups[name] == nil && r.awaited[name] == nil {
		r.awaited[name] = &reference{pos: r.pos, name: name}
	}
	r.group, r.section = r.ensureGroup(name), section
	awaited := r.awaited[name]
	if awaited == nil || section == "vars" {
		return nil
	}
	delete(r.awaited, name)
	for _, parent := range awaited.parents {
		if _, err := parent.addChild(r.group); err != nil {
			return err
		}
	}
	return nil
}

func (r *iniReader) child(line string) error {
	name := strings.Fields(line)[0]
	if !isGroupName(name) || !isComment(line[len(name):]) {
		return errors.New("Expected group name")
	}
	name = r.groupName(name)
	if child := r.groups[name]; child != nil {
		_, err := r.group.addChild(child)
		return err
	}
	if r.awaited[name] == nil {
		r.awaited[name] = &reference{pos: r.pos, name: name}
	}
	r.awaited[name].parents = append(r.awaited[name].parents, r.group)
	return nil
}

func (r *iniReader) checkDeclared() error {
	var first *reference
	for _, awaited := range r.awaited {
		if first == nil || awaited.pos.Line < first.pos.Line {
			first = awaited
		}
	}
	if first == nil {
		return nil
	}
	problem := fmt.Sprintf("Section [%s:vars] not valid for undefined group '%s'.", first.name, first.name)
	if first.parents != nil {
		problem = fmt.Sprintf("Section [%s:children] includes undefined group '%s'.", first.parents[0].Name, first.name)
	}
	return diag.Errorf(first.pos, "%s", problem).WithHelp("Declare it with [%s], even if it has no hosts.", first.name)
}

func (r *iniReader) host(line string) error {
	words, err := shellwords.SplitComments(line)
	switch {
	case err != nil:
		return fmt.Errorf("Error parsing host definition: %w", err)
	case words[0] == "":
		return errors.New("the host's name is empty")
	case words[0] == "---" || strings.HasSuffix(words[0], ":"):
		return errors.New("Invalid host pattern: this looks like YAML, not INI")
	}
	vars := value.NewDictSize(len(words) - 1)
	for _, word := range words[1:] {
		name, text, ok := strings.Cut(word, "=")
		if !ok {
			return diag.Errorf(r.pos, "Expected key=value host variable assignment").WithHelp("A value with spaces needs quotes.")
		}
		v, _ := r.value(text)
		vars.SetKey(value.Written(name, r.pos), v)
	}
	return r.addHosts(words[0], r.group, vars)
}

func (r *iniReader) variable(line string) error {
	name, text, ok := strings.Cut(line, "=")
	if !ok {
		return errors.New("Expected key=value")
	}
	name, text = strings.TrimSpace(name), strings.TrimSpace(text)
	v, literal := r.value(text)
	if !literal && holdsComment(text) {
		r.Warn.Report(diag.Warning{
			// The lines are not quoted: a :vars section often holds passwords.
			Pos:  diag.Pos{Src: &diag.Source{Path: r.source}, Line: r.pos.Line},
			Msg:  "The value of " + name + " ends in what looks like a comment, but in a :vars section that is part of the value.",
			Help: "Move the comment to a line of its own, or put the value in quotes if all of it is meant.",
		})
	}
	return r.setGroupVars(r.group, value.NewDict().SetKey(value.Written(name, r.pos), v))
}

// holdsComment looks for a # or ; after a space, outside quotes and braces.
func holdsComment(text string) bool {
	var closing []byte
	for i := range len(text) {
		switch c := text[i]; {
		case len(closing) > 0 && c == closing[len(closing)-1]:
			closing = closing[:len(closing)-1]
		case c == '{':
			closing = append(closing, '}')
		case len(closing) > 0:
		case (c == '"' || c == '\'') && strings.IndexByte(text[i+1:], c) >= 0:
			closing = append(closing, c)
		case (c == '#' || c == ';') && i > 0 && (text[i-1] == ' ' || text[i-1] == '\t'):
			return true
		}
	}
	return false
}

// value reads a Python literal, or else takes the text as it is.
func (r *iniReader) value(text string) (v value.Value, literal bool) {
	if v, literal = value.ParseLiteral(text); !literal {
		v = value.String(text)
	}
	return written(v, r.pos), literal
}

// written turns plain data into what the user wrote at pos, with lists for tuples.
func written(v value.Value, pos diag.Pos) value.Value {
	switch v := v.(type) {
	case value.Str:
		if pos.Src.Secret {
			return value.Written(v.S, pos).Marked(value.Secret)
		}
		return value.Written(v.S, pos)
	case *value.List:
		items := slices.Clone(v.Items())
		for i, item := range items {
			items[i] = written(item, pos)
		}
		return value.NewList(items...)
	case *value.Dict:
		dict := &value.Dict{Pos: pos}
		for key, item := range v.All() {
			dict.SetKey(key, written(item, pos))
		}
		return dict
	}
	return v
}
