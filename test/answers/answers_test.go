//go:build integration

// Package answers checks that a long-lived agent sees what a new process on the host would.
// The playbooks assert their own results. With -ansible they run under ansible-core, which shows that those are Ansible's.
package answers

import (
	"encoding/pem"
	"flag"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"muster/internal/py/shellwords"
	"muster/test/testenv"
)

var oracle = flag.Bool("ansible", false, "run the playbooks with ansible-playbook")

// world is a lab host, h1. It has the playbooks and both engines at the controller's paths.
type world struct {
	*testenv.Fleet
	dir string
}

func newWorld(t *testing.T, spec string) world {
	// A host has a /tmp of its own.
	dir, err := os.MkdirTemp("/var/tmp", "muster-answers-")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	must(t, os.Chmod(dir, 0o755))
	must(t, exec.Command("cp", "-r", "testdata/.", testenv.Muster(t), dir).Run())
	t.Setenv("LAB_SHARE", dir+" "+filepath.Dir(testenv.Ansible(t)))
	return world{testenv.Lab(t, spec), dir}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w world) engine(t *testing.T) []string {
	bin := testenv.Ansible(t)
	words := []string{"env", "PATH=" + bin + ":/usr/sbin:/usr/bin", "LC_ALL=C.UTF-8", "ANSIBLE_SSH_CONTROL_PATH_DIR=" + t.TempDir()}
	if *oracle {
		return append(words, bin+"/ansible-playbook")
	}
	return append(words, w.dir+"/muster", "playbook")
}

// play runs a playbook of testdata against the host, as a test of its own.
func (w world) play(t *testing.T, name string) {
	t.Run(name, func(t *testing.T) {
		words := append(w.engine(t), "-i", w.Inventory, w.dir+"/"+name+".yml")
		cmd := w.Command(words[0], words[1:]...)
		cmd.Env = append(cmd.Env, "HOME="+t.TempDir())
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
	})
}

// playOnHost makes the host the controller.
func (w world) playOnHost(t *testing.T, name string) {
	t.Run(name, func(t *testing.T) {
		w.Sh(t, "h1", shellwords.Join(append(w.engine(t), w.dir+"/"+name+".yml"))+" >&2")
	})
}

// serve answers HTTP on port 8000, and HTTPS for *.example.com on 8443 with the certificate in server.crt.
func (w world) serve(t *testing.T) {
	hello := http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(reply, "hello") })
	plain := &httptest.Server{Listener: w.Listen(t, 8000), Config: &http.Server{Handler: hello}}
	plain.Start()
	t.Cleanup(plain.Close)
	secure := &httptest.Server{Listener: w.Listen(t, 8443), Config: &http.Server{Handler: hello, ErrorLog: log.New(io.Discard, "", 0)}}
	secure.StartTLS()
	t.Cleanup(secure.Close)
	testenv.WriteFile(t, w.dir+"/server.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
}

func TestNamesAndAccounts(t *testing.T) {
	w := newWorld(t, "1")
	w.serve(t)
	if output, err := w.Outside(testenv.Root(t)+"/test/lab/directory", "start", "h1").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	w.play(t, "accounts")
	w.playOnHost(t, "controller")
	w.play(t, "names")
	w.play(t, "zone")
}

func TestSessionChanges(t *testing.T) {
	w := newWorld(t, "1")
	w.serve(t)
	w.play(t, "session")
}

const addAnn = `useradd -m -s /bin/bash ann; echo "ann:ann's word" | chpasswd; cp -r /home/deploy/.ssh /home/ann; chown -R ann: /home/ann
	echo 'ann ALL=(ALL) ALL' >/etc/sudoers.d/ann; sed -i '/pam_unix/s/$/ nodelay/' /etc/pam.d/common-auth`

func TestRequireTTYWithoutAnAgent(t *testing.T) {
	w := newWorld(t, "1")
	w.Sh(t, "h1", addAnn+`; echo 'Defaults requiretty' >/etc/sudoers.d/tty
		for dir in /home /root /tmp /var/tmp /dev/shm; do mount --rbind $dir $dir; mount -o remount,bind,noexec $dir; done`)
	w.play(t, "become")
	if left := w.Sh(t, "h1", "find /tmp /home -name 'muster-tty-*' -o -name 'agent-*'"); left != "" {
		t.Errorf("left on the host: %s", left)
	}
}

func TestSudoRs(t *testing.T) {
	if *oracle {
		t.Skip("ansible-core 2.20.3 does not know the password prompt of sudo-rs")
	}
	w := newWorld(t, "1:rust")
	w.Sh(t, "h1", addAnn+"; sudo --version | grep sudo-rs")
	w.play(t, "become")
}
