package provider

import (
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"muster/internal/base/value"
)

// hashRounds makes it slow to guess a sensitive variable from the state.
const hashRounds = 600_000

// variablesOf returns an object as muster's data, or nil for null.
func variablesOf(ctx context.Context, variables types.Dynamic) *value.Dict {
	dict, _ := dataOf(ctx, variables).(*value.Dict)
	return dict
}

// flowYAML is the form in which a fingerprint takes known variables. Stored fingerprints depend on each byte of it.
func flowYAML(v tftypes.Value) string {
	var parts []string
	switch {
	case v.IsNull():
		return "null"
	case v.Type().Is(tftypes.String):
		return strconv.QuoteToASCII(as[string](v))
	case v.Type().Is(tftypes.Bool):
		return strconv.FormatBool(as[bool](v))
	case v.Type().Is(tftypes.Number):
		number := as[big.Float](v)
		return number.Text('f', -1)
	case isMapping(v):
		fields := as[map[string]tftypes.Value](v)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			parts = append(parts, strconv.QuoteToASCII(key)+": "+flowYAML(fields[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	for _, item := range as[[]tftypes.Value](v) {
		parts = append(parts, flowYAML(item))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// watched returns what a playbook depends on: the files that a run read, the whole of each role among them,
// the folders in which Ansible looks beside a playbook or an inventory, and the given paths.
// They are relative, so that a state holds for another checkout.
func watched(playbook string, given, read []string) []string {
	home, _ := filepath.Abs(filepath.Dir(playbook)) // without a working folder, no run has succeeded
	paths := append([]string{playbook}, read...)
	for _, name := range []string{"files", "templates", "group_vars", "host_vars", "library", "module_utils", "filter_plugins"} {
		paths = append(paths, filepath.Join(home, name))
	}
	for _, path := range read {
		if dir, name := filepath.Split(filepath.Dir(path)); name == "tasks" && filepath.Base(filepath.Dir(filepath.Clean(dir))) == "roles" {
			paths = append(paths, dir)
		}
	}
	// A list of hosts with commas is no file.
	paths = append(paths, slices.DeleteFunc(slices.Clone(given), func(path string) bool { return strings.Contains(path, ",") })...)
	here, _ := os.Getwd()
	for i, path := range paths {
		if relative, err := filepath.Rel(here, path); err == nil {
			path = relative
		}
		paths[i] = filepath.Clean(path)
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return slices.ContainsFunc(paths, func(dir string) bool { return strings.HasPrefix(path, dir+"/") })
	})
}

func newSalt() string { return rand.Text() }

// fingerprint returns SALT:HASH. A path that is absent counts too, so that making it is a change.
func fingerprint(ctx context.Context, salt string, paths []string, sensitive types.Dynamic) (string, error) {
	raw, err := sensitive.ToTerraformValue(ctx)
	if err != nil {
		return "", err
	}
	var secrets []byte
	if !raw.IsNull() {
		secrets = []byte("!unsafe " + flowYAML(raw))
	}
	sum := sha256.New()
	for _, path := range paths {
		if err := hashTree(sum, path); err != nil {
			return "", err
		}
	}
	rounds := hashRounds
	if secrets == nil {
		rounds = 1
	}
	key, err := pbkdf2.Key(sha256.New, string(sum.Sum(secrets)), []byte(salt), rounds, sha256.Size)
	return fmt.Sprintf("%s:%x", salt, key), err
}

func hashTree(sum io.Writer, root string) error {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return hashFile(sum, root)
	}
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case entry.IsDir() && slices.Contains([]string{".git", ".terraform", "__pycache__"}, entry.Name()):
			return fs.SkipDir
		}
		return hashFile(sum, filepath.Join(root, name))
	})
}

func hashFile(sum io.Writer, path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	fmt.Fprintf(sum, "%q %d\n", path, info.Size())
	_, err = io.Copy(sum, file)
	return err
}
