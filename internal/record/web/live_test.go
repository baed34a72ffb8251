//go:build integration

package web

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"muster/internal/record/history"
	"muster/internal/record/history/keep/keeptest"
	"muster/internal/run/event"
	"muster/internal/run/event/eventtest"
)

// underWay starts to record a run, and waits until the history has it. The function that it returns ends the run.
func underWay(b tab, dir string, number int) (*eventtest.Run, func()) {
	recorder := history.NewRecorder(dir, history.Retention{})
	run := eventtest.Start(keeptest.Full(recorder))
	end := sync.OnceFunc(func() {
		run.End(0)
		if err := recorder.Close(); err != nil {
			b.t.Error(err)
		}
	})
	b.t.Cleanup(end)
	b.open("/")
	b.expect(fmt.Sprintf(`$("#pick-%d")`, number))
	return run, end
}

func TestUpdatesKeepTheReadersPlace(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	b := browse(t, recorded(t, dir, eventtest.Mixed))
	b.do(chromedp.EmulateViewport(390, 600))
	run, end := underWay(b, dir, 2)
	step := func(name string, line int32, failing int) {
		run.Begin(name, "copy", line)
		for host := range 20 {
			status := event.OK
			if host == failing {
				status = event.Failed
			}
			run.Finish(fmt.Sprint("web", host), status, `{}`)
		}
	}
	step("Write the settings", 4, -1)

	// The focused cell's column moves to the front when its host fails, and a section appears above the grid.
	b.open("/runs/last")
	b.expect(`location.pathname === "/runs/2" && document.querySelectorAll("a.cell").length === 20`)
	b.run(`document.querySelector("a.cell[title='web9: ok']").focus();
		document.querySelector("#tasks").scrollIntoView();
		getSelection().selectAllChildren(document.querySelector(".grid tbody th a"));
		const start = document.activeElement.getBoundingClientRect().top;
		window.place = () => [document.activeElement.title, Math.abs(document.activeElement.getBoundingClientRect().top - start) < 3,
			document.querySelector(".matrix").scrollLeft, getSelection()].join();
		window.before = place()`)
	b.expect(`/^web9: ok,true,[1-9][\d.]*,Write the settings$/.test(before)`)
	step("Start", 9, 9)
	b.expect(`$("#failures") && $(".grid .host").innerText === "web9" && document.querySelectorAll("a.cell").length === 40`)
	b.expect(`place() === before`)

	// Of several links to one place, the focus stays on the same. Selected text that changes stays selected.
	b.run(`const status = document.querySelector(".title .badge").firstChild;
		getSelection().setBaseAndExtent(status, 0, status, status.length);
		document.querySelector("#hosts tbody a").focus()`)
	step("Third", 10, -1)
	b.sees("Third")
	b.expect(`document.activeElement === $("#hosts tbody a") && String(getSelection()) === "running"`)

	// A cell stays the same cell when its host finishes the task.
	run.Begin("Slow", "copy", 12)
	run.Emit(event.HostStarted{Task: run.Task, Host: "web3"})
	b.expect(`$("a.cell.running") && $("#hosts .badge.running")`)
	b.do(chromedp.Focus(chromedp.CSS("a.cell.running")))
	run.Finish("web3", event.OK, `{}`)
	b.expect(`document.activeElement.title === "web3: ok" && !$("#mid-task")`)

	b.open("/compare?a=1&b=last")
	b.do(chromedp.Focus(chromedp.CSS("details summary")), chromedp.KeyEvent(kb.Enter))
	step("Fourth", 11, -1)
	b.sees("Fourth")
	b.expect(`$("details").open && document.activeElement === $("details summary")`)

	b.open("/")
	b.do(click("#pick-1"), chromedp.KeyEvent("/half a wor"+kb.ArrowLeft))
	end()
	b.expect(`$(".badge.completed") && $("#pick-1").checked`)
	b.expect(`document.activeElement.value === "half a wor" && document.activeElement.selectionStart === 9`)
}

func TestALivePageSaysWhenItIsNot(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	store := recorded(t, dir)
	working := Handler(store, "sesame")
	var handler atomic.Pointer[http.Handler]
	serve := func(h http.Handler) { handler.Store(&h) }
	serve(working)
	b := browseAt(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*handler.Load()).ServeHTTP(w, r) }))
	_, end := underWay(b, dir, 1)
	b.open("/runs/last")
	const upToDate = `$("#notice").innerText === ""`

	stuck := make(chan struct{})
	release := sync.OnceFunc(func() { close(stuck) })
	defer release()
	serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		<-stuck
		panic(http.ErrAbortHandler)
	}))
	b.sees("slow to answer")
	release()
	b.sees("does not answer")
	b.expect(`getComputedStyle($(".badge.running"), "::after").content === '"?"'`)
	serve(Handler(store, "another"))
	b.sees("no longer accepts")
	serve(Handler(recorded(t, t.TempDir()), "sesame"))
	b.sees("may have been pruned")
	serve(working)
	b.expect(upToDate)

	// The run ends and another starts while all the text is selected and the tab is hidden.
	b.run(`getSelection().selectAllChildren(document.body)`)
	window := call(b, browser.GetWindowForTarget, browser.GetWindowForTargetParams{}).WindowID
	call(b, browser.SetWindowBounds, browser.SetWindowBoundsParams{WindowID: window, Bounds: &browser.Bounds{WindowState: browser.WindowStateMinimized}})
	b.expect("document.hidden")
	end()
	recorded(t, dir, eventtest.Mixed)
	call(b, browser.SetWindowBounds, browser.SetWindowBoundsParams{WindowID: window, Bounds: &browser.Bounds{WindowState: browser.WindowStateNormal}})
	b.expect(`$(".title .badge.completed") && $(".crumbs").innerText.endsWith("#1") && !getSelection().isCollapsed && ` + upToDate)
}
