//go:build integration

package web

import (
	"bytes"
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"muster/internal/record/history"
	"muster/internal/record/history/keep/keeptest"
	"muster/internal/run/event"
	"muster/internal/run/event/eventtest"
	"muster/test/testenv"
)

type browser struct {
	t   *testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.NeedProgram(t, "chromium")),
		chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, expire := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(expire)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(quit)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// follow takes steps that lead to another page.
func (b browser) follow(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// expect waits until a JavaScript expression holds.
func (b browser) expect(expression string) {
	b.t.Helper()
	wait := chromedp.Evaluate[bool](fmt.Sprintf(`new Promise((resolve) => {
		setInterval(() => (%s) && resolve(true), 20);
		setTimeout(() => resolve(false), 15000);
	})`, expression), chromedp.EvalAwaitPromise)
	if holds, err := chromedp.Run(b.ctx, wait); !holds {
		text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("location.href + document.body.innerText"))
		b.t.Fatalf("%s does not hold (%v) at %s", expression, err, text)
	}
}

func (b browser) sees(text string) {
	b.t.Helper()
	b.expect(fmt.Sprintf("document.body.innerText.includes(%q) && !window.pwned", text))
}

func click(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.CSS(selector))
}

func TestInABrowser(t *testing.T) {
	dir := t.TempDir()
	store := recorded(t, dir, eventtest.Mixed, wide)
	server := httptest.NewServer(Handler(store, "sesame"))
	defer server.Close()
	b := startBrowser(t)

	// Signing in, and searching by keyboard.
	b.do(chromedp.Navigate(server.URL + "/?token=sesame"))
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
	b.do(chromedp.Navigate(server.URL + "/runs/1/results?task=2&status=failed"))
	b.follow(click("tbody a"))
	b.sees("Standard output")
	b.follow(click(`nav a[href="/hosts"]`))
	b.follow(click(`a[href="/host?name=web1"]`))
	b.sees("aarch64")

	// The theme is remembered.
	const isDark = `getComputedStyle(document.body).backgroundColor === "rgb(15, 18, 25)"`
	b.expect("!(" + isDark + ")")
	b.do(click("#theme"), chromedp.Navigate(server.URL))
	b.expect(isDark)

	// A new run appears without a reload, and the ticks for a comparison survive it.
	b.do(click("#pick-1"), click("#pick-2"))
	recorder := history.NewRecorder(dir, history.Retention{})
	run := eventtest.Start(keeptest.Full(recorder))
	b.expect(`document.querySelector(".badge.running")`)
	b.follow(click("#compare"))
	b.sees("From run 1 to run 2")

	b.do(chromedp.Navigate(server.URL + "/runs/3"))
	run.Begin("A late task", "ping", 4)
	run.Finish("web1", event.OK, `{}`)
	b.sees("A late task")
	run.End(0)
	if err := recorder.Close(); err != nil {
		t.Fatal(err)
	}
	b.expect(`document.querySelector(".title .badge.completed")`)

	// The export works from a file, and a cell opens its folded result.
	var page bytes.Buffer
	path := filepath.Join(t.TempDir(), "run.html")
	if err := Export(&page, store, "1"); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, page.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	b.do(chromedp.Navigate("file://"+path), click("a.cell.changed"))
	b.sees("+port=2")
	b.expect(`performance.getEntriesByType("resource").length === 0`)
}
