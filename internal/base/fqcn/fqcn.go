// Package fqcn reads fully qualified collection names, such as community.general.ufw.
package fqcn

import (
	"slices"
	"strings"
)

const (
	// Builtin is the collection of ansible-core's own plugins.
	Builtin = "ansible.builtin"
	// Legacy is Builtin with the user's plugin folders in front of it.
	Legacy = "ansible.legacy"
)

// Split takes namespace.collection.resource apart. For any other name, ok is false.
func Split(name string) (collection, resource string, ok bool) {
	parts := strings.Split(name, ".")
	if len(parts) < 3 || slices.Contains(parts, "") || strings.ContainsAny(name, "/ ") {
		return "", name, false
	}
	return parts[0] + "." + parts[1], strings.Join(parts[2:], "."), true
}

// Short drops ansible.builtin or ansible.legacy from a name. A name in any other collection stays whole.
func Short(name string) string {
	if short, ok := strings.CutPrefix(name, Builtin+"."); ok {
		return short
	}
	return strings.TrimPrefix(name, Legacy+".")
}

// Last drops any collection from a name.
func Last(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
