//go:build integration

package airgap

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"muster/test/testenv"
)

// h1 and h2 are amd64, and h3 is arm64 and has no git. Only h1 has the key to the repository that h2 serves over SSH.
func TestRepositoriesAndWheelsCrossTheGap(t *testing.T) {
	t.Parallel()
	fleet := testenv.Lab(t, "2", "1:arm64")
	u := newUpstream(t, fleet.Listen(t, 8000), pipIndex(t))
	publishWheel(t, u, "app-1.0-py3-none-any", "", "native")
	for _, machine := range []string{"x86_64", "aarch64"} {
		publishWheel(t, u, "native-1.0-cp39-abi3-manylinux2014_"+machine, machine)
	}
	shellIn(t, u.dir, gitTools+"git init -qb main source; commit source public; git -C source tag v1; publish source; ssh-keygen -q -t ed25519 -N '' -f key")
	_, pip := borrowedPip(t)
	testenv.WriteFile(t, u.dir+"/virtualenv", pipVirtualenv("/usr/bin/python3", "/opt/pip"))
	// Under emulation, compiling pip would take longer than all the rest.
	shellIn(t, u.dir, "cp -a "+pip+" pip; /usr/bin/python3 -m compileall -q pip")
	for _, host := range []string{"h1", "h2", "h3"} {
		shellIn(t, u.dir, "tar -c pip virtualenv | "+fleet.ShLine(host)+" tar -xC /opt")
		fleet.Sh(t, host, fmt.Sprintf(`printf '[global]\nindex-url = %s/simple\ntrusted-host = 10.213.0.1\n' >/etc/pip.conf`, u.url))
	}
	shellIn(t, u.dir, "tar -c key | "+fleet.ShLine("h1")+" tar -xC /root; tar -c key.pub source.git | "+fleet.ShLine("h2")+" tar -xC /root")
	fleet.Sh(t, "h2", "cat /root/key.pub >>/root/.ssh/authorized_keys")

	d := newDesk(t, fleet)
	clone := `{git: {repo: "` + u.url + `/dumb/source.git", dest: /srv/source, version: v1}, when: inventory_hostname != 'h3'}`
	install := `pip: {name: app, virtualenv: /srv/env, virtualenv_command: /opt/virtualenv}`
	overSSH := `{git: {repo: "root@` + fleet.Vars(t, "h2")["ansible_host"] + `:source.git", dest: /srv/private, key_file: ~/key, accept_hostkey: true}, when: inventory_hostname != 'h3'}`
	deployed := func(host, want string) {
		t.Helper()
		script := "cat /srv/*/file /srv/env/lib/*/site-packages/native.py 2>/dev/null || true; rm -rf /srv/*; ls /tmp /var/tmp | grep '^muster-[gpw]' || true"
		if got := strings.Join(strings.Fields(fleet.Sh(t, host, script)), " "); got != want {
			t.Errorf("%s has %q, want %q", host, got, want)
		}
	}

	d.tasks(`{` + install + `, environment: {PIP_TRUSTED_HOST: other.invalid}}`)
	d.on("preflight", "--limit", "h1").want(10, "neither https nor a trusted-host")

	d.tasks(clone, install)
	d.play("--limit", "h1,h2", "--fetch-via=controller").wantChanged(true)
	for part, want := range map[string]int{"from 10.213.1.": 0, "/simple/native": 1, ".whl": 2, "/objects/pack/": 2} {
		u.wantAsked(t, part, want)
	}
	deployed("h2", "public x86_64")

	d.tasks(clone, overSSH, install)
	d.play("--limit", "h1", "--record-lock")
	d.on("preflight", "--limit", "h3", "--locked").want(10, "app 1.0 requires native: muster.lock does not list it but for cp39-abi3-manylinux2014_x86_64")
	publishWheel(t, u, "native-2.0-cp39-abi3-manylinux2014_aarch64", "newer")
	d.play("--limit", "h3", "--record-lock")
	deployed("h3", "aarch64")
	d.muster("bundle", "create", "site.tar").want(0)

	u.setGone(true)
	fleet.Sh(t, "h2", "rm -r /root/source.git")
	far := d.elsewhere()
	if err := os.Symlink(testenv.NeedProgram(t, "ssh"), far.home+"/ssh"); err != nil {
		t.Fatal(err)
	}
	far.env = append(far.env, "PATH="+far.home)
	far.play("--limit", "h2,h3", "--bundle", "site.tar", "--preflight=strict")
	u.wantAsked(t, "", 0)
	deployed("h2", "public public x86_64")
	deployed("h3", "aarch64")
}
