package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/facts"
)

type hostnameArgs struct {
	Name string `arg:"name,required"`
	Use  string `arg:"use" oneof:"alpine,debian,freebsd,generic,macos,macosx,darwin,openbsd,openrc,redhat,sles,solaris,systemd"`
}

type hostnameReport struct {
	Name string       `key:"name"`
	Diff *module.Diff `key:"diff,omitempty"`
}

// Hostname names a host that systemd manages.
func Hostname() *module.Module {
	return module.Define("ansible.builtin.hostname", planHostname).LooksAhead().ReturnsFacts()
}

func planHostname(ctx context.Context, h *module.Host, a hostnameArgs) (module.Plan, error) {
	if a.Use != "" && a.Use != "systemd" && a.Use != "debian" || !facts.SystemdRuns(h) {
		return module.Plan{}, module.UsePython("a host name that systemd does not keep")
	}
	current, err := os.Hostname()
	stored, readErr := readIfPresent(h, "/etc/hostname")
	if err = cmp.Or(err, readErr); err != nil {
		return module.Plan{}, fmt.Errorf("failed to read hostname: %w", err)
	}
	stored = strings.TrimSpace(stored)
	r := &hostnameReport{Name: a.Name}
	plan := module.Plan{Result: module.Result{Data: r, Facts: nameFacts(ctx, h, a.Name, current)}}
	if current == a.Name && stored == a.Name {
		return plan, nil
	}
	if len(a.Name) > 64 {
		return module.Plan{}, errors.New("name cannot be longer than 64 characters on systemd servers, try a shorter name")
	}
	old := current
	if current == a.Name {
		old = stored
	}
	plan.Result.Changed, r.Diff = true, &module.Diff{Before: "hostname = " + old + "\n", After: "hostname = " + a.Name + "\n"}
	plan.Apply = func(ctx context.Context, result *module.Result) error {
		out, err := h.Exec(ctx, "hostnamectl", "--pretty", "--static", "--transient", "set-hostname", "--", a.Name)
		if err == nil && out.RC != 0 {
			err = fmt.Errorf("Command failed rc=%d, out=%s, err=%s", out.RC, out.Stdout, out.Stderr)
		}
		result.Facts = nameFacts(ctx, h, a.Name, a.Name)
		return err
	}
	return plan, nil
}

func nameFacts(ctx context.Context, h *module.Host, name, node string) map[string]string {
	fqdn := h.Names().FullName(ctx, node)
	short, _, _ := strings.Cut(name, ".")
	_, domain, _ := strings.Cut(fqdn, ".")
	return map[string]string{"ansible_hostname": short, "ansible_nodename": name, "ansible_fqdn": fqdn, "ansible_domain": domain}
}
