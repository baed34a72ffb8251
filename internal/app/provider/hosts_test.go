package provider

import (
	"strings"
	"testing"

	"muster/internal/base/value"
)

func TestHostsThatAreRefused(t *testing.T) {
	for json, want := range map[string]string{
		`["a"]`:                                "a map of hosts",
		`{"a": "10.0.0.5"}`:                    "must be an object",
		`{"a": {"vars": {}}}`:                  `no "vars"`,
		`{"a": {"groups": "web"}}`:             "a list of names",
		`{"a": {"groups": ["web", null]}}`:     "groups[1]",
		`{"a": {"variables": []}}`:             "variables must be an object",
		`{"": {}}`:                             "is not empty",
		`{"a:22": {}}`:                         "ansible_port",
		`{"::1": null, "b": {"groups": null}}`: "",

		`{"a": {"variables": {"ansible_password": "/etc/x"}}}`:                                          "looks like a credential",
		`{"a": {"variables": {"ansible_become_pass": 1234}}}`:                                           "looks like a credential",
		`{"a": {"variables": {"db": [{"token": "x"}]}}}`:                                                "looks like a credential",
		`{"a": {"variables": {"secrets": {"db": "x"}}}}`:                                                "looks like a credential",
		`{"a": {"variables": {"proxy": "http://me:hunter2@proxy"}}}`:                                    "looks like a credential",
		`{"a": {"variables": {"pem": "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----"}}}`: "looks like a credential",
		`{"a": {"variables": {"ansible_ssh_private_key_file": "k", "tls_key": "/etc/k"}}}`:              "",
	} {
		hosts, err := parseHosts(dataOf(t.Context(), dynamicOf(t, json)))
		if err == nil {
			err = refuseCredentials(hosts)
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", json, err, want)
		}
	}
}

func TestAnIDCarriesHosts(t *testing.T) {
	given := dynamicOf(t, `{"a": {"groups": ["web"], "variables": {"n": [0.1, 1180591620717411303424, null, "{{ é }}"]}}}`)
	s := modelState{Name: optional("prod"), InventoryHosts: given}
	if problems := s.identify(t.Context()); problems.HasError() {
		t.Fatal(problems)
	}
	id := s.ID.ValueString()
	// Stored IDs have this form, however a later release compresses.
	for _, id := range []string{id, "prod?hosts=eJyrVkpUslKoVkovyi8tKAYyo5XKU5OUYnUUlMoSizITk3JSi8EK8kByBnqGOgqGhhYGppaGZkYG5obmJoaGxgbGJkYmOgp5pTk5QG3V1QqHVyrU1irF1tbWAgAJHhs7"} {
		m, err := parseModel(id)
		if hosts, _ := unpackHosts(m.hosts); err != nil || !attributeOf(t.Context(), hosts).Equal(given.UnderlyingValue()) {
			t.Errorf("%s read back as %s (%v)", id, value.Repr(hosts), err)
		}
	}
	if _, err := parseModel(id[:len(id)-3]); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("an id that was cut short gave %v", err)
	}
}
