package vars

import (
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// FactCache keeps facts from one run to the next.
type FactCache interface {
	// Load returns nil when the host has no facts, or they have expired.
	Load(host string) (*value.Dict, error)
	Save(host string, facts *value.Dict) error
	Delete(host string) error
}

// GatheredFact is set among a host's facts once gather_facts has run for it.
const GatheredFact = "_ansible_facts_gathered"

func (h *Host) readCachedFacts() {
	if h.store.Cache == nil {
		return
	}
	facts, err := h.store.Cache.Load(h.Name)
	h.warnOfCache(err)
	if facts != nil {
		h.addFacts(value.Mark(facts, value.Unsafe).(*value.Dict))
	}
}

func (h *Host) warnOfCache(err error) {
	if err != nil {
		h.store.Warn.Warnf(diag.Pos{}, "The fact cache failed for %s: %v", h.Name, err)
	}
}

// AddFacts stores what a module found out.
func (h *Host) AddFacts(facts *value.Dict) {
	h.loadCache.Do(h.readCachedFacts)
	if all := h.addFacts(facts); h.store.Cache != nil {
		h.warnOfCache(h.store.Cache.Save(h.Name, all))
	}
}

func (h *Host) addFacts(facts *value.Dict) *value.Dict {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.facts = h.facts.Copy().Update(facts)
	h.factVars.Update(h.store.FactVars(h.factVars.Dict("ansible_facts"), facts))
	return h.facts
}

// Facts returns the host's facts under the names that modules gave them.
func (h *Host) Facts() *value.Dict {
	h.loadCache.Do(h.readCachedFacts)
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.facts
}

// Architecture returns the fact of that name, or the inventory's variable in its place, or "".
func (h *Host) Architecture() string {
	if fact := h.Facts().Text("ansible_architecture"); fact != "" {
		return fact
	}
	v, _, _ := h.scoped.(value.Scoped).Scope.Lookup("ansible_architecture")
	text, _ := value.AsString(v)
	return text
}

// ClearFacts forgets the host's facts, in the cache too.
func (h *Host) ClearFacts() {
	h.loadCache.Do(func() {})
	h.mu.Lock()
	h.facts, h.factVars = nil, h.store.noFacts()
	h.mu.Unlock()
	if h.store.Cache != nil {
		h.warnOfCache(h.store.Cache.Delete(h.Name))
	}
}

// noFacts returns the variables that stand for the facts of a host that has none.
func (s *Store) noFacts() *value.Dict {
	vars := value.NewDict().Set("ansible_facts", value.NewDict())
	if !s.Config.InjectFactsAsVars {
		vars.Set("ansible_local", value.NewDict())
	}
	return vars
}

// FactVars returns the variables that new facts give: ansible_facts, which starts from known,
// and each fact under its own name where that is allowed.
func (s *Store) FactVars(known, facts *value.Dict) *value.Dict {
	namespaced, vars := known.Copy(), value.NewDictSize(facts.Len()+1)
	for name, v := range facts.Fields() {
		short := name
		if name != "ansible_local" {
			short = strings.TrimPrefix(name, "ansible_")
		}
		if marks := FactMarks(short); marks != 0 {
			v = value.Mark(v, marks)
		}
		namespaced.Set(short, v)
		switch {
		case strings.HasPrefix(name, "_ansible_"), !s.Config.InjectFactsAsVars && name != "ansible_local":
		case steersConnection(name):
			s.Warn.Warnf(diag.Pos{}, "Removed restricted key from module data: %s", name)
		default:
			vars.Set(name, v)
		}
	}
	return vars.Set("ansible_facts", namespaced)
}

// The facts that describe a host's platform or its identity, named without their prefix.
var (
	cpuFacts = [...]string{"architecture", "machine", "userspace_architecture", "userspace_bits"}
	osFacts  = [...]string{
		"system", "os_family", "pkg_mgr", "service_mgr", "kernel", "lsb", "distribution", "distribution_release",
		"distribution_version", "distribution_major_version", "distribution_minor_version", "distribution_file_variety",
	}
	identityFacts = [...]string{"hostname", "nodename", "fqdn", "domain", "default_ipv4", "default_ipv6", "all_ipv4_addresses", "all_ipv6_addresses"}
)

// PlatformFacts lists the facts that describe a platform, without their prefix.
func PlatformFacts() []string { return slices.Concat(cpuFacts[:], osFacts[:]) }

// FactMarks says whether a fact, named without its prefix, describes a host's platform or its identity.
func FactMarks(name string) value.Marks {
	switch {
	case slices.Contains(cpuFacts[:], name):
		return value.CPU
	case slices.Contains(osFacts[:], name):
		return value.OS
	case slices.Contains(identityFacts[:], name):
		return value.Identity
	}
	return 0
}

// steersConnection reports whether a host could redirect later tasks, or pass for another host, by returning a fact of this name.
func steersConnection(name string) bool {
	setting, ok := strings.CutPrefix(name, "ansible_")
	if !ok {
		return strings.HasPrefix(name, "muster_") || slices.Contains([]string{
			"add_host", "add_group", "inventory_hostname", "inventory_hostname_short", "inventory_dir", "inventory_file", "group_names",
		}, name)
	}
	switch setting {
	case "connection", "host", "user", "password", "port", "pipelining", "timeout", "private_key_file", "private_key",
		"become", "module_compression", "network_os", "connection_user", "rsync_path", "playbook_python", "facts",
		"remote_tmp", "async_dir", "sftp_extra_args", "scp_extra_args", "host_key_checking", "ssh_host_key_checking", "sshpass_prompt":
		return true
	}
	kind, rest, _ := strings.Cut(setting, "_")
	switch kind {
	case "become", "sudo", "su", "doas", "shell":
		return rest != ""
	case "ssh", "local", "paramiko", "winrm", "psrp", "docker", "podman", "buildah", "chroot":
		return rest != "" && !strings.HasPrefix(setting, "ssh_host_key_") && !strings.HasSuffix(rest, "bridge")
	}
	return strings.HasSuffix(setting, "_interpreter")
}
