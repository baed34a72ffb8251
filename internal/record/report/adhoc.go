package report

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/run/event"
)

// adhoc is the layout of Ansible's minimal and oneline callbacks, which show results and nothing else.
type adhoc struct{ *Console }

func (adhoc) introduce(*event.Task) {}
func (adhoc) progress() []string    { return nil }

func (a adhoc) handle(e event.Event) {
	r, ok := e.(event.Result)
	if !ok {
		return
	}
	if a.Style == Minimal && (r.Status == event.Failed || r.Status == event.Unreachable) {
		a.explain(r)
	}
	switch {
	case r.Status == event.Skipped:
		a.line(toneSkip, r.Host+" | SKIPPED")
	case r.Status == event.Unreachable && a.Style == Oneline:
		a.line(toneUnreachable, r.Host+" | UNREACHABLE!: "+r.Data.Text("msg"))
	case r.Status == event.Unreachable:
		a.line(toneUnreachable, r.Host+" | UNREACHABLE! => "+a.data(r, a.abridged(r.Data)))
	case r.Status == event.Failed:
		a.failed(r)
	case r.Changed:
		a.succeeded(r, toneChanged, "CHANGED")
	default:
		a.succeeded(r, toneOK, "SUCCESS")
	}
}

func isCommand(r event.Result) bool {
	return isAction(r.Task, "command", "shell", "raw") && !r.Data.Has("ansible_job_id")
}

func (a adhoc) failed(r event.Result) {
	ranCommand := isCommand(r) && !r.Data.Has("module_stderr")
	if raised := r.Data.Has("exception") || !a.Profile.FailuresWithoutException; ranCommand && (a.Style == Minimal || raised) {
		a.line(toneError, a.command(r, "FAILED"))
	} else if a.Style == Oneline && raised {
		a.line(toneError, exceptionNotice(cmp.Or(r.Data.Text("exception"), "(traceback unavailable)")))
	}
	if !ranCommand || a.Style == Oneline {
		a.line(toneError, r.Host+" | FAILED! => "+a.data(r, a.abridged(r.Data)))
	}
}

func (a adhoc) succeeded(r event.Result, t tone, state string) {
	data := a.abridged(r.Data)
	if a.Style == Minimal {
		a.diff(r)
		data = a.shown(r)
	}
	if isCommand(r) {
		a.line(t, a.command(r, state))
	} else {
		a.line(t, r.Host+" | "+state+" => "+a.data(r, data))
	}
}

func (a adhoc) data(r event.Result, data *value.Dict) string {
	if a.Style == Minimal {
		return a.format(data, defaultIndent)
	}
	return strings.ReplaceAll(encode(data, value.JSONOptions{Lines: true, Indent: a.indentFor(r), SortKeys: true}), "\n", "")
}

func (a adhoc) command(r event.Result, state string) string {
	head := fmt.Sprintf("%s | %s | rc=%s", r.Host, state, cmp.Or(r.Data.Text("rc"), "-1"))
	stdout, stderr := r.Data.Text("stdout"), r.Data.Text("stderr")
	if a.Style == Minimal {
		return head + " >>\n" + stdout + stderr + r.Data.Text("msg") + "\n"
	}
	if stderr != "" {
		stdout += " (stderr) " + stderr
	}
	return head + " | (stdout) " + strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(stdout)
}

func (c *Console) writeTree(r event.Result) {
	if c.Tree == "" || r.Status == event.Skipped {
		return
	}
	name := r.Host
	if strings.Contains(name, "/") {
		name = url.PathEscape(name)
	}
	err := os.MkdirAll(c.Tree, 0o700)
	if err == nil {
		text := encode(c.abridged(r.Data), value.JSONOptions{SortKeys: true})
		err = os.WriteFile(filepath.Join(c.Tree, name), []byte(text), 0o666)
	}
	if err != nil {
		c.warning(diag.Warning{Msg: fmt.Sprintf("Unable to write the result of %s: %v", r.Host, err)})
	}
}
