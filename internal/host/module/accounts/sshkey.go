package accounts

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"muster/internal/base/nss"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
)

type sshKeyArgs struct {
	GenerateKey   bool               `arg:"generate_ssh_key"`
	KeyBits       int                `arg:"ssh_key_bits" default:"0"`
	KeyType       string             `arg:"ssh_key_type" default:"rsa"`
	KeyFile       module.Path        `arg:"ssh_key_file"`
	KeyComment    module.Opt[string] `arg:"ssh_key_comment"`
	KeyPassphrase string             `arg:"ssh_key_passphrase,no_log"`
}

type sshKeyReport struct {
	Fingerprint string  `key:"ssh_fingerprint"`
	File        string  `key:"ssh_key_file"`
	PublicKey   *string `key:"ssh_public_key"`
}

func (t userTask) ensureKey(ctx context.Context, account nss.Entry, result *module.Result) error {
	file := cmp.Or(string(t.KeyFile), ".ssh/id_"+t.KeyType)
	if home := account.Text(nss.PasswdHome); !filepath.IsAbs(file) {
		if !fileops.Exists(home) && !t.host.Check {
			return module.Failf("User %s home directory does not exist", t.Name).Set("name", t.Name).Set("rc", 1)
		}
		file = pypath.Join(home, file)
	}
	if t.needsKey(file) {
		if result.Changed = true; !t.host.Check {
			if err := t.host.Act(module.HasWork); err != nil {
				return err
			}
			if err := t.generateKey(ctx, file, account); err != nil {
				return err
			}
		}
	}
	report := &sshKeyReport{File: file}
	t.report.sshKeyReport = report
	if public, err := t.host.ReadFile(file + ".pub"); err == nil {
		report.PublicKey = new(strings.TrimSpace(string(public)))
	}
	if !fileops.Exists(file) {
		return nil
	}
	out, err := t.host.QueryInTurn(ctx, module.Command{Argv: []string{"ssh-keygen", "-l", "-f", file}})
	report.Fingerprint = strings.TrimSpace(cmp.Or(out.Stdout, out.Stderr))
	return err
}

// needsKey keeps either half of an existing pair, unless force is set.
func (t userTask) needsKey(file string) bool {
	for _, half := range [][2]string{{"private", file}, {"public", file + ".pub"}} {
		switch {
		case !fileops.Exists(half[1]):
		case t.host.Compat.SilentAboutSSHKeys:
			return t.Force
		case t.Force:
			t.host.Warn(`Overwriting existing ssh key %s file "%s"`, half[0], half[1])
		default:
			t.host.Warn(`Found existing ssh key %s file "%s", no force, so skipping ssh-keygen generation`, half[0], half[1])
			return false
		}
	}
	return true
}

// generateKey makes the pair on the side, so that a failure leaves any old one in place.
func (t userTask) generateKey(ctx context.Context, file string, account nss.Entry) error {
	dir := filepath.Dir(file)
	if !fileops.Exists(dir) {
		if err := cmp.Or(os.Mkdir(dir, 0o700), give(dir, account)); err != nil {
			return module.Failf("Failed to create %s: %s", dir, fileops.OSError(err)).Set("name", t.Name).Set("rc", 1)
		}
	}
	staging, err := os.MkdirTemp(dir, ".muster")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	node, _ := os.Hostname()
	c := commandLine{"ssh-keygen", "-t", t.KeyType, "-C", t.KeyComment.Or("ansible-generated on " + node), "-f", staging + "/key"}
	c.add(t.KeyBits > 0, "-b", strconv.Itoa(t.KeyBits))
	// With no terminal, ssh-keygen reads the passphrase and its repetition from standard input.
	keygen := module.Command{
		Argv:  c,
		Env:   []string{"DISPLAY=", "WAYLAND_DISPLAY=", "SSH_ASKPASS_REQUIRE=never"},
		Stdin: strings.NewReader(strings.Repeat(t.KeyPassphrase+"\n", 2)),
	}
	if _, err := runTool(ctx, t.host, t.Name, keygen); err != nil {
		return err
	}
	for _, suffix := range []string{"", ".pub"} {
		if err := cmp.Or(give(staging+"/key"+suffix, account), os.Rename(staging+"/key"+suffix, file+suffix)); err != nil {
			return fmt.Errorf("cannot put the new key in place: %w", err)
		}
	}
	return nil
}
