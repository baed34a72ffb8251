package pip

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/download"
	"muster/internal/host/module/facts"
	"muster/internal/py/packaging"
	"muster/internal/py/pypath"
	"muster/internal/py/shellwords"
)

// question is the Options of a depot.Wanted.
type question struct {
	// Words go by spec, and are what pip is given for it.
	Words                                                              map[string][]string
	Virtualenv, VirtualenvCommand, VirtualenvPython, Executable, Chdir string
	ExtraArgs                                                          string
	SitePackages, Reinstall                                            bool
}

// Before says what the tasks before a call will have done. In JSON, it is the one Added of a depot.Call.
type Before struct {
	// Python is the host's ansible_python_interpreter.
	Python string
	// Files holds the text of those that will have been written, and Touched the paths that change in some other way.
	Files   map[string]string
	Touched []string
	// Provided are the projects that the system's package manager may have installed.
	Provided []string
}

// Surveyor checks for preflight that the indexes have what calls will want. It needs no pip, and runs no package's code.
func Surveyor() *module.Module {
	return depot.Surveyor(Manager, func(ctx context.Context, h *module.Host, survey depot.Survey) (findings depot.Findings, err error) {
		s := &surveyor{host: h, quick: survey.Quick, places: map[[2]string]*environment{}, texts: map[string]fetchedText{}}
		if s.client, err = depot.Open(ctx, h); err != nil {
			return findings, err
		}
		for _, call := range survey.Calls {
			found, err := s.look(ctx, call)
			if err != nil {
				return findings, err
			}
			findings.Calls = append(findings.Calls, found)
		}
		findings.Likeness = depot.LikenessOf(s.likeness...)
		return findings, nil
	})
}

type surveyor struct {
	host   *module.Host
	client *depot.Client
	quick  bool
	// places go by the virtual environment, or else the program.
	places   map[[2]string]*environment
	texts    map[string]fetchedText
	likeness []any
}

// environment is a place that packages are installed in, as the calls so far will leave it.
type environment struct {
	python
	has map[string]installation
	// unseen says that a package may be there which has does not list.
	unseen bool
	// seeded says that it is yet to be made, with pip and perhaps its helpers. shared says that it sees the system's packages.
	seeded, shared bool
}

func (s *surveyor) environment(ctx context.Context, q question, before Before) (prefix string, _ *environment) {
	h := s.host
	var program string
	if q.Virtualenv != "" {
		prefix = h.Abs(pypath.Join(h.Expand(q.Chdir), h.Expand(q.Virtualenv)))
	}
	_, absent := os.Stat(prefix + "/bin/activate")
	words, _ := shellwords.Split(q.VirtualenvCommand) // the task fails if it does not split
	switch {
	case prefix != "" && absent == nil:
		program = prefix + "/bin/python"
	case prefix != "" && q.VirtualenvPython != "":
		program = q.VirtualenvPython
	case prefix != "" && strings.Contains(strings.Join(words, ""), "-mvenv"):
		program = words[0]
	case q.Executable != "":
		if program = interpreterOf(h, h.Expand(q.Executable)); !strings.Contains(filepath.Base(program), "python") {
			program = "" // what the task runs in pip's place is not for a survey to start
		}
	default:
		program = facts.Python(ctx, module.NewHost(&module.Request{Env: h.Environ(), Python: before.Python}))
	}
	key := [2]string{prefix, ""}
	if prefix == "" {
		key[1] = program
	}
	if s.places[key] == nil {
		e := &environment{python: askPython(ctx, h, program), seeded: prefix != "" && absent != nil, shared: prefix == "" || q.SitePackages}
		if e.has = e.installed(); e.seeded && !q.SitePackages {
			clear(e.has)
		}
		s.places[key], s.likeness = e, append(s.likeness, e.python, maps.Clone(e.has))
	}
	return prefix, s.places[key]
}

var errNotYet = errors.New("an earlier task writes it")

func (s *surveyor) look(ctx context.Context, call depot.Call) ([]depot.Finding, error) {
	var q question
	var before Before
	if err := errors.Join(json.Unmarshal(call.Options, &q), json.Unmarshal([]byte(cmp.Or(strings.Join(call.Added, ""), "{}")), &before)); err != nil {
		return nil, err
	}
	c, err := newCatalog(ctx, s.host, s.client, cmp.Or(s.host.Expand(q.Chdir), os.TempDir()))
	if err != nil {
		return nil, err
	}
	prefix, env := s.environment(ctx, q, before)
	r := &resolver{catalog: c, environment: env, before: before, quick: s.quick, latest: call.Latest, answers: map[string]depot.Finding{}}
	c.texts, c.releaseAll, c.read = s.texts, true, r.foreseen(c.read)
	words, _ := shellwords.Split(q.ExtraArgs) // the task fails if they do not split
	extra := parseOptions(words)
	all := slices.Clone(extra)
	for _, spec := range call.Specs {
		all = append(all, parseOptions(q.Words[spec])...)
	}
	c.load(cmp.Or(prefix, "/usr"), all)
	c.expect()
	r.anew = q.Reinstall || c.isOn("force-reinstall") || c.isOn("ignore-installed")
	r.latest = r.latest || c.isOn("upgrade")
	s.likeness = append(s.likeness, c.values, c.lists, c.wanted, c.constraints, c.unread, s.ownPlaces(c))
	r.prepare()
	findings := call.Blank()
	for i, spec := range call.Specs {
		part := settings{host: c.host, dir: c.dir, read: c.read}
		part.load(cmp.Or(prefix, "/usr"), slices.Concat(parseOptions(q.Words[spec]), extra))
		// A requirement of extra_args goes with the first.
		findings[i], extra = r.all(ctx, part), nil
	}
	return findings, nil
}

// ownPlaces returns the host's name if it takes packages from itself, where no other host can look.
func (s *surveyor) ownPlaces(c *catalog) string {
	for _, place := range slices.Concat(c.indexes(), c.lists["find-links"]) {
		if address, err := url.Parse(place); err != nil || !download.IsHTTP(place) || among("localhost 127.0.0.1 ::1", address.Hostname()) {
			name, _ := os.Hostname()
			return name
		}
	}
	return ""
}

// foreseen reads files as the earlier tasks will leave them.
func (r *resolver) foreseen(read func(string) (string, error)) func(string) (string, error) {
	return func(place string) (string, error) {
		for path, text := range r.before.Files {
			if r.host.Abs(r.host.Expand(path)) == filepath.Clean(place) {
				return text, nil
			}
		}
		if !r.isTouched(place) {
			return read(place)
		} else if filepath.Base(place) != "pip.conf" {
			return "", errNotYet
		}
		// A lock file takes the place of every index.
		if r.unsettled = true; !r.terms.Strict() {
			r.doubt = "an earlier task may change " + place
		}
		return read(place)
	}
}

// isTouched reports whether an earlier task writes to a place, into it, or to a folder that holds it.
func (r *resolver) isTouched(place string) bool {
	place = filepath.Clean(strings.TrimPrefix(place, "file://")) + "/"
	return slices.ContainsFunc(r.before.Touched, func(path string) bool {
		path = strings.TrimSuffix(r.host.Abs(r.host.Expand(path)), "/") + "/"
		return filepath.IsAbs(place) && (strings.HasPrefix(place, path) || strings.HasPrefix(path, place))
	})
}

// prepare gathers what each requirement of the call means for the others.
func (r *resolver) prepare() {
	r.limits = map[string]packaging.Specifier{}
	for _, text := range slices.Concat(r.wanted, r.constraints) {
		wanted, named := packaging.ParseRequirement(text)
		file, isFile := packaging.ParseFile(filepath.Base(strings.SplitN(text, "#", 2)[0]))
		switch {
		case named && wanted.URL != "":
			r.has[wanted.Name] = installation{}
		case named && wanted.Marker.In(r.Markers) == packaging.True && wanted.Specifier != "":
			r.limits[wanted.Name] += "," + wanted.Specifier
		case isFile && !named:
			r.has[file.Name] = installation{version: file.Version}
		case !named:
			r.unseen = true
		}
	}
}

// all gives one answer for some requirements: the worst.
func (r *resolver) all(ctx context.Context, part settings) depot.Finding {
	found := depot.Finding{State: depot.Installed, Local: true}
	if part.unread != nil {
		// Any command may yet make the file.
		found = depot.Finding{State: depot.Unverified, Detail: part.unread.Error()}
	}
	for _, text := range part.wanted {
		one := r.top(ctx, text)
		if one.Detail != "" && (len(part.wanted) > 1 || len(part.included) > 0) {
			one.Detail, one.Versions = fmt.Sprintf("%s: %s", depot.WithoutLogin(text), one.Detail), nil
		}
		found = worse(found, one)
	}
	if isLacking(found) && r.doubt != "" {
		return depot.Finding{State: depot.Unverified, Detail: found.Detail + ", but " + r.doubt}
	}
	return found
}

func isLacking(f depot.Finding) bool {
	return f.State == depot.Missing || f.State == depot.WrongPlatform
}

// worse keeps an empty state, which asks for a thorough survey.
func worse(a, b depot.Finding) depot.Finding {
	order := []depot.State{depot.Installed, depot.Offered, depot.Unverified, depot.WrongPlatform, depot.Missing, ""}
	local := a.Local && b.Local
	if slices.Index(order, b.State) > slices.Index(order, a.State) {
		a = b
	}
	a.Local = local
	return a
}
