//go:build integration

package web

import (
	"bytes"
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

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

// browse serves a history, and returns a tab that has signed in and shows the list of runs.
func browse(t *testing.T, store *history.Store) tab {
	t.Helper()
	server := httptest.NewServer(Handler(store, "sesame"))
	t.Cleanup(server.Close)
	b := newTab(t)
	b.site = server.URL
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
	var page bytes.Buffer
	if err := Export(&page, store, run); err != nil {
		b.t.Fatal(err)
	}
	path := filepath.Join(b.t.TempDir(), "run.html")
	if err := os.WriteFile(path, page.Bytes(), 0o600); err != nil {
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

// follow takes steps that lead to another page.
func (b tab) follow(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// expect waits until a JavaScript expression holds.
func (b tab) expect(expression string) {
	b.t.Helper()
	wait := chromedp.Evaluate[bool](fmt.Sprintf(`new Promise((resolve) => {
		const end = Date.now() + %d;
		const look = () => (%s) ? resolve(true) : Date.now() > end ? resolve(false) : setTimeout(look, 20);
		look();
	})`, patience.Milliseconds(), expression), chromedp.EvalAwaitPromise)
	if holds, err := chromedp.Run(b.ctx, wait); !holds {
		text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText.slice(0, 3000)`))
		b.t.Fatalf("%s does not hold (%v) at %s", expression, err, text)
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
