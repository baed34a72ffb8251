package config

import (
	"cmp"
	"iter"
	"reflect"
	"strings"

	"muster/internal/base/diag"
)

// Galaxy says where roles and collections come from. It has the tags of Config, and is read only when it is needed.
type Galaxy struct {
	Server      string   `ini:"galaxy.server" env:"ANSIBLE_GALAXY_SERVER" name:"GALAXY_SERVER" default:"https://galaxy.ansible.com"`
	ServerList  []string `ini:"galaxy.server_list" env:"ANSIBLE_GALAXY_SERVER_LIST" name:"GALAXY_SERVER_LIST" shown:"set"`
	Timeout     int      `ini:"galaxy.server_timeout" env:"ANSIBLE_GALAXY_SERVER_TIMEOUT" name:"GALAXY_SERVER_TIMEOUT" default:"60"`
	IgnoreCerts bool     `ini:"galaxy.ignore_certs" env:"ANSIBLE_GALAXY_IGNORE" name:"GALAXY_IGNORE_CERTS" shown:"set"`
	TokenPath   string   `ini:"galaxy.token_path" env:"ANSIBLE_GALAXY_TOKEN_PATH" name:"GALAXY_TOKEN_PATH" default:"$HOME_DIR/galaxy_token" path:"one"`
	CacheDir    string   `ini:"galaxy.cache_dir" env:"ANSIBLE_GALAXY_CACHE_DIR" name:"GALAXY_CACHE_DIR" default:"$HOME_DIR/galaxy_cache" path:"one"`
	NoGPG       bool     `ini:"galaxy.disable_gpg_verify" env:"ANSIBLE_GALAXY_DISABLE_GPG_VERIFY" name:"GALAXY_DISABLE_GPG_VERIFY"`
	Keyring     string   `ini:"galaxy.gpg_keyring" env:"ANSIBLE_GALAXY_GPG_KEYRING" name:"GALAXY_GPG_KEYRING" path:"one"`
	PathWarning bool     `ini:"galaxy.collections_path_warning" env:"ANSIBLE_GALAXY_COLLECTIONS_PATH_WARNING" name:"GALAXY_COLLECTIONS_PATH_WARNING" default:"true"`
}

// GalaxyServer holds the options of one [galaxy_server.NAME] section.
type GalaxyServer struct {
	Name          string
	URL           string `ini:"url"`
	Username      string `ini:"username"`
	Password      string `ini:"password"`
	Token         string `ini:"token"`
	AuthURL       string `ini:"auth_url"`
	ValidateCerts bool   `ini:"validate_certs" shown:"set"`
	ClientID      string `ini:"client_id"`
	ClientSecret  string `ini:"client_secret"`
	Timeout       int    `ini:"timeout" shown:"set"`
}

func (g *GalaxyServer) settings() iter.Seq[setting] {
	return func(yield func(setting) bool) {
		walkSettings(reflect.ValueOf(g).Elem(), func(s setting) bool {
			s.keys = []string{"galaxy_server." + g.Name + "." + strings.ToLower(s.name)}
			s.env = []string{strings.ToUpper("ANSIBLE_GALAXY_SERVER_" + g.Name + "_" + s.name)}
			return yield(s)
		})
	}
}

// Galaxy reads the [galaxy] section, and the servers that it lists.
func (c *Config) Galaxy() (g Galaxy, servers []GalaxyServer, err error) {
	l := loader{lookupEnv: c.Process.Lookup, cwd: c.Absolute(""), warn: func(diag.Warning) {}}
	scratch := &Config{File: c.File, Home: c.Home, ini: c.ini, origins: map[string]string{}}
	apply := func(s setting) bool {
		err = cmp.Or(err, l.apply(scratch, s))
		return true
	}
	walkSettings(reflect.ValueOf(&g).Elem(), apply)
	for _, name := range g.ServerList {
		if name == "" {
			continue
		}
		server := GalaxyServer{Name: name, ValidateCerts: !g.IgnoreCerts, Timeout: g.Timeout}
		if server.settings()(apply); server.URL == "" && err == nil {
			err = diag.Errorf(diag.Pos{}, "The Galaxy server '%s' has no url.", name).
				WithHelp("Set `url` in [galaxy_server.%s], or ANSIBLE_GALAXY_SERVER_%s_URL.", name, strings.ToUpper(name))
		}
		servers = append(servers, server)
	}
	return g, servers, err
}
