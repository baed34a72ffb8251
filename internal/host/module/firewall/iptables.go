// Package firewall holds the iptables module.
package firewall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/host/module"
)

type iptablesArgs struct {
	Table        string             `arg:"table" default:"filter" oneof:"filter,nat,mangle,raw,security"`
	Chain        module.Opt[string] `arg:"chain"`
	State        string             `arg:"state" default:"present" oneof:"absent,present"`
	Action       string             `arg:"action" default:"append" oneof:"append,insert"`
	RuleNumber   string             `arg:"rule_num"`
	Wait         module.Opt[string] `arg:"wait"`
	Flush        bool               `arg:"flush" default:"false"`
	Policy       string             `arg:"policy" oneof:"ACCEPT,DROP,QUEUE,RETURN"`
	ManageChains bool               `arg:"chain_management" default:"false"`
	Numeric      bool               `arg:"numeric" default:"false"`
	rule
}

func (iptablesArgs) Rules() module.Rules {
	return module.Rules{
		Exclusive: [][]string{{"set_dscp_mark", "set_dscp_mark_class"}, {"flush", "policy"}},
		By:        [][]string{{"set_dscp_mark", "jump"}, {"set_dscp_mark_class", "jump"}},
		If: []module.RequiredIf{
			{Option: "jump", Is: "TEE", Needs: []string{"gateway"}},
			{Option: "jump", Is: "tee", Needs: []string{"gateway"}},
			{Option: "flush", Is: false, Needs: []string{"chain"}},
		},
	}
}

type iptablesReport struct {
	IPVersion    string  `key:"ip_version"`
	Table        string  `key:"table"`
	Chain        *string `key:"chain"`
	Flush        bool    `key:"flush"`
	Rule         string  `key:"rule"`
	State        string  `key:"state"`
	ManageChains bool    `key:"chain_management"`
	Wait         *string `key:"wait"`
}

// IPTables keeps one rule, chain or policy in the running kernel's tables.
func IPTables() *module.Module {
	return module.Define("ansible.builtin.iptables", planIPTables).Forked()
}

func planIPTables(ctx context.Context, h *module.Host, a iptablesArgs) (module.Plan, error) {
	var flags tcpFlags
	if a.TCPFlags != nil {
		if err := module.Bind("iptables", a.TCPFlags, &flags); err != nil {
			return module.Plan{}, fmt.Errorf("%w found in tcp_flags", err)
		}
	}
	plan := module.Report(iptablesReport{
		a.IPVersion, a.Table, a.Chain.Pointer(), a.Flush, strings.Join(a.words(flags, h.Compat.LoadsExtensionsOnce), " "), a.State, a.ManageChains, a.Wait.Pointer(),
	})
	if a.LogPrefix != "" || a.LogLevel != "" {
		if a.Jump != "" && a.Jump != "LOG" {
			return plan, errors.New("Logging options can only be used with the LOG jump target.")
		}
		a.Jump = "LOG"
	}
	var changes [][]string
	for _, name := range slices.Concat(module.When(a.IPVersion != "ipv6", "iptables"), module.When(a.IPVersion != "ipv4", "ip6tables")) {
		program, err := h.LookPath(name)
		if err != nil {
			return plan, err
		}
		differs, change, err := chain{a, h, program}.compare(ctx, a.words(flags, h.Compat.LoadsExtensionsOnce))
		if err != nil {
			return plan, err
		}
		if plan.Result.Changed = plan.Result.Changed || differs; differs && change != nil {
			changes = append(changes, change)
		}
	}
	plan.Apply = func(ctx context.Context, _ *module.Result) error {
		for _, argv := range changes {
			if _, err := h.MustRun(ctx, module.Command{Argv: argv}); err != nil {
				return err
			}
		}
		return nil
	}
	return plan, nil
}

// chain is the task's chain in the tables of one IP version.
type chain struct {
	iptablesArgs
	host    *module.Host
	program string
}

func (c chain) command(verb string, words ...string) []string {
	return slices.Concat([]string{c.program, "-t", c.Table, verb}, module.When(c.Chain.Set, c.Chain.Value),
		module.When(verb == "-I" && c.RuleNumber != "", c.RuleNumber), words, module.When(c.Wait.Value != "", "-w", c.Wait.Value))
}

func (c chain) list() []string { return c.command("-L", module.When(c.Numeric, "--numeric")...) }

// compare reports whether the chain differs from what the task asks, and returns the command that would mend that.
// As in Ansible, a missing or unwanted chain differs even when chain_management forbids the command.
func (c chain) compare(ctx context.Context, rule []string) (differs bool, change []string, err error) {
	present := c.State == "present"
	switch {
	case c.Flush:
		return true, c.command("-F"), nil
	case c.Policy != "":
		current, err := c.policy(ctx)
		return current != c.Policy, c.command("-P", c.Policy), err
	case len(rule) == 0:
		out, err := c.host.Exec(ctx, c.list()...)
		if change = c.command("-N"); !present {
			change = c.command("-X")
		}
		return (out.RC == 0) != present, module.When(c.ManageChains, change...), err
	}
	verb := "-A"
	if !present {
		verb = "-D"
	} else if c.Action == "insert" {
		verb = "-I"
	}
	out, err := c.host.Exec(ctx, c.command("-C", rule...)...)
	return (out.RC == 0) != present, c.command(verb, rule...), err
}

func (c chain) policy(ctx context.Context) (string, error) {
	out, err := c.host.MustRun(ctx, module.Command{Argv: c.list()})
	heading, _, _ := strings.Cut(out.Stdout, "\n")
	_, policy, found := strings.Cut(heading, "(policy ")
	if err == nil && !found {
		err = errors.New("Can't detect current policy")
	}
	return strings.TrimSuffix(policy, ")"), err
}
