package bridge

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/value"
	"muster/internal/py/shellwords"
)

// style is the way in which a module takes its arguments.
type style string

const (
	pythonStyle     style = "python"
	powerShellStyle style = "powershell"
	// jsonArgsStyle has the arguments written into its text.
	jsonArgsStyle style = "jsonargs"
	// The others read a file: of JSON, or for oldStyle of key=value words.
	wantJSONStyle style = "want-json"
	binaryStyle   style = "binary"
	oldStyle      style = "old"
)

const jsonArgsMarker = "<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"

var importsModuleUtils = sync.OnceValue(func() *regexp.Regexp {
	const absolute = `(ansible|ansible_collections\.[^.]+\.[^.]+\.plugins)\.module_utils`
	return regexp.MustCompile(`from +(` + absolute + `|\.\.+ *module_utils).* import |import +` + absolute)
})

func styleOf(source []byte) style {
	has := func(text string) bool { return bytes.Contains(source, []byte(text)) }
	isControl := func(c byte) bool { return c == 0x7f || c < ' ' && !strings.ContainsRune("\a\b\t\n\f\r\x1b", rune(c)) }
	switch {
	case slices.ContainsFunc(source[:min(len(source), 1024)], isControl):
		return binaryStyle
	case has("\nfrom ansible.module_utils.basic import "), has("#<<INCLUDE_ANSIBLE_MODULE_COMMON>>"), importsModuleUtils().Match(source):
		return pythonStyle
	case has("# POWERSHELL_COMMON"), has("#Requires -"), has("#AnsibleRequires -"):
		return powerShellStyle
	case has(jsonArgsMarker):
		return jsonArgsStyle
	case has("WANT_JSON"):
		return wantJSONStyle
	}
	return oldStyle
}

func shebangOf(source []byte) []string {
	line, _, _ := bytes.Cut(source, []byte("\n"))
	if words, ok := bytes.CutPrefix(line, []byte("#!")); ok {
		return strings.Fields(string(words))
	}
	return nil
}

// params lays out the arguments as the module reads them.
func (p *payload) params(args *value.Dict) ([]byte, error) {
	if p.Style == oldStyle {
		var words bytes.Buffer
		for name, v := range args.Fields() {
			words.WriteString(name + "=" + shellwords.Quote(value.Text(v)) + " ")
		}
		return words.Bytes(), nil
	}
	if p.Style == pythonStyle {
		args = value.NewDict().Set("ANSIBLE_MODULE_ARGS", args)
	}
	text, err := value.JSON(args, value.JSONOptions{ASCII: true})
	if p.Style == jsonArgsStyle {
		text = strings.NewReplacer(
			jsonArgsMarker, text,
			`"<<INCLUDE_ANSIBLE_MODULE_COMPLEX_ARGS>>"`, "b"+value.Repr(value.String(text)),
			`"<<ANSIBLE_VERSION>>"`, value.Repr(value.String(args.Text("_ansible_version"))),
			"<<SELINUX_SPECIAL_FILESYSTEMS>>", strings.Join(texts(args.List("_ansible_selinux_special_fs")), ","),
		).Replace(p.Source)
	}
	return []byte(text), err
}
