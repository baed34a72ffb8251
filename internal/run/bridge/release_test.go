//go:build integration

package bridge_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"muster/test/testenv"
)

// bareSite has one host, a filter and a module, and no plugin that runs unasked.
func bareSite(t *testing.T, ansible string) site {
	s := newSite(t, ansible)
	s.write("ansible.cfg", "[defaults]\ninventory = hosts.ini\ngathering = explicit\n")
	for _, dir := range []string{"vars_plugins", "callback_plugins"} {
		if err := os.RemoveAll(filepath.Join(s.dir, dir)); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

// afterAChange writes a playbook whose first task makes a file, and returns whether that has been made.
func (s site) afterAChange(task string) (changed func() bool) {
	_ = os.Remove(filepath.Join(s.dir, "changed"))
	s.write("one.yml", "- {hosts: near, tasks: [{copy: {content: x, dest: '"+s.dir+"/changed'}}]}\n- {hosts: near, tasks: [{"+task+"}]}")
	return func() bool {
		_, err := os.Stat(filepath.Join(s.dir, "changed"))
		return err == nil
	}
}

func TestUnknownReleases(t *testing.T) {
	s := bareSite(t, testenv.NextAnsible(t))
	installed, _ := filepath.Glob(testenv.NextAnsible(t) + "/../lib/python3.*/site-packages/ansible")
	if err := os.CopyFS(filepath.Join(s.dir, "core/ansible"), os.DirFS(installed[0])); err != nil {
		t.Fatal(err)
	}
	edit := func(name, pattern, replacement string) {
		text, err := os.ReadFile(filepath.Join(s.dir, "core/ansible", name))
		if err != nil || !regexp.MustCompile(pattern).Match(text) {
			t.Fatalf("no %s in %s: %v", pattern, name, err)
		}
		s.write("core/ansible/"+name, regexp.MustCompile(pattern).ReplaceAllString(string(text), replacement))
	}
	args := "one.yml -v PYTHONPATH=" + s.dir + "/core"
	const filter, notice, advice = `debug: {msg: "{{ 'a' | wrap }}"}`, "Testing ansible-core 2.99.0", "works with ansible-core 2.14 to 2.22"
	isTried := func() bool { return strings.Contains(s.play(args, true), notice) }

	edit("release.py", `__version__ = .*`, "__version__ = '2.99.0'")
	s.afterAChange("ping: {}")
	if isTried() {
		t.Error("a native playbook started Python")
	}
	s.afterAChange(filter)
	if first, second := isTried(), isTried(); !first || second {
		t.Errorf("tried in the first run: %v; in the second: %v", first, second)
	}

	// This core still starts and runs filters, and only fails to tell callbacks of results.
	edit("_internal/_task.py", `def from_action_result_dict`, "def from_result")
	changed := s.afterAChange(filter)
	if s.play(args, false, "failed its self-test", advice); changed() {
		t.Error("a host was changed before the new release was refused")
	}

	edit("release.py", `__version__ = .*`, "__version__ = '2.13.9'")
	for _, task := range []string{filter, "probe: {}", "count: {}", `debug: {msg: "{{ q('render') }}"}`} {
		changed := s.afterAChange(task)
		if s.play(args, false, "2.13.9", "too old", advice); changed() {
			t.Errorf("a host was changed before %s was refused", task)
		}
	}
	s.afterAChange("ping: {}")
	s.play(args, true)
}
