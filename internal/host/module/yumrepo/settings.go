package yumrepo

import (
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

// settings are the options that go into the repository's section under their own names.
type settings struct {
	Bandwidth          string           `arg:"bandwidth"`
	BaseURL            []string         `arg:"baseurl" fetch:"names"`
	Cost               string           `arg:"cost"`
	CountMe            bool             `arg:"countme"`
	DeltaRPMPercentage string           `arg:"deltarpm_percentage"`
	Enabled            module.Opt[bool] `arg:"enabled"`
	EnableGroups       bool             `arg:"enablegroups"`
	Exclude            []string         `arg:"exclude" alias:"excludepkgs"`
	FailoverMethod     string           `arg:"failovermethod" oneof:"roundrobin,priority"`
	GPGCheck           bool             `arg:"gpgcheck"`
	GPGKey             []string         `arg:"gpgkey"`
	Include            string           `arg:"include"`
	IncludePackages    []string         `arg:"includepkgs"`
	IPResolve          string           `arg:"ip_resolve" oneof:"4,6,IPv4,IPv6,whatever"`
	KeepCache          string           `arg:"keepcache" oneof:"0,1"`
	MetadataExpire     string           `arg:"metadata_expire"`
	Metalink           string           `arg:"metalink" fetch:"names"`
	MirrorList         string           `arg:"mirrorlist" fetch:"names"`
	ModuleHotfixes     bool             `arg:"module_hotfixes"`
	Password           string           `arg:"password,no_log"`
	Priority           string           `arg:"priority"`
	Proxy              string           `arg:"proxy"`
	ProxyPassword      string           `arg:"proxy_password,no_log"`
	ProxyUsername      string           `arg:"proxy_username"`
	RepoGPGCheck       bool             `arg:"repo_gpgcheck"`
	Retries            string           `arg:"retries"`
	S3Enabled          bool             `arg:"s3_enabled"`
	SkipIfUnavailable  bool             `arg:"skip_if_unavailable"`
	SSLCACert          string           `arg:"sslcacert" alias:"ca_cert"`
	SSLClientCert      string           `arg:"sslclientcert" alias:"client_cert"`
	SSLClientKey       string           `arg:"sslclientkey" alias:"client_key"`
	SSLVerify          module.Opt[bool] `arg:"sslverify" alias:"validate_certs"`
	Throttle           string           `arg:"throttle"`
	Timeout            string           `arg:"timeout"`
	Username           string           `arg:"username"`
	yumSettings
}

// yumSettings are read only by the yum of RHEL 7 and older, and Ansible deprecates them.
type yumSettings struct {
	Async                      bool   `arg:"async"`
	DeltaRPMMetadataPercentage string `arg:"deltarpm_metadata_percentage"`
	GPGCAKey                   string `arg:"gpgcakey"`
	HTTPCaching                string `arg:"http_caching" oneof:"all,packages,none"`
	KeepAlive                  bool   `arg:"keepalive"`
	MetadataExpireFilter       string `arg:"metadata_expire_filter" oneof:"never,read-only:past,read-only:present,read-only:future"`
	MirrorListExpire           string `arg:"mirrorlist_expire"`
	Protect                    bool   `arg:"protect"`
	SSLCheckCertPermissions    bool   `arg:"ssl_check_cert_permissions"`
	UIRepoIDVars               string `arg:"ui_repoid_vars"`
}

// sectionOf spells the settings among a call's arguments as dnf reads them, in the order of their names.
func sectionOf(params *value.Dict) *value.Dict {
	argumentOf := map[string]string{"name": "description"}
	names := []string{"name"}
	for _, option := range module.Options(settings{}) {
		argumentOf[option.Name], names = option.Name, append(names, option.Name)
	}
	slices.Sort(names)
	section := value.NewDict()
	for _, name := range names {
		if given, _ := params.Get(argumentOf[name]); !value.IsNone(given) {
			section.Set(name, value.String(spell(name, given)))
		}
	}
	return section
}

func spell(name string, given value.Value) string {
	switch given := given.(type) {
	case value.Bool:
		if given {
			return "1"
		}
		return "0"
	case *value.List:
		var items []string
		for _, item := range given.Items() {
			items = append(items, value.Text(item))
		}
		if name == "baseurl" || name == "gpgkey" {
			return strings.Join(items, "\n")
		}
		return strings.Join(items, " ")
	}
	return value.Text(given)
}

type deprecation struct {
	Msg        string `key:"msg"`
	Version    string `key:"version"`
	Collection string `key:"collection_name"`
}

func deprecationsIn(section *value.Dict) (found []deprecation) {
	for _, option := range module.Options(yumSettings{}) {
		if section.Has(option.Name) {
			found = append(found, deprecation{"'" + option.Name + "' parameter is deprecated: dnf does not read it.", "2.22", "ansible.builtin"})
		}
	}
	return found
}
