package provider

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/value"
	"muster/internal/project/inventory"
)

// maxPackedHosts bounds the JSON that an ID unpacks to.
const maxPackedHosts = 64 << 20

// packHosts returns inventory_hosts as a part of an ID: JSON, compressed, in base64. Terraform prints IDs, and tells no
// provider which values are sensitive, so none may be legible there.
func packHosts(data value.Value) (string, error) {
	if value.IsNone(data) {
		return "", nil
	}
	text, err := value.JSON(data, value.JSONOptions{})
	if err != nil {
		return "", err
	}
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, err = io.WriteString(w, text)
	err = errors.Join(err, w.Close())
	return base64.RawURLEncoding.EncodeToString(packed.Bytes()), err
}

func unpackHosts(packed string) (value.Value, error) {
	if packed == "" {
		return value.None, nil
	}
	var text []byte
	r, err := zlib.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(packed)))
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(r, maxPackedHosts))
	}
	var data value.Value
	if err == nil {
		data, err = value.ParseJSON(string(text))
	}
	if err != nil {
		return nil, fmt.Errorf("its hosts are damaged (%w); take the whole id from muster_model.NAME.id", err)
	}
	return value.Mark(data, value.Unsafe), nil
}

// givenHosts returns the hosts that an ID carries.
func (m model) givenHosts() ([]inventory.Given, error) {
	data, err := unpackHosts(m.hosts)
	if err != nil {
		return nil, err
	}
	return parseHosts(data)
}

// refuseCredentials keeps them out of an ID, which anyone who reads a plan can unpack.
func refuseCredentials(hosts []inventory.Given) error {
	for _, host := range hosts {
		for name, v := range host.Vars.Fields() {
			if holdsCredential([]string{name}, v) {
				return fmt.Errorf("The variable %s of the host %q looks like a credential, and a model's id, which plans show, carries its hosts. "+
					"Name a key by its path, in ansible_ssh_private_key_file. Put a password in a vaulted host_vars or group_vars file, "+
					"in a folder that inventory names, and an application's secret in its sensitive_config.", name, host.Name)
			}
		}
	}
	return nil
}

// holdsCredential judges a value by each of the names that it is under.
func holdsCredential(names []string, v value.Value) bool {
	switch v := v.(type) {
	case value.NoneType, value.Bool:
		return false
	case value.Str:
		return len(credential.Find(v.S)) > 0 || slices.ContainsFunc(names, func(name string) bool {
			// A password for a connection is one, whatever it looks like.
			harmless := v.S == "" || credential.Harmless(v.S) && !strings.HasPrefix(name, "ansible_")
			return credential.Name(name) && !harmless
		})
	case *value.List:
		return slices.ContainsFunc(v.Items(), func(item value.Value) bool { return holdsCredential(names, item) })
	case *value.Dict:
		for key, item := range v.Fields() {
			if holdsCredential(append(names, key), item) {
				return true
			}
		}
		return false
	}
	return slices.ContainsFunc(names, credential.Name)
}

// departed returns the names of the hosts that were given and are no longer.
func departed(before, now value.Value) []string {
	was, _ := before.(*value.Dict)
	is, _ := now.(*value.Dict)
	return slices.DeleteFunc(was.Names(), func(name string) bool { return isUnknown(now) || is.Has(name) })
}
