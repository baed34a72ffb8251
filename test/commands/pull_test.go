package commands

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/base/nss"
	"muster/test/testenv"
)

// pulling is a project with a repository in origin/, whose playbooks add a line to the file log.
type pulling struct {
	*project
	// program is an ansible-pull.
	program string
}

func newPulling(t *testing.T, bin string) pulling {
	testenv.NeedProgram(t, "git")
	p := pulling{newProject(t, nil), filepath.Join(bin, "ansible-pull")}
	p.env = append(p.env, "PATH="+os.Getenv("PATH"), "TOP="+p.dir, "ANSIBLE_PYTHON_INTERPRETER="+bin+"/python",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+p.dir+"/gitconfig")
	p.write("gitconfig", "[user]\nname = t\nemail = t@localhost\n[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n")
	p.write("origin/local.yml", logs("local"))
	p.write("origin/other.yml", logs("other"))
	p.write("origin/version", "1")
	p.write("origin/hosts", "[web]\nlocalhost word=inventory\nfar.invalid\n")
	p.write("origin/fails.yml", "[{hosts: localhost, gather_facts: false, tasks: [fail: ]}]")
	p.sh("cd origin; git init -q; git add .; git commit -qm one; git tag first; printf 2 >version; git commit -qam two")
	return p
}

func logs(name string) string {
	return `- hosts: all:localhost
  gather_facts: false
  tasks:
    - shell: echo ` + name + ` {{ lookup('file', 'version') }} {{ word | default('-') }} {{ ansible_check_mode }} >>$TOP/log
      check_mode: false
    - {shell: echo tagged >>$TOP/log, tags: [never, more]}
`
}

func (p pulling) sh(script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = p.dir, p.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// pull returns the exit code, what was logged, and how many commits the checkout has.
func (p pulling) pull(flags string) string {
	p.t.Helper()
	ended := p.runProgram(p.program, strings.Fields("-d work -U file://"+p.dir+"/origin "+flags)...)
	p.t.Log(ended.output)
	return fmt.Sprint(ended.code, " ", strings.Join(strings.Fields(p.sh("cat log 2>/dev/null || true; rm -f log; "+
		"[ -d work/.git ] && echo commits=$(git -C work rev-list --count HEAD) || echo gone")), " "))
}

// pullSteps follow one another. ansible-pull gives the same answers; see TestAnsiblePullAgrees.
func pullSteps(t *testing.T, p pulling) {
	name, _ := os.Hostname()
	name, _, _ = strings.Cut(nss.System{}.FullName(t.Context(), name), ".")
	p.write("pass", "secret")
	vaulted := p.runWith("word: vaulted", "vault", "encrypt", "--vault-password-file", "pass", "--output", "origin/vault.yml")
	vaulted.exits(0)
	for _, step := range []struct{ before, flags, want string }{
		{"", "", "0 local 2 - False commits=1"},
		{"", "-o", "0 commits=1"},
		{"cd origin; printf 3 >version; git commit -qam three", "-o -s 1 --check --diff", "0 local 3 - True commits=1"},
		{"", "-i hosts other.yml local.yml -t all,more", "0 other 3 inventory False tagged local 3 inventory False tagged commits=1"},
		{"", "-i hosts -l localhost -e word=extra other.yml", "0 other 3 extra False commits=1"},
		{"printf edited >work/version", "", "2 commits=1"},
		{"", "-f", "0 local edited - False commits=1"},
		{"", "--clean --purge", "0 local 3 - False gone"},
		{"", "-C first --purge fails.yml", "2 gone"},
		{"", "--full -C first", "0 local 1 - False commits=1"},
		{"", "--full -C main absent.yml", "5 commits=3"},
		{"", "--full --verify-commit", "2 commits=3"},
		{"", "-m cvs", "5 commits=3"},
		{"", "-s soon", "5 commits=3"},
		{
			"cd origin; sed s/other/named/ other.yml >" + name + ".yml; mkdir group_vars; mv vault.yml group_vars/all.yml; " +
				"git add .; git commit -qm four",
			"--full --vault-password-file pass", "0 named 3 vaulted False commits=4",
		},
		{"echo 'word: file' >extra.yml", "--full --vault-id ../pass -e @extra.yml", "0 named 3 file False commits=4"},
	} {
		p.sh(step.before)
		if got := p.pull(step.flags); got != step.want {
			t.Fatalf("%q: got %q, want %q", step.flags, got, step.want)
		}
	}
}

func TestPull(t *testing.T) { pullSteps(t, newPulling(t, testenv.Links(t))) }

func TestAnsiblePullAgrees(t *testing.T) {
	t.Parallel()
	pullSteps(t, newPulling(t, testenv.Ansible(t)))
}

func TestPullFollowsSubmodules(t *testing.T) {
	p := newPulling(t, testenv.Links(t))
	p.sh(`git init -q part; cd part; printf a >text; git add .; git commit -qm a
cd ../origin; git submodule -q add -b main file://$TOP/part part; ln -sf part/text version; git commit -qam part
cd ../part; printf b >text; git commit -qam b`)
	if got := p.pull("") + "; " + p.pull("-o --track-subs"); got != "0 local a - False commits=1; 0 local b - False commits=1" {
		t.Error(got)
	}
}

func TestPullLogsInAsAsked(t *testing.T) {
	p := newPulling(t, testenv.Links(t))
	p.write("bin/ssh", "#!/bin/sh\necho \"$@\" >>$TOP/ssh.log\nfor last; do :; done\nexec sh -c \"$last\"\n")
	p.env = append(p.env, "PATH="+p.dir+"/bin:"+os.Getenv("PATH"))
	p.write("pass", "secret")
	p.runWith("word: vaulted", "vault", "encrypt", "--vault-password-file", "pass", "--output", "vault.yml").exits(0)
	p.run("pull", "-U", "localhost:"+p.dir+"/origin", "--private-key", "key", "--accept-host-key", "-u", "me", "-e", "@vault.yml", "--vault-password-file", "pass").
		exits(0).says("--user has no effect")
	if asked := p.read("ssh.log"); !strings.Contains(asked, "StrictHostKeyChecking=no -i "+p.dir+"/key") || p.read("log") != "local 2 vaulted False\n" {
		t.Errorf("ssh got %q, and the playbook logged %q", asked, p.read("log"))
	}
}

func TestPullRunsOnlyASignedCommit(t *testing.T) {
	testenv.NeedProgram(t, "ssh-keygen")
	p := newPulling(t, testenv.Links(t))
	if got := p.pull("--verify-commit --force"); got != "2 commits=1" {
		t.Errorf("without a signature: %s", got)
	}
	p.sh(`ssh-keygen -q -t ed25519 -N '' -f key; echo "t@localhost $(cat key.pub)" >signers
git config --global gpg.format ssh; git config --global gpg.ssh.allowedSignersFile $TOP/signers
git -C origin -c user.signingKey=$TOP/key commit -qS --allow-empty -m signed`)
	if got := p.pull("--verify-commit"); got != "0 local 2 - False commits=1" {
		t.Errorf("with a signature: %s", got)
	}
}

func TestPullPurgesOnlyWhatItCanFetchAgain(t *testing.T) {
	p := newPulling(t, testenv.Links(t))
	p.write("mine/local.yml", "[{hosts: localhost, gather_facts: false}]")
	p.run("pull", "-U", "origin", "-d", "mine", "--force", "--purge").exits(0).says("not purged, since it is not a checkout")
	p.run("pull", "-U", "origin", "-d", "origin", "--purge").exits(5).says("the repository itself")
	p.run("pull", "-U", "origin", "-d", "~", "--purge").exits(5).says("your home folder")
	p.run("pull", "-U", "origin", "-d", "a {{ b }}").exits(0)
	p.write("a {{ b }}/version", "edited")
	p.run("pull", "-U", "origin", "-d", "a {{ b }}", "--force", "--purge").exits(0).says("not purged, since it has local changes")
	if p.read("mine/local.yml") == "" || p.read("origin/version") != "2" || p.read("a {{ b }}/version") != "edited" {
		t.Error("a file is lost")
	}
}

func TestPullShowsNoCredential(t *testing.T) {
	p := newPulling(t, testenv.Links(t))
	p.run("pull", "-vvv", "-U", "http://me:marker1@127.0.0.1:1/site.git", "-e", "word=marker2", "-d", "work").exits(2).says("127.0.0.1:1").omits("marker")
}

func TestPullKeepsStandardOutputForJSON(t *testing.T) {
	p := newPulling(t, testenv.Links(t))
	output := p.runProgram(p.program, "-U", "origin", "--output", "json").exits(0).says("recap").output
	for line := range strings.Lines(output) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
	if got := p.sh("cat ~/.ansible/pull/*/version"); got != "2" {
		t.Errorf("the default folder has version %q", got)
	}
}
