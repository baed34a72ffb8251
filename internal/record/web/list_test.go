//go:build integration

package web

import (
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"muster/internal/run/event"
	"muster/internal/run/event/eventtest"
)

func labelled(sinks ...event.Sink) {
	run := eventtest.Start(sinks...)
	run.Emit(event.Label{Name: "a&b"})
	run.Begin("Ping", "ping", 4)
	run.Finish("web1", event.OK, `{}`)
	run.End(0)
}

func TestTheListOfRuns(t *testing.T) {
	t.Parallel()
	b := browse(t, recorded(t, t.TempDir(), slices.Repeat([]func(...event.Sink){labelled}, listSize+2)...))
	const filters = `[...document.querySelectorAll(".chip")].map((chip) => chip.innerText).join()`

	// Every filter shows, outlasts the others, the search and the pager, and can be removed alone.
	b.open("/?host=web1&playbook=site&status=completed")
	b.follow(click("tbody a.tag"))
	b.follow(chromedp.KeyEvent("/site" + kb.Enter))
	b.follow(click("a[rel=next]"))
	b.expect(filters + ` === "label: a&b,host: web1,playbook: site" && $("[name=q]").value === "site" && $("select").value === "completed" && $("#pick-1")`)
	b.follow(click(".chip[data-key=host]"))
	b.expect(filters + ` === "label: a&b,playbook: site" && $("[name=q]").value === "site" && $("#pick-52")`)

	// After Back, the boxes say what the list shows.
	b.run(`document.querySelector("select").value = "failed"`)
	b.follow(chromedp.KeyEvent("/absent" + kb.Enter))
	b.sees("No run matches")
	b.run("history.back()")
	b.expect(`$("#pick-52") && $("[name=q]").value === "site" && $("select").value === "completed"`)

	// A tick outlasts the pager and a search, and the comparison goes from the older run to the newer.
	b.do(click("#pick-10"))
	b.follow(click("a[rel=next]"))
	b.expect(`$("#ticked-10 input").checked && $("#compare").disabled`)
	b.do(click("#pick-2"))
	b.follow(chromedp.KeyEvent("/yml" + kb.Enter))
	b.expect(`$("#ticked-2 input").checked && $("#pick-10").checked`)
	b.follow(click("#compare"))
	b.sees("From run 2 to run 10")

	b.open("/runs/2")
	b.expect(`$(".actions a").search === "?a=1&b=2"`)
	b.follow(click(`.actions a[href^="/?"]`))
	b.do(click("#pick-52"))
	b.follow(click("#compare"))
	b.sees("From run 2 to run 52")

	b.open("/?offset=52&host=web1")
	b.sees("fewer than 53 entries")
	b.follow(click(".empty a"))
	b.expect(filters + ` === "host: web1" && $("#pick-52")`)
}
