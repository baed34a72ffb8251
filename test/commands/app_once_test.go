package commands

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// migrating notes each run of its run_once task, and what every unit has seen of it. It fails where the file broken-HOST exists.
const migrating = `
- {shell: "set {{ app.name }} {{ app.step }} {{ inventory_hostname }}; echo $* >> {{ here }}/migrations; echo $*", run_once: true, register: migration}
- shell: test ! -e {{ here }}/broken-{{ inventory_hostname }}
- {copy: {dest: "{{ here }}/{{ app.name }}-{{ inventory_hostname }}", content: "{{ migration.stdout }}"}, when: migration is changed}
`

// migrated checks the runs of that task since it was last asked.
func (p *project) migrated(want ...string) {
	p.t.Helper()
	if got := strings.TrimSpace(p.read("migrations")); got != strings.Join(want, "\n") {
		p.t.Fatalf("the migrations are %q, want %q", got, want)
	}
	p.write("migrations", "")
}

// keepers checks which hosts' records of web remember run_once tasks.
func (p *project) keepers(want string, hosts ...string) {
	p.t.Helper()
	got := ""
	for _, host := range hosts {
		if strings.Contains(p.read("units/"+host+"/web/unit.json"), `"run_once"`) {
			got += host
		}
	}
	if got != want {
		p.t.Fatalf("the memory is on %q, want %q", got, want)
	}
}

// failsOn runs a command that stops at a host.
func (p *project) failsOn(host, line string) {
	p.t.Helper()
	p.write("broken-"+host, "")
	p.app(line).exits(2)
	if err := os.Remove(filepath.Join(p.dir, "broken-"+host)); err != nil {
		p.t.Fatal(err)
	}
}

func TestRunOnceIsForOneRollout(t *testing.T) {
	t.Parallel()
	p := newModel(t)
	const manifest = "config: {port: {type: int, default: 1}}\n"
	role := map[string]string{"tasks/configure.yml": migrating, "tasks/remove.yml": migrating}
	p.publish("web", manifest, role).exits(0)
	p.app("deploy web --units 2").exits(0)
	p.migrated("web install a")

	p.publish("web", manifest+"summary: two", role).exits(0)
	p.failsOn("b", "refresh web")
	p.keepers("a", "a", "b")
	p.app("refresh web").exits(0).says("already run on a")
	p.migrated("web refresh a")
	result{t, 0, p.read("web-b")}.says("web refresh a")
	p.keepers("", "a", "b")

	// The rollback gives up the unfinished rollout for a new one, which the scale finishes.
	p.failsOn("b", "config web port=2")
	p.failsOn("a", "refresh web --rollback")
	p.failsOn("c", "scale web 3")
	p.app("scale web 3").exits(0)
	p.migrated("web configure a", "web refresh b")

	// The units that a limit has left out belong to the same rollout.
	p.app("refresh web --limit a").exits(0)
	p.app("refresh web").exits(0)
	p.migrated("web refresh a")
	p.keepers("", "a", "b", "c")

	p.failsOn("c", "remove web")
	p.app("remove web").exits(0)
	p.migrated("web remove a")
}

func TestRelatedApplicationsEachRunOnce(t *testing.T) {
	t.Parallel()
	p := newModel(t)
	role := map[string]string{"tasks/configure.yml": migrating, "tasks/actions/backup.yml": migrating + "- {set_stats: {data: {by: '{{ inventory_hostname }}'}}, run_once: true}"}
	p.publish("db", "provides: {sql: {interface: sql}}\nactions: {backup: {results: {by: {type: string}}}}", role).exits(0)
	delete(role, "tasks/actions/backup.yml")
	p.publish("web", "requires: {database: {interface: sql}}", role).exits(0)
	p.app("deploy db --units 2").exits(0)
	p.app("deploy web").exits(0)
	p.migrated("db install a", "web install a")
	p.failsOn("c", "relate web db")
	p.app("relate web db").exits(0)
	p.migrated("db configure a", "web configure a")
	result{t, 0, p.read("web-c")}.says("web configure a")
	p.app("unrelate web db").exits(0)
	p.migrated("web configure a", "db configure a")
	p.app("run db backup --all --json").exits(0).says(`"by": "a"`).omits(`"by": "b"`)
	p.migrated("db action a")
}

func TestADamagedMemoryOfRunOnceStopsTheRollout(t *testing.T) {
	t.Parallel()
	p := newModel(t)
	p.publish("web", "", map[string]string{"tasks/configure.yml": migrating}).exits(0)
	p.failsOn("b", "deploy web")
	p.write("units/a/web/unit.json", strings.Replace(p.read("units/a/web/unit.json"), `"memory": "`, `"memory": "AAAA`, 1))
	p.app("deploy web").exits(1).says("the record of web on a is damaged", "take run_once out of")
	p.migrated("web install a")
}

func TestAStoppedRefreshKeepsItsMigrationThroughOtherChanges(t *testing.T) {
	t.Parallel()
	p := newModel(t)
	const manifest = "config: {port: {type: int, default: 1}}\nrequires: {database: {interface: sql}}\n"
	role := map[string]string{"tasks/configure.yml": "- shell: test ! -e {{ here }}/broken-early" + migrating}
	p.publish("db", "config: {v: {type: int, default: 1}}\nprovides: {sql: {interface: sql, data: {v: '{{ app.config.v }}'}}}", nil).exits(0)
	p.publish("web", manifest, role).exits(0)
	for _, line := range []string{"deploy db --units 1", "deploy web --units 2", "relate web db"} {
		p.app(line).exits(0)
	}
	p.migrated("web install a", "web configure a")

	// What the old revision runs meanwhile does not stand for the new one's migration.
	p.publish("web", manifest+"summary: two", role).exits(0)
	p.failsOn("early", "refresh web")
	p.app("config db v=2").exits(0)
	p.failsOn("b", "refresh web")
	p.migrated("web configure b", "web refresh a")

	// Each change runs configure once, and none repeats the refresh's task.
	p.app("config db v=3").exits(0)
	p.failsOn("b", "config web port=2")
	p.app("scale web 3").exits(0).says("already run on a")
	p.migrated("web configure a", "web configure a")
	p.keepers("", "a", "b", "c")
}
