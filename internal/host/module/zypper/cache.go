package zypper

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module/download"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/rpm/solv"
	"muster/internal/py/configparser"
)

const configDir, cacheDir = "/etc/zypp", "/var/cache/zypp"

// freshRepositories returns what each enabled repository offers, unless zypper might first refresh or rebuild a cache.
func (c *call) freshRepositories() (repositories []*solv.Repository, fresh bool) {
	// The indexes are slow to read, and expire.
	if c.host.NotAhead("reads the repositories' indexes") != nil {
		return nil, false
	}
	delay, ok := refreshDelay()
	if !ok || servicesRefresh() {
		return nil, false
	}
	defined, ok := readSections(configDir+"/repos.d/*.repo", configDir+"/repos.d/*.repo_*")
	for _, s := range defined {
		if s.isOff("enabled") {
			continue
		}
		alias := strings.ReplaceAll(s.name, "/", "_")
		built, index := filepath.Join(cacheDir, "solv", alias), filepath.Join(cacheDir, "raw", alias, s.Text("path"), "repodata")
		if !isBuiltAfter(built, index, s.file) || !s.isOff("autorefresh") && !s.checkedWithin(delay, index) {
			return nil, false
		}
		repository, err := c.offers.Read(built + "/solv")
		if err != nil {
			return nil, false
		}
		repositories = append(repositories, repository)
	}
	return repositories, ok && repositories != nil
}

// isBuiltAfter reports whether a cache is newer than the downloaded index, and than all that makes up the repository's address.
func isBuiltAfter(built, index, definition string) bool {
	cookie, err := os.Stat(built + "/cookie")
	if err != nil {
		return false
	}
	changedSince := func(t time.Time, path string) bool {
		info, err := fileops.Stat(path)
		return err != nil || !time.Unix(info.Ctim.Unix()).Before(t)
	}
	settings := append(glob(configDir+"/vars.d", configDir+"/vars.d/*", "/etc/products.d", "/etc/products.d/baseproduct"), definition)
	// A small index is downloaded and built within one tick of the clock.
	return !changedSince(cookie.ModTime().Add(time.Nanosecond), index) &&
		!slices.ContainsFunc(settings, func(path string) bool { return changedSince(cookie.ModTime(), path) })
}

// checkedWithin goes by the index, which zypper touches at each check. It checks a repository on a disk every time.
func (s section) checkedWithin(delay time.Duration, index string) bool {
	info, err := os.Stat(index + "/repomd.xml")
	if err != nil || !download.IsHTTP(s.Text("baseurl")) {
		return false
	}
	age := time.Since(info.ModTime())
	return 0 <= age && age < delay
}

// refreshDelay returns the shortest that any file sets. It fails if one moves zypper's folders.
func refreshDelay() (delay time.Duration, ok bool) {
	var patterns []string
	for _, dir := range []string{configDir, "/run/zypp", "/usr/etc/zypp"} {
		patterns = append(patterns, dir+"/zypp.conf", dir+"/zypp.conf.d/*.conf")
	}
	sections, ok := readSections(patterns...)
	var minutes []int
	for _, s := range sections {
		if slices.ContainsFunc(s.Names(), func(option string) bool { return strings.HasSuffix(option, "dir") }) {
			return 0, false
		}
		if s.Has("repo.refresh.delay") {
			n, _ := strconv.Atoi(s.Text("repo.refresh.delay"))
			minutes = append(minutes, n)
		}
	}
	if minutes == nil {
		return 10 * time.Minute, ok
	}
	return time.Duration(slices.Min(minutes)) * time.Minute, ok
}

// servicesRefresh reports whether zypper would ask a service, which may add repositories.
func servicesRefresh() bool {
	services, ok := readSections(configDir + "/services.d/*")
	return !ok || glob("/usr/lib/zypp/plugins/services/*") != nil ||
		slices.ContainsFunc(services, func(s section) bool { return !s.isOff("enabled") && !s.isOff("autorefresh") })
}

type section struct {
	*value.Dict
	file, name string
}

func (s section) isOff(option string) bool {
	return slices.Contains([]string{"0", "no", "false", "off"}, s.Text(option))
}

// readSections fails for a file that zypper may read otherwise: to it, an indented line can be an option or a header.
func readSections(patterns ...string) (sections []section, ok bool) {
	for _, path := range glob(patterns...) {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, false
		}
		file, err := configparser.Parse(path, string(text))
		if err != nil || file.Defaults.Len() > 0 {
			return nil, false
		}
		for _, name := range file.Sections.Names() {
			s := section{file.Sections.Dict(name), path, name}
			for _, option := range s.Names() {
				if _, more, _ := strings.Cut(s.Text(option), "\n"); strings.ContainsAny(more, "=[") {
					return nil, false
				}
			}
			sections = append(sections, s)
		}
	}
	return sections, true
}

func glob(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, _ := filepath.Glob(pattern)
		paths = append(paths, found...)
	}
	return paths
}
