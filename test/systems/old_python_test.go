//go:build integration

package systems

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/project/content"
	"muster/test/testenv"
)

// oldHosts has h1 with the Python of RHEL 8, h2 with that of CentOS 7, h3 with none, and h4 with an old and a new one.
func oldHosts(t *testing.T) site {
	python36, python27 := testenv.OldPython(t, "3.6"), testenv.OldPython(t, "2.7")
	t.Setenv("LAB_SHARE", python36+" "+python27)
	s := newSite(t, "old", "4")
	const hide = "mv /usr/bin/python3.11 /usr/bin/hidden; rm /usr/bin/python3; "
	s.Sh(t, "h1", hide+"ln -s "+python36+"/bin/python /usr/libexec/platform-python")
	s.Sh(t, "h2", hide+"ln -s "+python27+"/bin/python /usr/bin/python")
	s.Sh(t, "h3", hide)
	s.Sh(t, "h4", "ln -sf "+python36+"/bin/python /usr/bin/python3")
	s.ansible = testenv.Ansible(t)
	return s
}

func TestOldPython(t *testing.T) {
	s := oldHosts(t)
	const needs = ", and ansible-core 2.20.3 needs Python 3.9 or newer."
	run := func(name string, test func(site)) {
		t.Run(name, func(t *testing.T) { test(site{t, s.Fleet, s.dir, s.ansible}) })
	}
	run("doctor", doctorNamesTheTasks)
	run("native tasks run", func(s site) {
		s.muster("playbook site.yml --tags native", 0, "h1 has 3.6", "h2 has 2.7", "h3 has none", "h4 has 3.11")
	})
	run("the error names the cause", func(s site) {
		out := s.muster("playbook site.yml --tags python", 2,
			"ansible.builtin.mount_facts needs Python on h1 (it has no native version), where /usr/libexec/platform-python is Python 3.6.",
			"on h2 (it has no native version), where /usr/bin/python is Python 2.7.", needs, "Or install ansible-core 2.16",
			"The module interpreter '/usr/bin/python3' was not found", "on h3 (it has no native version), where there is no /usr/bin/python3"+needs,
			"h4 : ok=2 changed=0 unreachable=0 failed=0")
		out += s.muster("playbook site.yml --tags declined -l h1", 2, "ansible.builtin.lineinfile needs Python on h1 (the encoding cp1252)")
		out += s.muster("playbook pinned.yml", 0, "/usr/bin/python3 is Python 3.6.", "Set ansible_python_interpreter to /usr/bin/python3.11", "ignored=2")
		if strings.Contains(out, "SyntaxError") {
			s.Error(out)
		}
	})
	run("an older ansible-core runs there", func(s site) {
		s.ansible = testenv.AnsibleRelease(s, "2.16")
		s.muster("doctor older.yml --connect", 0)
		s.muster("playbook older.yml", 0)
	})
	run("a Python that a task brings is found", func(s site) {
		s.muster("doctor bring.yml --connect", 0, "bring.yml:8:7 probe", "but the task 'Bring one' may bring another Python")
		s.muster("playbook bring.yml", 0, "ok=4 changed=1 unreachable=0 failed=0 skipped=0 rescued=0 ignored=1")
	})
}

func doctorNamesTheTasks(s site) {
	s.muster("doctor site.yml", 0, "Hosts need Python 3.9 or newer for ansible.builtin.mount_facts", "--connect asks them")
	s.muster("doctor site.yml -l h2 -e ansible_python_interpreter=/usr/bin/python2", 1, "h2: /usr/bin/python2 is Python 2.7", "Only in Python")
	s.muster("doctor site.yml --connect -l h4", 0)
	s.muster("doctor site.yml --connect -l h1", 1, "h1: /usr/libexec/platform-python is Python 3.6.", "site.yml:12:7 Only in Python (ansible.builtin.mount_facts")

	var report struct {
		Hosts []struct {
			Name  string
			Tasks []struct{ Name, Doubt string }
		}
	}
	out := s.muster("doctor site.yml --connect --format json", 1)
	if err := json.Unmarshal([]byte(out[strings.Index(out, "{"):strings.LastIndex(out, "}")+1]), &report); err != nil {
		s.Fatal(err, out)
	}
	var got []string
	for _, host := range report.Hosts {
		var tasks []string
		for _, task := range host.Tasks {
			tasks = append(tasks, strings.TrimSuffix(task.Name+": "+task.Doubt, ": "))
		}
		got = append(got, host.Name+" "+strings.Join(tasks, ", "))
	}
	const common = "Only in Python, Left to Python, Left by the host's state, After a result: it may not be reached"
	want := []string{"h1 " + common + ", On h1 alone", "h2 " + common, "h3 " + common}
	if !slices.Equal(got, want) {
		s.Errorf("got %q\nwant %q", got, want)
	}
	if left := s.Sh(s, "h1", "ls /srv"); left != "" {
		s.Errorf("doctor made %s", left)
	}
}

func TestEachReleaseTellsItsPythons(t *testing.T) {
	for release, want := range map[string]content.HostPythons{
		"2.14": {Minor: 5, Python27: true}, "2.15": {Minor: 5, Python27: true}, "2.16": {Minor: 6, Python27: true},
		"2.17": {Minor: 7}, "2.19": {Minor: 8}, "2.20": {Minor: 9}, "next": {Minor: 9},
	} {
		environment := map[string]string{content.PythonVariable: filepath.Join(testenv.AnsibleRelease(t, release), "python")}
		core, err := content.DetectCore(func(name string) string { return environment[name] }, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		if got := core.HostPythons(); got != want {
			t.Errorf("%s takes %v", release, got)
		}
	}
}
