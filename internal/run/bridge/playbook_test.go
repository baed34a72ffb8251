//go:build integration

package bridge_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"muster/test/testenv"
)

// site is a private copy of testdata/site, with a home of its own.
type site struct {
	*testing.T
	dir, python string
	// fleet is nil for a site that runs only on the controller.
	fleet *testenv.Fleet
}

func newSite(t *testing.T, ansible string) site {
	t.Parallel()
	s := site{T: t, dir: t.TempDir()}
	if ansible != "" {
		s.python = filepath.Join(ansible, "python")
	}
	if err := os.CopyFS(s.dir, os.DirFS("testdata/site")); err != nil {
		t.Fatal(err)
	}
	return s
}

// command takes the words of args that start with a capital for the environment.
func (s site) command(args string) *exec.Cmd {
	environment := []string{"-i", "PATH=/usr/bin:/bin", "LC_ALL=C.UTF-8", "HOME=" + s.dir, "MUSTER_ANSIBLE_PYTHON=" + s.python, testenv.WatchRaces(s)}
	words := []string{testenv.Muster(s), "playbook"}
	for _, word := range strings.Fields(args) {
		if unicode.IsUpper(rune(word[0])) {
			environment = append(environment, word)
		} else {
			words = append(words, word)
		}
	}
	cmd := exec.CommandContext(s.Context(), "env", append(environment, words...)...)
	if s.fleet != nil {
		cmd = s.fleet.Command("env", append(cmd.Args[1:], "-i", s.fleet.Inventory)...)
	}
	cmd.Dir = s.dir
	return cmd
}

// play runs muster, and checks whether it succeeds and what it says.
func (s site) play(args string, succeeds bool, says ...string) string {
	s.Helper()
	out, err := s.command(args).CombinedOutput()
	if (err == nil) != succeeds {
		s.Fatalf("%s: %v\n%s", args, err, out)
	}
	for _, text := range says {
		if !strings.Contains(string(out), text) {
			s.Errorf("%s does not say %q:\n%s", args, text, out)
		}
	}
	return string(out)
}

func (s site) write(name, text string) {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
}

func TestEveryCore(t *testing.T) {
	for _, release := range []string{"2.14", "2.15", "2.16", "2.17", "2.19", "2.20", "next"} {
		t.Run(release, func(t *testing.T) {
			s := newSite(t, testenv.AnsibleRelease(t, release))
			s.play("modules.yml", true, "the probe warns", "the probe is old")
			// With one CPU, a filter that reads another's result has the only slot.
			s.play("plugins.yml GOMAXPROCS=1", true, "tally: near failed carry, ignored=True", "tally: ['near']")
			s.play("objects.yml ANSIBLE_CALLBACKS_ENABLED=reader -e shout=loud --skip-tags never", true,
				"reader: play objects says bon jour, loud, dark red, ['ferry'], 3 tasks, skips ['never']",
				"reader: 'count' when ['true'] registers counted as count")
			s.play("cached.yml ANSIBLE_STDOUT_CALLBACK=printer", true, "printer: assert is ok on near")
			// ansible-core then prints through the bus, while the bus waits for the callback plugin.
			s.play("cached.yml ANSIBLE_STDOUT_CALLBACK=printer ANSIBLE_DEBUG=1", true, "printer: assert is ok on near")
			s.play("faults.yml", true, "the filter prints")
			s.play("files.yml --modules=python", true)
			s.play("foreign.yml", true, "the gate is shut")
		})
	}
}

// A Python that logs its starts shows what the payload cache spares, and what it does not.
func TestPayloadCache(t *testing.T) {
	s := bareSite(t, testenv.ClassicAnsible(t))
	s.write("probe.yml", "- {hosts: near, tasks: [{probe: {}}]}")
	// ansible-core makes this folder as it loads.
	started := func(folder string) bool {
		_, err := os.Stat(filepath.Join(s.dir, folder))
		return err == nil
	}
	s.play("probe.yml -v ANSIBLE_LOCAL_TEMP=cold", true, "hello")
	s.play("probe.yml -v ANSIBLE_LOCAL_TEMP=warm", true, "hello")
	s.write("module_utils/greeting.py", "WORD = 'howdy'\n")
	s.play("probe.yml -v ANSIBLE_LOCAL_TEMP=edited", true, "howdy")
	if !started("cold") || started("warm") || !started("edited") {
		t.Errorf("ansible-core was loaded: cold %v, warm %v, edited %v", started("cold"), started("warm"), started("edited"))
	}
}

func TestWithoutAnsible(t *testing.T) {
	s := newSite(t, "")
	s.write("ansible.cfg", "[defaults]\ninventory = hosts.ini\ngathering = explicit\n")
	if err := os.RemoveAll(filepath.Join(s.dir, "vars_plugins")); err != nil {
		t.Fatal(err)
	}
	for task, plugin := range map[string]string{
		"probe: {}":                         "probe",
		"carry: {}":                         "carry",
		`debug: {msg: "{{ 1 | wrap }}"}`:    "wrap",
		`debug: {msg: "{{ q('render') }}"}`: "render",
	} {
		s.write("one.yml", "- {hosts: near, tasks: [{"+task+"}]}")
		s.play("one.yml", false, plugin, "needs ansible-core", "pipx install 'ansible-core<2.21'")
	}
	s.write("one.yml", "- {hosts: near, tasks: [{jsonargs: {}}]}")
	s.play("one.yml", true)
}
