package parity

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/builtin"
)

// look is how a call went ahead of its turn, and in it.
type look struct {
	declined   string
	onlyLooked bool
}

// callBothWays makes a call ahead and then in its turn, and holds the two to each other and to the host's state.
func (c *testCase) callBothWays(t *testing.T, request module.Request) (*module.Response, look) {
	m, early := builtin.Table()[c.module], request
	early.Ahead = true
	before := c.footprint()
	ahead := module.Run(context.Background(), m, &early)
	if changes := before.changesTo(c.footprint()); changes != nil {
		t.Errorf("a call made ahead changed %v", changes)
	}
	inTurn := module.Run(context.Background(), m, &request)
	if inTurn.OnlyLooked {
		if changes := before.changesTo(c.footprint()); changes != nil {
			t.Errorf("a call that says it only looked changed %v", changes)
		}
	}
	switch {
	case ahead.Declined != "":
	case !inTurn.OnlyLooked || !ahead.OnlyLooked:
		t.Errorf("a call was answered ahead, but did more than look in its turn: %s", value.Repr(ahead.Result))
	case settled(ahead.Result) != settled(inTurn.Result):
		t.Errorf("ahead, the answer is\n%s\nand in its turn\n%s", settled(ahead.Result), settled(inTurn.Result))
	}
	return inTurn, look{ahead.Declined, inTurn.OnlyLooked}
}

var accessTime = regexp.MustCompile(`'atime': [\d.]+`)

// settled leaves out the access time, which the test's own reading moves, and most of a unit's status:
// systemd measures some of that, and shuffles its lists.
func settled(result *value.Dict) string {
	if status := result.Dict("status"); status != nil {
		result = result.Copy().Set("status", value.Strings([]string{status.Text("Id"), status.Text("ActiveState"), status.Text("UnitFileState")}))
	}
	return accessTime.ReplaceAllString(value.Repr(result), "")
}

// checkLooks wants a call that only looked to have left the state alone, and a run with nothing to do to be such a call.
func (c *testCase) checkLooks(t *testing.T, start string, steps [3]step) {
	for i, before := range []string{start, steps[0].state, steps[1].state} {
		if steps[i].onlyLooked && steps[i].state != before {
			t.Errorf("%s says it only looked, but changed\n%sto\n%s", steps[i].name, before, steps[i].state)
		}
	}
	second := steps[2]
	if !builtin.Table()[c.module].Traits.TakesAhead(&module.Request{Args: c.Args}) || second.result.Flag("changed") || second.result.Flag("failed") {
		return
	}
	// rpm's database is remembered only in the idle cases.
	if !c.Idle && slices.ContainsFunc([]string{"dnf", "zypper", "rpm_key"}, func(name string) bool { return strings.Contains(c.module, name) }) {
		return
	}
	// Whether the files settle that an account is missing depends on the machine.
	answered := slices.Contains([]string{"", "was stopped", "asks the name service", "reads the repositories' indexes"}, second.declined)
	if !answered && !c.InTurn && !c.Acts || second.onlyLooked == c.Acts {
		t.Errorf("ahead, the second run was declined with %q. In its turn it only looked: %v", second.declined, second.onlyLooked)
	}
}

// footprint changes with any write, even one that leaves a file as it was.
type footprint map[string]syscall.Stat_t

func (c *testCase) footprint() footprint {
	f := footprint{}
	f.add(c.dir, 100)
	if c.System || c.Hosts != nil {
		for path := range strings.FieldsSeq("/etc /home /var/lib/dpkg /var/lib/apt/lists /var/lib/apt/extended_states /var/cache/apt " +
			"/var/cache/debconf /var/spool/cron /etc/apt /etc/apt/sources.list.d /etc/cron.d /etc/modprobe.d /etc/systemd/system /etc/yum.repos.d") {
			f.add(path, 1)
		}
	}
	return f
}

func (f footprint) add(path string, depth int) {
	var stat syscall.Stat_t
	if syscall.Lstat(path, &stat) != nil {
		return
	}
	f[path] = syscall.Stat_t{Ino: stat.Ino, Size: stat.Size, Mode: stat.Mode, Mtim: stat.Mtim, Ctim: stat.Ctim}
	if depth > 0 && stat.Mode&syscall.S_IFMT == syscall.S_IFDIR {
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			f.add(path+"/"+entry.Name(), depth-1)
		}
	}
}

// changesTo need not look for removed files, since their folders have changed.
func (f footprint) changesTo(later footprint) (paths []string) {
	for path, stat := range later {
		if f[path] != stat {
			paths = append(paths, path)
		}
	}
	return paths
}

// neverAhead has the reason of each module that is not called before its task is reached.
var neverAhead = map[string]string{
	"ansible.builtin.setup":         "facts measure the moment",
	"ansible.builtin.service_facts": "runs init scripts, and is polled",
	"ansible.builtin.iptables":      "a listing takes a lock, and loads kernel modules",
	"ansible.builtin.async_status":  "waits",
	"ansible.builtin.wait_for":      "waits",
	"ansible.builtin.tempfile":      "always writes",
	"ansible.builtin.uri":           "needs the network",
	"ansible.builtin.git":           "needs the network",
	"ansible.posix.synchronize":     "needs the network",
}

func TestModulesLookAheadOrSayWhyNot(t *testing.T) {
	for name, m := range builtin.Table() {
		// Muster's own modules serve Python, units, hooks, jobs and downloads.
		_, never := neverAhead[name]
		if never = never || strings.HasPrefix(name, "muster.") || strings.HasPrefix(name, "unit:"); never == m.Traits.CanLook() {
			t.Errorf("%s looks ahead: %v, and is listed as one that never does: %v", name, m.Traits.CanLook(), never)
		}
	}
}
