package facts

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
)

// distribution names the host's Linux as Ansible does.
type distribution struct {
	Name         string `key:"distribution"`
	Release      string `key:"distribution_release"`
	Version      string `key:"distribution_version"`
	MajorVersion string `key:"distribution_major_version"`
	MinorVersion string `key:"distribution_minor_version,omitempty"`
	FilePath     string `key:"distribution_file_path,omitempty"`
	FileVariety  string `key:"distribution_file_variety,omitempty"`
	FileParsed   bool   `key:"distribution_file_parsed,omitempty"`
	SearchString string `key:"distribution_file_search_string,omitempty"`
	Family       string `key:"os_family"`

	id string
}

func collectDistribution(p *probe) {
	if p.setAll(p.distribution()); p.host.Compat.CPEAndPathFacts {
		var name *string
		if cpe := p.osRelease()["CPE_NAME"]; cpe != "" {
			name = &cpe
		}
		p.set("distribution_cpe_name", name)
	}
}

func (d *distribution) setVersion(version string) {
	if version != "" {
		d.Version, d.MajorVersion = version, before(version, ".")
	}
}

// releaseFile is a file under a rule's examination.
type releaseFile struct {
	*probe
	text   string
	fields map[string]string
}

// releaseRule recognises a variety of Linux by one file.
type releaseRule struct {
	path, variety string
	// marks are texts of which the file must hold one. With none, any content will do.
	marks []string
	// id, when set, is what os-release must give as ID.
	id string
	// byPresence accepts even an empty file.
	byPresence bool
	refine     func(*distribution, releaseFile)
}

// releaseRules are tried in order, since derived distributions keep their parents' files.
func releaseRules() []releaseRule {
	const osRelease = "/etc/os-release"
	mark := func(marks ...string) []string { return marks }
	suse := mark("suse", "SUSE", "SuSE")
	var debian []string
	for _, relative := range debianRelatives() {
		debian = append(debian, relative.marks...)
	}
	return []releaseRule{
		{path: "/etc/altlinux-release", variety: "Altlinux", refine: vendorOrFirstWord("ALT")},
		{path: "/etc/oracle-release", variety: "OracleLinux", refine: vendorOrFirstWord("Oracle Linux")},
		{path: "/etc/slackware-version", variety: "Slackware", marks: mark("Slackware"), refine: refineSlackware},
		{path: "/etc/centos-release", variety: "CentOS", marks: mark("CentOS Stream", "TencentOS Server"), refine: refineCentOS},
		{path: "/etc/redhat-release", variety: "RedHat", refine: vendorOrFirstWord("Red Hat")},
		{path: "/etc/vmware-release", variety: "VMwareESX", byPresence: true},
		{path: "/etc/openwrt_release", variety: "OpenWrt", marks: mark("OpenWrt"), refine: refineByLSBFields},
		{path: osRelease, variety: "Amazon", marks: mark("Amazon"), refine: refineAmazon},
		{path: "/etc/system-release", variety: "Amazon", marks: mark("Amazon"), refine: refineOldAmazon},
		{path: "/etc/alpine-release", variety: "Alpine", refine: func(d *distribution, f releaseFile) { d.Version = f.text }},
		{path: "/etc/arch-release", variety: "Archlinux", byPresence: true},
		{path: osRelease, variety: "Archlinux", marks: mark("Arch Linux")},
		{path: osRelease, variety: "SUSE", marks: suse, refine: refineSUSE},
		{path: osRelease, variety: "Debian", marks: debian, refine: refineDebian},
		{path: "/etc/lsb-release", variety: "Debian", marks: debian, refine: refineDebian},
		{path: "/etc/lsb-release", variety: "Mandriva", marks: mark("Mandriva"), refine: refineByLSBFields},
		{path: "/etc/sourcemage-release", variety: "SMGL", refine: vendorOrFirstWord("Source Mage GNU/Linux")},
		{path: "/usr/lib/os-release", variety: "ClearLinux", marks: mark("Clear Linux"), refine: refineClearLinux},
		{path: "/etc/coreos/update.conf", variety: "Coreos", id: "coreos", refine: func(d *distribution, f releaseFile) {
			d.Release = cmp.Or(f.fields["GROUP"], d.Release)
		}},
		{path: osRelease, variety: "Flatcar", id: "flatcar", refine: func(d *distribution, f releaseFile) {
			d.setVersion(f.fields["VERSION"])
		}},
		{path: osRelease, variety: "NA", refine: refineUnlisted},
	}
}

func containsAny(text string, marks []string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) })
}

func (r releaseRule) accepts(p *probe, id, text string) bool {
	if r.byPresence {
		return p.exists(r.path)
	}
	return text != "" && (r.id == "" || r.id == id) && (r.marks == nil || containsAny(text, r.marks))
}

func (p *probe) detectDistribution() *distribution {
	d := p.baseDistribution()
	for _, rule := range releaseRules() {
		text := p.read(rule.path)
		if !rule.accepts(p, d.id, text) {
			continue
		}
		d.Name, d.FileVariety, d.FilePath, d.FileParsed = rule.variety, rule.variety, rule.path, !rule.byPresence
		if rule.refine != nil {
			rule.refine(d, releaseFile{p, text, parseRelease(text)})
		}
		break
	}
	d.Family = familyOf(d.Name)
	return d
}

func vendorOrFirstWord(vendor string) func(*distribution, releaseFile) {
	return func(d *distribution, f releaseFile) {
		if strings.Contains(f.text, vendor) {
			d.SearchString = vendor
		} else {
			d.Name = strings.Fields(f.text)[0]
		}
	}
}

func refineSlackware(d *distribution, f releaseFile) {
	d.Version = cmp.Or(find(`(\w+\.\w+\+?)`, f.text), d.Version)
}

func refineCentOS(d *distribution, f releaseFile) {
	if strings.Contains(f.text, "CentOS Stream") {
		d.Release = "Stream"
	} else {
		d.Name = "TencentOS"
	}
}

func refineByLSBFields(d *distribution, f releaseFile) {
	d.Version, d.Release = cmp.Or(f.fields["DISTRIB_RELEASE"], d.Version), cmp.Or(f.fields["DISTRIB_CODENAME"], d.Release)
}

func refineAmazon(d *distribution, f releaseFile) {
	d.setVersion(f.fields["VERSION_ID"])
	d.MinorVersion = cmp.Or(after(d.Version, "."), "NA")
}

func refineOldAmazon(d *distribution, f releaseFile) {
	d.Version = cmp.Or(find(`\s(\d+)(?:\s|$)`, f.text), "NA")
}

func refineClearLinux(d *distribution, f releaseFile) {
	d.Name, d.Release = f.fields["NAME"], f.fields["ID"]
	d.setVersion(f.fields["VERSION_ID"])
}

func refineUnlisted(d *distribution, f releaseFile) {
	d.Name = cmp.Or(f.fields["NAME"], d.Name)
	if d.Version == "NA" {
		d.Version = cmp.Or(f.fields["VERSION"], "NA")
	}
}

// refineSUSE reports the service pack as the release.
func refineSUSE(d *distribution, f releaseFile) {
	d.Name = cmp.Or(f.fields["NAME"], d.Name)
	if version := find(`^(\d+\.?\d*)`, f.fields["VERSION_ID"]); version != "" {
		d.setVersion(version)
		if text := strings.ToLower(f.text); strings.Contains(text, "open") {
			d.Release = after(version, ".")
		} else if strings.Contains(text, "enterprise") {
			d.Release = cmp.Or(after(version, "."), "0")
		}
	}
	product := cmp.Or(f.fields["VARIANT_ID"], pypath.Base(fileops.Realpath(f.root+"/etc/products.d/baseproduct")))
	switch product {
	case "server-sap", "sles-sap", "SLES_SAP.prod":
		d.Name = "SLES_SAP"
	case "transactional", "SL-Micro.prod":
		d.Name = "SL-Micro"
	}
}

type debianRelative struct {
	name  string
	marks []string
	// releaseField holds the release, where that is not the codename.
	releaseField string
}

func debianRelatives() []debianRelative {
	return []debianRelative{
		{name: "Debian", marks: []string{"Debian", "Raspbian"}},
		{name: "Ubuntu", marks: []string{"Ubuntu"}},
		{name: "SteamOS", marks: []string{"SteamOS"}},
		{name: "Kali", marks: []string{"Kali"}, releaseField: "DISTRIB_RELEASE"},
		{name: "Parrot", marks: []string{"Parrot"}, releaseField: "DISTRIB_RELEASE"},
		{name: "Devuan", marks: []string{"Devuan"}},
		{name: "Cumulus Linux", marks: []string{"Cumulus"}, releaseField: "VERSION"},
		{name: "Linux Mint", marks: []string{"Mint"}},
		{name: "Uos", marks: []string{"UOS", "Uos", "uos"}},
		{name: "Deepin", marks: []string{"Deepin", "deepin"}},
		{name: "Linux Mint Debian Edition", marks: []string{"LMDE"}},
	}
}

func refineDebian(d *distribution, f releaseFile) {
	relatives := debianRelatives()
	relative := relatives[slices.IndexFunc(relatives, func(r debianRelative) bool { return containsAny(f.text, r.marks) })]
	d.Name, d.Release = relative.name, cmp.Or(f.fields[relative.releaseField], d.Release)
	switch pretty := f.fields["PRETTY_NAME"]; d.Name {
	case "Debian":
		d.Release = cmp.Or(before(after(pretty, "("), ")"), d.Release)
		if version := f.read("/etc/debian_version"); number(before(version, ".")) > 0 {
			d.MinorVersion = before(after(version, "."), ".")
		}
	case "Devuan":
		d.Release = cmp.Or(find(` \(?([^ ()]+)\)?$`, pretty), d.Release)
	}
}

func familyOf(name string) string {
	for family, members := range map[string]string{
		"RedHat": "RHEL,Fedora,CentOS,Scientific,SLC,Ascendos,CloudLinux,PSBM,OracleLinux,OVS,OEL,Amazon,Amzn,Virtuozzo," +
			"XenServer,Alibaba,EulerOS,openEuler,AlmaLinux,Rocky,TencentOS,EuroLinux,Kylin Linux Advanced Server,MIRACLE",
		"Debian": "Ubuntu,Raspbian,Neon,KDE neon,Linux Mint,SteamOS,Devuan,Kali,Cumulus Linux,Pop!_OS,Parrot," +
			"Pardus GNU/Linux,Uos,Deepin,OSMC,Linux Mint Debian Edition,Univention Corporate Server",
		"Suse": "SuSE,SLES,SLED,openSUSE,openSUSE Tumbleweed,SLES_SAP,SUSE_LINUX,openSUSE Leap,ALP-Dolomite,SL-Micro," +
			"openSUSE MicroOS",
		"Archlinux":  "Antergos,Manjaro",
		"Mandrake":   "Mandriva",
		"Gentoo":     "Funtoo",
		"ClearLinux": "Clear Linux OS,Clear Linux Mix",
	} {
		if slices.Contains(strings.Split(members, ","), name) {
			return family
		}
	}
	return name
}
