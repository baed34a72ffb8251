package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"muster/test/testenv"
)

func vaultFolder(t *testing.T) {
	isolate(t)
	t.Chdir(t.TempDir())
	script := func(body string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("#!/bin/sh\n" + body + "\n"), Mode: 0o755}
	}
	if err := os.CopyFS(".", fstest.MapFS{
		"one": {Data: []byte(" first \r\n")}, "two": {Data: []byte("second")}, "blank": {Data: []byte("\n")},
		"a.yml": {Data: []byte("a: 1\n")}, "b.yml": {Data: []byte("b: 2\n")},
		"keys-client.sh": script(`[ "$*" = "--vault-id prod" ] && echo second`),
		"append":         script(`echo "c: 3" >>"$1"`),
		"abort":          script(`echo lost >"$1"; exit 1`),
	}); err != nil {
		t.Fatal(err)
	}
}

func TestVaultSession(t *testing.T) {
	vaultFolder(t)
	for _, step := range []struct {
		args, stdin, editor, want string
		code                      int
	}{
		{args: "encrypt a.yml --vault-pass-file one"},
		{args: "encrypt b.yml a.yml --vault-id one", want: "already encrypted", code: 1},
		{args: "view b.yml --vault-id one", want: "not vault encrypted", code: 1},
		{args: "encrypt b.yml --vault-id one --vault-id two", want: "--encrypt-vault-id", code: 5},
		{args: "encrypt b.yml --vault-id blank", want: "it is empty", code: 1},
		{args: "encrypt b.yml", stdin: "x\ny\n", want: "Passwords do not match", code: 1},
		{args: "encrypt b.yml --vault-id one --vault-id prod@two --encrypt-vault-id prod"},
		{args: "view b.yml --vault-id prod@keys-client.sh", want: "b: 2\n"},
		{args: "view b.yml --vault-id dev@keys-client.sh", want: "script", code: 1},
		{args: "view a.yml -J", stdin: "first\n", want: "a: 1\n"},
		{args: "view a.yml --vault-id absent --vault-id one", want: "a: 1\n"},
		{args: "rekey a.yml b.yml --vault-id one --new-vault-id two", want: "b.yml: Decryption failed", code: 1},
		{args: "edit a.yml --vault-id one", editor: "./abort", want: "unchanged", code: 1},
		{args: "edit a.yml --vault-id one", editor: "./append"},
		{args: "rekey a.yml --vault-id one --new-vault-id two --new-vault-password-file two", code: 2},
		{args: "rekey a.yml --vault-id one --new-vault-id two", want: "Rekey successful"},
		{args: "decrypt a.yml --vault-id two --output -", want: "a: 1\nc: 3\n"},
		{args: "create new/c.yml --vault-id one", want: "not a tty", code: 5},
		{args: "create new/c.yml --vault-id one --skip-tty-check", editor: "./append"},
		{args: "create new/c.yml --vault-id one --skip-tty-check", want: "exists", code: 1},
		{args: "encrypt two --vault-id one --output locked"},
		{args: "view a.yml --vault-id one --vault-id locked", want: "c: 3"},
		{args: "encrypt_string --vault-id x@one -n key text", want: "key: !vault |\n          $ANSIBLE_VAULT;1.2;AES256;x\n"},
		{args: "encrypt_string --vault-id one -p", stdin: "asked\ntext\n", want: "asked: !vault |\n"},
		{args: "encrypt_string --vault-id one --stdin-name key", want: "empty", code: 5},
		{args: "", code: 2},
	} {
		t.Setenv("EDITOR", step.editor)
		stdout, stderr, code := invoke(t, step.stdin, "muster vault "+step.args)
		if code != step.code || !strings.Contains(stdout+stderr, step.want) {
			t.Fatalf("%s: got %d, %s%s; want %d, %s", step.args, code, stdout, stderr, step.code, step.want)
		}
	}
}

func TestVaultWritesThroughLinksAndKeepsModes(t *testing.T) {
	vaultFolder(t)
	if err := os.Symlink("a.yml", "link"); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		args string
		mode os.FileMode
	}{{"encrypt", 0o600}, {"rekey --new-vault-id one", 0o640}, {"decrypt", 0o600}} {
		if err := os.Chmod("a.yml", 0o640); err != nil {
			t.Fatal(err)
		}
		invoke(t, "", "muster vault "+step.args+" --vault-id one link")
		if info, err := os.Stat("a.yml"); err != nil || info.Mode() != step.mode {
			t.Errorf("%s: got %v, %v", step.args, info, err)
		}
	}
}

func TestAnsibleOpensWhatMusterEncrypts(t *testing.T) {
	program := filepath.Join(testenv.Ansible(t), "ansible-vault")
	vaultFolder(t)
	invoke(t, "", "muster vault encrypt a.yml --vault-id prod@one")
	rekey := exec.Command(program, "rekey", "a.yml", "--vault-id", "prod@one", "--new-vault-id", "two")
	rekey.Env = []string{"HOME=" + t.TempDir(), "LC_ALL=C.UTF-8"}
	if output, err := rekey.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if got, stderr, _ := invoke(t, "", "muster vault view a.yml --vault-id two"); got != "a: 1\n" {
		t.Errorf("got %s%s", got, stderr)
	}
}
