package inventory

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Slice is one of Count shares of an inventory, numbered from 1. The zero value is the whole. It serves as a flag.
type Slice struct{ Number, Count int }

// Set reads K/N.
func (s *Slice) Set(text string) error {
	first, second, _ := strings.Cut(text, "/")
	number, numberErr := strconv.Atoi(first)
	count, countErr := strconv.Atoi(second)
	if numberErr != nil || countErr != nil || number < 1 || number > count {
		return errors.New("write K/N with K from 1 to N, as in 2/5")
	}
	*s = Slice{number, count}
	return nil
}

func (s *Slice) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Number, s.Count)
}

// Type names the flag's value in help.
func (*Slice) Type() string { return "K/N" }

// cut keeps every Nth host by name, from the Kth on. As in AWX, the others are gone, while all groups stay.
func (inv *Inventory) cut(s Slice) {
	if s.Count == 0 {
		return
	}
	for i, name := range slices.Sorted(maps.Keys(inv.hosts)) {
		if i%s.Count != s.Number-1 {
			delete(inv.hosts, name)
		}
	}
	gone := func(host *Host) bool { return !host.Implicit && inv.hosts[host.Name] == nil }
	inv.hostOrder = slices.DeleteFunc(inv.hostOrder, gone)
	for _, group := range inv.groupOrder {
		group.Hosts = slices.DeleteFunc(group.Hosts, gone)
	}
	if inv.localhost != nil && gone(inv.localhost) {
		inv.localhost = nil
	}
	inv.groupsValue = nil
}
