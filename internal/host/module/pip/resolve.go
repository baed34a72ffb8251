package pip

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/smallfile"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/download"
	"muster/internal/host/module/git/standin"
	"muster/internal/py/packaging"
)

const (
	// mostVersions are tried of one project, when the newest requires what cannot be had.
	mostVersions = 8
	// maxWheel is the largest that is fetched only to see what it requires.
	maxWheel = 64 << 20
)

// resolver finds out whether each requirement, with all that it requires, can be met. It takes them one by one,
// so it misses a conflict between two dependencies, but never finds fault where pip would not.
type resolver struct {
	*catalog
	*environment
	before Before
	// quick asks no index. latest prefers an index to what is installed, and anew takes nothing that is.
	quick, latest, anew bool
	// limits are the call's own conditions on versions, by project.
	limits map[string]packaging.Specifier
	// doubt says why what is missing now may not be so in the run.
	doubt string
	// unsettled says that an earlier task changes pip.conf.
	unsettled bool
	answers   map[string]depot.Finding
}

func satisfied() depot.Finding { return depot.Finding{State: depot.Installed, Local: true} }

// top answers for a requirement as a task or a file writes it.
func (r *resolver) top(ctx context.Context, text string) depot.Finding {
	wanted, named := packaging.ParseRequirement(text)
	switch {
	case !named:
		place, marker, _ := strings.Cut(text, "; ")
		wanted = packaging.Requirement{URL: r.beside("", strings.TrimSpace(place)), Marker: packaging.Marker(marker)}
	case wanted.URL == "" && r.latest && wanted.Marker.In(r.Markers) == packaging.True:
		if found := r.fromIndexes(ctx, wanted); !isLacking(found) {
			return found
		}
	}
	return r.meet(ctx, wanted, r.Markers)
}

func (r *resolver) meet(ctx context.Context, wanted packaging.Requirement, markers map[string]string) (found depot.Finding) {
	applies := wanted.Marker.In(markers)
	key := fmt.Sprint(wanted.Name, wanted.Extras, wanted.Specifier, wanted.URL)
	found, known := r.answers[key]
	if applies == packaging.False {
		return satisfied()
	} else if !known {
		r.answers[key] = satisfied() // for a project that requires itself
		found = r.find(ctx, wanted)
		r.answers[key] = found
	}
	if applies == packaging.Unsure && isLacking(found) {
		return depot.Finding{State: depot.Unverified, Detail: fmt.Sprintf("%s, which matters if %s", found.Detail, wanted.Marker)}
	}
	return found
}

func (r *resolver) find(ctx context.Context, wanted packaging.Requirement) depot.Finding {
	if wanted.URL != "" {
		return r.atURL(ctx, wanted)
	}
	// What the run itself installs has no metadata here, and may have no version.
	own, has := r.has[wanted.Name]
	stays := has && (!r.anew || own.metadata == "") && (!own.chosen || wanted.Extras == nil)
	if stays && (own == installation{} || r.specifier(wanted).Allows(own.version)) {
		if found := r.required(ctx, wanted, own.version, smallfile.Text(own.metadata)); !isLacking(found) {
			return found
		}
	}
	// Since Python 3.12, a new environment has only pip.
	if r.seeded && r.specifier(wanted) == "" && (wanted.Name == "pip" || wanted.Name == "setuptools" && r.Major > 0 && r.Minor < 12) {
		return satisfied()
	}
	found := r.fromIndexes(ctx, wanted)
	switch {
	case !isLacking(found):
	case r.unseen, r.seeded && among("pip setuptools wheel", wanted.Name), r.shared && slices.Contains(r.before.Provided, wanted.Name):
		return depot.Finding{State: depot.Unverified, Detail: found.Detail + ", but the run may install it by other means"}
	}
	return found
}

func (r *resolver) specifier(wanted packaging.Requirement) packaging.Specifier {
	return wanted.Specifier + r.limits[wanted.Name]
}

// atURL looks at what a wheel requires. Anything else has to be built, which mostly takes packages from an index.
func (r *resolver) atURL(ctx context.Context, wanted packaging.Requirement) depot.Finding {
	found := depot.Finding{State: depot.Offered, Local: r.isOn("no-build-isolation") && r.isOn("no-deps")}
	_, isCheckout := Checkout(wanted.URL)
	address, err := url.Parse(wanted.URL)
	switch {
	case r.quick && (isCheckout || download.IsHTTP(wanted.URL)):
		return depot.Finding{}
	case isCheckout && r.host.HasInput(standin.OffersInput):
		if _, err := standin.Ask(ctx, r.host, wanted.URL); err != nil && strings.Contains(err.Error(), "is not listed") {
			return depot.Finding{State: depot.Missing, Detail: err.Error()}
		} else if err != nil {
			return depot.Finding{State: depot.Unverified, Detail: err.Error()}
		}
		return found
	case isCheckout || err != nil || !download.IsHTTP(wanted.URL) && !strings.HasSuffix(address.Path, ".whl"):
		return found
	}
	l := newLink(address)
	if l.Tag = cmp.Or(l.Tag, packaging.Source); !r.Takes(l.Tag) {
		return depot.Finding{State: depot.WrongPlatform, Detail: "it is a wheel for " + l.Tag + ", and " + r.description()}
	}
	wanted.Name, found.Local = l.Name, found.Local || l.Tag != packaging.Source
	return r.file(ctx, wanted, l, found)
}

// file answers for one file, and for all that it requires.
func (r *resolver) file(ctx context.Context, wanted packaging.Requirement, l link, found depot.Finding) depot.Finding {
	metadata, err := r.metadata(ctx, l)
	if refused, ok := errors.AsType[refusal](err); ok && refused.status == http.StatusNotFound {
		return depot.Finding{State: depot.Missing, Detail: err.Error()}
	} else if ok {
		return depot.Finding{State: depot.Unverified, Detail: err.Error()}
	}
	return worse(found, r.required(ctx, wanted, l.Version, metadata))
}

// required answers for all that a package's metadata asks for.
func (r *resolver) required(ctx context.Context, wanted packaging.Requirement, version, metadata string) depot.Finding {
	found := satisfied()
	if r.isOn("no-deps") || r.isOn("no-dependencies") {
		return found
	}
	for _, text := range fieldsOf(metadata, "Requires-Dist") {
		needed, valid := packaging.ParseRequirement(text)
		for _, extra := range append([]string{""}, wanted.Extras...) {
			markers := maps.Clone(r.Markers)
			if markers["extra"] = extra; !valid {
				continue
			}
			one := r.meet(ctx, needed, markers)
			if one.Detail != "" {
				one.Detail, one.Versions = fmt.Sprintf("%s %s requires %s%s: %s", wanted.Name, version, needed.Name, strings.Trim(string(r.specifier(needed)), ","), one.Detail), nil
			}
			found = worse(found, one)
		}
	}
	return found
}

func (r *resolver) description() string {
	return strings.TrimSpace("this host has Python "+r.Markers["python_version"]) + " on " + cmp.Or(r.Machine, r.Markers["sys_platform"])
}

func (r *resolver) fromIndexes(ctx context.Context, wanted packaging.Requirement) depot.Finding {
	if r.quick {
		return depot.Finding{}
	}
	links, unanswered := r.offers(ctx, wanted.Name)
	candidates, found := r.choose(wanted, links)
	for i, l := range candidates {
		if i == mostVersions {
			return depot.Finding{State: depot.Unverified, Detail: found.Detail + ", and muster has not tried the older versions"}
		}
		if one := r.file(ctx, wanted, l, depot.Finding{State: depot.Offered, Local: !download.IsHTTP(l.url)}); !isLacking(one) {
			r.has[wanted.Name] = installation{version: l.Version, chosen: true}
			return one
		} else if i == 0 {
			found = one
		}
	}
	if unanswered != nil {
		return depot.Finding{State: depot.Unverified, Detail: unanswered.Error()}
	}
	places := slices.Concat(r.indexes(), r.lists["find-links"])
	if at := slices.IndexFunc(places, r.ignores); at >= 0 && len(links) == 0 {
		found.Detail = fmt.Sprintf("pip passes over %s, which is neither https nor a trusted-host, and no other place has it", depot.WithoutLogin(places[at]))
	}
	return found
}

// choose returns one file for each version that will do, best first, and what to say if there is none.
func (r *resolver) choose(wanted packaging.Requirement, links []link) (candidates []link, _ depot.Finding) {
	specifier, none := r.specifier(wanted), "no configured index has"
	if r.terms.Strict() {
		none = r.terms.Lock + " does not list"
	}
	lacking := depot.Finding{State: depot.Missing, Detail: none + " it"}
	var others []string
	for _, l := range links {
		python, forbidding := packaging.Specifier(l.attributes["requires-python"]), "no-binary"
		if l.Tag == packaging.Source {
			forbidding = "only-binary"
		}
		forbidden := strings.Split(packaging.Normalize(strings.Join(r.lists[forbidding], ",")), ",")
		switch version := r.Markers["python_full_version"]; {
		case !specifier.Allows(l.Version) || l.has("yanked") && !specifier.IsExact():
			lacking.Detail, lacking.Versions = none+" such a version", append(lacking.Versions, l.Version)
		case slices.Contains(forbidden, l.Name) || slices.Contains(forbidden, ":all:") && len(r.lists["no-binary"])*len(r.lists["only-binary"]) == 0:
			others = append(others, l.Tag+" (ruled out by --"+forbidding+")")
		case !r.Takes(l.Tag):
			others = append(others, l.Tag)
		case version != "" && python.Valid() && !python.Allows(version):
			others = append(others, "Python "+string(python))
		default:
			candidates = append(candidates, l)
		}
	}
	if slices.Sort(others); others != nil {
		others = slices.Compact(others)
		lacking = depot.Finding{State: depot.WrongPlatform, Detail: fmt.Sprintf("%s it but for %s, and %s", none, strings.Join(others[:min(len(others), 6)], ", "), r.description())}
	}
	slices.Sort(lacking.Versions)
	slices.SortStableFunc(candidates, r.preference)
	return slices.CompactFunc(candidates, func(a, b link) bool { return a.Version == b.Version }), lacking
}

func (r *resolver) preference(a, b link) int {
	last := func(a, b bool) int { return map[[2]bool]int{{true, false}: 1, {false, true}: -1}[[2]bool{a, b}] }
	one, _ := packaging.ParseVersion(a.Version) // what is no version sorts as the oldest
	other, _ := packaging.ParseVersion(b.Version)
	return cmp.Or(last(one.IsPrerelease() && !r.isOn("pre"), other.IsPrerelease() && !r.isOn("pre")), other.Compare(one),
		last(a.Tag == packaging.Source, b.Tag == packaging.Source))
}

// offers returns a project's files from every place, and why a place that might have more has not answered.
func (r *resolver) offers(ctx context.Context, name string) (links []link, unanswered error) {
	// An earlier task may make pip trust any index, and under a lock file all offer the same.
	if r.terms.Strict() && r.unsettled {
		links = slices.Clone(r.locked[name])
	}
	places := slices.Clone(r.lists["find-links"])
	for _, index := range r.indexes() {
		places = append(places, strings.TrimSuffix(index, "/")+"/"+name+"/")
	}
	for _, place := range slices.DeleteFunc(places, r.ignores) {
		found, err := r.linksAt(ctx, place)
		if refused, ok := errors.AsType[refusal](err); !ok || refused.status != http.StatusNotFound {
			unanswered = cmp.Or(unanswered, err)
		}
		links = append(links, slices.DeleteFunc(found, func(l link) bool { return l.Name != name })...)
	}
	return links, unanswered
}

func (r *resolver) linksAt(ctx context.Context, place string) (links []link, _ error) {
	address, err := url.Parse(place)
	if err != nil {
		return nil, errors.New("the address of an index is not valid")
	} else if l := newLink(address); l.Name != "" {
		return []link{l}, nil
	} else if download.IsHTTP(place) {
		access := r.access(address)
		address.User = nil
		return r.links(ctx, address, access)
	}
	path := strings.TrimPrefix(place, "file://")
	entries, notFolder := os.ReadDir(path)
	pages := []string{path}
	for _, entry := range entries {
		links = append(links, newLink(&url.URL{Scheme: "file", Path: filepath.Join(path, entry.Name())}))
		if strings.HasSuffix(entry.Name(), ".html") {
			pages = append(pages, filepath.Join(path, entry.Name()))
		}
	}
	for _, page := range pages {
		text, _ := r.readPlace(ctx, page) // a folder is no page
		found, _ := parsePage(&url.URL{Scheme: "file", Path: page}, text)
		links = append(links, found...)
	}
	if r.isTouched(path) || errors.Is(notFolder, fs.ErrNotExist) && slices.Contains(r.lists["find-links"], place) {
		return links, fmt.Errorf("%s may not be filled until the run", path)
	}
	return links, nil
}

// metadata is empty for a source distribution, whose requirements only its build can tell.
func (r *resolver) metadata(ctx context.Context, l link) (string, error) {
	address, err := url.Parse(l.url)
	switch {
	case err != nil || l.Tag == packaging.Source && !r.terms.Strict():
		return "", err
	case !download.IsHTTP(l.url):
		return metadataIn(address.Path)
	case l.has("core-metadata") || l.has("dist-info-metadata"):
		access := r.access(address)
		address.Path, address.RawPath = address.Path+".metadata", ""
		fetched, err := r.text(ctx, depot.Request{URL: address.String(), Index: true, Unpinned: true, Access: access})
		return fetched.text, err
	}
	reply, err := r.open(ctx, address, r.access(address))
	if err != nil {
		return "", err
	}
	defer reply.Close()
	if err := reply.Err(l.url); err != nil {
		return "", refusal{reply.Status, err}
	} else if l.Tag == packaging.Source || reply.Size > maxWheel {
		return "", nil
	}
	copied, err := os.CreateTemp("", "muster-wheel-")
	if err != nil {
		return "", err
	}
	defer os.Remove(copied.Name())
	defer copied.Close()
	if _, err := io.Copy(copied, io.LimitReader(reply, maxWheel)); err != nil {
		return "", refusal{http.StatusBadGateway, err}
	}
	return metadataIn(copied.Name())
}

func metadataIn(wheel string) (string, error) {
	archive, err := zip.OpenReader(wheel)
	if err != nil {
		return "", err
	}
	defer archive.Close()
	for _, member := range archive.File {
		if folder, name, _ := strings.Cut(member.Name, "/"); name == "METADATA" && strings.HasSuffix(folder, ".dist-info") {
			content, err := member.Open()
			if err != nil {
				return "", err
			}
			text, err := io.ReadAll(io.LimitReader(content, maxText))
			return string(text), errors.Join(err, content.Close())
		}
	}
	return "", nil
}
