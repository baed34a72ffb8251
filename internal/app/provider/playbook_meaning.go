package provider

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/base/vault"
	"muster/internal/project/datafile"
	"muster/internal/project/inventory"
	"muster/internal/session"
)

// reading is what a project's inventory says, less the connection settings, as it was before any play changed it.
type reading struct {
	digest []byte
	// parsed are the files that the digest stands for, and varsFolders those in which a host's variables are looked for.
	parsed, varsFolders []string
	keyring             *vault.Keyring
}

func readProject(p *session.Project) *reading {
	sum := sha256.New()
	for _, group := range p.Inventory.Groups() {
		fmt.Fprintf(sum, "group %q %d %q", group.Name, group.Priority, inventory.Names(group.Hosts))
		for _, child := range group.Children {
			fmt.Fprintf(sum, " %q", child.Name)
		}
		describe(sum, withoutSettings(group.Vars))
	}
	for _, host := range p.Inventory.Hosts() {
		variables := withoutSettings(host.Vars)
		// These differ between checkouts.
		variables.Delete("inventory_file")
		variables.Delete("inventory_dir")
		fmt.Fprintf(sum, "host %q", host.Name)
		describe(sum, variables)
	}
	r := &reading{digest: sum.Sum(nil), parsed: p.Inventory.Parsed(), keyring: p.Keyring}
	for _, dir := range append(p.Inventory.SourceDirs(), p.PlaybookDir) {
		r.varsFolders = append(r.varsFolders, filepath.Join(dir, "group_vars"), filepath.Join(dir, "host_vars"))
	}
	return r
}

// meaning hashes the watched files without their connection settings. What the attribute watch names counts byte for byte.
func (r *reading) meaning(salt string, files, watch []string) (string, error) {
	sum := sha256.New()
	sum.Write(r.digest)
	if err := hashTrees(sum, files, r.hashFile); err != nil {
		return "", err
	}
	if err := hashTrees(sum, relative(watch), hashFile); err != nil {
		return "", err
	}
	return salted(salt, sum.Sum(nil), len(r.keyring.Secrets()) > 0)
}

// hashFile takes each file of variables by itself, since a play may read one that no host of the inventory does.
func (r *reading) hashFile(sum io.Writer, path string) error {
	whole, err := filepath.Abs(path)
	if err != nil || slices.Contains(r.parsed, whole) {
		return err
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || !slices.ContainsFunc(r.varsFolders, func(dir string) bool { return strings.HasPrefix(whole, dir+"/") }) {
		return hashFile(sum, path)
	}
	variables, err := (&datafile.Loader{Keyring: r.keyring}).LoadVars(path)
	if err != nil { // a note, or another site's vault
		return hashFile(sum, path)
	}
	if variables = withoutSettings(variables); variables.Len() > 0 {
		describe(sum, value.NewList(value.String(path), variables))
	}
	return nil
}
