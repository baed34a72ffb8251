//go:build integration

package ara

import (
	"net"
	"net/http"
	"net/http/httputil"
	neturl "net/url"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/record/history"
	"muster/test/testenv"
)

// recordOverSSH runs muster on a real SSH host and on a port of it where nothing listens, and asks both the history
// and the ARA server at url, which has two runs already.
func recordOverSSH(t *testing.T, url string) {
	fleet, dir := testenv.Lab(t, "1"), t.TempDir()
	server, _ := neturl.Parse(url)
	proxy := &http.Server{Handler: httputil.NewSingleHostReverseProxy(server)}
	go func(listener net.Listener) { _ = proxy.Serve(listener) }(fleet.Listen(t, 8000))
	defer proxy.Close()
	testenv.WriteFile(t, filepath.Join(dir, "more"), "[lab]\nclosed ansible_port=9 ansible_host="+fleet.Vars(t, "h1")["ansible_host"]+"\n")
	testenv.WriteFile(t, filepath.Join(dir, "site.yml"), `
- hosts: h1,closed
  gather_facts: false
  strategy: free
  tasks:
    - {name: "Knock at {{ inventory_hostname }}", ping: , loop: [front, back], ignore_unreachable: true}
    - {name: Enter, ping: }
    - {name: Leave, ping: }
`)
	run := fleet.Command(testenv.Muster(t), "playbook", "-i", fleet.Inventory, "-i", filepath.Join(dir, "more"),
		"--ara-server=http://127.0.0.1:8000", filepath.Join(dir, "site.yml"))
	run.Env = append(run.Env, "MUSTER_HISTORY=true", "MUSTER_HISTORY_DIR="+filepath.Join(dir, "history"))
	if output, _ := run.CombinedOutput(); run.ProcessState.ExitCode() != 4 || strings.Contains(string(output), "not fully recorded") {
		t.Fatalf("%s\n%s", run.ProcessState, output)
	}

	store, err := history.Open(filepath.Join(dir, "history"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	shown, err := store.Show("last", history.ResultFilter{Host: "closed"})
	if err != nil || len(shown.Tasks) != 3 || len(shown.MidTask) != 0 || len(shown.Results) != 2 || shown.Hosts[0].Outcomes.String() != "unreachable=1 ignored=1" {
		t.Fatalf("the history has %+v, %v", shown, err)
	}
	for _, result := range shown.Results {
		if !strings.Contains(result.Message, "Connection refused") {
			t.Errorf("%s says %q", result.TaskName, result.Message)
		}
	}
	if runs, err := store.Runs(history.RunFilter{Search: "REFUSED", Status: history.Failed}); len(runs) != 1 {
		t.Errorf("a search finds %+v, %v", runs, err)
	}
	var junit strings.Builder
	if err := store.WriteJUnit(&junit, "last"); err != nil || !strings.Contains(junit.String(), `tests="5" failures="0" errors="1"`) {
		t.Errorf("%v\n%s", err, &junit)
	}

	answers(t, url, map[string][]string{
		"/api/v1/playbooks/3":                           {`"status":"failed"`, `"plays":1,"tasks":3,"results":5,"hosts":2`},
		"/api/v1/tasks?playbook=3":                      {"Knock at {{ inventory_hostname }}"},
		"/api/v1/tasks?status=running":                  {`"count":0`},
		"/api/v1/results?playbook=3&status=unreachable": {`"count":2`},
		"/api/v1/hosts?playbook=3&name=closed":          {`"unreachable":1`},
	})
}
