package firewall

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

// rule holds the options that describe one rule.
type rule struct {
	IPVersion        string      `arg:"ip_version" default:"ipv4" oneof:"ipv4,ipv6,both"`
	Protocol         string      `arg:"protocol"`
	Source           string      `arg:"source"`
	Destination      string      `arg:"destination"`
	Match            []string    `arg:"match" default:""`
	TCPFlags         *value.Dict `arg:"tcp_flags"`
	Jump             string      `arg:"jump"`
	Gateway          string      `arg:"gateway"`
	LogPrefix        string      `arg:"log_prefix"`
	LogLevel         string      `arg:"log_level" oneof:"0,1,2,3,4,5,6,7,emerg,alert,crit,error,warning,notice,info,debug"`
	ToDestination    string      `arg:"to_destination"`
	DestinationPorts []string    `arg:"destination_ports" default:""`
	ToSource         string      `arg:"to_source"`
	Goto             string      `arg:"goto"`
	InInterface      string      `arg:"in_interface"`
	OutInterface     string      `arg:"out_interface"`
	Fragment         string      `arg:"fragment"`
	SetCounters      string      `arg:"set_counters"`
	SourcePort       string      `arg:"source_port"`
	DestinationPort  string      `arg:"destination_port"`
	ToPorts          string      `arg:"to_ports"`
	DSCPMark         string      `arg:"set_dscp_mark"`
	DSCPClass        string      `arg:"set_dscp_mark_class"`
	Syn              string      `arg:"syn" default:"ignore" oneof:"ignore,match,negate"`
	States           []string    `arg:"ctstate" default:""`
	SourceRange      string      `arg:"src_range"`
	DestinationRange string      `arg:"dst_range"`
	Set              string      `arg:"match_set"`
	SetFlags         string      `arg:"match_set_flags"`
	Limit            string      `arg:"limit"`
	LimitBurst       string      `arg:"limit_burst"`
	UIDOwner         string      `arg:"uid_owner"`
	GIDOwner         string      `arg:"gid_owner"`
	RejectWith       string      `arg:"reject_with"`
	ICMPType         string      `arg:"icmp_type"`
	Comment          string      `arg:"comment"`
}

type tcpFlags struct {
	Mask []string `arg:"flags"`
	Set  []string `arg:"flags_set"`
}

// option returns a flag and its value, or nothing for an empty value. A leading ! negates it.
func option(flag, content string) []string {
	if rest, negated := strings.CutPrefix(content, "!"); negated {
		return []string{"!", flag, rest}
	}
	return module.When(content != "", flag, content)
}

// extension loads a match extension before its options, if there are any.
func extension(name string, options ...[]string) []string {
	words := slices.Concat(options...)
	return append(module.When(len(words) > 0, "-m", name), words...)
}

// unlessLoaded is extension for one that the task's `match` may have loaded already.
func (r rule) unlessLoaded(name string, options ...[]string) []string {
	if slices.Contains(r.Match, name) {
		return slices.Concat(options...)
	}
	return extension(name, options...)
}

func (r rule) connectionStates() []string {
	states := strings.Join(r.States, ",")
	if slices.Contains(r.Match, "state") && !slices.Contains(r.Match, "conntrack") {
		return option("--state", states)
	}
	return r.unlessLoaded("conntrack", option("--ctstate", states))
}

// words returns the rule as iptables takes it. The order is Ansible's, since iptables tells rules apart by the order
// of their extensions.
func (r rule) words(flags tcpFlags, loadsOnce bool) []string {
	load, owners := extension, slices.Concat(extension("owner", option("--uid-owner", r.UIDOwner)), extension("owner", option("--gid-owner", r.GIDOwner)))
	if loadsOnce {
		load, owners = r.unlessLoaded, r.unlessLoaded("owner", option("--uid-owner", r.UIDOwner), option("--gid-owner", r.GIDOwner))
	}
	var matches []string
	for _, name := range r.Match {
		matches = append(matches, option("-m", name)...)
	}
	icmpFlag := "--icmp-type"
	if r.IPVersion == "ipv6" {
		icmpFlag = "--icmpv6-type"
	}
	return slices.Concat(
		option("-p", r.Protocol), option("-s", r.Source), option("-d", r.Destination), matches,
		module.When(flags.Mask != nil && flags.Set != nil, "--tcp-flags", strings.Join(flags.Mask, ","), strings.Join(flags.Set, ",")),
		option("-j", r.Jump), module.When(strings.EqualFold(r.Jump, "tee"), "--gateway", r.Gateway),
		option("--log-prefix", r.LogPrefix), option("--log-level", r.LogLevel), option("--to-destination", r.ToDestination),
		load("multiport", option("--dports", strings.Join(r.DestinationPorts, ","))),
		option("--to-source", r.ToSource), option("-g", r.Goto), option("-i", r.InInterface), option("-o", r.OutInterface),
		option("-f", r.Fragment), option("-c", r.SetCounters),
		option("--source-port", r.SourcePort), option("--destination-port", r.DestinationPort), option("--to-ports", r.ToPorts),
		option("--set-dscp", r.DSCPMark), option("--set-dscp-class", r.DSCPClass),
		module.When(cmp.Or(r.DSCPMark, r.DSCPClass) != "" && !strings.EqualFold(r.Jump, "dscp"), "-j", "DSCP"),
		module.When(r.Syn == "negate", "!"), module.When(r.Syn != "ignore", "--syn"),
		r.connectionStates(),
		r.unlessLoaded("iprange", option("--src-range", r.SourceRange), option("--dst-range", r.DestinationRange)),
		r.unlessLoaded("set", option("--match-set", r.Set), module.When(r.Set != "", r.SetFlags)),
		load("limit", option("--limit", r.Limit), option("--limit-burst", r.LimitBurst)),
		owners,
		module.When(r.Jump == "" && r.RejectWith != "", "-j", "REJECT"), option("--reject-with", r.RejectWith),
		option(icmpFlag, r.ICMPType), load("comment", option("--comment", r.Comment)),
	)
}
