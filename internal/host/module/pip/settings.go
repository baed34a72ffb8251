package pip

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/download"
	"muster/internal/py/configparser"
	"muster/internal/py/pypath"
	"muster/internal/py/shellwords"
)

// settings are what pip will go by in one call: its files, its environment, the command line and the requirements files.
type settings struct {
	host *module.Host
	// dir is pip's working folder, and read returns a file's or a URL's text.
	dir  string
	read func(place string) (string, error)

	// values hold the last of each option, and lists all of those that add up.
	values map[string]string
	lists  map[string][]string
	// installOnly are the variables that give `pip download` the files' section [install].
	installOnly []string

	wanted, constraints []string
	// included are the requirements files, and unread says why one of them could not be read.
	included []string
	unread   error
}

const listOptions = "extra-index-url find-links trusted-host no-binary only-binary"

// load takes in the files and the environment, and then the options. prefix is the folder of the Python.
func (s *settings) load(prefix string, options []option) {
	s.values, s.lists = map[string]string{}, map[string][]string{}
	isolated := slices.ContainsFunc(options, func(o option) bool { return o.name == "isolated" })
	global, install := map[string]string{}, map[string]string{}
	for _, path := range s.files(prefix, isolated) {
		text, _ := s.read(path)                   // most do not exist
		file, _ := configparser.Parse(path, text) // pip refuses to start with one that is damaged
		for section, into := range map[string]map[string]string{"global": global, "install": install} {
			for name, content := range file.Sections.Dict(section).Fields() {
				into[keyOf(name)] = value.Text(content)
			}
		}
	}
	for _, entry := range s.host.Environ() {
		name, content, _ := strings.Cut(entry, "=")
		if name, found := strings.CutPrefix(name, "PIP_"); found && content != "" && !isolated {
			global[keyOf(name)] = content
			delete(install, keyOf(name))
		}
	}
	maps.Copy(global, install)
	for _, name := range slices.Sorted(maps.Keys(global)) {
		if _, own := install[name]; own {
			s.installOnly = append(s.installOnly, "PIP_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))+"="+global[name])
		}
		if !among(listOptions+" requirement constraint", name) {
			s.take(option{name, global[name]}, "", false)
			continue
		}
		for word := range strings.FieldsSeq(global[name]) {
			options = append(options, option{name, word})
		}
	}
	// The files that the command line names have the last word.
	for _, isFile := range []bool{false, true} {
		for _, o := range options {
			if among("requirement constraint", o.name) == isFile {
				s.take(o, "", false)
			}
		}
	}
}

func keyOf(name string) string {
	return strings.TrimPrefix(strings.ReplaceAll(strings.ToLower(name), "_", "-"), "--")
}

// files returns the places of pip.conf, of which a later one wins.
func (s *settings) files(prefix string, isolated bool) (paths []string) {
	h, named := s.host, s.host.Getenv("PIP_CONFIG_FILE")
	if named == "/dev/null" {
		return nil
	}
	for _, dir := range filepath.SplitList(cmp.Or(h.Getenv("XDG_CONFIG_DIRS"), "/etc/xdg")) {
		paths = append(paths, dir+"/pip/pip.conf")
	}
	paths = append(paths, "/etc/pip.conf")
	if _, absent := s.read(named); !isolated && (named == "" || absent != nil) {
		paths = append(paths, h.ExpandUser("~/.pip/pip.conf"), cmp.Or(h.Getenv("XDG_CONFIG_HOME"), h.ExpandUser("~/.config"))+"/pip/pip.conf")
	}
	return append(append(paths, prefix+"/pip.conf"), module.When(named != "", named)...)
}

// take heeds an option from a requirements file, or else from "". constraining says that the file only limits versions.
func (s *settings) take(o option, from string, constraining bool) {
	switch {
	case (o.name == "" || o.name == "editable") && constraining:
		s.constraints = append(s.constraints, o.value)
	case o.name == "" || o.name == "editable":
		s.wanted = append(s.wanted, o.value)
	case o.name == "requirement" || o.name == "constraint":
		s.include(s.beside(from, o.value), o.name == "constraint")
	case o.name == "find-links":
		s.lists[o.name] = append(s.lists[o.name], strings.TrimSpace(s.beside("", s.host.ExpandUser(o.value))))
		if from != "" && !strings.Contains(o.value, "://") {
			s.lists[o.name] = append(s.lists[o.name], s.beside(from, o.value))
		}
	case among(listOptions, o.name):
		s.lists[o.name] = append(s.lists[o.name], o.value)
	case o.name == "index-url" || o.name == "pypi-url":
		if s.values["index-url"] = o.value; from != "" {
			delete(s.lists, "extra-index-url")
		}
	case among(optionsWithValue, o.name):
		s.values[o.name] = o.value
	default:
		s.values[o.name] = cmp.Or(o.value, "yes")
	}
}

func (s *settings) isOn(flag string) bool {
	return among("y yes t true on 1", strings.ToLower(s.values[flag]))
}

// beside resolves a place that a file names.
func (s *settings) beside(from, place string) string {
	base, err := url.Parse(from)
	switch {
	case strings.Contains(place, "://"):
		return place
	case from == "":
		return s.host.Abs(pypath.Join(s.dir, place))
	case download.IsHTTP(from) && err == nil:
		if resolved, err := base.Parse(place); err == nil {
			return resolved.String()
		}
	}
	return filepath.Clean(pypath.Join(filepath.Dir(strings.TrimPrefix(from, "file://")), place))
}

var (
	comment  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)(^|[ \t]+)#.*$`) })
	variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[A-Z0-9_]+\}`) })
)

const mostFiles = 1000

func (s *settings) include(place string, constraining bool) {
	if slices.Contains(s.included, place) || len(s.included) > mostFiles {
		return
	}
	s.included = append(s.included, place)
	text, err := s.read(place)
	if err != nil {
		s.unread = cmp.Or(s.unread, fmt.Errorf("%s cannot be read: %w", depot.WithoutLogin(place), err))
		return
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(decoded(text))
	text = strings.ReplaceAll(comment().ReplaceAllString(text, ""), "\\\n", "")
	for line := range strings.Lines(text) {
		line = variable().ReplaceAllStringFunc(strings.TrimSpace(line), func(written string) string {
			return cmp.Or(s.host.Getenv(strings.Trim(written, "${}")), written)
		})
		// What follows a requirement, such as its hashes, is for that one alone.
		if requirement, _, _ := strings.Cut(line, " -"); line != "" && line[0] != '-' {
			s.take(option{value: strings.TrimSpace(requirement)}, place, constraining)
			continue
		}
		words, _ := shellwords.Split(line) // pip refuses a line that does not split
		for _, o := range parseOptions(words) {
			s.take(o, place, constraining)
		}
	}
}

// decoded heeds a byte order mark, as pip does. `pip freeze` in PowerShell writes UTF-16.
func decoded(text string) string {
	order, marked := map[string]binary.ByteOrder{"\xff\xfe": binary.LittleEndian, "\xfe\xff": binary.BigEndian}[text[:min(len(text), 2)]]
	if !marked {
		return strings.TrimPrefix(text, "\uFEFF")
	}
	units := make([]uint16, len(text)/2-1)
	_, _ = binary.Decode([]byte(text[2:]), order, units) // there are enough bytes
	return string(utf16.Decode(units))
}

// indexes returns the addresses under which each project has a page.
func (s *settings) indexes() []string {
	if s.isOn("no-index") {
		return nil
	}
	return append([]string{cmp.Or(s.values["index-url"], "https://pypi.org/simple")}, s.lists["extra-index-url"]...)
}

// systemAuthorities are no sign of a private one, which only the host would know.
const systemAuthorities = "/etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-bundle.crt /etc/pki/tls/certs/ca-bundle.crt " +
	"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem /etc/ssl/ca-bundle.pem /etc/ssl/cert.pem /etc/ssl/certs /etc/ssl/certs/"

func (s *settings) trusts(address *url.URL) bool {
	return slices.Contains(s.lists["trusted-host"], address.Host) || slices.Contains(s.lists["trusted-host"], address.Hostname())
}

// ignores reports whether pip passes over a place, for being plain HTTP on another machine.
func (s *settings) ignores(place string) bool {
	address, err := url.Parse(place)
	return err == nil && address.Scheme == "http" && !s.trusts(address) && address.Hostname() != "localhost" && !net.ParseIP(address.Hostname()).IsLoopback()
}

// access returns how pip would reach an address. The login is the address's own, an index's on the same server, or .netrc's.
func (s *settings) access(address *url.URL) depot.Access {
	access := depot.Access{Proxy: s.values["proxy"]}
	access.Username, access.Password = download.Netrc(s.host, address.Hostname())
	for _, other := range slices.Concat(s.lists["find-links"], s.indexes(), []string{address.String()}) {
		if parsed, err := url.Parse(other); err == nil && parsed.Host == address.Host && parsed.User != nil {
			access.Username = parsed.User.Username()
			access.Password, _ = parsed.User.Password()
		}
	}
	if address.Scheme != "https" {
		return access
	}
	access.Insecure = s.trusts(address)
	access.ClientCert = s.host.ExpandUser(s.values["client-cert"])
	if ca := cmp.Or(s.values["cert"], s.host.Getenv("REQUESTS_CA_BUNDLE"), s.host.Getenv("CURL_CA_BUNDLE")); !access.Insecure && !among(systemAuthorities, ca) {
		access.CA = s.host.ExpandUser(ca)
	}
	return access
}
