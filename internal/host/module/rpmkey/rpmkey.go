// Package rpmkey keeps the keys by which rpm checks the signatures of packages.
package rpmkey

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/rpm"
)

type args struct {
	Key           string   `arg:"key,required" fetch:"names"`
	State         string   `arg:"state" default:"present" oneof:"absent,present"`
	Fingerprints  []string `arg:"fingerprint"`
	ValidateCerts bool     `arg:"validate_certs" default:"true"`
}

// Artifacts knows that the key is downloaded in either state, to learn its ID.
func (a args) Artifacts() []module.Artifact {
	return download.IfURL("key", download.File{Request: download.Get(a.Key, a.ValidateCerts)})
}

// Key imports or removes a key. It reads keys itself, and so needs no gpg.
func Key(database *rpm.Database) *module.Module {
	trusted := &keyring{database: database}
	return module.Define("ansible.builtin.rpm_key", trusted.plan).LooksAhead().Delivered(module.ByMusterIfPinned).Downloads().Forked()
}

// source is what the option `key` stands for.
type source struct {
	// name is the ID or fingerprint by which the key is looked for. Of several keys in a file, the first counts.
	name string
	// content and keys are empty when there is only a name, and path is when there is no file on the host.
	content, path string
	keys          []key
}

func (r *keyring) plan(ctx context.Context, h *module.Host, a args) (module.Plan, error) {
	if _, err := h.LookPath("rpm"); err != nil {
		return module.Plan{}, err
	}
	wanted, err := a.source(ctx, h)
	if err != nil {
		return module.Plan{}, err
	}
	found, err := r.find(ctx, h, wanted.name)
	if err != nil || (a.State == "present") == (len(found) > 0) {
		return module.Report(nil), err
	}
	plan := module.Plan{Result: module.Result{Changed: true}}
	if a.State == "absent" {
		plan.Apply = func(ctx context.Context, _ *module.Result) error { return found[0].remove(ctx, h) }
		return plan, checkRemoval(wanted.name, found)
	}
	if wanted.keys == nil {
		return module.Plan{}, module.Failf("When importing a key, a valid file must be given")
	}
	plan.Apply = func(ctx context.Context, _ *module.Result) error { return wanted.load(ctx, h) }
	return plan, wanted.verify(a.Fingerprints)
}

func checkRemoval(name string, found []entry) error {
	if found[0].isSubkey {
		return module.Failf("%s is a subkey, which rpm cannot remove alone. Name its key, %s, to remove both.", name, strings.ToUpper(found[0].version))
	}
	if slices.ContainsFunc(found, func(e entry) bool { return e.fingerprint != found[0].fingerprint }) {
		return module.Failf("Several keys have the ID %s. Name the one to remove by its fingerprint.", name)
	}
	return nil
}

var keyName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9A-F]{8,}$`) })

func normalized(name string) string { return strings.ToUpper(strings.Join(strings.Fields(name), "")) }

func (a args) source(ctx context.Context, h *module.Host) (s source, err error) {
	switch name := strings.TrimPrefix(normalized(a.Key), "0X"); {
	case strings.Contains(a.Key, "://"):
		s.content, err = a.fetch(ctx, h)
	case keyName().MatchString(name):
		return source{name: name}, nil
	case h.Reach(a.Key) == nil && fileops.IsFile(h.Abs(a.Key)):
		s.path = h.Abs(a.Key)
		s.content, err = readFile(h, s.path)
	default:
		err = module.Failf("Not a valid key %s", a.Key)
	}
	if err != nil {
		return s, err
	}
	if s.keys = keysIn(s.content); len(s.keys) == 0 || s.keys[0].isSubkey {
		return s, module.Failf("Not a public key: %s", a.Key).Because("It holds no OpenPGP key of version 4 or 6.")
	}
	s.name = s.keys[0].fingerprint
	return s, nil
}

func readFile(h *module.Host, path string) (string, error) {
	file, err := h.OpenFile(path)
	if err != nil {
		return "", errors.New(fileops.OSError(err))
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, download.MaxKeySize))
	return string(content), err
}

func (a args) fetch(ctx context.Context, h *module.Host) (string, error) {
	request := download.Get(a.Key, a.ValidateCerts)
	if err := request.Supported(); err != nil {
		return "", err
	}
	failure := func(cause any) error { return module.Failf("failed to fetch key at %s , error was: %v", a.Key, cause) }
	reply, err := request.Do(ctx, h)
	if err != nil {
		return "", failure(err)
	}
	defer reply.Close()
	if reply.Status != http.StatusOK {
		return "", failure(reply.Msg())
	}
	content, err := io.ReadAll(io.LimitReader(reply, download.MaxKeySize))
	if err != nil {
		return "", failure(download.Cause(err))
	}
	if !strings.Contains(string(content), armorStart) {
		return "", module.Failf("Not a public key: %s", a.Key)
	}
	return string(content), nil
}

// verify wants each of the fingerprints to be that of a key or subkey in the source.
func (s source) verify(fingerprints []string) error {
	var wanted, actual []string
	for _, k := range s.keys {
		actual = append(actual, k.fingerprint)
	}
	for _, fingerprint := range fingerprints {
		wanted = append(wanted, normalized(fingerprint))
	}
	if slices.ContainsFunc(wanted, func(f string) bool { return !slices.Contains(actual, f) }) {
		return module.Failf("The specified fingerprint, '%s', does not match any key fingerprints in '%s'", asSet(wanted), asSet(actual))
	}
	return nil
}

func asSet(items []string) string {
	list := value.Repr(value.Strings(items))
	return "{" + list[1:len(list)-1] + "}"
}

func (s source) load(ctx context.Context, h *module.Host) error {
	if s.path == "" {
		o := fileops.New(h)
		staged, err := o.Stage(ctx, o.TempDir(), "key.asc", strings.NewReader(s.content))
		if err != nil {
			return err
		}
		defer os.Remove(staged)
		s.path = staged
	}
	_, err := run(ctx, h, "rpm", "--import", s.path)
	return err
}
