//go:build integration

package web

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"muster/internal/run/event"
	"muster/internal/run/event/eventtest"
	"muster/test/testenv"
)

// site is a project on three local hosts, whose real runs the pages show.
type site struct {
	t   *testing.T
	dir string
}

func newSite(t *testing.T, files map[string]string) site {
	s := site{t, t.TempDir()}
	s.write("inventory", "Web[1:3] ansible_connection=local\n")
	for name, text := range files {
		s.write(name, text)
	}
	return s
}

func (s site) write(name, text string) { testenv.WriteFile(s.t, filepath.Join(s.dir, name), text) }

func (s site) history() string { return filepath.Join(s.dir, "history") }

func (s site) command(args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Muster(s.t), append([]string{"playbook", "-i", "inventory"}, args...)...)
	cmd.Dir = s.dir
	cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + s.dir, "MUSTER_HISTORY_DIR=" + s.history(), "MUSTER_HISTORY_RESULTS=full", testenv.WatchRaces(s.t)}
	return cmd
}

func (s site) play(args ...string) {
	s.t.Helper()
	if output, err := s.command(args...).CombinedOutput(); err != nil {
		s.t.Fatalf("%v\n%s", err, output)
	}
}

func TestPagesOfRealRuns(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{
		"site.yml": `
- name: Équipe
  hosts: all
  gather_subset: min
  strategy: "{{ how }}"
  serial: 2
  tasks:
    - {name: "Greet {{ inventory_hostname }}", copy: {src: motd, dest: ./out}, check_mode: true}
    - {include_tasks: part.yml, loop: [1, 2]}
    - {name: Judge, command: "true", register: r, failed_when: r.rc == 0, ignore_errors: true}
`,
		"part.yml":  `[{name: Inner, debug: {}, changed_when: item == 1}]`,
		"cache.yml": `[{hosts: all, gather_facts: false, vars: {ara_playbook_labels: [a&b]}, tasks: [{set_fact: {tier: gold, cacheable: true}}]}]`,
		"motd":      "one",
	})
	s.play("site.yml", "-e", "how=linear")
	s.play("site.yml", "-e", "how=free")
	s.write("motd", "two")
	s.play("site.yml", "-e", "how=free")
	s.play("cache.yml")
	store := recorded(t, s.history())
	b := browse(t, store)

	// One row for each task, in which a host's cell is the gravest of its results and leads to them all.
	const oneRowEach = `document.querySelectorAll(".grid th[scope=row]").length === 5 && document.querySelectorAll(".grid .play").length === 1 &&
		document.querySelectorAll(".grid a.cell").length === 15`
	b.openExport(store, "2")
	b.expect(oneRowEach)
	b.open("/runs/2")
	b.expect(oneRowEach)
	b.follow(click(`a.cell[title="Web2: changed, the gravest of 2 results"]`))
	b.expect(`[...document.querySelectorAll("tbody .badge")].map((badge) => badge.innerText).join() === "changed,ok"`)

	// A result has its own host's name, and a failure its reason.
	b.open("/runs/1")
	b.sees("Greet {{ inventory_hostname }}")
	b.follow(click(`.grid tbody tr:nth-child(3) a.cell[title^=Web2]`))
	b.expect(`$("h1").innerText === "Greet Web2" && document.title.startsWith("Greet Web2")`)
	b.open("/runs/1")
	b.follow(click("a.cell.ignored"))
	b.expect(`$("#why").innerText === "failed_when was true: r.rc == 0"`)

	b.open("/compare?a=1&b=2")
	b.sees("No differences")
	b.open("/compare?a=2&b=3")
	b.expect(`$("h3").innerText.includes("motd") && !document.body.innerText.includes("No differences")`)

	// A cacheable fact joins those that were gathered.
	b.open("/host?name=Web1")
	b.expect(`["tier", "ansible_architecture"].every((name) => $("#facts pre").innerText.includes(name)) && $("#earlier a").pathname === "/runs/3"`)
	b.open("/host?name=Web1&run=3")
	b.expect(`!$("#facts pre").innerText.includes('"tier"')`)

	for words, found := range map[string]string{"équipe": "3,2,1", "a&b": "4", "WEB2 judge": "3,2,1", "r.rc #2": "2"} {
		b.open("/")
		b.follow(chromedp.SendKeys(chromedp.CSS("input[name=q]"), words+kb.Enter))
		b.expect(`[...document.querySelectorAll("tbody input[name=run]")].map((box) => box.value).join() === "` + found + `"`)
	}
	b.open("/hosts?q=wEB2")
	b.expect(`document.querySelectorAll("tbody tr").length === 1`)
}

func TestPagesShowWhoIsInMidTask(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"held": "", "site.yml": `
- hosts: all
  gather_facts: false
  tasks: [{name: Hold, shell: "while [ {{ inventory_hostname }} != Web1 -a -e held ]; do sleep 0.05; done"}]
`})
	b := browse(t, recorded(t, s.history()))
	run := s.command("site.yml")
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_, _, _ = run.Process.Kill(), run.Wait(), os.Remove(filepath.Join(s.dir, "held"))
	})
	b.expect(`$("#pick-1")`)
	b.open("/runs/1")
	shows := func(status string) {
		b.expect(`[...document.querySelectorAll("#mid-task .name")].map((cell) => cell.innerText).join() === "Web2,Web3" &&
			document.querySelectorAll("a.cell.` + status + `").length === 2 && $(".grid .badge.` + status + `") &&
			!$(".grid td.number").innerText.endsWith("ms")`)
	}
	shows("running")
	// The page cannot see a run's last moments, so the task must have lasted well over the second at which its unit changes.
	b.expect(`!/^1\.[0-4]\ds$/.test($(".grid td.number").innerText)`)
	_ = run.Process.Signal(syscall.SIGKILL)
	shows("interrupted")
	b.sees("In mid-task when the run ended")
}

func TestAResumedRunLinksToTheOneItResumes(t *testing.T) {
	t.Parallel()
	b := browse(t, recorded(t, t.TempDir(), eventtest.Mixed, func(sinks ...event.Sink) {
		bus := event.NewBus(sinks...)
		bus.Emit(event.RunStarted{Playbooks: []string{"site.yml"}, Resumes: 1})
		bus.Emit(event.RunEnded{})
	}))
	b.open("/api/v1/runs/2")
	b.expect(`JSON.parse($("pre").innerText).run.resumes === 1`)
	b.open("/runs/2")
	b.sees("resumes run 1")
	b.follow(click(".title a.tag"))
	b.expect(`location.pathname === "/runs/1"`)
}
