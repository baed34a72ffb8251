package forkserver

import (
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

func TestParseResult(t *testing.T) {
	for _, c := range []struct {
		name       string
		out        module.Outcome
		rawCrashes bool
		want       string
	}{
		{"banner", module.Outcome{Stdout: "motd {x\r\n {\"a\":\r\n1}\r\n"}, false, `{'a': 1}`},
		{"junk", module.Outcome{Stdout: "{\"a\": 1}\nbye\n"}, false, `{'a': 1, 'warnings': ['Module invocation had junk after the JSON data: bye']}`},
		{"results", module.Outcome{Stdout: `{"results": "x"}`}, false,
			`{'ansible_module_results': 'x', 'warnings': ["Found internal 'results' key in module return, renamed to 'ansible_module_results'."]}`},
		{"nothing", module.Outcome{Stdout: "no", RC: 3}, false,
			`{'failed': True, 'module_stderr': '', 'module_stdout': 'no', 'msg': 'Module result deserialization failed: No start of json char found', 'rc': 3}`},
		{"traceback", module.Outcome{Stderr: "x\nTraceback (most recent call last):", RC: 1}, true,
			`{'failed': True, 'exception': 'Traceback (most recent call last):', 'module_stderr': 'x\nTraceback (most recent call last):', ` +
				`'module_stdout': '', 'msg': 'MODULE FAILURE\nSee stdout/stderr for the exact error', 'rc': 1}`},
		{"no interpreter", module.Outcome{Stderr: "sh: /bin/ruby: not found", RC: 127}, false,
			`{'failed': True, 'module_stderr': 'sh: /bin/ruby: not found', 'module_stdout': '', 'msg': "The module interpreter '/bin/ruby' was not found.", 'rc': 127}`},
		{"typed", module.Outcome{Stdout: `{"old": [{"value": 1, "tags": [], "__ansible_type": "_AnsibleTaggedInt"}],
			"exception": {"event": {"msg": "Outer.", "chain": {"follow": true, "event": {"msg": "inner"}}}, "__ansible_type": "ErrorSummary"},
			"warnings": [{"event": {"msg": "w"}, "__ansible_type": "WarningSummary"}],
			"deprecations": [{"event": {"msg": "d"}, "deprecator": {"resolved_name": "a.b"}, "version": "9", "__ansible_type": "DeprecationSummary"}]}`}, false,
			`{'old': [1], 'exception': '(traceback unavailable)', 'warnings': ['w'], 'deprecations': [{'msg': 'd', 'version': '9', 'collection_name': 'a.b'}], ` +
				`'msg': 'Task failed: Module failed: Outer: inner'}`},
	} {
		want, ok := value.ParseLiteral(c.want)
		if got := parseResult(c.out, "/bin/ruby", c.rawCrashes); !ok || !value.Equal(got, want) {
			t.Errorf("%s: %s", c.name, value.Repr(got))
		}
	}
}
