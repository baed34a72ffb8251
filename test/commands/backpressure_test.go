package commands

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
)

func TestAnInterruptEndsARunThatWaitsForItsARAServer(t *testing.T) {
	t.Parallel()
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(silent.Close)
	// The first result fills the queue, so the run stops at the next task's start.
	p := slowProject(t, oneHost, tasks(`
  - {set_fact: {large: "{{ range(800000) | list }}"}}
  - {name: Held, debug: }
  - {name: Never, debug: }`))
	p.env = append(p.env, "MUSTER_HISTORY_RESULTS=full")
	r := p.start("--ara-server", silent.URL, "--no-history")
	r.await("output", "TASK [Held]", 1)
	r.signal(syscall.SIGINT)
	r.wait().exits(99).omits("TASK [Never]")
	// Had the run waited for the request's own time limit, that would be the reason given.
	if output := r.read("output"); !strings.Contains(output, "not fully recorded") || strings.Contains(output, "Timeout") {
		t.Error(output)
	}
}
