//go:build integration

package parity

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/py/shellwords"
	"muster/test/testenv"
)

var (
	systems = flag.String("systems", "debian12:systemd,selinux,rpm,dnf5,zypper", "the lab hosts of TestSystemCases, separated by commas")
	only    = flag.String("cases", "", "limit TestSystemCases to the cases that match `MODULE/NAME`")
)

// TestSystemCases runs this binary again on each kind of lab host, where it takes the cases that belong there.
func TestSystemCases(t *testing.T) {
	binary, err := os.Executable()
	must(t, err)
	ansible := testenv.Ansible(t)
	// A systemd host has a /tmp of its own, which would hide what is shared from there.
	here, err := os.MkdirTemp("/var/tmp", "muster-parity-")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(here) })
	must(t, exec.Command("cp", "-a", ".", binary, here).Run())
	// Not every lab host has these.
	must(t, exec.Command("cp", testenv.NeedProgram(t, "setfattr"), testenv.NeedProgram(t, "/usr/sbin/selabel_lookup"), here).Run())
	must(t, exec.Command("cp", testenv.RedHatProgram(t, "sbin/chkconfig"), testenv.RedHatProgram(t, "usr/sbin/alternatives"), here).Run())
	t.Setenv("LAB_SHARE", here+" "+filepath.Dir(ansible))
	for spec := range strings.SplitSeq(*systems, ",") {
		kind, _, _ := strings.Cut(spec, ":")
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			run := shellwords.Join([]string{
				"env", hostKind + "=" + kind, hostReference + "=" + ansible,
				"TMPDIR=/var/tmp", // as on most hosts, files then lie on the file system of Ansible's own temporary ones
				"./" + filepath.Base(binary), "-test.run=^(TestParity|TestConvergence|TestDeclaredTraits)$/" + *only,
			})
			if slices.Contains([]string{"rpm", "rpm8", "dnf5", "zypper"}, kind) {
				run = "./rpm-repository.sh && " + run
			}
			if kind == "selinux" { // Debian 12 under a stand-in
				spec, run = "debian12", "unshare --mount testdata/selinux/stand-in.sh "+run
			}
			testenv.Lab(t, "1:"+spec).Sh(t, "h1", "cd "+shellwords.Quote(here)+" && "+run+" >&2")
		})
	}
}
