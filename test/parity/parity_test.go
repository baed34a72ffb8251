//go:build integration

package parity

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/test/testenv"
)

// TestParity plays each case with the native module and with Ansible's, and compares results and states.
func TestParity(t *testing.T) {
	reference := startReference(t)
	eachCase(t, func(t *testing.T, c *testCase) {
		if c.Alone != "" {
			return
		}
		_, want := c.play(t, reference)
		start, got := c.play(t, runNative)
		defer c.checkConvergence(t, start, got)
		for i := range want {
			wanted, actual := c.flatten(want[i].result), c.flatten(got[i].result)
			keys := slices.Concat(slices.Collect(maps.Keys(wanted)), slices.Collect(maps.Keys(actual)))
			for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
				if wanted[key] != actual[key] {
					t.Errorf("%s: %s is %s, and in Ansible %s", want[i].name, key, cmp.Or(actual[key], "unset"), cmp.Or(wanted[key], "unset"))
				}
			}
			if got[i].state != want[i].state {
				t.Errorf("%s left\n%sand Ansible\n%s", want[i].name, got[i].state, want[i].state)
			}
			if t.Failed() {
				return
			}
		}
	})
}

func startReference(t *testing.T) runner {
	var python *exec.Cmd
	if bin := os.Getenv(hostReference); bin == "" {
		python = exec.CommandContext(t.Context(), filepath.Join(testenv.Ansible(t), "python3"), "-B", "reference.py")
	} else {
		// The system's Python has the bindings for apt, and borrows the modules.
		packages, _ := filepath.Glob(bin + "/../lib/python3.*/site-packages")
		python = exec.CommandContext(t.Context(), "/usr/bin/python3", append([]string{"-B", "reference.py"}, packages...)...)
	}
	python.Stderr = os.Stderr
	requests, err := python.StdinPipe()
	must(t, err)
	output, err := python.StdoutPipe()
	must(t, err)
	must(t, python.Start())
	t.Cleanup(func() { _ = python.Wait() }) // the end of the test kills it
	answers := bufio.NewReader(output)
	return func(t *testing.T, c *testCase, check bool) *value.Dict {
		args := c.Args.Copy().Set("_ansible_check_mode", value.Bool(check)).Set("_ansible_diff", value.Bool(true))
		args.Set("_ansible_module_name", value.String(c.module))
		request, err := value.JSON(value.NewDict().Set("module", value.String(c.module)).Set("args", args), value.JSONOptions{})
		must(t, err)
		_, err = fmt.Fprintln(requests, request)
		must(t, err)
		line, err := answers.ReadString('\n')
		must(t, err)
		result, err := value.ParseJSON(line)
		must(t, err)
		return result.(*value.Dict)
	}
}

// flatten maps the path of each value in a result to its text, without those that differ from run to run.
func (c *testCase) flatten(result *value.Dict) map[string]string {
	ignored := append([]string{
		"invocation", "exception", module.CauseKey, "deprecations", "elapsed", "date", "last_modified", "inode", "version", "atime", "mtime", "ctime",
	}, c.Ignore...)
	flat := map[string]string{".changed": "False", ".failed": "False"}
	var visit func(path string, v value.Value)
	visit = func(path string, v value.Value) {
		switch v := v.(type) {
		case *value.Dict:
			flat[path] = "a mapping"
			for key, item := range v.Fields() {
				if !slices.Contains(ignored, key) {
					visit(path+"."+key, item)
				}
			}
		case *value.List:
			flat[path] = fmt.Sprintf("a list of %d", v.Len())
			items := v.Items()
			if slices.Contains(c.Unordered, path[1:]) {
				items = slices.SortedFunc(slices.Values(items), func(a, b value.Value) int { return cmp.Compare(c.sortKey(a), c.sortKey(b)) })
			}
			for i, item := range items {
				// Ansible wraps the text of a warning.
				if warning, ok := item.(*value.Dict); ok && path == ".warnings" {
					item = value.String(warning.Dict("event").Text("msg"))
				}
				visit(fmt.Sprintf("%s[%d]", path, i), item)
			}
		default:
			flat[path] = generated.ReplaceAllString(value.Repr(v), "*")
		}
	}
	visit("", result)
	return flat
}

// sortKey does not depend on the order of a mapping's keys.
func (c *testCase) sortKey(v value.Value) string {
	if mapping, ok := v.(*value.Dict); ok {
		return fmt.Sprint(c.flatten(mapping))
	}
	return value.Repr(v)
}
