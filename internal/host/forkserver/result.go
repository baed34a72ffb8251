package forkserver

import (
	"errors"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

// secretsLine starts the line that modules.py adds to the output of a module that has secrets.
const secretsLine = "\nmuster-secrets: "

// parseResult reads what a module printed.
func parseResult(out module.Outcome, interpreter string, rawCrashes bool) *value.Dict {
	before, rest, listed := strings.Cut(out.Stdout, secretsLine)
	line, after, _ := strings.Cut(rest, "\n")
	parsed, _ := value.ParseJSON(line)
	secrets, _ := parsed.(*value.List)
	if !listed || secrets == nil {
		return parseOutput(out, interpreter, rawCrashes)
	}
	out.Stdout = before + after
	result := parseOutput(out, interpreter, rawCrashes)
	const key = "_ansible_new_secrets"
	return result.Set(key, value.NewList(append(secrets.Items(), result.List(key).Items()...)...))
}

func parseOutput(out module.Outcome, interpreter string, rawCrashes bool) *value.Dict {
	result, junk, err := findObject(out.Stdout)
	if err != nil {
		return unreadable(out, interpreter, err, rawCrashes)
	}
	flattenMessages(result)
	if strings.Contains(out.Stdout, typeKey) {
		result = untag(result).(*value.Dict)
	}
	if junk != "" {
		warn(result, "Module invocation had junk after the JSON data: "+junk)
	}
	// Only a loop may put anything but a list under `results`.
	if results, ok := result.Get("results"); ok && result.List("results") == nil {
		result.Delete("results")
		result.Set("ansible_module_results", results)
		warn(result, "Found internal 'results' key in module return, renamed to 'ansible_module_results'.")
	}
	result.Delete("_ansible_suppress_tmpdir_delete")
	return result
}

func warn(result *value.Dict, warning string) {
	result.Set("warnings", value.NewList(append(result.List("warnings").Items(), value.String(warning))...))
}

// findObject parses from the first line that opens an object to the last that closes one.
func findObject(stdout string) (object *value.Dict, junk string, err error) {
	start, end, offset := -1, -1, 0
	for line := range strings.Lines(stdout) {
		trimmed := strings.TrimSpace(line)
		if start < 0 && strings.HasPrefix(trimmed, "{") {
			start = offset
		}
		if offset += len(line); start >= 0 && strings.HasSuffix(trimmed, "}") {
			end = offset
		}
	}
	switch {
	case start < 0:
		return nil, "", errors.New("No start of json char found")
	case end < 0:
		return nil, "", errors.New("No end of json char found")
	}
	parsed, err := value.ParseJSON(stdout[start:end])
	object, _ = parsed.(*value.Dict)
	return object, strings.TrimSpace(stdout[end:]), err
}

func unreadable(out module.Outcome, interpreter string, cause error, rawCrashes bool) *value.Dict {
	const notFound = 127
	missing := interpreter != "" && out.RC == notFound && strings.Contains(out.Stderr, interpreter+": ")
	var msg string
	switch {
	case rawCrashes && missing:
		msg = "The module failed to execute correctly, you probably need to set the interpreter.\nSee stdout/stderr for the exact error"
	case rawCrashes:
		msg = "MODULE FAILURE\nSee stdout/stderr for the exact error"
	case missing:
		msg = "The module interpreter '" + interpreter + "' was not found."
	default:
		msg = "Module result deserialization failed: " + cause.Error()
	}
	failure := module.Failf("%s", msg).Set("module_stdout", out.Stdout).Set("module_stderr", out.Stderr).Set("rc", out.RC)
	if at := strings.Index(out.Stderr, "Traceback (most recent call last)"); at >= 0 && rawCrashes {
		failure = failure.Set("exception", out.Stderr[at:])
	}
	result := module.FailedResult(failure)
	result.Delete("changed")
	return result
}
