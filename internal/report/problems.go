package report

import (
	"cmp"
	"fmt"
	"strings"

	"muster/internal/diag"
	"muster/internal/event"
)

func (c *Console) warning(w diag.Warning) {
	label, t := "[WARNING]: ", toneWarn
	if w.Deprecated {
		if c.HideDeprecations {
			return
		}
		if !c.explained && !c.Profile.OlderConsole {
			c.explained = true
			c.warning(diag.Warning{Msg: "Deprecation warnings can be disabled by setting `deprecation_warnings=False` in ansible.cfg."})
		}
		label, t = "[DEPRECATION WARNING]: ", toneDeprecate
	}
	text := label + w.String()
	switch {
	case w.Pos.IsValid() || strings.Contains(w.Msg, "\n"):
		c.errorLine(t, paragraph(text))
	case c.Profile.OlderConsole:
		c.errorLine(t, wrap(text, c.width()))
	default:
		c.errorLine(t, strings.TrimSpace(label+w.Msg+" "+w.Help))
	}
}

// fatal shows an error that belongs to no host.
func (c *Console) fatal(err error) {
	label := "[ERROR]: "
	if c.Profile.PlainErrors {
		label = "ERROR! "
	}
	c.errorLine(toneError, paragraph(label+c.render(err)))
}

// render lays an error out, naming its place in the words that scripts know from the profile's Ansible.
func (c *Console) render(err error) string {
	text, pos := diag.Render(err), diag.PosOf(err)
	if !c.Profile.PlainErrors || !pos.IsValid() || pos.Line == 0 {
		return text
	}
	place := fmt.Sprintf("\n\nThe error appears to be in '%s': line %d, column %d.", pos.Path(), pos.Line, max(pos.Col, 1))
	return strings.Replace(text, "\nOrigin: "+pos.String(), place, 1)
}

// paragraph sets text of several lines off with an empty one.
func paragraph(text string) string {
	if text = strings.TrimSpace(text); strings.Contains(text, "\n") {
		return text + "\n\n"
	}
	return text
}

// explain says why and where a task failed, ahead of the result's own line. Hosts that fail alike share one explanation.
func (c *Console) explain(r event.Result) {
	if r.NoLog {
		return
	}
	if c.Profile.PlainErrors {
		c.plainExplanation(r)
		return
	}
	if text := paragraph("[ERROR]: " + explanation(r)); !c.errors[text] {
		c.errors[text] = true
		c.failureLine(toneError, text)
	}
}

func (c *Console) plainExplanation(r event.Result) {
	if diag.PosOf(r.Err).IsValid() && !c.errors[diag.Render(r.Err)] {
		c.errors[diag.Render(r.Err)] = true
		c.errorLine(toneError, paragraph(c.render(r.Err)))
	}
	switch trace := strings.TrimSpace(r.Data.Text("exception")); {
	case trace == "":
	case c.Verbosity > 2:
		c.failureLine(toneError, "The full traceback is:\n"+trace)
	default:
		c.failureLine(toneError, "An exception occurred during task execution. To see the full traceback, use -vvv. The error was: "+
			trace[strings.LastIndexByte(trace, '\n')+1:])
	}
}

const taskFailed = "Task failed: "

func explanation(r event.Result) string {
	atTask := func(text string) string { return diag.Render(diag.Errorf(r.Task.Pos, "%s", text)) }
	msg := cmp.Or(r.Data.Text("msg"), "Unknown error.")
	if r.Err == nil {
		if !strings.HasPrefix(msg, taskFailed) {
			msg = taskFailed + culprit(r) + msg
		}
		return atTask(msg)
	}

	cause := strings.TrimPrefix(r.Err.Error(), taskFailed)
	pos, help := diag.PosOf(r.Err), diag.HelpOf(r.Err)
	if !pos.IsValid() || pos.String() == r.Task.Pos.String() {
		return diag.Render(diag.Errorf(r.Task.Pos, "%s", taskFailed+cause).WithHelp("%s", help))
	}
	summary, stage := taskFailed+cause, "Task failed."
	if first, rest, ok := strings.Cut(cause, " failed: "); ok && strings.HasPrefix(first, "Finalization of task args") {
		stage, cause = taskFailed+first+" failed.", rest
	}
	return summary + "\n\n" + atTask(stage) + "\n\n<<< caused by >>>\n\n" +
		diag.Render(diag.Errorf(pos, "%s", cause).WithHelp("%s", help))
}

// culprit names the side that reported a failure.
func culprit(r event.Result) string {
	switch {
	case r.Status == event.Unreachable:
		return ""
	case r.Data.Flag("failed_when_result"), isAction(r.Task, "debug", "assert", "fail", "set_fact", "set_stats", "include_vars",
		"pause", "raw", "script", "add_host", "group_by", "validate_argument_spec", "wait_for_connection", "reboot"):
		return "Action failed: "
	}
	return "Module failed: "
}
