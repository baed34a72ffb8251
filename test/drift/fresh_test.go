//go:build integration

// Package drift_test checks a host on which a playbook has never run.
package drift_test

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/test/testenv"
)

// offer gives the host a repository with one package, which has a service and a file of settings. Its index is not fetched.
const offer = `mkdir -p /srv/repo /tmp/p/DEBIAN /tmp/p/etc/shop /tmp/p/lib/systemd/system; cd /tmp/p
printf 'Package: shop-server\nVersion: 1\nArchitecture: all\nMaintainer: a\nDescription: a\n' >DEBIAN/control
printf '[Service]\nExecStart=/bin/sleep infinity\n' >lib/systemd/system/shopd.service; touch etc/shop/main.conf
cd /srv/repo; dpkg-deb -b /tmp/p shop.deb
{ dpkg-deb -f shop.deb; printf 'Filename: ./shop.deb\nSize: %s\nSHA256: %.64s\n' $(stat -c %s shop.deb) "$(sha256sum <shop.deb)"; } >Packages
echo 'deb [trusted=yes] file:/srv/repo ./' >/etc/apt/sources.list
systemctl is-system-running --wait || true`

var failure = regexp.MustCompile(`(?m)^  \[(.*?)\] at .*\n    1 host.*(?:\n      (Probably f|F)ollows from a change not made(?:: \[(.*?)\]|, which is))?`)

func TestAFreshHost(t *testing.T) {
	fleet := testenv.Lab(t, "1:debian12:systemd")
	fleet.Sh(t, "h1", offer)
	path := "PATH=" + testenv.Ansible(t) + ":" + os.Getenv("PATH")
	play := func(t *testing.T, code int, args ...string) string {
		cmd := fleet.Command(testenv.Muster(t), append([]string{"playbook", "--no-history", "-b", "-i", fleet.Inventory, "testdata/site.yml"}, args...)...)
		cmd.Env = append(cmd.Env, path)
		output, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != code {
			t.Fatalf("%v, want exit code %d:\n%s", cmd.ProcessState, code, output)
		}
		return string(output)
	}
	// marks checks each failed task, with its cause after a <, or after a <~ if that is only probable.
	marks := func(t *testing.T, want string, args ...string) {
		output := play(t, 12, append(args, "--check", "--fail-on-change")...)
		_, failures, _ := strings.Cut(output, "\nFailures:\n")
		failures, _, _ = strings.Cut(failures, "\n\n")
		var got []string
		for _, found := range failure.FindAllStringSubmatch(failures, -1) {
			got = append(got, found[1]+map[string]string{"F": "<", "Probably f": "<~"}[found[2]]+found[3])
		}
		if diff := cmp.Diff(strings.Fields(want), got); diff != "" {
			t.Errorf("-want +got:\n%s\n%s", diff, output)
		}
	}

	// Without an index no package is found, and here the failure stops the host.
	marks(t, "package<~", "--tags=package", "-e", "go_on=false")
	fleet.Sh(t, "h1", "apt-get update -qq")
	const want = `service<~package settings<~package unitService<unit member<group owner<user key<user become<user profile<~user
		noService noPackage noUser noFile noFileAtHome noFileOfOldUser`
	t.Run("modules", func(t *testing.T) {
		for _, modules := range []string{"auto", "python"} {
			t.Run(modules, func(t *testing.T) {
				t.Parallel()
				marks(t, want, "--modules", modules)
			})
		}
	})

	// A callback plugin keeps standard output to itself.
	cmd := fleet.Command(testenv.Muster(t), "playbook", "--no-history", "-bC", "--fail-on-change", "-i", fleet.Inventory, "testdata/site.yml", "--tags=package")
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = append(cmd.Env, path, "ANSIBLE_STDOUT_CALLBACK=ansible.posix.json"), &stderr
	if output, _ := cmd.Output(); !json.Valid(output) || !strings.Contains(stderr.String(), "Drift on 1 of 1 host") {
		t.Errorf("standard output:\n%s\nstandard error:\n%s", output, &stderr)
	}

	// A real run bears the marks out: only the others fail, and nothing is left to change.
	if output := play(t, 0); !strings.Contains(output, "ignored=6") {
		t.Errorf("a real run has other failures:\n%s", output)
	}
	if output := play(t, 0, "--check", "--fail-on-change", "--skip-tags=broken"); !strings.HasSuffix(output, "No drift on 1 host.\n") {
		t.Errorf("after a real run:\n%s", output)
	}
}
