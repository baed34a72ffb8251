//go:build integration

package web

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"muster/internal/record/history"
	"muster/test/testenv"
)

// patience only ends a test that has already failed, so it is generous.
const patience = time.Minute

// chromium is the package's one browser. The first tab starts it.
var chromium struct {
	once sync.Once
	ctx  context.Context
	quit context.CancelFunc
	err  error
}

func TestMain(m *testing.M) {
	m.Run()
	if chromium.quit != nil {
		chromium.quit()
	}
}

func startChromium(program string) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.WindowSize(1280, 900),
		chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		// Each window would otherwise start a process to draw an address bar that nobody sees.
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, quit := chromedp.NewContext(allocator)
	chromium.ctx, chromium.err = ctx, chromedp.Do(ctx)
	chromium.quit = func() { quit(); release() }
}

// tab is a tab with cookies and storage of its own, so tests may run in parallel.
type tab struct {
	t   *testing.T
	ctx context.Context
	// site is the address of the server that the tab is signed in to.
	site string
}

func newTab(t *testing.T) tab {
	t.Helper()
	program := testenv.NeedProgram(t, "chromium")
	chromium.once.Do(func() { startChromium(program) })
	if chromium.err != nil {
		t.Fatal(chromium.err)
	}
	ctx, closeTab := chromedp.NewContext(chromium.ctx, chromedp.WithNewBrowserContext())
	t.Cleanup(closeTab)
	ctx, expire := context.WithTimeout(ctx, 4*patience)
	t.Cleanup(expire)
	return tab{t: t, ctx: ctx}
}

// hurry shortens the waits of a live page.
const hurry = `{
	const wait = setTimeout;
	window.setTimeout = (then, time) => wait(then, time < 100 ? time : time / 4);
}`

// browse serves a history, and returns a tab that has signed in and shows the list of runs.
func browse(t *testing.T, store *history.Store) tab {
	t.Helper()
	return browseAt(t, Handler(store, "sesame"))
}

func browseAt(t *testing.T, handler http.Handler) tab {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	b := newTab(t)
	b.site = server.URL
	call(b, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: hurry})
	b.open("/?token=sesame")
	return b
}

func (b tab) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.site + path))
}

// openExport exports a run, and opens the file.
func (b tab) openExport(store *history.Store, run string) {
	b.t.Helper()
	var file bytes.Buffer
	if err := Export(&file, store, run); err != nil {
		b.t.Fatal(err)
	}
	path := filepath.Join(b.t.TempDir(), "run.html")
	if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
		b.t.Fatal(err)
	}
	b.do(chromedp.Navigate("file://" + path))
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// call sends a command of the DevTools protocol.
func call[P, R any](b tab, command cdp.Command[P, R], parameters P) R {
	b.t.Helper()
	result, err := chromedp.Call(b.ctx, command, parameters)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// run runs JavaScript in the page, and returns its value as text.
func (b tab) run(script string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf("(async () => String(await (() => {%s})() ?? ''))()", script), chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatal(err)
	}
	return text
}

// follow takes steps that lead to another page.
func (b tab) follow(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// expect waits until a JavaScript expression holds, also across a change of page. It may use $ for querySelector.
func (b tab) expect(expression string) {
	b.t.Helper()
	look := chromedp.Evaluate[bool](fmt.Sprintf(`(($) => document.readyState === "complete" && Boolean(%s))((s) => document.querySelector(s))`, expression))
	for end := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		holds, err := chromedp.Run(b.ctx, look)
		if holds {
			return
		}
		if time.Now().After(end) {
			b.t.Fatalf("%s does not hold (%v) at %s", expression, err, b.run(`return location.href + "\n" + document.body.innerText.replace(/\s+/g, " ").slice(0, 3000)`))
		}
	}
}

// sees waits until the page shows a text.
func (b tab) sees(text string) {
	b.t.Helper()
	b.expect(fmt.Sprintf("document.body.innerText.includes(%q) && !window.pwned", text))
}

func click(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.CSS(selector))
}
