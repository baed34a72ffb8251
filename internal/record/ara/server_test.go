//go:build integration

package ara

import (
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	neturl "net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/record/history/keep/keeptest"
	"muster/internal/run/event"
	"muster/internal/run/event/eventtest"
	"muster/test/testenv"
)

// startServer runs a real ARA server on a database of its own.
func startServer(t *testing.T) (url string) {
	manage := testenv.NeedProgram(t, "ara-manage")
	env := append(os.Environ(), "ARA_BASE_DIR="+t.TempDir())
	migrate := exec.Command(manage, "migrate")
	migrate.Env = env
	if out, err := migrate.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	free.Close()
	server := exec.CommandContext(t.Context(), manage, "runserver", "--noreload", address)
	server.Env = env
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	for range 600 {
		if connection, err := net.Dial("tcp", address); err == nil {
			connection.Close()
			return "http://" + address
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatal("the ARA server did not start")
	return ""
}

func get(t *testing.T, url string) string {
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s, %v\n%s", url, response.Status, err, body)
	}
	return string(body)
}

func oddRun(sinks ...event.Sink) {
	run := eventtest.StartFrom("", sinks...)
	run.Emit(event.RunNamed{Name: strings.Repeat("é", 300)})
	run.Begin("", "ping", 1)
	run.Finish("nul\x00", event.Unreachable, `{"msg": "\u0000", "n": NaN}`)
	run.Task = &event.Task{ID: 9, Play: run.Play, Name: "No file", Action: "ping", Pos: diag.Pos{}}
	delegated := run.Result("web", event.OK, `{}`)
	delegated.DelegatedTo = "helper"
	run.Emit(delegated)
	run.Emit(event.Record{Key: "k", Type: "text", Value: value.String("first")})
	run.Emit(event.Record{Key: "k", Type: "list", Value: value.Strings([]string{"second"})})
	run.End(0)
}

func TestARealServerTakesTheRun(t *testing.T) {
	url := startServer(t)
	// ARA leaves TLS to a proxy in front of it.
	plain, _ := neturl.Parse(url)
	front, dir := guarded(t, httputil.NewSingleHostReverseProxy(plain))
	server, err := ParseServer(front, settings(dir, "ARA_API_CA=server.pem ARA_API_CERT=both.pem"))
	if err != nil {
		t.Fatal(err)
	}
	for i, play := range []func(...event.Sink){eventtest.Mixed, oddRun} {
		recorder := NewRecorder(server)
		play(keeptest.Full(recorder))
		if id := recorder.ID(t.Context()); id != int64(i+1) {
			t.Errorf("run %d got the number %d", i+1, id)
		}
		if err := recorder.Close(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	answers(t, url, map[string][]string{
		"/api/v1/playbooks/1":            {`"status":"failed"`, `"name":"prod"`, `"plays":1,"tasks":2,"results":4,"hosts":2,"files":2,"records":1`},
		"/api/v1/playbooks/2":            {`"status":"completed"`},
		"/api/v1/tasks?status=running":   {`"count":0`},
		"/api/v1/results/1":              {`"changed":true`, `port=2`, `"lineno":4`},
		"/api/v1/results?delegated_to=4": {`"count":1`},
		"/api/v1/hosts/1":                {`"facts":{"ansible_architecture":"aarch64"}`, `"skipped":1`},
		"/api/v1/files/1":                {"Write the settings"},
		"/api/v1/records/2":              {`"value":["second"]`},
		"/playbooks/1.html":              {"Write the settings"},
		"/results/4.html":                {"non-zero return code"},
	})
	t.Run("with a host that cannot be reached", func(t *testing.T) { recordOverSSH(t, url) })
}

func answers(t *testing.T, url string, pages map[string][]string) {
	t.Helper()
	for path, wanted := range pages {
		body := get(t, url+path)
		for _, want := range wanted {
			if !strings.Contains(body, want) {
				t.Errorf("%s lacks %s:\n%.2000s", path, want, body)
			}
		}
	}
}
