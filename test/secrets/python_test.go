package secrets

import (
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"muster/test/testenv"
)

// From 2.22, ansible-core leaves no_log values in results, and masks them only in its own display.
func TestNoSecretOfTheNewestCoreGetsThrough(t *testing.T) {
	for name, setting := range map[string]struct{ flags, env string }{
		"console": {"--diff", ""},
		"verbose": {"--diff -vvvv", "MUSTER_HISTORY_RESULTS=full ANSIBLE_INJECT_INVOCATION=1"},
		"json":    {"--diff -vvv --output=json", "MUSTER_HISTORY_RESULTS=full"},
		"runner":  {"--diff -v", "ANSIBLE_STDOUT_CALLBACK=awx_display AWX_ISOLATED_DATA_DIR=runner"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, m := newProject(t, "password"), &markers{rand.New(rand.NewPCG(1, 2)), map[string]string{}}
			if err := os.CopyFS(p.dir, os.DirFS("testdata/python")); err != nil {
				t.Fatal(err)
			}
			// Each is read from a file by the module or plugin that calls it a secret, so muster has no other way to know.
			sources := strings.Fields("result item background crash garbage action filter lookup over-plugin")
			for _, source := range sources {
				p.write("given/"+source, m.word(source))
			}
			p.env = slices.DeleteFunc(p.env, func(variable string) bool { return variable == "MUSTER_COMPAT=current" })
			p.env = append(p.env, "MUSTER_ANSIBLE_PYTHON="+testenv.NextAnsible(t)+"/python")
			p.env = append(p.env, strings.Fields(setting.env)...)
			server, sent := listenAsARA(t)
			places := map[string]string{"output": p.play(append(strings.Fields(setting.flags), "--ara-server", server)...)}
			places["ARA"] = sent()
			maps.Copy(places, p.kept())
			files := p.filesUnder(p.dir)
			for path, text := range files {
				if !strings.HasPrefix(path, "given/") && !strings.HasPrefix(path, "out/") {
					places[path] = text
				}
			}

			if reached := m.foundIn(files["out/all"]); len(reached) != len(sources) {
				t.Errorf("the playbook got only %v", reached)
			}
			for _, place := range []string{"output", "ARA", "runs export", "heard"} {
				has(t, places[place], "It is ********")
			}
			has(t, places["host.log"], "Invoked with", "logs $REDACTED$", "note=It is ********")
			if name == "runner" {
				has(t, strings.Join(slices.Collect(maps.Values(p.filesUnder(p.dir+"/runner"))), ""), "It is ********")
			}
			for place, text := range places {
				for source, around := range m.foundIn(text) {
					t.Errorf("%s has the marker of the %s: …%q…", place, source, around)
				}
			}
		})
	}
}

// listenAsARA returns the address of a server that accepts everything, and a function that gives all that it was sent.
func listenAsARA(t *testing.T) (address string, sent func() string) {
	var mu sync.Mutex
	var bodies strings.Builder
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = io.Copy(&bodies, request.Body)
		_, _ = io.WriteString(reply, `{"id": 1}`)
	}))
	t.Cleanup(server.Close)
	return server.URL, func() string {
		mu.Lock()
		defer mu.Unlock()
		return bodies.String()
	}
}
