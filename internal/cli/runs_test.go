package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"muster/internal/project/config"
	"muster/internal/record/history"
	"muster/internal/record/history/keep/keeptest"
	"muster/internal/run/event/eventtest"
)

func recordRuns(t *testing.T, count int) {
	isolate(t)
	for range count {
		recorder := history.NewRecorder(config.StateDir(), history.Retention{})
		eventtest.Mixed(keeptest.Full(recorder))
		if err := recorder.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRuns(t *testing.T) {
	recordRuns(t, 4)
	for _, test := range []struct {
		args string
		code int
		want string
	}{
		{"list --since 1d --host web1 -n 1", 0, "\n4    failed"},
		{"list --status completed", 0, "No runs found"},
		{"list absent --format json", 0, "[]"},
		{"list --status done", 2, "choose one of completed"},
		{"list --since soon", 2, "not an age"},
		{"show", 0, "non-zero return code"},
		{"show 1 --task 1 --details", 0, "+port=2"},
		{"show last~1 --format json", 0, `"rc": 1`},
		{"show 9", 1, "run 9 is not in the history"},
		{"diff", 0, "vault.yml  unknown"},
		{"diff 1 2 --format=json", 0, `"tasks": []`},
		{"export", 0, "<!doctype html>"},
		{"export 1 --format junit", 0, `<failure message="non-zero return code">`},
		{"export --format pdf", 2, "choose one of html, junit"},
		{"prune", 0, "Deleted 0 runs"},
		{"prune --keep -1", 2, "0 or more"},
		{"prune 1 --keep 1", 2, "either"},
		{"prune 1 9", 1, "run 9"},
		{"prune --keep 1 --dry-run", 0, "Would delete 3 runs"},
		{"prune --older-than 1h", 0, "Deleted 0 runs"},
		{"prune last 4", 0, "Deleted 1 run"},
		{"prune --keep 2", 0, "Deleted 1 run"},
		{"prune --keep 0", 0, "Deleted 2 runs"},
		{"show last", 1, "not in the history"},
		{"shwo", 2, "unknown command"},
	} {
		stdout, stderr, code := invoke(t, "", "muster runs "+test.args)
		if code != test.code || !strings.Contains(stdout+stderr, test.want) || strings.ContainsAny(stdout, "\x1b\u009b") {
			t.Errorf("%s: exit code %d, want %d and %q:\n%s%s", test.args, code, test.code, test.want, stdout, stderr)
		}
		if strings.HasSuffix(test.args, "json") && !json.Valid([]byte(stdout)) {
			t.Errorf("%s is not JSON", test.args)
		}
	}
}

func TestServeAnswersUntilInterrupted(t *testing.T) {
	recordRuns(t, 1)
	ctx, interrupt := context.WithCancel(t.Context())
	printed, stdout := io.Pipe()
	ended := make(chan int)
	go func() {
		code := run(ctx, []string{"muster", "serve", "--listen", "127.0.0.1:0"}, nil, stdout, io.Discard)
		stdout.Close()
		ended <- code
	}()
	line, _ := bufio.NewReader(printed).ReadString('\n')
	response, err := http.Get(strings.Replace(strings.TrimSpace(strings.TrimPrefix(line, "Serving the history at ")), "/?token=", "/api/v1/runs/last?token=", 1))
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	interrupt()
	if code := <-ended; code != 0 || response.StatusCode != http.StatusOK {
		t.Errorf("exit code %d after %s", code, response.Status)
	}
}

func TestEveryAddressGetsAToken(t *testing.T) {
	for _, address := range []string{"127.0.0.1", "::1", "0.0.0.0", "::", "192.0.2.1"} {
		bound := &net.TCPAddr{IP: net.ParseIP(address), Port: 80}
		if link, token := entrance(bound, ""); token == "" || link.Query().Get("token") != token {
			t.Errorf("%s: %s with the token %q", address, link, token)
		}
		if link, token := entrance(bound, "chosen"); token != "chosen" || link.RawQuery != "" {
			t.Errorf("%s: %s with the token %q", address, link, token)
		}
	}
}
