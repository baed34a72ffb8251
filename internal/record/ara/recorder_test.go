package ara

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"muster/internal/record/history/keep/keeptest"
	"muster/internal/run/event/eventtest"
)

func recorderFor(t *testing.T, address string) *Recorder {
	t.Helper()
	server, err := ParseServer(address, Settings{})
	if err != nil {
		t.Fatal(err)
	}
	return NewRecorder(server)
}

func TestAServerThatFailsIsAskedOnce(t *testing.T) {
	for want, answer := range map[string]func(http.ResponseWriter){
		"403 Forbidden": func(w http.ResponseWriter) { w.WriteHeader(http.StatusForbidden) },
		"302 Found":     func(w http.ResponseWriter) { w.Header().Set("Location", "/login"); w.WriteHeader(http.StatusFound) },
		"is not ARA's":  func(w http.ResponseWriter) { _, _ = io.WriteString(w, "<html>") },
	} {
		var asked []string
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			user, password, _ := r.BasicAuth()
			asked = append(asked, user+":"+password+r.URL.Path)
			answer(w)
		}))
		recorder := recorderFor(t, strings.Replace(server.URL, "//", "//ci:hunter2@", 1)+"/ara/")
		eventtest.Mixed(keeptest.Full(recorder))
		err := recorder.Close(t.Context())
		server.Close()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
		if len(asked) != 1 || asked[0] != "ci:hunter2/ara/api/v1/playbooks" {
			t.Errorf("the server was asked %q", asked)
		}
	}
}

func TestASilentServerHoldsNoTaskUp(t *testing.T) {
	ctx, giveUp := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-ctx.Done() }))
	defer server.Close()
	recorder := recorderFor(t, server.URL)
	eventtest.Large(10, 100, keeptest.Full(recorder))
	giveUp()
	if err := recorder.Close(ctx); err == nil {
		t.Error("a run that was never taken counts as recorded")
	}
}

func TestBadAddresses(t *testing.T) {
	for _, address := range []string{"ara:8000", "ftp://ara", "http://", "http://u:hunter2@bad host"} {
		if _, err := ParseServer(address, Settings{}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", address, err)
		}
	}
}
