package apt

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/host/module/depot"
)

// repo is one component of a source, or a flat source, from either format of source list.
type repo struct {
	kind string
	// options are as the one-line format has them, such as arch=amd64,i386.
	options               []string
	uri, suite, component string
	// key is the text of a key that the source holds itself.
	key string
	// recorded says that the lock has its indexes, and standsIn that the host itself does not list it.
	recorded, standsIn bool
}

// readRepos returns the host's own. What it cannot read, apt would refuse.
func readRepos() (repos []repo) {
	paths, _ := filepath.Glob(sourcesDir + "/*")
	for _, path := range append([]string{mainSourceList}, paths...) {
		text, _ := os.ReadFile(path)
		switch filepath.Ext(path) {
		case ".list":
			repos = append(repos, parseOneLine(string(text))...)
		case ".sources":
			repos = append(repos, parseDeb822(string(text))...)
		}
	}
	return repos
}

func parseOneLine(text string) (repos []repo) {
	for line := range strings.Lines(text) {
		source := parseSourceLine(line)
		if source.disabled || !source.isSource() {
			continue
		}
		var r repo
		r.kind, line, _ = strings.Cut(source.text, " ")
		if inside, ok := strings.CutPrefix(line, "["); ok {
			inside, line, _ = strings.Cut(inside, "]")
			r.options = strings.Fields(inside)
		}
		if words := strings.Fields(line); len(words) > 1 {
			r.uri, r.suite = strings.Trim(words[0], `"`), words[1]
			repos = append(repos, r.withEach(words[2:])...)
		}
	}
	return repos
}

func (r repo) withEach(components []string) (repos []repo) {
	if len(components) == 0 {
		return []repo{r}
	}
	for _, r.component = range components {
		repos = append(repos, r)
	}
	return repos
}

// optionNames are those that differ between the formats. The others are the field's name in lower case.
var optionNames = strings.NewReplacer("architectures", "arch", "languages", "lang", "targets", "target", "-add", "+", "-remove", "-")

func parseDeb822(text string) (repos []repo) {
	for _, fields := range paragraphs(text) {
		if enabled := strings.ToLower(fields["enabled"]); slices.Contains([]string{"no", "false", "off", "0", "disable", "without"}, enabled) {
			continue
		}
		var r repo
		for name, content := range fields {
			if name == "signed-by" && strings.Contains(content, "BEGIN PGP") {
				r.key = strings.ReplaceAll(content, "\n.\n", "\n\n") + "\n"
			} else if !slices.Contains([]string{"types", "uris", "suites", "components", "enabled"}, name) && !strings.HasPrefix(name, "x-") {
				r.options = append(r.options, optionNames.Replace(name)+"="+strings.Join(strings.Fields(strings.ReplaceAll(content, ",", " ")), ","))
			}
		}
		slices.Sort(r.options)
		for r.kind = range strings.FieldsSeq(fields["types"]) {
			for r.uri = range strings.FieldsSeq(fields["uris"]) {
				for r.suite = range strings.FieldsSeq(fields["suites"]) {
					repos = append(repos, r.withEach(strings.Fields(fields["components"]))...)
				}
			}
		}
	}
	return repos
}

// paragraphs reads a file that people write, whose fields may have any case and several lines.
func paragraphs(text string) (all []map[string]string) {
	fields, name := map[string]string{}, ""
	for line := range strings.Lines(text + "\n\n") {
		switch content := strings.TrimSpace(line); {
		case line[0] == '#':
		case content == "" && len(fields) > 0:
			all, fields = append(all, fields), map[string]string{}
		case content == "":
		case line[0] == ' ' || line[0] == '\t':
			fields[name] = strings.TrimSpace(fields[name] + "\n" + content)
		default:
			name, content, _ = strings.Cut(content, ":")
			name = strings.ToLower(name)
			fields[name] = strings.TrimSpace(content)
		}
	}
	return all
}

// address is where the source's files are fetched, without any login.
func (r repo) address() string {
	return strings.TrimRight(depot.WithoutLogin(fetchedAs(r.uri)), "/")
}

// fetchedAs returns the address that stands for one of apt's own protocols.
func fetchedAs(uri string) string {
	if path, ok := strings.CutPrefix(uri, "copy:"); ok {
		return "file:" + path
	}
	path, ok := strings.CutPrefix(uri, "mirror+file:")
	// The list's own path is followed by that of a file at the mirror.
	for list := path; ok && len(list) > 1; list = list[:max(strings.LastIndexByte(list, '/'), 0)] {
		text, _ := os.ReadFile(list)
		for line := range strings.Lines(string(text)) {
			if words := strings.Fields(line); len(words) > 0 && words[0][0] != '#' {
				return strings.TrimRight(words[0], "/") + path[len(list):]
			}
		}
	}
	return uri
}

func (r repo) isServed() bool {
	scheme, _, _ := strings.Cut(r.address(), ":")
	return scheme == "http" || scheme == "https" || scheme == "file"
}

func (r repo) isLocal() bool {
	return strings.HasPrefix(r.address(), "file:") || strings.HasPrefix(r.uri, "cdrom:")
}

func (r repo) sameSuite(other repo) bool {
	return r.suite == other.suite && r.address() == other.address()
}

func (r repo) same(other repo) bool {
	return r.kind == other.kind && r.component == other.component && r.sameSuite(other)
}

// with returns the source with options in the place of any that it has by those names. One with no value is only taken out.
func (r repo) with(options ...string) repo {
	name := func(option string) string { return strings.TrimRight(strings.Split(option, "=")[0], "+-") }
	r.options = slices.DeleteFunc(slices.Clone(r.options), func(old string) bool {
		return slices.ContainsFunc(options, func(option string) bool { return name(option) == name(old) })
	})
	r.options = slices.DeleteFunc(append(r.options, options...), func(option string) bool { return strings.HasSuffix(option, "=") })
	return r
}

func (r repo) String() string {
	options := ""
	if len(r.options) > 0 {
		options = "[" + strings.Join(r.options, " ") + "] "
	}
	return strings.TrimSpace(r.kind + " " + options + r.uri + " " + r.suite + " " + r.component)
}

func (r repo) source(system string) depot.Source {
	r.uri = r.address()
	return depot.Source{System: system, Text: r.String()}
}

// joinRepos returns the sources of a run under a lock: the recorded ones, and while recording the host's others too.
// Where the host lists a suite itself, its own options say who has to have signed it.
func joinRepos(own []repo, sources []string, recording bool) (all []repo) {
	text := strings.Join(sources, "\n")
	for _, r := range own {
		text = strings.ReplaceAll(text, depot.Hidden(r.address()), r.address())
	}
	recorded := slices.DeleteFunc(parseOneLine(text), func(r repo) bool { return !r.isServed() })
	for i, r := range slices.Concat(own, recorded) {
		r.standsIn, r.recorded = i >= len(own), slices.ContainsFunc(recorded, r.sameSuite)
		known := slices.Concat(own, all)
		if at := slices.IndexFunc(known, r.sameSuite); r.standsIn && at >= 0 {
			r.uri, r.options, r.key = known[at].uri, known[at].options, known[at].key
		}
		if (recording || slices.ContainsFunc(recorded, r.same)) && !slices.ContainsFunc(all, r.same) {
			all = append(all, r)
		}
	}
	return all
}
