// Package secrets tests from outside that bin/muster keeps no secret, and that masking destroys nothing else.
package secrets

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/base/vault"
	"muster/test/testenv"
)

// project is a folder in which muster runs. What muster keeps goes to its home.
type project struct {
	t             *testing.T
	dir, home     string
	env           []string
	vaultPassword string
}

func newProject(t *testing.T, vaultPassword string) *project {
	t.Helper()
	p := &project{t: t, dir: t.TempDir(), home: t.TempDir(), vaultPassword: vaultPassword}
	p.env = []string{
		"PATH=" + p.dir + "/bin:/usr/bin:/bin", "HOME=" + p.home, "LC_ALL=C.UTF-8", "ANSIBLE_LOG_PATH=" + p.home + "/log",
		"ANSIBLE_INVENTORY=inventory", "ANSIBLE_VAULT_PASSWORD_FILE=vault-password", "MUSTER_COMPAT=current", testenv.WatchRaces(t),
	}
	p.write("vault-password", vaultPassword)
	p.write("inventory", "solo ansible_connection=local\n")
	return p
}

func (p *project) write(name, text string) { testenv.WriteFile(p.t, filepath.Join(p.dir, name), text) }

func (p *project) encrypt(text string) string {
	sealed, err := vault.Encrypt([]byte(text), vault.Secret{ID: "default", Password: p.vaultPassword}, "")
	if err != nil {
		p.t.Fatal(err)
	}
	return string(sealed)
}

// inline returns text as the `!vault` value of a variable at the top of a file.
func (p *project) inline(text string) string {
	return "!vault |\n  " + strings.ReplaceAll(strings.TrimSpace(p.encrypt(text)), "\n", "\n  ") + "\n"
}

// tasks writes a playbook of the given tasks, and a vault of variables that it reads.
func (p *project) tasks(vaulted, list string) {
	p.write("vault.yml", p.encrypt(vaulted))
	p.write("site.yml", "- hosts: solo\n  gather_facts: false\n  vars_files: [vault.yml]\n  tasks:"+list+"\n")
}

func (p *project) command(args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Muster(p.t), args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

// try returns both outputs, however the command ends.
func (p *project) try(args ...string) (output string, code int) {
	p.t.Helper()
	cmd := p.command(args...)
	text, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	return string(text), cmd.ProcessState.ExitCode()
}

func (p *project) run(args ...string) string {
	p.t.Helper()
	output, code := p.try(args...)
	if code != 0 {
		p.t.Fatalf("%v: exit code %d\n%s", args, code, output)
	}
	return output
}

func (p *project) play(args ...string) string {
	p.t.Helper()
	return p.run(append([]string{"playbook", "site.yml"}, args...)...)
}

// typeAt is run on a terminal, with a dialogue as testenv.TypeAt takes it.
func (p *project) typeAt(args []string, dialogue ...string) string {
	p.t.Helper()
	cmd := p.command(args...)
	seen := testenv.TypeAt(p.t, cmd, dialogue...)
	if !cmd.ProcessState.Success() {
		p.t.Fatalf("%v: %v\n%s", args, cmd.ProcessState, seen)
	}
	return seen
}

// filesUnder returns the content of each file under a folder, by its path there.
func (p *project) filesUnder(dir string) map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		if !strings.HasPrefix(string(data), "\x7fELF") { // the agent
			files[path] = path + "\n" + string(data)
		}
		return err
	})
	if err != nil {
		p.t.Fatal(err)
	}
	return files
}

// kept returns all that outlives the last run: the files in the home, and the history as its commands give it.
func (p *project) kept() map[string]string {
	places := p.filesUnder(p.home)
	places["runs show"] = p.run("runs", "show", "last", "--format", "json", "--details")
	places["runs export"] = p.run("runs", "export", "last")
	return places
}

func has(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func lacks(t *testing.T, place, text string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if i := strings.Index(text, part); i >= 0 {
			t.Errorf("%s has %q: …%q…", place, part, text[max(0, i-200):min(len(text), i+100)])
		}
	}
}

func (p *project) keepsNone(unwanted ...string) {
	p.t.Helper()
	for place, text := range p.kept() {
		lacks(p.t, place, text, unwanted...)
	}
}
