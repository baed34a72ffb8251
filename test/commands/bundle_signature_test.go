package commands

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	. "muster/internal/artifact/imagetest"
	"muster/test/testenv"
)

// signingProject has plain.tar, the keys `key` and `other`, and a shell with ssh-keygen and tar.
func signingProject(t *testing.T) (*project, func(script string) string) {
	testenv.NeedProgram(t, "ssh-keygen")
	o := newOrigin(t, map[string]string{"/a": "the signed content"})
	p := o.project(t, oneHost, tasks(download))
	sh := func(script string) string {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env = p.dir, []string{"PATH=" + os.Getenv("PATH")}
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, output)
		}
		return string(output)
	}
	sh(`ssh-keygen -q -t ed25519 -N '' -f key; ssh-keygen -q -t ed25519 -N '' -f other`)
	p.lock().exits(0)
	p.run("bundle", "create", "plain.tar").exits(0)
	return p, sh
}

func TestSignaturesAreThoseOfSSHKeygen(t *testing.T) {
	t.Parallel()
	p, sh := signingProject(t)
	sh(`ssh-keygen -q -t rsa -b 2048 -N '' -f rsa; ssh-keygen -q -t ecdsa -N '' -f ecdsa`)
	for _, key := range []string{"key", "rsa", "ecdsa"} {
		p.run("bundle", "create", "ours.tar", "--sign-key", key).exits(0)
		sh(`echo "release $(cat ` + key + `.pub)" >allowed; tar -xf ours.tar index.json index.json.sig
			ssh-keygen -Y verify -f allowed -I release -n muster-bundle -s index.json.sig <index.json; rm index.json*`)
		sh(`cp plain.tar theirs.tar; tar -xf theirs.tar index.json
			ssh-keygen -Y sign -f ` + key + ` -n muster-bundle index.json; tar -rf theirs.tar index.json.sig; rm index.json*`)
		fingerprint := strings.Fields(sh("ssh-keygen -lf " + key + ".pub"))[1]
		p.run("bundle", "verify", "theirs.tar", "--trusted-key", key+".pub").exits(0).says("signed by the trusted key " + fingerprint)
	}
}

func TestWaysToSign(t *testing.T) {
	t.Parallel()
	p, sh := signingProject(t)
	sh(`cp key locked; ssh-keygen -q -p -a 1 -P '' -N 'open sesame' -f locked; echo 'open sesame' >phrase; cp plain.tar later.tar`)
	p.run("bundle", "create", "signed.tar", "--sign-key=key").exits(0)
	same := func(file string) {
		t.Helper()
		if p.read(file) != p.read("signed.tar") {
			t.Errorf("%s differs from the bundle that was signed as it was made", file)
		}
	}
	p.run("bundle", "sign", "later.tar", "--sign-key=other").exits(0)
	p.runWith("wrong\n", "bundle", "sign", "later.tar", "--sign-key=locked", "--passphrase-file=-").exits(1).says("not the passphrase of locked")
	p.run("bundle", "sign", "later.tar", "--sign-key=locked", "--passphrase-file=phrase").exits(0).omits("sesame")
	same("later.tar")
	testenv.TypeAt(t, p.command("bundle", "create", "typed.tar", "--sign-key=locked"), "Passphrase for locked: ", "open sesame\n")
	same("typed.tar")

	p.run("bundle", "create", "agent.tar", "--sign-key=key.pub").exits(1).says("no ssh-agent")
	// A test's own folder has too long a name for a socket.
	dir := Must(os.MkdirTemp("", "agent"))
	defer os.RemoveAll(dir)
	keys, listener := agent.NewKeyring(), Must(net.Listen("unix", filepath.Join(dir, "socket")))
	defer listener.Close()
	Must(0, keys.Add(agent.AddedKey{PrivateKey: Must(ssh.ParseRawPrivateKey([]byte(p.read("key"))))}))
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			_ = agent.ServeAgent(keys, connection)
			connection.Close()
		}
	}()
	p.env = append(p.env, "SSH_AUTH_SOCK="+listener.Addr().String())
	p.run("bundle", "create", "agent.tar", "--sign-key=other.pub").exits(1).says("does not have its private one")
	p.run("bundle", "create", "agent.tar", "--sign-key=key.pub").exits(0)
	same("agent.tar")
}

func TestOnlyATrustedSignatureLetsABundleThrough(t *testing.T) {
	t.Parallel()
	p, sh := signingProject(t)
	p.run("bundle", "create", "signed.tar", "--sign-key=key").exits(0)
	p.run("bundle", "create", "foreign.tar", "--sign-key=other").exits(0)
	p.run("bundle", "create", "next.tar", "--sign-key=key", "--since=signed.tar").exits(0)
	signed := p.read("signed.tar")
	p.write("index.tar", strings.Replace(signed, `\"size\":18`, `\"size\":19`, 1))
	p.write("lock.tar", strings.Replace(signed, "Keep it in", "Lose it in", 1))
	p.write("content.tar", strings.Replace(signed, "the signed content", "the forged content", 1))
	p.write("garbled.tar", strings.Replace(signed, "BEGIN SSH", "BEGIN XYZ", 1))
	sh(`cp signed.tar extra.tar; tar -rf extra.tar site.yml
		cp plain.tar git.tar; tar -xf git.tar index.json; ssh-keygen -Y sign -f key -n git index.json; tar -rf git.tar index.json.sig`)
	mirror := newOrigin(t, nil)
	for file, want := range map[string]string{
		"plain.tar":   "it is not signed",
		"foreign.tar": "which is not in",
		"index.tar":   "its signature is bad",
		"lock.tar":    "muster.lock",
		"content.tar": "is damaged",
		"garbled.tar": "its signature cannot be read",
		"extra.tar":   `"site.yml" is not in its index`,
		"git.tar":     `made for "git"`,
	} {
		p.play("--bundle", file, "--trusted-key=key.pub").exits(4).says(file, want)
		p.run("bundle", "push", mirror.host, file, "--trusted-key=key.pub").exits(4).says(file, want)
	}
	p.run("bundle", "verify", "index.tar").exits(4).says("its signature is bad")
	p.run("bundle", "sign", "content.tar", "--sign-key=key").exits(1).says("is damaged")
	p.run("bundle", "verify", "signed.tar", "--trusted-key=key").exits(1).says("not a plain public key").omits("PRIVATE")
	p.play("--bundle=plain.tar", "--trusted-key=").exits(2).says("must name a file")
	p.play("--trusted-key=key.pub").exits(2).says("needs --bundle")
	p.run("bundle", "verify", "signed.tar").exits(0).says("NOT VERIFIED").omits("signed by")
	p.run("preflight", "-i", "inventory", "site.yml", "--bundle=signed.tar").exits(0).says("signed.tar is not verified")

	p.write("trusted", "# the release keys\n"+p.read("other.pub")+"\n"+p.read("key.pub"))
	p.write("ansible.cfg", "[muster]\ntrusted_key = trusted\n")
	for _, command := range []string{"bundle verify", "bundle sbom", "preflight -i inventory site.yml --bundle", "doctor -i inventory site.yml --bundle"} {
		p.run(append(strings.Fields(command), "plain.tar")...).exits(4).says("it is not signed")
	}
	p.play("--bundle=next.tar", "--bundle=plain.tar").exits(4).says("plain.tar", "it is not signed")
	p.has("begun", "")
	if mirror.count("GET /v2/") > 0 {
		t.Error("the registry was asked before the signature was checked")
	}
	p.play("--bundle=next.tar", "--bundle=foreign.tar").exits(0).omits("WARNING")
	p.has("got", "the signed content")
}
