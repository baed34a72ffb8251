package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// Load reads the first ansible.cfg that Ansible would find, and lays the environment over it.
func Load(lookupEnv func(string) (string, bool), cwd string, warn diag.Warner) (*Config, error) {
	l := loader{lookupEnv: lookupEnv, cwd: cwd, warn: warn}
	return l.load(l.findFile())
}

// Default returns the settings that hold when there is no file and no environment.
func Default() *Config {
	c, err := loader{lookupEnv: func(string) (string, bool) { return "", false }, cwd: "/"}.load("")
	if err != nil {
		panic(err) // a default tag is wrong
	}
	return c
}

type loader struct {
	lookupEnv func(string) (string, bool)
	cwd       string
	warn      diag.Warner
}

func (l loader) getenv(name string) string {
	text, _ := l.lookupEnv(name)
	return text
}

func (l loader) load(file string) (*Config, error) {
	c := &Config{File: file, origins: map[string]string{}}
	if file != "" {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("cannot read the configuration: %w", err)
		}
		if c.ini, err = parseINI(&diag.Source{Path: file, Text: strings.TrimPrefix(string(data), "\ufeff")}); err != nil {
			return nil, err
		}
	}
	for s := range c.settings() {
		if err := l.apply(c, s); err != nil {
			return nil, err
		}
	}
	// The environment wins over the file, as it does within one setting.
	if fromFile := func(name string) bool { return c.origins[name] == file }; c.origins["DEFAULT_FORKS"] != "" {
		c.AllForks = c.AllForks && (fromFile("DEFAULT_FORKS") || !fromFile("MUSTER_ALL_FORKS"))
		c.ForksSet = !c.AllForks
	}
	l.warnUnsupported(c)
	return c, nil
}

func (l loader) findFile() string {
	if named := l.getenv("ANSIBLE_CONFIG"); named != "" {
		path := l.resolvePath(named, l.cwd)
		if inside := filepath.Join(path, "ansible.cfg"); isFile(inside) {
			return inside
		} else if isFile(path) {
			return path
		}
	}
	if here := filepath.Join(l.cwd, "ansible.cfg"); isFile(here) {
		if info, err := os.Stat(l.cwd); err == nil && info.Mode()&0o002 == 0 {
			return here
		}
		l.warn.Report(diag.Warning{
			Msg:  fmt.Sprintf("Running in a world writable directory (%s), ignoring it as an ansible.cfg source.", l.cwd),
			Help: "Run `chmod o-w` on it, or name the file in ANSIBLE_CONFIG.",
		})
	}
	for _, path := range []string{l.resolvePath("~/.ansible.cfg", l.cwd), "/etc/ansible/ansible.cfg"} {
		if isFile(path) {
			return path
		}
	}
	return ""
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// choice is the text that the user gave a setting.
type choice struct {
	text, origin string
	// label and pos say where to a reader, and dir is where relative paths start.
	label string
	pos   diag.Pos
	dir   string
}

func (l loader) chosen(c *Config, s setting) (choice, bool) {
	for _, name := range slices.Backward(s.env) {
		if text, set := l.lookupEnv(name); text != "" || set && s.mayBeEmpty() {
			return choice{text: text, origin: "env: " + name, label: name, dir: l.cwd}, true
		}
	}
	for _, key := range slices.Backward(s.keys) {
		if entry := c.ini.get(key); entry != nil {
			_, label, _ := strings.Cut(key, ".")
			return choice{unquote(entry.text), c.File, label, entry.pos, filepath.Dir(c.File)}, true
		}
	}
	return choice{}, false
}

func (l loader) apply(c *Config, s setting) error {
	given, set := l.chosen(c, s)
	if set {
		c.origins[s.name] = given.origin
	} else if given.text = strings.ReplaceAll(s.tag.Get("default"), "$HOME_DIR", c.Home); given.text == "" {
		return nil
	}
	if allowed := s.tag.Get("oneof"); allowed != "" && !slices.Contains(strings.Split(allowed, ","), given.text) {
		return given.invalid(s, "one of "+strings.ReplaceAll(allowed, ",", ", "))
	}
	if kind := s.variable.Kind(); given.pos.IsValid() && kind != reflect.Bool && kind != reflect.Int && s.name != "-" && strings.Contains(given.text, " # ") {
		l.warn.Report(diag.Warning{Pos: given.pos, Msg: "The value of " + given.label + " includes the # and the text after it.", Help: commentHelp})
	}
	return l.store(s, given)
}

const commentHelp = "In ansible.cfg, a comment after a value starts with `;`."

func (l loader) store(s setting, given choice) error {
	pathKind, dir := s.tag.Get("path"), cmp.Or(given.dir, l.cwd)
	switch variable := s.variable.Addr().Interface().(type) {
	case *bool:
		var known bool
		if *variable, known = value.ParseBool(value.String(given.text)); !known && given.label == "NO_COLOR" {
			*variable = true
		} else if !known && given.text != "" {
			l.warn.Warnf(given.pos, "%s is %q, which is not a boolean and so counts as false.", given.label, given.text)
		}
	case *int:
		number, err := strconv.ParseFloat(strings.TrimSpace(given.text), 64)
		if *variable = int(number); err != nil || float64(*variable) != number {
			return given.invalid(s, "a whole number")
		}
	case *float64:
		var err error
		if *variable, err = strconv.ParseFloat(strings.TrimSpace(given.text), 64); err != nil {
			return given.invalid(s, "a number")
		}
	case *string:
		if *variable = given.text; pathKind != "" && given.text != "" {
			*variable = l.resolvePath(given.text, dir)
		}
	case *[]string:
		for item := range strings.SplitSeq(given.text, cmp.Or(pathKind, ",")) {
			if item = unquote(strings.TrimSpace(item)); pathKind != "" && (item != "" || pathKind == ":" && given.text != "") {
				item = l.resolvePath(item, dir)
			}
			if item != "" {
				*variable = append(*variable, item)
			}
		}
	}
	return nil
}

func (c choice) invalid(s setting, want string) error {
	name := s.name
	if name == "-" {
		name = c.label
	}
	err := diag.Errorf(c.pos, "Invalid type for configuration option setting: %s (from %s): %q is not %s", name, c.origin, c.text, want)
	if s.name == "DEFAULT_FORKS" && c.text == "all" {
		return err.WithHelp("Ansible takes only a number here. Use --forks=all, or `all_forks = true` in [muster].")
	}
	if strings.Contains(c.text, " #") {
		return err.WithHelp(commentHelp)
	}
	return err
}
