package inventory

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"muster/internal/base/diag"
	"muster/internal/base/textfile"
	"muster/internal/py/pyregex"
)

var (
	termForm      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:[^\s:\[\]]|\[[^\]]*\])+`) })
	subscriptForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+)\[(?:(-?\d+)|(\d+)[:-](\d*))\]$`) })
)

// splitTerms cuts at commas or, in a pattern that has none and is no address, at colons and spaces.
func splitTerms(patterns ...string) (terms []string) {
	for _, pattern := range patterns {
		parts := strings.Split(pattern, ",")
		if _, _, address := splitAddress(pattern); len(parts) == 1 && !address {
			parts = termForm().FindAllString(pattern, -1)
		}
		for _, part := range parts {
			if part = strings.TrimSpace(part); part != "" {
				terms = append(terms, part)
			}
		}
	}
	return terms
}

// SetLimit narrows every later Select to the hosts of a pattern, in which @FILE stands for the file's lines. "" lifts it.
func (inv *Inventory) SetLimit(pattern string) error {
	inv.limit = nil
	terms := splitTerms(pattern)
	if path, isFile := strings.CutPrefix(pattern, "@"); isFile {
		if _, err := os.Stat(inv.options.Config.Process.Path(path)); err == nil {
			terms = []string{pattern} // a file's name may hold spaces and commas
		}
	}
	for _, term := range terms {
		path, isFile := strings.CutPrefix(term, "@")
		if !isFile {
			inv.limit = append(inv.limit, term)
			continue
		}
		lines, err := readLimit(inv.options.Config.Process.Path(path))
		if err != nil {
			return err
		}
		inv.limit = append(inv.limit, lines...)
	}
	if len(terms) > 0 && inv.limit == nil {
		inv.options.Warn.Warnf(diag.Pos{}, "--limit %s names no host, so, as in Ansible, every host is kept.", pattern)
	}
	return nil
}

// Limit returns the terms of the limit, with its files read.
func (inv *Inventory) Limit() []string { return inv.limit }

func readLimit(path string) (terms []string, err error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf(`Limit starting with "@" must be a file, not a directory: %s`, path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("Unable to find limit file %s: %w", path, err)
	}
	text := string(data)
	if err := textfile.Check(&diag.Source{Path: path, Text: text}); err != nil {
		return nil, err
	}
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "\n")) {
		if line = strings.TrimSpace(strings.TrimPrefix(line, textfile.BOM)); line != "" {
			terms = append(terms, line)
		}
	}
	return terms, nil
}

// Select returns the hosts that match the patterns and the limit, in a play's `order`; "" is the inventory's own.
func (inv *Inventory) Select(patterns []string, order string) ([]*Host, error) {
	hosts, err := inv.Match(patterns)
	if err != nil {
		return nil, err
	}
	if inv.limit != nil {
		allowed, err := inv.evaluate(inv.limit)
		if err != nil {
			return nil, err
		}
		hosts = keep(hosts, allowed, true)
	}
	switch order {
	case "", "inventory", "reverse_inventory":
	case "sorted", "reverse_sorted":
		slices.SortFunc(hosts, func(a, b *Host) int { return strings.Compare(a.Name, b.Name) })
	case "shuffle":
		rand.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	default:
		return nil, diag.Errorf(diag.Pos{}, "Invalid 'order' specified for inventory hosts: %s", order).
			WithHelp("Choose inventory, reverse_inventory, sorted, reverse_sorted or shuffle.")
	}
	if strings.HasPrefix(order, "reverse") {
		slices.Reverse(hosts)
	}
	return hosts, nil
}

// Match is Select without the limit.
func (inv *Inventory) Match(patterns []string) ([]*Host, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	return inv.evaluate(splitTerms(patterns...))
}

func narrows(term string) bool { return term[0] == '&' || term[0] == '!' }

// evaluate takes the union of the plain terms, wherever they stand, and then applies those with & and !.
func (inv *Inventory) evaluate(terms []string) (hosts []*Host, err error) {
	plain := slices.DeleteFunc(slices.Clone(terms), narrows)
	if len(plain) == 0 {
		plain = []string{All}
	}
	for _, term := range plain {
		matched := []*Host{inv.hosts[term]}
		if matched[0] == nil {
			if matched, err = inv.matchTerm(term); err != nil {
				return nil, err
			}
		}
		hosts = append(hosts, matched...)
	}
	for _, term := range terms {
		if narrows(term) {
			matched, err := inv.matchTerm(term[1:])
			if err != nil {
				return nil, err
			}
			hosts = keep(hosts, matched, term[0] == '&')
		}
	}
	return distinct(hosts), nil
}

// keep returns the hosts that are among the others, or those that are not.
func keep(hosts, others []*Host, among bool) []*Host {
	set := make(map[*Host]bool, len(others))
	for _, host := range others {
		set[host] = true
	}
	return slices.DeleteFunc(hosts, func(h *Host) bool { return set[h] != among })
}

// matchTerm applies a subscript such as [0], [-1], [1:] or [2:5], whose end is included.
func (inv *Inventory) matchTerm(term string) ([]*Host, error) {
	var parts []string
	if strings.HasSuffix(term, "]") && term[0] != '~' {
		parts = subscriptForm().FindStringSubmatch(term)
	}
	if parts == nil {
		return inv.matchName(term)
	}
	hosts, err := inv.matchName(parts[1])
	if len(hosts) == 0 {
		return nil, err
	}
	// A number too large to hold comes back as the largest.
	start, _ := strconv.Atoi(parts[2] + parts[3])
	end, _ := strconv.Atoi(parts[4])
	if parts[3] != "" && parts[4] == "" {
		return hosts[min(start, len(hosts)):], nil
	}
	if end > 0 {
		end = min(end, len(hosts)-1) + 1
		return hosts[min(start, end):end], nil
	}
	if start < 0 {
		start += len(hosts)
	}
	if start < 0 || start >= len(hosts) {
		return nil, fmt.Errorf("No hosts matched the subscripted pattern '%s'", term)
	}
	return hosts[start : start+1], nil
}

// matchName matches groups and hosts by a name, a wildcard or a ~regular expression.
func (inv *Inventory) matchName(name string) (hosts []*Host, err error) {
	var groups []*Group
	if strings.HasPrefix(name, "~") || strings.ContainsAny(name, "*?[") {
		if groups, hosts, err = inv.search(name); err != nil {
			return nil, fmt.Errorf("Invalid host list pattern: %s: %w", name, err)
		}
	} else {
		if group := inv.groups[name]; group != nil {
			groups = []*Group{group}
		}
		if groups == nil || strings.Contains(name, ".") {
			if host := inv.Host(name); host != nil {
				hosts = []*Host{host}
			}
		}
	}
	if groups == nil && hosts == nil {
		return nil, inv.mismatch(name)
	}
	var members []*Host
	for _, group := range groups {
		members = append(members, group.Members()...)
	}
	return append(members, hosts...), nil
}

func (inv *Inventory) search(pattern string) (groups []*Group, hosts []*Host, err error) {
	matches := func(name string) bool { return pyregex.Fnmatch(pattern, name) }
	if expression, ok := strings.CutPrefix(pattern, "~"); ok {
		re, compileErr := pyregex.Compile(expression, 0)
		if compileErr != nil {
			return nil, nil, compileErr
		}
		matches = func(name string) bool {
			var match *pyregex.Match
			if err == nil {
				match, err = re.Match(name)
			}
			return match != nil
		}
	}
	for _, group := range inv.groupOrder {
		if matches(group.Name) {
			groups = append(groups, group)
		}
	}
	for _, host := range inv.hostOrder {
		if matches(host.Name) {
			hosts = append(hosts, host)
		}
	}
	return groups, hosts, err
}

func (inv *Inventory) mismatch(name string) error {
	const problem = "Could not match supplied host pattern, ignoring: %s"
	switch inv.options.Config.HostPatternMismatch {
	case "error":
		return fmt.Errorf(problem, name)
	case "warning":
		inv.options.Warn.Warnf(diag.Pos{}, problem, name)
	}
	return nil
}
