package dnf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/rpm"
)

func isFile(name string) bool {
	return strings.Contains(name, "://") || strings.HasSuffix(name, ".rpm")
}

// decideFile takes a package's path or URL.
func (t *task) decideFile(ctx context.Context, name string) (err error) {
	if t.removes() {
		return refusal("Cannot remove paths -- please specify package name.")
	}
	file, shown := t.host.Abs(name), name
	if strings.Contains(name, "://") {
		if file, err = t.fetch(ctx, name); err != nil {
			return fmt.Errorf("Failure downloading %s, %w", name, err)
		}
		shown = file
	}
	headers, err := rpm.Query(ctx, t.host, "--nomanifest", "--noglob", "--package", file)
	if err != nil || len(headers) != 1 {
		return module.Failf("Error occurred attempting remote rpm operation: Could not open: %s", shown).
			Set("results", []string{}).Set("rc", 1).Because(cmp.Or(err, errors.New("it is not a package")).Error())
	}
	wanted := headers[0]
	current := rpm.Filter(t.installed, wanted.Succeeds)
	t.work.members = append(t.work.members, current...)
	is := func(order int) bool {
		return slices.ContainsFunc(current, func(p rpm.Package) bool { return p.Compare(wanted.EVR) == order })
	}
	if !t.five {
		t.notef("Installed %s", shown)
	}
	switch {
	case is(0) || is(1) && !t.AllowDowngrade:
	case !t.UpdateOnly:
		t.work.install = append(t.work.install, file)
	case t.five:
		t.skip(name)
	}
	return nil
}

func (t *task) fetch(ctx context.Context, address string) (_ string, err error) {
	if err := t.host.Act("makes a request"); err != nil {
		return "", err
	}
	if t.downloads == "" {
		if t.downloads, err = os.MkdirTemp("", "muster-"); err != nil {
			return "", err
		}
	}
	name, _, _ := strings.Cut(address, "?")
	file, err := os.CreateTemp(t.downloads, strings.TrimSuffix(path.Base(name), ".rpm")+"*.rpm")
	if err != nil {
		return "", err
	}
	return file.Name(), download.Get(address, t.ValidateCerts).SaveTo(ctx, t.host, file)
}
