package provider

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"unicode"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/base/value"
	"muster/internal/project/inventory"
)

const (
	hostsName   = "inventory_hosts"
	hostExample = `{ groups = ["web"], variables = { ansible_host = "10.0.0.5" } }`
)

// hostsAttribute is dynamic, since a map would force the variables of all hosts into one type.
func hostsAttribute() schema.Attribute {
	return schema.DynamicAttribute{Optional: true,
		Description: "Hosts by name, each like " + hostExample + ". The variables are data, never templates."}
}

// parseHosts reads inventory_hosts. It returns nil only for null, and passes over what is not yet known.
// Its errors quote no value, since Terraform does not tell which are sensitive.
func parseHosts(data value.Value) ([]inventory.Given, error) {
	if value.IsNone(data) {
		return nil, nil
	}
	byName, ok := data.(*value.Dict)
	if !ok && !isUnknown(data) {
		return nil, errors.New("It must be a map of hosts by name, such as { web1 = " + hostExample + " }.")
	}
	hosts := []inventory.Given{}
	for name, entry := range byName.Fields() {
		host, err := parseHost(name, entry)
		if err != nil {
			return nil, fmt.Errorf("The host %q: %w.", name, err)
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

func parseHost(name string, entry value.Value) (host inventory.Given, err error) {
	host = inventory.Given{Name: name, Vars: value.NewDict()}
	if _, err := netip.ParseAddr(name); err != nil && !isInventoryName(name) {
		return host, errors.New("a name " + nameRule + ". An address and a port go in the variables ansible_host and ansible_port")
	}
	fields, ok := entry.(*value.Dict)
	if !ok && !isAbsent(entry) {
		return host, errors.New("it must be an object, such as " + hostExample)
	}
	for key, field := range fields.Fields() {
		switch {
		case key != "groups" && key != "variables":
			return host, fmt.Errorf("it takes groups and variables, and no %q. Write it like %s", key, hostExample)
		case isAbsent(field):
		case key == "groups":
			if host.Groups, err = parseGroups(field); err != nil {
				return host, err
			}
		default:
			if host.Vars, ok = field.(*value.Dict); !ok {
				return host, errors.New("variables must be an object, such as { port = 80 }")
			}
		}
	}
	return host, nil
}

func parseGroups(field value.Value) (groups []string, err error) {
	list, ok := field.(*value.List)
	if !ok {
		return nil, errors.New(`groups must be a list of names, such as ["web"]`)
	}
	for i, item := range list.Items() {
		if name, _ := value.AsString(item); isInventoryName(name) {
			groups = append(groups, name)
		} else if !isUnknown(item) {
			return nil, fmt.Errorf("groups[%d] must be a text, which %s", i, nameRule)
		}
	}
	return groups, nil
}

func isAbsent(v value.Value) bool { return value.IsNone(v) || isUnknown(v) }

const nameRule = "is not empty, does not start with one of - ! & ~ @, and has no space and none of , : / [ ] * ?"

// isInventoryName reports whether a pattern can name a host or a group, and a file can hold its variables.
func isInventoryName(name string) bool {
	return name != "" && !strings.ContainsAny(name[:1], "-!&~@") && !strings.ContainsAny(name, ",:/[]*?") &&
		!strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
}

// validateHosts returns as much of inventory_hosts as is known.
func validateHosts(ctx context.Context, problems *tfdiag.Diagnostics, attribute types.Dynamic) []inventory.Given {
	hosts, err := parseHosts(dataOf(ctx, attribute))
	if err != nil {
		problems.AddAttributeError(path.Root(hostsName), "Invalid value", err.Error())
	}
	return hosts
}

// sourcesOf returns a resource's inventory sources. The provider's stand in only if it names neither sources nor hosts.
func (p *musterProvider) sourcesOf(sources []string, hosts []inventory.Given) []string {
	if len(sources) == 0 && hosts == nil {
		return p.inventory
	}
	return sources
}
