package system

import (
	"os"
	"reflect"
	"testing"
)

func TestCrontabEdits(t *testing.T) {
	table := crontab{`A="1"`, "#Ansible: x", "old", "* * * * * loose"}
	beside, _ := table.withVariable("B", "2", "A", "")
	for name, c := range map[string]struct{ got, want crontab }{
		"replace":  {table.withJob("x", "new"), crontab{`A="1"`, "#Ansible: x", "new", "* * * * * loose"}},
		"adopt":    {table.withJob("y", "* * * * * loose"), crontab{`A="1"`, "#Ansible: x", "old", "#Ansible: y", "* * * * * loose"}},
		"remove":   {table.withoutJob("x").withoutVariable("A"), crontab{"* * * * * loose"}},
		"variable": {beside[:2], crontab{`A="1"`, `B="2"`}},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("%s: got %q", name, c.got)
		}
	}
}

func TestFstabEdits(t *testing.T) {
	const table = "# keep\n/dev/a none swap sw 0 0\n/dev/b /my\\040disk ext4 defaults 0 2 # note\n"
	if _, changed := newFstabEntry("/dev/b", "/my disk", "ext4", "defaults", "0", "2").setIn(table); changed {
		t.Error("an equal line was changed")
	}
	if got, _ := newFstabEntry("/dev/c", "none", "swap", "sw", "0", "0").setIn(table); got != table+"/dev/c none swap sw 0 0\n" {
		t.Errorf("a second swap area gave %q", got)
	}
	if got, _ := newFstabEntry("", "/my disk").removeFrom(table); got != "# keep\n/dev/a none swap sw 0 0\n" {
		t.Errorf("removing gave %q", got)
	}
}

func TestSysctlEdits(t *testing.T) {
	a := sysctlArgs{Name: "a.b", Value: "1", State: "present"}
	if got, differs := a.edit("; c\r\na.b = 1\nx = y\na.b=0"); got != "; c\na.b=1\nx=y\n" || !differs {
		t.Errorf("got %q, %t", got, differs)
	}
	if got := settingPath("net.ipv4.conf.eth0/5.forwarding"); got != "/proc/sys/net/ipv4/conf/eth0.5/forwarding" {
		t.Errorf("got %s", got)
	}
}

func TestModulesAtBoot(t *testing.T) {
	modules, options := t.TempDir(), t.TempDir()
	if err := os.WriteFile(options+"/old.conf", []byte("options dummy n=1 # why\noptions other n=1\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	got := modprobeArgs{Name: "dummy", Params: "n=2", Persistent: "present"}.bootFiles(modules, options)
	want := map[string]string{
		modules + "/dummy.conf": "dummy\n",
		options + "/dummy.conf": "options dummy n=2\n",
		options + "/old.conf":   "#options dummy n=1 # why\n\noptions other n=1\n",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}
