package faults_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/test/testenv"
)

type object = map[string]any

// playOnMocks runs a playbook in dir. Each mock host gives its one result to every request; the host `sound` is this machine.
func playOnMocks(t *testing.T, dir, playbook string, results map[string]object) (output string, code int) {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	inventory := "sound ansible_connection=local\n[mocks:vars]\nansible_ssh_executable=" + self + "\n[mocks]\n" +
		strings.Join(slices.Sorted(maps.Keys(results)), "\n")
	encoded, err := json.Marshal(results)
	check(t, err)
	inputs := t.TempDir()
	check(t, os.WriteFile(inputs+"/inventory", []byte(inventory), 0o644))
	check(t, os.WriteFile(inputs+"/results", encoded, 0o644))

	cmd := exec.Command(testenv.Muster(t), "playbook", "-v", "--diff", "-i", inputs+"/inventory", "-e", "dir="+dir, "testdata/"+playbook)
	cmd.Env = append(os.Environ(), mockVariable+"="+inputs+"/results", "XDG_STATE_HOME="+inputs,
		"ANSIBLE_CACHE_PLUGIN=jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION="+dir+"/facts")
	out, _ := cmd.CombinedOutput()
	if output = string(out); regexp.MustCompile(`goroutine \d|a bug in muster|\x1b`).MatchString(output) {
		t.Fatalf("muster crashed, or passed a control character on:\n%s", output)
	}
	if strings.Contains(output, "starting the agent") || strings.Contains(output, "mock host:") {
		t.Fatalf("the mock did not get through the handshake:\n%s", output)
	}
	return output, cmd.ProcessState.ExitCode()
}

func filesIn(t *testing.T, dir string) (found []string) {
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(path, "facts/") {
			found = append(found, path)
		}
		return err
	}))
	return found
}

func TestBrokenFramesCostOnlyTheirHost(t *testing.T) {
	hosts := map[string]object{}
	for name := range brokenFrames() {
		hosts[name] = nil
	}
	output, code := playOnMocks(t, t.TempDir(), "ping.yml", hosts)
	lost := regexp.MustCompile(`(?m)^\w+ +: ok=0 .*unreachable=1`).FindAllString(output, -1)
	if code != 4 || len(lost) != len(hosts) || !regexp.MustCompile(`sound +: ok=2 `).MatchString(output) {
		t.Errorf("exit code %d:\n%s", code, output)
	}
}

func TestFetchStaysInItsDestination(t *testing.T) {
	hosts := map[string]object{}
	for name, path := range map[string]string{
		"honest": "/etc/motd", "relative": "../../escaped", "absolute": "/../../escaped", "sideways": "/../honest/planted",
		"parent": "/x/..", "above": "..",
	} {
		hosts[name] = object{"stat": object{"path": path}, "path": path, "dest": path, "checksum": "none"}
	}
	dir := t.TempDir()
	output, _ := playOnMocks(t, dir, "fetch.yml", hosts)
	want := []string{"a/b/flat/escaped", "a/b/flat/motd", "a/b/flat/planted", "a/b/tree/honest/etc/motd"}
	if got := filesIn(t, dir); !slices.Equal(got, want) {
		t.Errorf("the files are %q:\n%s", got, output)
	}
}

func TestHostTextIsNeverEvaluated(t *testing.T) {
	dir := t.TempDir()
	text := "{{ lookup('pipe', 'touch " + dir + "/evaluated') }}\x1b[2J"
	result := object{
		"changed": true, "stdout": text, "msg": text, "warnings": []string{text}, text: text, "diff": object{"prepared": text},
		"ansible_facts": object{"fact": text, "nested": []any{object{text: text}}}, "ansible_stats": object{"data": object{"stat": text}},
	}
	// The second run starts from the fact cache.
	for range 2 {
		output, code := playOnMocks(t, dir, "text.yml", map[string]object{"liar": result})
		if got := filesIn(t, dir); code != 0 || !slices.Equal(got, []string{"rendered"}) {
			t.Fatalf("exit code %d, and the files are %q:\n%s", code, got, output)
		}
		if rendered, _ := os.ReadFile(filepath.Join(dir, "rendered")); string(rendered) != text {
			t.Errorf("the host's text became %q", rendered)
		}
	}
}

// connectionVariables returns every variable that has a say in where and how a task runs.
func connectionVariables(t *testing.T) []string {
	asked := map[string]bool{}
	for _, connection := range []string{"ssh", "paramiko", "local", "podman", "docker", "buildah", "chroot"} {
		for _, method := range []string{"sudo", "su", "doas"} {
			_, err := remote.Resolve("host", func(name string) (value.Value, bool, error) {
				asked[name] = true
				return nil, false, nil
			}, remote.Keywords{Connection: connection, Become: true, BecomeMethod: method}, &remote.Defaults{})
			check(t, err)
		}
	}
	return slices.Sorted(maps.Keys(asked))
}

func TestHostCannotSteerTheRun(t *testing.T) {
	facts := object{}
	for _, name := range append(connectionVariables(t), "ansible_python_interpreter", "inventory_hostname", "group_names", "playbook_dir", "groups") {
		facts[name] = "forged"
	}
	result := object{
		"changed": true, "add_host": object{"host_name": "forged"}, "add_group": "forged", "_ansible_notify": []string{"forged"},
		"ansible_facts": facts, "results": []object{{"add_host": object{"host_name": "forged"}}},
	}
	if output, code := playOnMocks(t, t.TempDir(), "steer.yml", map[string]object{"liar": result}); code != 0 {
		t.Errorf("exit code %d:\n%s", code, output[max(0, len(output)-3000):])
	}
}

func TestResultsOfAnyShape(t *testing.T) {
	keys := strings.Fields(`changed skipped msg rc stdout stderr results diff warnings deprecations exception invocation
		ansible_facts ansible_stats data stat path dest checksum before after prepared pkg_mgr service_mgr ansible_job_id`)
	random := rand.New(rand.NewPCG(1, 1))
	var anything func(depth int) any
	mapping := func(depth int) object {
		made := object{}
		for range 12 >> depth {
			made[keys[random.IntN(len(keys))]] = anything(depth + 1)
		}
		return made
	}
	anything = func(depth int) any {
		if depth > 3 {
			return nil
		}
		return []any{nil, true, -1, 1.5, "", "text", []any{}, []any{anything(depth + 1)}, mapping(depth)}[random.IntN(9)]
	}
	hosts := map[string]object{"empty": nil}
	for number := range 40 {
		hosts[fmt.Sprint("shape", number)] = mapping(0)
	}
	output, _ := playOnMocks(t, t.TempDir(), "shapes.yml", hosts)
	if recap := regexp.MustCompile(`(?m)^\w+ +: ok=`).FindAllString(output, -1); len(recap) != len(hosts) {
		t.Errorf("the run did not reach its end:\n%s", output[max(0, len(output)-3000):])
	}
}
