package workload

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"muster/internal/host/module"
	"muster/internal/py"
)

// variables are those that a Compose file may use.
type variables map[string]string

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*`)

// expand replaces $NAME and ${NAME}, with the forms :-, -, :+, +, :? and ?. $$ is a dollar sign.
func (v variables) expand(text string) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "$")
		out.WriteString(before)
		switch name := variableName.FindString(rest); {
		case !found:
			return out.String(), nil
		case name != "":
			out.WriteString(v.get(name))
			text = rest[len(name):]
		case strings.HasPrefix(rest, "{"):
			end := py.ClosingBrace(rest)
			if end < 0 {
				return "", errors.New("a ${ is not closed")
			}
			content, err := v.braced(rest[1:end])
			if err != nil {
				return "", err
			}
			out.WriteString(content)
			text = rest[end+1:]
		default:
			out.WriteByte('$')
			text = strings.TrimPrefix(rest, "$")
		}
	}
}

// anyName is set when a line of an env file is not known, and may set any variable.
const anyName = module.Hole

func (v variables) get(name string) string {
	if content, set := v[name]; set {
		return content
	}
	return v[anyName]
}

func (v variables) braced(inner string) (string, error) {
	name := variableName.FindString(inner)
	form, orEmpty := strings.CutPrefix(inner[len(name):], ":")
	_, set := v[name]
	content := v.get(name)
	if name != "" && (inner == name || hasHole(content)) {
		return content, nil
	} else if name == "" || form == "" || !strings.Contains("-+?", form[:1]) {
		return "", fmt.Errorf("${%s} is not a form that Compose has", inner)
	}
	switch given := set && (content != "" || !orEmpty); {
	case given == (form[0] == '+') && form[0] != '?':
		return v.expand(form[1:])
	case !given && form[0] == '?':
		return "", fmt.Errorf("the variable %s is not set", name)
	case !given:
		return "", nil
	}
	return content, nil
}

var (
	envEntry = regexp.MustCompile(`^(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*(?:'([^']*)'|"((?:[^"\\]|\\.)*)"|(.*)).*`)
	envNote  = regexp.MustCompile(`[ \t]+#.*`)
)

// readEnv adds the entries of an env file. Those in fixed win.
func (v variables) readEnv(text string, fixed variables) {
	for text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")); text != ""; text = strings.TrimSpace(text) {
		entry := envEntry.FindStringSubmatch(text)
		if entry == nil {
			var line string
			if line, text, _ = strings.Cut(text, "\n"); hasHole(line) && !strings.HasPrefix(line, "#") {
				v[anyName] = module.Hole
			}
			continue
		}
		text = text[len(entry[0]):]
		if _, isFixed := fixed[entry[1]]; isFixed {
			continue
		}
		written := strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\$`, `$$`).Replace(entry[3]) + strings.TrimSpace(envNote.ReplaceAllString(entry[4], ""))
		expanded, _ := v.expand(written) // Compose reports it, and few entries go into an image's name
		v[entry[1]] = entry[2] + expanded
	}
}
