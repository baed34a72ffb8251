//go:build integration

package web

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"muster/internal/record/history"
	"muster/internal/record/history/keep/keeptest"
	"muster/internal/run/event"
	"muster/internal/run/event/eventtest"
)

func TestInABrowser(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	store := recorded(t, dir, eventtest.Mixed, wide)
	b := browse(t, store)

	// Signing in, and searching by keyboard.
	b.expect(`location.search === "" && document.querySelectorAll("tbody tr").length === 2`)
	b.follow(chromedp.KeyEvent("/prod" + kb.Enter))
	b.expect(`document.querySelectorAll("tbody tr").length === 1`)

	// From a run, through its grid by keyboard, to a diff and its source.
	b.follow(click(`a[href="/runs/1"]`))
	b.sees("<script>window.pwned=1</script>")
	b.do(chromedp.Focus(chromedp.CSS(".grid tbody th a")), chromedp.KeyEvent(kb.ArrowRight+kb.ArrowRight))
	b.expect(`document.activeElement.title === "web1: changed"`)
	b.follow(chromedp.KeyEvent(kb.Enter))
	b.sees("+port=2")
	b.follow(click("#source .where"))
	b.expect(`document.querySelector(":target.marked").innerText.includes("Write the settings")`)

	// A task's results, a host's hostile output, and the hosts.
	b.open("/runs/1/results?task=2&status=failed")
	b.follow(click("tbody a"))
	b.sees("Standard output")
	b.follow(click(`nav a[href="/hosts"]`))
	b.follow(click(`a[href="/host?name=web1"]`))
	b.sees("aarch64")

	// The theme is remembered.
	const isDark = `getComputedStyle(document.body).backgroundColor === "rgb(15, 18, 25)"`
	b.expect("!(" + isDark + ")")
	b.do(click("#theme"))
	b.open("/")
	b.expect(isDark)

	// A new run appears without a reload, and the ticks for a comparison survive it.
	b.do(click("#pick-1"), click("#pick-2"))
	recorder := history.NewRecorder(dir, history.Retention{})
	run := eventtest.Start(keeptest.Full(recorder))
	b.expect(`document.querySelector(".badge.running")`)
	b.follow(click("#compare"))
	b.sees("From run 1 to run 2")

	b.open("/runs/3")
	run.Begin("A late task", "ping", 4)
	run.Finish("web1", event.OK, `{}`)
	b.sees("A late task")
	run.End(0)
	if err := recorder.Close(); err != nil {
		t.Fatal(err)
	}
	b.expect(`document.querySelector(".title .badge.completed")`)

	// The export works from a file, and a cell opens its folded result.
	b.openExport(store, "1")
	b.do(click("a.cell.changed"))
	b.sees("+port=2")
	b.expect(`performance.getEntriesByType("resource").length === 0`)
}
