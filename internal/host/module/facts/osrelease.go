package facts

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"muster/internal/py/shellwords"
)

// parseRelease reads the shell assignments of os-release and lsb-release.
func parseRelease(text string) map[string]string {
	fields := map[string]string{}
	for _, line := range lines(text) {
		words, _ := shellwords.SplitComments(line)
		for _, word := range words {
			if name, content, ok := strings.Cut(word, "="); ok {
				fields[strings.ToUpper(name)] = content
			}
		}
	}
	return fields
}

// find returns a pattern's first group in text, or nothing.
func find(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// banner is what a one-line release file says: "Rocky Linux release 9.3 (Blue Onyx)".
type banner struct{ id, version, codename string }

func parseBanner(line string) banner {
	var b banner
	if open := strings.LastIndex(line, "("); open >= 0 && strings.Contains(line[open:], ")") {
		line, b.codename = line[:open], before(line[open+1:], ")")
	}
	for _, word := range strings.Fields(line) {
		if word[0] >= '0' && word[0] <= '9' {
			b.version = word
			return b
		}
	}
	return banner{}
}

// firstBanner reads the first of /etc/NAME-release and /etc/NAME-version, in the order of their names.
func (p *probe) firstBanner() banner {
	ignored := []string{"debian", "lsb", "oem", "os", "system", "plesk", "iredmail", "board", "ec2"}
	for _, name := range p.list("/etc") {
		cut := strings.IndexAny(name, "-_")
		if cut < 1 || name[cut+1:] != "release" && name[cut+1:] != "version" || slices.Contains(ignored, name[:cut]) {
			continue
		}
		if text := p.read("/etc/" + name); text != "" {
			b := parseBanner(before(text, "\n"))
			b.id = name[:cut]
			return b
		}
	}
	return banner{}
}

// baseDistribution is what the standard files say, before any distribution's own rules.
func (p *probe) baseDistribution() *distribution {
	release := p.osRelease()
	lsb, banner := p.lsbRelease(), p.firstBanner()
	id := strings.ToLower(cmp.Or(release["ID"], lsb["id"], banner.id, "otherlinux"))
	names := map[string]string{"amzn": "Amazon", "rhel": "Redhat", "ol": "Oracle", "opensuse-leap": "Opensuse", "otherlinux": "OtherLinux"}
	d := &distribution{Name: cmp.Or(names[id], strings.ToUpper(id[:1])+id[1:]), id: id}

	versions := []string{release["VERSION_ID"], lsb["release"], banner.version, parseBanner(release["PRETTY_NAME"]).version}
	if id == "debian" || slices.Contains(strings.Fields(release["ID_LIKE"]), "debian") {
		versions = append(versions, before(p.read("/etc/debian_version"), "\n"))
	}
	version := cmp.Or(versions...)
	if id == "debian" || id == "centos" {
		version = mostPrecise(versions)
	}
	if parts := strings.Split(version, "."); id == "centos" && len(parts) > 2 {
		version = parts[0] + "." + parts[1]
	}
	d.setVersion(cmp.Or(version, "NA"))

	var ok bool
	if d.Release, ok = release["VERSION_CODENAME"]; !ok {
		inVersion := strings.Trim(find(`(\(\D+\)|,\s*\D+)`, release["VERSION"]), "(), ")
		d.Release = cmp.Or(release["UBUNTU_CODENAME"], inVersion, lsb["codename"], banner.codename, "NA")
	}
	return d
}

func mostPrecise(versions []string) string {
	best := ""
	for _, version := range versions {
		if best == "" || strings.Count(version, ".") > strings.Count(best, ".") {
			best = version
		}
	}
	return best
}

// lsbRelease asks lsb_release, where it is installed.
func (p *probe) lsbRelease() map[string]string {
	if p.root != "" || !p.has("lsb_release") {
		return nil
	}
	out, _ := p.remember(p.read("/etc/os-release")+p.read("/etc/lsb-release")+p.read("/etc/debian_version"), "lsb_release", "-a")
	return renamed(pairs(out, ":"), "Distributor ID", "Release", "Description", "Codename")
}

func renamed(fields map[string]string, id, release, description, codename string) map[string]string {
	lsb := map[string]string{}
	for fact, name := range map[string]string{"id": id, "release": release, "description": description, "codename": codename} {
		if content, ok := fields[name]; ok {
			lsb[fact] = strings.Trim(content, `'"\`)
		}
	}
	return lsb
}

func collectLSB(p *probe) {
	lsb := p.lsbRelease()
	if len(lsb) == 0 {
		lsb = renamed(pairs(p.read("/etc/lsb-release"), "="), "DISTRIB_ID", "DISTRIB_RELEASE", "DISTRIB_DESCRIPTION", "DISTRIB_CODENAME")
	}
	if release, ok := lsb["release"]; ok {
		lsb["major_release"] = before(release, ".")
	}
	p.set("lsb", lsb)
}

// System returns the ID and the VERSION_ID of os-release, or the code name where there is no version.
func System() (id, version string) {
	fields := new(probe).osRelease()
	return cmp.Or(fields["ID"], "linux"), cmp.Or(fields["VERSION_ID"], fields["VERSION_CODENAME"])
}

func (p *probe) osRelease() map[string]string {
	return parseRelease(cmp.Or(p.read("/etc/os-release"), p.read("/usr/lib/os-release")))
}
