//go:build integration

// Package dnf_test runs playbooks on hosts with real dnf 4 and dnf5, for what takes more than one call of a module.
package dnf_test

import (
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/test/testenv"
)

func TestPlaybooksWithoutAnsible(t *testing.T) {
	fleet, dir := testenv.Lab(t, "1:rpm", "1:dnf5"), t.TempDir()
	muster := func(args ...string) {
		t.Helper()
		cmd := fleet.Command(testenv.Muster(t), args...)
		cmd.Env = slices.DeleteFunc(cmd.Env, func(entry string) bool { return strings.HasPrefix(entry, "MUSTER_ANSIBLE_PYTHON=") })
		cmd.Env = append(cmd.Env, "HOME="+dir, "ANSIBLE_INVENTORY="+fleet.Inventory)
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	muster("playbook", "testdata/site.yml", "-e", "dir="+dir)

	server := &http.Server{Handler: http.FileServer(http.Dir(dir)), ReadHeaderTimeout: time.Minute}
	go func(listener net.Listener) { _ = server.Serve(listener) }(fleet.Listen(t, 8000))
	muster("lock", "testdata/urls.yml", "--lock-file", dir+"/lock")
	muster("bundle", "create", dir+"/bundle", "--lock-file", dir+"/lock")
	server.Close()
	muster("playbook", "testdata/urls.yml", "--bundle", dir+"/bundle")
}
