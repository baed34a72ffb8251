package complete

import (
	"context"
	"os"
	"slices"
	"strings"

	"muster/internal/base/vault"
	"muster/internal/project/config"
	"muster/internal/project/datafile"
	"muster/internal/project/inventory"
)

// Hosts offers the inventory's hosts.
func Hosts(ctx context.Context, c *config.Config, line Line) []Candidate {
	return after("", inventory.Names(readInventory(ctx, c, line).Hosts()))
}

// Groups offers the inventory's groups.
func Groups(ctx context.Context, c *config.Config, line Line) []Candidate {
	return after("", groupNames(readInventory(ctx, c, line)))
}

// Patterns offers groups and hosts for the last part of a pattern such as web:&prod,!db1.
func Patterns(ctx context.Context, c *config.Config, line Line) []Candidate {
	last := strings.TrimLeft(line.Word[strings.LastIndexAny(line.Word, ",:")+1:], "!&")
	inv := readInventory(ctx, c, line)
	return after(strings.TrimSuffix(line.Word, last), append(groupNames(inv), inventory.Names(inv.Hosts())...))
}

func groupNames(inv *inventory.Inventory) (names []string) {
	for _, group := range inv.Groups() {
		names = append(names, group.Name)
	}
	return names
}

// readInventory returns as much as could be read.
func readInventory(ctx context.Context, c *config.Config, line Line) *inventory.Inventory {
	sources := line.Inventory
	if len(sources) == 0 {
		sources = c.Inventory
	}
	sources = slices.DeleteFunc(slices.Clone(sources), func(source string) bool { return isStream(c.Expand(source)) })
	c.UnparsedIsFailed, c.AnyUnparsedIsFailed = false, false
	options := inventory.Options{Config: c, Loader: newFiles(c), Warn: ignore, SkipScripts: true}
	inv, _ := inventory.Load(ctx, sources, options)
	if inv == nil {
		inv, _ = inventory.Load(ctx, nil, options)
	}
	return inv
}

// isStream reports whether reading a path could wait, or take what was meant for another reader, as with /dev/stdin.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// newFiles returns a loader that opens no vault.
func newFiles(c *config.Config) *datafile.Loader {
	return &datafile.Loader{Keyring: &vault.Keyring{}, Warn: ignore, DuplicateKeys: "ignore", Extensions: c.YAMLExtensions}
}
