package provider

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/base/value"
)

// isConnectionSetting reports whether a variable says only how a machine is reached. Those that say which machine it is
// (ansible_host, ansible_connection) or whom the tasks act as (ansible_become, ansible_become_user) are not.
func isConnectionSetting(variable string) bool {
	name, ok := strings.CutPrefix(variable, "ansible_")
	method, option, _ := strings.Cut(name, "_")
	switch {
	case !ok:
		return false
	case slices.Contains([]string{"ssh", "paramiko", "libssh", "scp", "sftp", "sshpass"}, method):
		return option != "host"
	case slices.Contains([]string{"become", "sudo", "su", "doas"}, method):
		return slices.Contains([]string{"pass", "password", "method", "exe", "flags"}, option)
	}
	return slices.Contains([]string{
		"user", "port", "password", "private_key", "private_key_file", "private_key_passphrase", "timeout", "connect_timeout",
		"host_key_checking", "pipelining", "control_path", "control_path_dir",
	}, name)
}

// withoutSettings returns variables less the connection settings, in the order of their names.
func withoutSettings(variables *value.Dict) *value.Dict {
	keys := slices.SortedFunc(slices.Values(variables.Keys()), func(a, b value.Value) int { return strings.Compare(value.Text(a), value.Text(b)) })
	rest := value.NewDict()
	for _, key := range keys {
		if v, _ := variables.GetKey(key); !isConnectionSetting(value.Text(key)) {
			rest.SetKey(key, v)
		}
	}
	return rest
}

// essentials is withoutSettings for an attribute, which may be null or unknown.
func essentials(data value.Value) value.Value {
	if isUnknown(data) {
		return data
	}
	variables, _ := data.(*value.Dict)
	return withoutSettings(variables)
}

// hostEssentials returns inventory_hosts less the connection settings.
func hostEssentials(data value.Value) value.Value {
	hosts, ok := data.(*value.Dict)
	if !ok {
		return data
	}
	rest := value.NewDict()
	for name, entry := range hosts.Fields() {
		if !isUnknown(entry) {
			fields, _ := entry.(*value.Dict)
			groups, _ := fields.Get("groups")
			variables, _ := fields.Get("variables")
			if !isUnknown(groups) {
				groups = value.NewList(fields.List("groups").Items()...)
			}
			entry = value.NewList(groups, essentials(variables))
		}
		rest.Set(name, entry)
	}
	return rest
}

// work is what the stored attributes say is to be done, and to which machines. It is "" while that is not known.
func (s playbookState) work(ctx context.Context) string {
	all := value.NewList(dataOf(ctx, s.Playbook), essentials(dataOf(ctx, s.Variables)), hostEssentials(dataOf(ctx, s.InventoryHosts)))
	for _, list := range []types.List{s.Inventory, s.Hosts, s.Tags, s.SkipTags, s.Watch} {
		all.Append(dataOf(ctx, list))
	}
	if _, unknown := value.FindUnknown(all); unknown {
		return ""
	}
	var text strings.Builder
	describe(&text, all)
	return text.String()
}

// describe writes data so that only data which means the same is written alike.
func describe(w io.Writer, data value.Value) {
	switch v := data.(type) {
	case value.Str:
		fmt.Fprintf(w, "%q %t,", v.S, v.Marks.Has(value.Trusted) && !v.Marks.Has(value.Unsafe))
	case value.Vaulted:
		fmt.Fprintf(w, "vault %q,", v.Ciphertext)
	case *value.List:
		fmt.Fprint(w, "[")
		for _, item := range v.Items() {
			describe(w, item)
		}
		fmt.Fprint(w, "]")
	case *value.Dict:
		fmt.Fprint(w, "{")
		for key, item := range v.All() {
			fmt.Fprintf(w, "%s:", value.Repr(key))
			describe(w, item)
		}
		fmt.Fprint(w, "}")
	default:
		fmt.Fprintf(w, "%s,", value.Repr(v))
	}
}
