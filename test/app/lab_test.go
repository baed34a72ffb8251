//go:build integration

// Package app_test drives muster and its Terraform provider against a real registry and real SSH hosts.
package app_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"muster/test/testenv"
)

const registryAddress = "127.0.0.1:5000"

// lab is what the tests share: h1 and h2 are amd64, h3 is arm64, and the registry is on the controller.
type lab struct {
	*testenv.Fleet
	bin, tofu, cache string
}

// newLab builds muster and the provider while no other test uses them, and then starts hosts beside the other tests.
func newLab(t *testing.T, hosts ...string) *lab {
	l := &lab{tofu: testenv.NeedProgram(t, "tofu"), bin: filepath.Dir(testenv.Muster(t)), cache: t.TempDir()}
	if output, err := exec.Command("make", "-C", testenv.Root(t), "provider").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	t.Parallel()
	l.Fleet = testenv.Lab(t, hosts...)
	return l
}

func TestApplications(t *testing.T) {
	l := newLab(t, "2", "1:arm64")
	l.startRegistry(t)
	for name, test := range map[string]func(*desk){
		"WalkThrough": walkThrough, "Rules": rules, "Connections": connections, "KillAndRace": killAndRace, "Secrets": secrets,
		"RelatedKill": relatedKill, "RunOnce": runOnce,
		"LostLock": lostLock, "RebootingStep": rebootingStep, "InterruptKeepsLock": interruptKeepsLock,
		"TerraformManual": terraformManual, "TerraformApplication": terraformApplication, "TerraformPlaybook": terraformPlaybook,
		"TerraformIntegration": terraformIntegration, "TerraformStack": terraformStack,
		"TerraformInterrupt": terraformInterrupt,
		"TerraformHosts":     terraformHosts, "TerraformStats": terraformStats, "TerraformSettings": terraformSettings, "TerraformUpgrade": terraformUpgrade,
		"TerraformMirror":  terraformMirror,
		"TerraformSecrets": terraformSecrets,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(l.newDesk(t, strings.ToLower(name)))
		})
	}
}

func (l *lab) startRegistry(t *testing.T) {
	d := l.newDesk(t, "registry")
	d.write("registry.yml", "version: 0.1\nstorage: {filesystem: {rootdirectory: "+d.dir+"}}\nhttp: {addr: "+registryAddress+"}\n")
	d.start("exec " + testenv.NeedProgram(t, "docker-registry") + " serve registry.yml")
	d.eventually("curl -sf http://" + registryAddress + "/v2/")
}

// desk is one user's folder, with an inventory and a catalog of its own, and its own place on the hosts.
type desk struct {
	*testing.T
	*lab
	dir, name string
	env       []string
}

func (l *lab) newDesk(t *testing.T, name string) *desk {
	d := &desk{T: t, lab: l, dir: t.TempDir(), name: name}
	d.env = []string{
		"PATH=" + l.bin + ":" + filepath.Dir(l.tofu) + ":" + os.Getenv("PATH"), "XDG_CACHE_HOME=" + l.cache, "XDG_STATE_HOME=" + d.dir + "/state",
		"MUSTER_CATALOG=" + registryAddress + "/" + name, "MUSTER_INSECURE_REGISTRIES=" + registryAddress, "TMPDIR=" + l.cache,
		"TF_CLI_CONFIG_FILE=" + d.dir + "/tofurc", "TF_CLI_ARGS=-no-color", "TF_INPUT=0",
	}
	inventory := d.read(l.Inventory) + "muster_app_root=" + d.root() + "\n"
	d.write("inventory", inventory)
	// Logging in to the emulated host is slow, so tests that are not about architecture go without it.
	d.write("amd64", strings.Replace(inventory, "\nh3 ", "\n# h3 ", 1))
	d.write("tofurc", `provider_installation {
  dev_overrides { "local/muster/muster" = "`+l.bin+`" }
}`)
	if err := os.Symlink(filepath.Join(testenv.Root(t), "examples"), filepath.Join(d.dir, "examples")); err != nil {
		t.Fatal(err)
	}
	return d
}

func (d *desk) root() string { return "/var/lib/" + d.name }

func (d *desk) read(path string) string {
	d.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(d.dir, path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		d.Fatal(err)
	}
	return string(text)
}

func (d *desk) write(name, text string) {
	d.Helper()
	path := filepath.Join(d.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		d.Fatal(err)
	}
}

func (d *desk) command(script string) *exec.Cmd {
	command := d.Command("bash", "-ec", script)
	command.Dir, command.Env = d.dir, append(command.Env, d.env...)
	return command
}

// run checks a script's exit code, and that its output has each text, however that is wrapped.
func (d *desk) run(script string, code int, texts ...string) string {
	d.Helper()
	command := d.command(script)
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code {
		d.Fatalf("%s: %v, want exit code %d\n%s", script, err, code, output)
	}
	for _, text := range texts {
		if !strings.Contains(squeezed(string(output)), squeezed(text)) {
			d.Fatalf("%s: the output lacks %q\n%s", script, text, output)
		}
	}
	return string(output)
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }

// start runs a script until the test ends, or until the caller kills it.
func (d *desk) start(script string) *exec.Cmd {
	command := d.command(script)
	if err := command.Start(); err != nil {
		d.Fatal(err)
	}
	d.Cleanup(func() {
		// Both fail when the test has done them.
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	return command
}

func (d *desk) eventually(script string) {
	d.Helper()
	for deadline := time.Now().Add(2 * time.Minute); d.command(script).Run() != nil; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.Fatalf("never true: %s", script)
		}
	}
}

// The steps of the probe application note themselves in ROOT.log, and wait while ROOT.hold exists.
const probeStep = `- shell: |
    echo {{ app.step }} {{ app.revision }} $(cat {{ app.files }}/build) {{ app.config.word | quote }} >> {{ muster_app_root }}.log
    while [ -e {{ muster_app_root }}.hold ]; do sleep 0.1; done
    [ ! -e {{ muster_app_root }}.fail ]
`

// publish releases a new revision of the probe application.
func (d *desk) publish(name, bases, architectures, channel string) {
	d.Helper()
	d.run("rm -rf probe; muster app init probe", 0)
	d.write("probe/app.yaml", "name: "+name+"\nsummary: made "+time.Now().Format(time.RFC3339Nano)+"\nbases: ["+bases+"]\narchitectures: ["+architectures+"]\n"+
		"config: {word: {type: string, default: none}, key: {type: string, default: '', secret: true}}")
	for arch := range strings.SplitSeq(architectures, ",") {
		d.write("probe/files/"+arch+"/build", arch)
	}
	d.write("probe/role/tasks/configure.yml", probeStep+"- debug: var=app.config.key\n")
	d.write("probe/role/tasks/remove.yml", probeStep)
	d.run("muster app publish probe --release "+channel, 0)
}

// ran checks the steps that a host has run since it was last asked.
func (d *desk) ran(host string, want ...string) {
	d.Helper()
	log := d.root() + ".log"
	if got := d.Sh(d.T, host, "touch "+log+"; cat "+log+"; rm "+log); got != strings.Join(want, "\n") {
		d.Fatalf("%s ran %q, want %q", host, got, want)
	}
}

// reaches waits until a host has begun a step.
func (d *desk) reaches(host, step string) {
	d.Helper()
	d.eventually(d.ShLine(host) + " grep -q " + step + " " + d.root() + ".log")
}

// blocks returns the fenced blocks of one language in a page of the manual.
func (d *desk) blocks(page, language string) (all []string) {
	for _, block := range strings.Split(d.read(filepath.Join(testenv.Root(d.T), "docs", page)), "```"+language+"\n")[1:] {
		text, _, _ := strings.Cut(block, "```")
		all = append(all, text)
	}
	if all == nil {
		d.Fatalf("%s has no %s block", page, language)
	}
	return all
}
