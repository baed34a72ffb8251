//go:build integration

package remote_test

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"muster/internal/connect/remote"
	"muster/internal/connect/remote/agents"
	"muster/test/testenv"
)

var asRoot = vars{"ansible_become": "yes"}

// builtAgents installs the agents that `make build` makes.
func builtAgents(t *testing.T) remote.Options {
	testenv.Muster(t)
	return remote.Options{Agents: agents.FromFiles(os.DirFS("agents"))}
}

func labPool(t *testing.T) *remote.Pool { return newPool(t, builtAgents(t)) }

func TestRealHost(t *testing.T) {
	fleet := testenv.Lab(t, "1")
	h1 := fleet.Vars(t, "h1")
	fleet.Sh(t, "h1", `
		for user in alice bob carol; do useradd -m -s /bin/bash $user; echo "$user:$user's word" | chpasswd; done
		cp -r /home/deploy/.ssh /home/alice; chown -R alice: /home/alice
		printf 'alice ALL=(ALL) ALL\nDefaults:alice requiretty\n' >/etc/sudoers.d/alice
		sed -i '/pam_unix/s/$/ nodelay/' /etc/pam.d/common-auth
		sed -i '1i echo noise from bashrc' /home/alice/.bashrc`)
	pool := labPool(t)
	t.Run("login", func(t *testing.T) { contract(t, open(t, pool, h1)) })
	t.Run("sudo", func(t *testing.T) { contract(t, open(t, pool, h1, asRoot)) })
	t.Run("become", func(t *testing.T) { testBecome(t, pool, h1) })
	t.Run("authentication", func(t *testing.T) { testAuthentication(t, pool, h1) })
	t.Run("session changes", func(t *testing.T) { testSessionChanges(t, pool, h1) })
	t.Run("async", func(t *testing.T) { testAsync(t, builtAgents(t), "/root/jobs", h1, asRoot) })
	t.Run("no agent", func(t *testing.T) {
		alice := vars{"ansible_user": "alice"}
		session := open(t, newPool(t, remote.Options{Agents: noAgents{}}), h1, alice)
		testFiles(t, session, "file")
		// Her sudo demands a terminal, which must not touch the streams.
		shellContract(t, open(t, newPool(t, remote.Options{Agents: noAgents{}}), h1, alice, asRoot, vars{"ansible_become_password": "alice's word"}))
	})
	pool.Close()
	eventually(t, "no agent is left", func() bool { return fleet.Sh(t, "h1", "pgrep -fa '[m]uster-agent serve' || true") == "" })

	t.Run("hardened mounts", func(t *testing.T) {
		fleet.Sh(t, "h1", `rm -r /home/deploy/.ansible; mount --bind -o ro /home/deploy /home/deploy
			for dir in /tmp /var/tmp; do mount -t tmpfs -o noexec tmpfs $dir; done`)
		controllers := []*remote.Pool{labPool(t), labPool(t), labPool(t)}
		for _, pool := range controllers {
			pool.Warm(t.Context(), target(t, h1))
		}
		for _, pool := range controllers {
			ping(t, open(t, pool, h1, asRoot))
		}
		equal(t, "the cache", fleet.Sh(t, "h1", "stat -c '%U %a' /dev/shm/muster-*/ /dev/shm/muster-*/agent-*; ls /tmp/"), "deploy 700\ndeploy 700")

		fleet.Sh(t, "h1", "mount -t tmpfs -o size=1m tmpfs /dev/shm")
		session := open(t, labPool(t), h1, asRoot)
		_, err := session.Call(t.Context(), request("ping", nil))
		failsWith(t, err, "No space left on device")
		shellContract(t, session)
	})
}

func testBecome(t *testing.T, pool *remote.Pool, host vars) {
	for _, tc := range []struct{ login, method, flags, user, password, want string }{
		{"deploy", "sudo", "", "nobody", "", "nobody"},
		{"deploy", "sudo", "-i", "bob", "", "bob"},
		{"deploy", "sudo", "", "root", "not needed", "root"},
		{"deploy", "sudo", "", "ghost", "", "unknown user ghost"},
		{"alice", "sudo", "", "root", "alice's word", "root"},
		{"alice", "sudo", "-i", "bob", "alice's word", "bob"},
		{"alice", "sudo", "", "root", "", "Missing sudo password"},
		{"alice", "sudo", "", "root", "guess", "Incorrect sudo password"},
		{"root", "su", "-", "bob", "", "bob"},
		{"deploy", "su", "", "bob", "bob's word", "bob"},
		{"deploy", "su", "", "bob", "", "Missing su password"},
		{"deploy", "su", "", "bob", "guess", "Incorrect su password"},
	} {
		t.Run(fmt.Sprint(tc), func(t *testing.T) {
			session, err := pool.Session(t.Context(), target(t, host, asRoot, vars{
				"ansible_user": tc.login, "ansible_become_method": tc.method, "ansible_become_flags": tc.flags,
				"ansible_become_user": tc.user, "ansible_become_password": tc.password,
			}))
			if tc.want != tc.user {
				failsWith(t, err, tc.want)
				return
			}
			check(t, err)
			equal(t, "user", sh(t, session, "id -un"), tc.user)
			ping(t, session)
		})
	}
}

func testAuthentication(t *testing.T, pool *remote.Pool, host vars) {
	bob := vars{"ansible_user": "bob", "ansible_password": "bob's word"}
	equal(t, "user", sh(t, open(t, pool, host, bob), "id -un"), "bob")
	_, err := pool.Session(t.Context(), target(t, host, bob, vars{"ansible_password": "guess"}))
	isUnreachable(t, err, "Permission denied")

	unknown := vars{"ansible_ssh_common_args": "-o UserKnownHostsFile=" + t.TempDir() + "/known_hosts"}
	_, err = pool.Session(t.Context(), target(t, host, bob, unknown))
	isUnreachable(t, err, "Host key verification failed")
	ping(t, open(t, pool, host, bob, unknown, vars{"ansible_host_key_checking": "no"}))
}

func testSessionChanges(t *testing.T, pool *remote.Pool, host vars) {
	root, carol := open(t, pool, host, asRoot), open(t, pool, host, asRoot, vars{"ansible_become_user": "carol"})
	agent := sh(t, root, "echo $PPID")
	equal(t, "the agent is kept", sh(t, root, "echo $PPID"), agent)
	sh(t, root, "usermod -aG staff root")
	equal(t, "groups", sh(t, root, "id -Gn"), "root staff")
	sh(t, root, "echo root soft nofile 999 >/etc/security/limits.d/test.conf")
	equal(t, "limits", sh(t, root, "ulimit -n"), "999")
	ping(t, carol)
	sh(t, root, "userdel carol")
}

// TestContainers drives the tools on a lab host, in a small image made of that host's programs.
func TestContainers(t *testing.T) {
	fleet := testenv.Lab(t, "1")
	fleet.Sh(t, "h1", `cd /; mkdir -p /srv/root/tmp /srv/root/proc /srv/root/dev /srv/root/root
		programs=$(for name in sh uname id mkdir chmod head cat touch mv rm rmdir find sleep grep; do command -v $name; done)
		cp -L --parents $programs $(ldd $programs | grep -o '/[^ ]*lib[^ :]*' | sort -u) /etc/passwd /srv/root
		ln -s usr/bin /srv/root/bin; tar -C /srv/root -c . | podman import -q - small
		podman run -d --name app small sleep 600; buildah from --name draft small
		mount -t proc proc /srv/root/proc; mount --bind /dev /srv/root/dev`)
	tool := func(name string) string {
		return script(t, fleet.ShLine("h1")+" BUILDAH_ISOLATION=chroot "+name+` "$@"`)
	}
	// Docker's own client talks to podman's service, which stands in for the engine.
	install := exec.Command("sh", "-c", fleet.ShLine("h1")+` install /dev/stdin /usr/local/bin/docker <"$0"`, testenv.NeedProgram(t, "docker"))
	check(t, install.Run())
	fleet.Sh(t, "h1", `setsid podman system service -t 0 unix:///run/engine.sock </dev/null >/dev/null 2>&1 &
		timeout 30 sh -c 'until [ -S /run/engine.sock ]; do sleep 0.1; done'`)
	pool := labPool(t)
	for _, host := range []vars{
		{"ansible_connection": "community.docker.docker", "ansible_host": "app", "ansible_docker_executable": tool("docker"), "ansible_docker_extra_args": "-H unix:///run/engine.sock"},
		{"ansible_connection": "containers.podman.podman", "ansible_host": "app", "ansible_podman_executable": tool("podman"), "ansible_podman_extra_args": "--log-level error"},
		{"ansible_connection": "buildah", "ansible_host": "draft", "ansible_buildah_executable": tool("buildah")},
		{"ansible_connection": "chroot", "ansible_host": "/srv/root", "ansible_chroot_exe": tool("chroot")},
	} {
		t.Run(host["ansible_connection"], func(t *testing.T) {
			contract(t, open(t, pool, host))
			_, err := pool.Session(t.Context(), target(t, host, vars{"ansible_host": "missing"}))
			isUnreachable(t, err, "missing")
		})
	}
	equal(t, "left in images", fleet.Sh(t, "h1", "find $(buildah mount draft) /srv/root -xdev -name '*muster*'"), "")
}

func TestArm64Host(t *testing.T) {
	h1 := testenv.Lab(t, "1:arm64").Vars(t, "h1")
	session := open(t, labPool(t), h1, asRoot, vars{"ansible_timeout": "60"})
	ping(t, session)
	equal(t, "the agent", sh(t, session, "ls /home/deploy/.ansible/muster | grep -o 'aarch64$'"), "aarch64")
}
