//go:build integration

package web

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/run/event"
	"muster/internal/run/event/eventtest"
)

func worker(n int) string {
	return fmt.Sprintf("k8s-production-worker-%02d.frankfurt.internal.example.com", n)
}

// lengthy plays a run with every status, in which whatever a user names has a long name without a space.
func lengthy(hosts, tasks int, version string) func(...event.Sink) {
	long := strings.Repeat("unbroken_", 9) + version
	return func(sinks ...event.Sink) {
		r := eventtest.StartFrom(eventtest.Playbook+"# "+long+"\n", sinks...)
		r.Emit(event.Label{Name: long})
		r.Emit(event.SourceRead{Source: &diag.Source{Path: "/srv/" + long + ".yml"}})
		r.Emit(event.Facts{Host: worker(0), Facts: eventtest.Data(`{"ansible_kernel": "` + long + `", "ansible_memtotal_mb": 1}`)})
		r.Emit(event.ArtifactUsed{Reference: long, Platform: "linux/arm64", Digest: "sha256:" + long, Size: 1, Hosts: []string{worker(0)}})
		r.Emit(event.Record{Key: long, Type: "url", Value: value.String("https://example.com/" + long)})
		r.Warn(diag.Warning{Msg: long})
		for task := range tasks {
			name := fmt.Sprint("Step ", task)
			if task == 0 {
				name = long
			}
			r.Begin(name, "copy", int32(4+task))
			for host := range hosts {
				result := r.Result(worker(host), event.OK, `{}`)
				if task == 0 {
					result.Data = eventtest.Data(`{"msg": "` + long + `", "diff": {"before": "-- x\n", "after": "++ y"}}`)
					result.Status = []event.Status{event.Failed, event.Unreachable, event.Skipped, event.OK, event.OK, event.Failed, event.Failed}[host%7]
					result.Changed, result.Ignored, result.Rescued = host%7 == 3, host%7 == 5, host%7 == 6
				}
				r.Emit(result)
			}
		}
		r.End(2)
	}
}

func TestEveryPageFitsAndCanBeRead(t *testing.T) {
	t.Parallel()
	audit, err := os.ReadFile("testdata/audit.js")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	store := recorded(t, dir, lengthy(7, 2, "a"), lengthy(gridHosts+1, 2, "b"), eventtest.Mixed)
	b := browse(t, store)
	run, _ := underWay(b, dir, 4)
	run.Begin("Under way", "ping", 4)
	for host := range 12 {
		run.Emit(event.HostStarted{Task: run.Task, Host: worker(host)})
	}
	b.open("/runs/4")
	b.expect(`document.querySelectorAll("#mid-task tbody tr").length === 12`)
	b.open("/runs/4/results?task=1&host=" + worker(11))
	b.expect(`document.querySelectorAll("#mid-task tbody tr").length === 1`)
	check := func(page string) {
		for _, width := range []int64{390, 1150} {
			b.do(chromedp.EmulateViewport(width, 800))
			if faults := b.run(string(audit)); faults != "" {
				t.Errorf("%s at %d px:\n%s", page, width, faults)
			}
		}
	}
	for _, page := range []string{
		"/", "/?run=2&host=" + worker(0) + "&status=running", "/runs/2", "/runs/4", "/runs/1/results?task=1", "/runs/1/results/4",
		"/runs/1/source?path=/srv/site.yml&line=4", "/hosts", "/host?run=1&name=" + worker(0), "/compare?a=1&b=2", "/compare?a=3&b=4", "/runs/9",
	} {
		b.open(page)
		check(page)
	}
	b.open("/runs/1/results/4")
	b.expect(`$(".line.removed").innerText.trim() === "--- x" && $(".line.added").innerText.trim() === "+++ y"`)
	b.openExport(store, "1")
	check("the export")
}

// inSight is a JavaScript function that tells whether an element is on the screen with nothing over it.
const inSight = `((e, box = e.getBoundingClientRect()) => e.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)))`

func TestTheGrid(t *testing.T) {
	t.Parallel()
	store := recorded(t, t.TempDir(), lengthy(gridHosts, 40, "a"))
	b := browse(t, store)
	const named = `[document.activeElement, document.activeElement.closest("tr").querySelector("a"),
		$(".grid").rows[0].cells[document.activeElement.parentElement.cellIndex].firstChild].every((e) => ` + inSight + `(e))`

	// The names of a cell's task and host stay in sight, and do not cover the cell.
	b.open("/runs/1")
	b.expect(`[...document.querySelectorAll(".grid .host a")].every((a) => a.innerText.includes(a.title.match(/\d\d/)) && a.scrollHeight <= a.clientHeight)`)
	for _, width := range []int64{390, 1280} {
		b.do(chromedp.EmulateViewport(width, 600))
		b.run(`scrollTo(0, 0);
			document.querySelector(".grid tbody tr:last-child td:nth-last-child(3) a").focus()`)
		b.expect(named)
		b.do(chromedp.KeyEvent(strings.Repeat(kb.ArrowUp, 18) + strings.Repeat(kb.ArrowLeft, 12)))
		b.expect(`document.activeElement.closest("tr").innerText.includes("Step 21") && ` + named)
	}

	// In the export, Tab reaches the cells, and a link shows whose result it leads to.
	b.openExport(store, "1")
	b.do(chromedp.EmulateViewport(390, 600))
	const landed = `[$(":target").closest("details").firstElementChild.firstElementChild, $(":target").closest(".task").firstElementChild].every((e) => ` + inSight + `(e))`
	b.do(click(`#failures tbody tr:last-child summary`), click(`#failures tbody tr:last-child li:last-child a`))
	b.expect(landed)
	b.run(`document.querySelector(":target").closest("details").querySelector("pre").scrollIntoView()`)
	b.expect(inSight + `($(":target").closest(".task").firstElementChild)`)
	b.do(chromedp.Focus(chromedp.CSS(".grid tbody tr:nth-child(3) a")), chromedp.KeyEvent(strings.Repeat(kb.Tab, 20)))
	b.expect(`document.activeElement.matches(".cell.ok") && ` + named)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.expect(`$(":target").closest("details").open && ` + landed)
	b.do(chromedp.Focus(chromedp.CSS("#tasks .skip")), chromedp.KeyEvent(kb.Enter+kb.Tab))
	b.expect(`document.activeElement.closest("#slowest") && !$("script")`)
}
